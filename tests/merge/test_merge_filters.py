"""The filters that merge and convert share."""

import random

import pytest

from support.build import built
from support.merging import chunks, digests, payloads, story, write_one_rank_archives
from support.otf2_reading import load_in_python, otf2_print
from support.otf2_writer import Writer, write_halo_exchange
from support.process import run, tarc, tarc_json
from support.script import Script

WILD = 18446723372290448384

pytestmark = pytest.mark.usefixtures("here")


def cut(source, *options, status=0):
    tarc("merge", "-f", "--effort=fast", "-o", "cut.tarc", source, *options, status=status)
    return "cut.tarc"


def expected_cut(events, first, last, dropped):
    """By calls, where the product goes event by event."""
    events = [event for event in events if event[2] not in dropped]
    stack, calls = [], []
    for number, (_, kind, _) in enumerate(events):
        if kind == "Enter":
            stack.append(number)
        elif kind == "Leave":
            calls.append((stack.pop(), number))
    kept = {number for number, event in enumerate(events) if first <= event[0] <= last}
    kept.update(end for call in calls for end in call
                if events[call[0]][0] <= last and events[call[1]][0] >= first)
    return [(min(max(events[number][0], first), last), *events[number][1:])
            for number in sorted(kept)]


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """Random calls in many small chunks, and their events."""
    generator, time, stack = random.Random(5), 1000, ["main"]
    script = Script(tmp_path_factory.mktemp("nested") / "a.tarc")
    [thread] = script.ranks(1)
    thread.enter(time, "main")
    for _ in range(3000):
        time += generator.choice([0, 0, 1, 7, 40])
        if generator.random() < 0.1:
            thread.MpiSend(time, 0, "world", 0, 8)
        elif len(stack) > 1 and generator.random() < 0.5:
            thread.leave(time, stack.pop())
        else:
            stack.append(generator.choices(["a", "b", "rare"], [200, 200, 1])[0])
            thread.enter(time, stack[-1])
    while stack:
        thread.leave(time, stack.pop())
    script.write(env={"TARC_BUFFER": "4k"})
    assert len(payloads(script.path)) > 5
    return script.path, story(script.path)


@pytest.mark.parametrize("seed", range(24))
def test_any_cut_is_balanced_and_has_exactly_its_events(nested, seed):
    archive, events = nested
    generator = random.Random(seed)
    start, length = events[0][0], events[-1][0] - events[0][0]
    first = generator.choice([0, generator.randrange(length), generator.choice(events)[0] - start])
    last = first + generator.choice([0, 3, 500, length // 2, length])
    dropped = generator.choice([[], [], ["a"], ["rare"], ["main"]])
    cut(archive, f"--from={first}ns", f"--to={last}ns",
        *(f"--exclude-region={name}" for name in dropped))
    expected = expected_cut(events, start + first, start + last, dropped)
    assert story("cut.tarc") == expected
    run(built("tests/merge/stacks"), "cut.tarc")


def test_only_the_chunks_at_the_edges_are_encoded_again(nested, tmp_path):
    archive, events = nested
    first, *inner, last = chunks(next(archive.rglob("*.events")))
    cut(archive, f"--from={events[first.events // 2][0] - events[0][0]}ns",
        f"--to={events[-last.events - inner[-1].events // 2][0] - events[0][0]}ns")
    assert payloads(archive) & payloads(tmp_path / "cut.tarc") == {
        frame.payload for frame in inner[:-1]}


@pytest.mark.parametrize("options, kept", [
    (["--region", "mpi_*"], ["MPI_Send", "MPI_Recv"]),
    (["--region", "MPI_*", "--exclude-region", "*Recv"], ["MPI_Send"]),
    (["--region", "operator[]", "--region", "f(a, b)"], ["operator[]", "f(a, b)"]),
    (["--exclude-region", "*"], []),
])
def test_regions_by_name_or_pattern(tmp_path, options, kept):
    script = Script(tmp_path / "a.tarc")
    [thread] = script.ranks(1)
    for time, name in enumerate(["MPI_Send", "MPI_Recv", "operator[]", "f(a, b)"]):
        thread.enter(time, name).MpiSend(time, 0, "world", 0, 8).leave(time, name)
    events = story(cut(script.write(), *options))
    assert [region for _, kind, region in events if kind == "Enter"] == kept
    assert len(events) == 4 + 2 * len(kept)


def test_times_and_regions_are_those_after_offsets_and_mapping(tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define_job(2, ["main", "work"], 4)
        for rank, (outer, inner) in enumerate([(0, 1), (1, 0)]):
            with archive.location(rank) as location:
                if rank:
                    location.map_ids(3, [1, 0])
                    location.define("ClockOffset", 0, -5000, 0.0)
                    location.define("ClockOffset", 10**6, -5000, 0.0)
                for time, kind, region in [(100, "Enter", outer), (200, "Enter", inner),
                                           (300, "Leave", inner), (400, "Leave", outer)]:
                    location.event(kind, time + 5000 * rank, region)
    tarc("convert", "--from=150ns", "--to=250ns", "--region=work", "in", "out.otf2")
    otf2_print("-Werror", "out.otf2")
    events = load_in_python("out.otf2")
    assert [(event.time, event.region.name) for _, event in events] == [
        (250, "work"), (250, "work"), (300, "work"), (300, "work")]
    assert {location.number_of_events for location, _ in events} == {2}


def test_a_wild_time_costs_only_its_own_event(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(100, "main").MpiSend(WILD, 0, "world", 0, 8).call(200, "f") \
        .leave(300, "main")
    assert story(cut(script.write(), "--to=1s")) == [
        (100, "Enter", "main"), (200, "Enter", "f"), (200, "Leave", "f"), (300, "Leave", "main")]


def test_a_running_task_is_resumed_and_suspended_at_the_edges(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(0, "pool").TaskResume(1, 7).enter(2, "early").TaskSuspend(3, 7) \
        .TaskResume(4, 8).enter(5, "body").leave(50, "body").TaskEnd(51, 8).leave(52, "pool")
    assert story(cut(script.write(), "--from=10ns", "--to=20ns")) == [
        (10, "Enter", "pool"), (10, "TaskResume", None), (10, "Enter", "body"),
        (20, "Leave", "body"), (20, "TaskSuspend", None), (20, "Leave", "pool")]


def test_what_a_killed_process_never_left_stays_open(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(0, "main").call(5, "f").enter(20, "stuck")
    assert story(cut(script.write(close=False), "--from=10ns", status=3)) == [
        (10, "Enter", "main"), (20, "Enter", "stuck")]


@pytest.mark.parametrize("option", ["--rank", "--location"])
def test_locations_of_a_merge_keep_their_numbers(tmp_path, option):
    archives = write_one_rank_archives(tmp_path / "in", "job", 4, 3)
    tarc("merge", "-o", "all.tarc", *archives)
    tarc("merge", "-o", "some.tarc", option, "1-2", *reversed(archives))
    rows = digests("some.tarc")
    assert rows[1:3] == digests("all.tarc")[1:3] and rows[0].events == rows[3].events == 0
    assert tarc_json("verify", "some.tarc")["messages"] == 3


@pytest.mark.parametrize("output", ["out.tarc", "out.otf2"])
def test_convert_filters_too(tmp_path, output):
    write_halo_exchange(tmp_path / "in", 3, 10)
    result = tarc("convert", "--rank=1", "--region=compute", "in", output)
    assert "40 events of 3 locations" in result.stderr
    assert not list(tmp_path.glob("*partial*"))
