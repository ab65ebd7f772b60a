"""The export to Perfetto."""

import os
import struct
from collections import Counter

import pytest

from support.merging import contents, limits
from support.otf2_reading import load_in_python
from support.otf2_writer import Writer, write_halo_exchange
from support.process import tarc
from support.script import HOSTILE_NAMES, Script, is_safe_for_terminal
from support.showpieces import STEPS, write_files_and_counters, write_tasks
from support.trace_events import View

DOUBLE = 10

pytestmark = pytest.mark.usefixtures("here")


def bits(number):
    return struct.unpack("Q", struct.pack("d", number))[0]


def test_slices_counters_and_arrows(tmp_path):
    script = Script(tmp_path / "a.tarc")
    first, second = script.ranks(2)
    first.enter(1000, "main").enter(2000, "send").MpiSend(2001, 1, "world", 7, 64) \
        .leave(2500, "send").MpiSend(2600, 1, "world", 8, 1).leave(9000, "main")
    second.Metric(1500, "mheat", DOUBLE, bits(0.1))
    second.Metric(1600, "mheat", DOUBLE, bits(float("nan")))
    second.MpiRecv(3000, 0, "world", 7, 64).MpiCollectiveBegin(3001)
    view = View(script.write())
    assert view.slices == [("rank 0", "send", 1, 1.5), ("rank 0", "main", 0, 8)]
    assert view.samples == [("rank 1", "heat", 0.5, 0.1)]
    assert view.arrows == [("rank 0", 1.001, "rank 1", 2)]
    assert view.marks[0][3] == {"to": 1, "communicator": "MPI_COMM_WORLD", "tag": 7, "bytes": 64}
    for text in ("not shown: 1", "without an arrow: 1", "no finite number", "10 events"):
        assert text in view.messages


def test_counters_are_scaled_and_told_apart(tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define_job(1, ["power", "W"])
        archive.define("Location", 5, 0, 3, 1, 0)
        archive.define("MetricMember", 0, 0, 0, 0, 17, 8, 1, -3, 1)
        archive.define("MetricClass", 0, [0], 2, 2)
        archive.define("MetricInstance", 1, 0, 5, 0, 0)
        for number, metric in ((0, 0), (5, 1)):
            with archive.location(number) as location:
                location.event("Metric", number, metric, [(8, 2**64 - 1500)])
    assert [(name, value) for _, name, _, value in View("in").samples] == [
        ("power [W] (location 0)", -1.5), ("power [W] (location 5)", -1.5)]


def test_hostile_names_stay_text(tmp_path):
    script = Script(tmp_path / "a.tarc")
    [thread] = script.ranks(1)
    for time, name in enumerate(HOSTILE_NAMES):
        script.say("comm", time, name, 0)
        thread.call(time, name).Metric(time, "m" + name, DOUBLE, 0)
        thread.MpiSend(time, 0, f"c{time}", 0, 0)
    view = View(script.write())
    assert is_safe_for_terminal(view.messages)
    expected = ["".join("\ufffd" if "\udc80" <= letter <= "\udcff" else letter for letter in name)
                for name in HOSTILE_NAMES]
    assert [row[1] for row in view.slices] == [row[1] for row in view.samples] == expected
    assert [row[3]["communicator"] for row in view.marks] == expected


def test_unfinished_archive_with_two_worlds(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(0, "main").call(2000, "f")
    script.ranks(1, "second")[0].leave(5, "never entered").call(1000, "g")
    view = View(script.write(close=False), status=3)
    assert sorted(view.slices) == [("world 0 rank 0", "f", 2, 2), ("world 0 rank 0", "main", 0, 2),
                                   ("world 1 rank 0", "g", 1, 1)]
    assert all(text in view.messages for text in ("did not close", "never left", "not entered"))


def test_archive_without_events(tmp_path):
    tarc("convert", write_halo_exchange(tmp_path / "in", 1, 0), "a.tarc")
    assert View("a.tarc").slices == []


def test_filters_apply(tmp_path):
    write_halo_exchange(tmp_path / "in", 3, 50)
    view = View("in", "--rank=1", "--region=compute", "--from=5us", "--to=20us")
    assert {row[:2] for row in view.slices} == {("rank 1", "compute")} and not view.arrows
    assert 12 < max(row[3] for row in view.slices) <= 15
    assert sorted(os.listdir()) == ["in", "out.json"]


def test_real_archive_agrees_with_libotf2(corpus):
    kinds = [type(event).__name__ for _, event in load_in_python(corpus("ping-pong"))]
    view = View(corpus("ping-pong"))
    assert (len(view.slices), len(view.arrows), len(view.samples)) == (
        kinds.count("Enter"), kinds.count("MpiRecv"), 3 * kinds.count("Metric"))


def test_nothing_but_its_own_output_is_replaced(tmp_path):
    write_halo_exchange(tmp_path / "in", 2, 500)
    tarc("convert", "in", "new dir/OUT.JSON")
    (tmp_path / "package.json").write_text('{"traceEvents": []}')
    before = contents(tmp_path)
    assert "--force" in tarc("convert", "in", "new dir/OUT.JSON", status=1).stderr
    assert "will not replace" in tarc("convert", "-f", "in", "package.json", status=1).stderr
    assert "No such file" in tarc("convert", "absent", "b.json", status=1).stderr
    assert "File too large" in tarc("convert", "-f", "in", "new dir/OUT.JSON", status=1,
                                    preexec_fn=limits(FSIZE=100000)).stderr
    assert contents(tmp_path) == before


def test_tasks_are_slices_under_the_names_that_they_were_created_with(tmp_path):
    view = View(write_tasks(tmp_path / "a.tarc"))
    assert sorted((name, end - begin) for _, name, begin, end in view.slices) == (
        [("fill", 5000)] * 20 + [("join", 3000), ("join", 8000)])
    assert "never left" not in view.messages


def test_files_and_call_sites(tmp_path):
    view = View(write_files_and_counters(tmp_path / "in"))
    assert Counter(name for _, name, _, _ in view.spans) == {
        "MPI-IO write": 2 * STEPS, "POSIX write": 2 * STEPS, "POSIX read": 1}
    arguments = [values for _, _, values in view.arguments]
    assert {"file": "/data/in.h5", "bytes": 4000, "location": 1} in arguments
    assert arguments.count({"tarc::caller": "dump", "tarc::source": "/src/dump.c:41"}) == STEPS
    assert "not shown" not in view.messages
