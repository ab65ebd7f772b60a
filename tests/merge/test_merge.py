"""`tarc merge`: definitions, worlds and clocks of the result, and what it refuses."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.build import built, tarc_path
from support.corpus import NAMES
from support.merging import (contents, digests, limits, payloads, story,
                             write_one_rank_archives)
from support.otf2_reading import load_in_python, otf2_print
from support.otf2_writer import NO_TIME, Writer, write_halo_exchange
from support.process import TIMEOUT, run, tarc, tarc_json
from support.script import Script

DATE = 1_700_000_000 * 10**9

pytestmark = pytest.mark.usefixtures("here")


def clocked(name, ticks, start, date=NO_TIME, length=None):
    """An OTF2 archive with one call of `name`, which lasts a second."""
    with Writer(Path(name)) as archive:
        archive.define_job(1, [name], clock=(ticks, start, ticks, date))
        with archive.location(0) as location:
            location.event("Enter", start, 0)
            location.event("Leave", start + (length or ticks), 0)
    return name


def calls(archive):
    times = {}
    for event in tarc_json("print", archive):
        times.setdefault(event["region"], []).append(event["seconds"])
    return times


def merged(*arguments, **options):
    tarc("merge", "-f", "-o", "out.tarc", *arguments, **options)
    return "out.tarc"


def identity(rows):
    return sorted((row.rank, row.events, row.hash) for row in rows)


def assert_each_is_a_world(archive, inputs):
    worlds = {}
    for row in digests(archive):
        worlds.setdefault(row.world, []).append(row)
    assert len(worlds) == len(inputs)
    for ours, theirs in zip(sorted(worlds.values(), key=identity),
                            sorted(map(digests, inputs), key=identity)):
        assert identity(ours) == identity(theirs)
        assert sorted(row.seconds for row in ours) == pytest.approx(
            sorted(row.seconds for row in theirs), abs=3e-9)


@pytest.mark.skipif(not NAMES, reason="the corpus is optional: see TARC_CORPUS")
def test_all_real_archives_in_one(corpus):
    anchors = [corpus(name) for name in NAMES]
    for name, anchor in zip(NAMES, anchors):
        tarc("convert", "--effort=fast", anchor, f"{name}.tarc")
    singles = [f"{name}.tarc" for name in NAMES]
    small = [anchor if name in ("stencil-64", "ping-pong", "mi300-metrics") else single
             for name, anchor, single in zip(NAMES, anchors, singles)]
    assert_each_is_a_world(merged("--align=start", *small), singles)
    tarc("convert", "out.tarc", "out.otf2")
    otf2_print("-Werror", "--silent", "out.otf2")
    shutil.rmtree("out")


def write_tangled(directory, names):
    """Ids that collide with those of any other such archive, and references of every sort."""
    with Writer(directory) as archive:
        archive.define_job(2, names)
        archive.define("Attribute", 0, 0, 0, 14)
        archive.define("Attribute", 1, 1, 1, 13)
        archive.define("MetricMember", 0, 0, 0, 0, 17, 4, 1, 0, 1)
        archive.define("MetricClass", 0, [0], 2, 2)
        archive.define("MetricInstance", 1, 0, 1, 0, 0)
        archive.define("Group", 2, 0, 5, 4, 0, [1, 0])
        archive.define("Comm", 1, 0, 2, 0, 0)
        archive.define("Group", 3, 0, 2, 0, 0, [1])
        archive.define("Group", 4, 0, 1, 0, 0, [1])
        with archive.location(0) as location:
            location.event("Enter", 1, 0, attributes=[(0, 14, 1), (1, 13, 1)])
            location.event("MpiSend", 2, 0, 1, 7, 8)
            location.event("Leave", 3, 0)
        with archive.location(1) as location:
            location.event("MpiRecv", 4, 1, 1, 7, 8)
            location.event("Metric", 5, 1, [(4, 99)])
    return archive.anchor


def test_every_reference_follows(tmp_path):
    jobs = {"a": ["a", "shared"], "b": ["b", "other", "shared"]}
    merged("--align=none", *(write_tangled(tmp_path / name, jobs[name]) for name in jobs))
    assert sorted(row["name"] for row in tarc_json("print", "-d", "-k", "Region", "out.tarc")) == [
        "a", "b", "other", "shared"]
    assert tarc_json("verify", "out.tarc")["messages"] == 2
    tarc("convert", "out.tarc", "out.otf2")
    otf2_print("-A", "-Werror", "out.otf2")
    events = {}
    for location, event in load_in_python("out.otf2"):
        events.setdefault(location, []).append(event)
    senders = {rest[0].region.name: location for location, rest in events.items() if len(rest) == 3}
    assert set(senders) == set(jobs)
    for name, sender in senders.items():
        enter, send, _ = events[sender]
        receiver = send.communicator.location(0)
        receive, sample = events[receiver]
        attributes = {attribute.name: value for attribute, value in enter.attributes.items()}
        assert attributes[name].name == jobs[name][1] and attributes[jobs[name][1]] is receiver
        assert receive.communicator is send.communicator and send.communicator.name == name
        assert (sample.metric.recorder, sample.metric.scope) == (receiver, sender)
        assert sample.metric.metric_class.members[0].name == name
    groups = tarc_json("print", "-d", "-k", "Group", "out.tarc")
    assert {row["name"]: row["members"] for row in groups if row["group_type"] == "regions"} == {
        "a": ["shared"], "b": ["other"]}


@pytest.mark.parametrize("clock_options", [[], ["--align=start"]])
def test_ranks_that_wrote_separately_become_one_world(tmp_path, clock_options):
    archives = write_one_rank_archives(tmp_path / "in", "job", 4, 3)
    facts = tarc_json("info", merged(*clock_options, *reversed(archives)))
    assert (facts["worlds"], facts["ranks"], facts["complete"]) == (1, 4, True)
    found = tarc_json("verify", "out.tarc")
    assert (found["messages"], found["unmatched_sends"], found["reversed_messages"]) == (9, 1, 0)
    assert story("out.tarc") == sum(map(story, archives), [])


def test_a_world_can_be_put_together_in_steps(tmp_path):
    first, *others = write_one_rank_archives(tmp_path / "in", "job", 4, 3)
    assert "3 of the 4 ranks" in tarc("merge", "-o", "most.tarc", *others).stderr
    assert tarc_json("verify", merged("most.tarc", first))["messages"] == 9
    assert story("out.tarc") == sum(map(story, [first, *others]), [])


@pytest.mark.parametrize("second_job", ["job", "another"])
def test_two_runs_stay_apart_even_under_one_name(tmp_path, second_job):
    first = write_one_rank_archives(tmp_path / "first", "job", 3, 2)
    second = write_one_rank_archives(tmp_path / "second", second_job, 3, 5)
    merged(second[0], first[1], first[0], second[2], second[1], first[2])
    assert [(row.world, row.events) for row in digests("out.tarc")] == [
        (0, 9), (0, 10), (0, 8), (1, 18), (1, 22), (1, 17)]
    found = tarc_json("verify", "out.tarc")
    assert (found["messages"], found["unmatched_receives"]) == (14, 0)
    third = write_one_rank_archives(tmp_path / "third", "job", 3, 1)
    tarc("merge", "-o", "all.tarc", "out.tarc", *third)
    assert tarc_json("info", "all.tarc")["worlds"] == 3
    assert tarc_json("verify", "all.tarc")["messages"] == 16


def test_traced_mpi_jobs_keep_their_times_and_messages(scenario, tmp_path):
    for name in ("first", "second"):
        scenario(2, "ring")
        os.rename("a.tarc", name)
    assert_each_is_a_world(merged("second", "first"), ["first", "second"])
    found, alone = tarc_json("verify", "out.tarc"), tarc_json("verify", "first")
    assert found["messages"] == 2 * alone["messages"] > 0 == found["reversed_messages"]
    worlds = [event["location"] // 2 for event in tarc_json("print", "out.tarc")]
    assert worlds == sorted(worlds)


def test_processes_that_claimed_one_rank_stay_apart(tmp_path):
    script = Script(tmp_path / "a.tarc")
    for name in "abc":
        script.process()[0].MpiSend(1, 0, "world", 0, 0).call(2, name)
    before = digests(script.write())
    assert len({row.world for row in before}) == 3
    assert digests(merged("a.tarc")) == before


def test_ranks_with_the_callers_clock_need_no_date(tmp_path):
    for rank in (0, 1):
        script = Script(tmp_path / f"{rank}.tarc", ticks=1000)
        script.process(rank, 2)[0].call(500 + 250 * rank, f"r{rank}")
        script.write()
    assert calls(merged("0.tarc", "1.tarc", status=3)) == {"r0": [0, 0], "r1": [0.25, 0.25]}


@pytest.mark.parametrize("options, starts", [
    ([], (2.5, 0)),
    (["--align", "START"], (0, 0)),
    (["--align=none"], (0, 3)),
    (["--offset", "./slow/=+500ms"], (3, 0)),
    (["--align=start", "--offset", "fast= -1h"], (3600, 0)),
    (["--align=none", "--offset", "slow=-1min", "--offset", "fast=2 s"], (0, 65)),
])
def test_clocks_of_different_resolutions_are_aligned(options, starts):
    clocked("slow", 1000, 4000, DATE + 2_500_000_000)
    clocked("fast", 2_400_000_000, 7 * 2_400_000_000, DATE)
    assert calls(merged("slow", "fast", *options)) == {
        name: [start, start + 1] for name, start in zip(("slow", "fast"), starts)}


def test_the_date_is_that_of_the_first_event():
    merged(clocked("late", 1000, 5, DATE + 60 * 10**9), clocked("early", 10**6, 10**15, DATE))
    [clock] = tarc_json("print", "-d", "-k", "ClockProperties", "out.tarc")
    assert (clock["realtime_timestamp"], clock["trace_length"]) == (DATE, 61 * 10**6)


def test_times_that_would_not_fit_start_at_zero_or_are_refused():
    clocked("epoch", 10**6, DATE // 1000, DATE)
    clocked("pico", 10**12, 0, DATE + 10**9)
    assert calls(merged("epoch", "pico")) == {"epoch": [0, 1], "pico": [1, 2]}
    clocked("wild", 10**9, 0, DATE, length=2**64 - 2)
    assert "wild do not fit" in tarc("merge", "-o", "no.tarc", "wild", "pico", status=1).stderr


def test_chunks_are_copied_unless_asked(tmp_path):
    archives = write_one_rank_archives(tmp_path / "in", "job", 2, 40000)
    before = payloads(tmp_path / "in")
    assert len(before) > 4 and payloads(tmp_path / merged(*archives)) == before
    events = digests("out.tarc")
    after = payloads(tmp_path / merged("--recompress", *archives))
    assert digests("out.tarc") == events and not after & before


def test_unfinished_inputs_give_a_closed_archive_that_says_so(tmp_path):
    script = Script(tmp_path / "dead.tarc")
    script.ranks(2)[1].enter(5, "stuck")
    script.write(close=[0])
    result = tarc("merge", "-o", "out.tarc", "--align=none", "dead.tarc", clocked("fine", 10**9, 7),
                  status=3)
    assert "dead.tarc: rank 1 did not close" in result.stderr
    assert [region for *_, region in story("out.tarc")] == ["stuck", "fine", "fine"]
    assert "salvaged_from" in tarc("info", "out.tarc").stdout


@pytest.mark.parametrize("arguments, status, cause", [
    (["a.tarc"], 2, "-o"),
    (["-o", "new"], 2, "name the archives"),
    (["-o", "new.otf2", "a.tarc"], 2, "convert that"),
    (["-o", "new", "a.tarc", "./a.tarc/"], 2, "same archive"),
    (["-o", "new", "a.tarc", "copy.tarc"], 2, "a.tarc and copy.tarc are the same"),
    (["-o", "new", "merged.tarc", "a.tarc"], 2, "same archive"),
    (["-o", "new", "--align=none", "old", "old copy/traces.otf2"], 2, "same archive"),
    (["-o", "new", "a.tarc", "old"], 2, "old has no date"),
    (["-o", "new", "a.tarc", "undated.tarc"], 2, "undated.tarc has no date"),
    (["-o", "new", "--align=end", "a.tarc"], 2, "'wall', 'start' or 'none'"),
    (["-o", "new", "--offset=1s", "a.tarc"], 2, "an input and a time"),
    (["-o", "new", "--offset=old=1s", "a.tarc"], 2, "none of the inputs"),
    (["-o", "new", "--offset=a.tarc=5", "a.tarc"], 2, "unit"),
    (["-o", "new", "--rank=5", "a.tarc"], 2, "no rank 5"),
    (["-o", "new", "--region=nothing", "a.tarc"], 2, "no region matches 'nothing'"),
    (["-o", "new", "--from=1h", "a.tarc"], 2, "after the last event"),
    (["-o", "new", "a.tarc", "absent"], 1, "'absent': No such file"),
    (["-o", "new", "a.tarc", "old/traces.def"], 1, "no OTF2 anchor file, and is no tarc archive"),
    (["-o", "copy.tarc", "a.tarc"], 1, "--force"),
    (["-f", "-o", "old", "a.tarc"], 1, "no tarc archive"),
    (["-f", "-o", "a.tarc/", "undated.tarc", "a.tarc"], 1, "an input"),
])
def test_refusals_name_the_cause_and_change_nothing(refusal_inputs, monkeypatch, arguments, status,
                                                    cause):
    monkeypatch.chdir(refusal_inputs)
    before = contents(refusal_inputs)
    assert cause in tarc("merge", *arguments, status=status).stderr
    assert contents(refusal_inputs) == before


@pytest.fixture(scope="module")
def refusal_inputs(tmp_path_factory):
    home = tmp_path_factory.mktemp("refusals")
    write_one_rank_archives(home, "job", 1, 1)[0].rename(home / "a.tarc")
    shutil.copytree(home / "a.tarc", home / "copy.tarc")
    tarc("merge", "-o", home / "merged.tarc", home / "a.tarc")
    shutil.copytree(write_halo_exchange(home / "old", 1, 1).parent, home / "old copy")
    tarc("convert", home / "old", home / "undated.tarc")
    return home


def test_a_failed_write_names_its_cause_and_keeps_the_old_output(tmp_path):
    archives = write_one_rank_archives(tmp_path / "in", "job", 4, 20000)
    merged(archives[0])
    before = contents(tmp_path)
    result = tarc("merge", "-f", "-o", "out.tarc", *archives, status=1,
                  preexec_fn=limits(FSIZE=5000))
    assert result.stderr.count("File too large") == result.stderr.count("\n") == 1
    assert contents(tmp_path) == before


def test_the_library_call_can_be_cancelled_at_any_point(tmp_path):
    inputs = [*write_one_rank_archives(tmp_path / "in", "job", 2, 1),
              clocked("dated", 10**9, 0, DATE)]
    for calls_allowed in itertools.count(1):
        said = run(built("tests/merge/call_merge"), calls_allowed, "out.tarc", *inputs).stdout
        if said != "cancelled\n":
            break
        assert sorted(os.listdir()) == ["dated", "in"]
    assert calls_allowed > 8 and said == "13 events, complete\n"
    assert run(built("tests/merge/call_merge"), 0, "plain.tarc", *inputs).stdout == said


def test_a_killed_merge_leaves_nothing_that_looks_finished(tmp_path):
    script = Script(tmp_path / "dead.tarc")
    script.ranks(1)[0].enter(5, "stuck")
    inputs = [*write_one_rank_archives(tmp_path / "in", "job", 2, 1), script.write(close=False)]
    # Its warning about the last input blocks, as the pipe is full.
    reading, writing = os.pipe2(os.O_NONBLOCK)
    with pytest.raises(BlockingIOError):
        while os.write(writing, b"."):
            pass
    os.set_blocking(writing, True)
    one_core = {min(os.sched_getaffinity(0))}
    deadline = time.monotonic() + TIMEOUT
    with subprocess.Popen([tarc_path(), "merge", "--align=none", "-o", "out.tarc", *inputs],
                          stderr=writing,
                          preexec_fn=lambda: os.sched_setaffinity(0, one_core)) as process:
        while (len(list(tmp_path.glob("out*/output/parts/*/*/journal"))) < 3
               and process.poll() is None and time.monotonic() < deadline):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    os.close(reading)
    os.close(writing)
    [partial] = tmp_path.glob("out*")
    assert partial.name.startswith("out.tarc.partial-")
    tarc("info", partial / "output", status=3)


@pytest.mark.unsanitized
def test_a_thousand_archives_with_few_descriptors_and_little_memory(tmp_path):
    archives = write_one_rank_archives(tmp_path / "in", "job", 1000, 2)
    tight = limits(NOFILE=32, AS=256 * 2**20)
    merged(*archives, preexec_fn=tight)
    found = tarc_json("verify", "out.tarc", preexec_fn=tight)
    assert (found["messages"], found["unmatched_sends"], found["reversed_messages"]) == (
        1998, 100, 0)
    rows = digests("out.tarc")
    assert [(row.world, row.rank) for row in rows] == [(0, rank) for rank in range(1000)]
    assert story("out.tarc", "--rank=990") == story(archives[990])
    tarc("convert", "out.tarc", "out.otf2", preexec_fn=tight)
    otf2_print("-Werror", "--silent", "out.otf2",
               preexec_fn=limits(NOFILE=resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
