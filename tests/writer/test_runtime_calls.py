"""Spans, attributes, counters, tasks and device clocks, from C++ to what the verbs show."""

import signal

import pytest

from support.build import BUILD, LIBRARIES, SANITIZER_FLAGS, SOURCE, require
from support.merging import limits
from support.otf2_reading import load_in_python, otf2_print
from support.process import run, tarc, tarc_json
from support.trace_events import View

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Optimised, so that the compiler keeps what it may across a switch of threads."""
    program = tmp_path_factory.mktemp("runtime") / "runtime"
    run(require("c++"), "-std=c++11", "-O1", "-Wall", "-Wextra", "-Werror", *SANITIZER_FLAGS,
        "-pthread", f"-I{SOURCE}/include", f"-I{BUILD}/include", "-o", program,
        SOURCE / "tests/writer/runtime.cc", f"-L{LIBRARIES}", "-ltarc")
    return lambda scenario, **options: run(program, scenario, "a.tarc", **options).stdout


def calls(archive="a.tarc", status=0):
    return {row["region"]: row["calls"]
            for row in tarc_json("stats", archive, status=status)["regions"]}


def story(archive):
    """Without the times, which a conversion counts anew."""
    return [{key: value for key, value in event.items() if key != "time"}
            for event in tarc_json("print", archive)]


def through_otf2():
    tarc("convert", "a.tarc", "a.otf2")
    otf2_print("-A", "-Werror", "a.otf2")
    assert len(load_in_python("a.otf2")) == len(story("a.tarc"))
    tarc("convert", "a.otf2", "back.tarc")
    assert story("back.tarc") == story("a.tarc")
    return "back.tarc"


def test_attributes_keep_their_types(play):
    play("attributes")
    expected = [{"offset": -3, "guid": 2**64 - 1, "load": 0.5}, {"label": 'a "b"'}, {"offset": 4},
                {}, {"guid": 1}, {"guid": 2}]
    assert [{each["name"]: each["value"] for each in event.get("attributes", [])}
            for event in tarc_json("print", "a.tarc")] == expected
    expected[0]["guid"] = str(2**64 - 1)  # Perfetto's integers have a sign
    assert [(phase, values) for phase, _, values in View(through_otf2()).arguments] == list(
        zip("BbeBE", filter(None, expected)))


def test_spans_end_on_the_thread_that_runs_them(play):
    play("switched")
    events = tarc_json("print", "a.tarc")
    assert [(event["location"], event["kind"], event["region"]) for event in events] == [
        (0, "SpanBegin", "plain"), (0, "SpanBegin", "guard"),
        (1, "SpanEnd", "plain"), (1, "SpanEnd", "guard")]
    assert events[0]["span"] == events[2]["span"] != events[1]["span"] == events[3]["span"]
    assert tarc_json("verify", "a.tarc")["findings"] == []


@pytest.mark.unsanitized
@pytest.mark.parametrize("settings", [{}, {"TARC_KEEP_LAST": "1M"}])
def test_a_stack_of_8_kib_is_enough(play, settings):
    play("small_stack", env={"LD_BIND_NOW": 1, **settings})
    assert calls() == {"wait": 30000}


def test_a_span_that_is_moved_ends_once(play):
    play("moved")
    assert [(event["kind"][4:], event["region"]) for event in tarc_json("print", "a.tarc")] == [
        ("Begin", "first"), ("Begin", "second"), ("End", "first"), ("End", "second"),
        ("Begin", "outlives the archive")]


@pytest.mark.parametrize("settings", [{}, {"TARC_PRECISION": "1ms", "TARC_FILES": "process"}])
def test_threads_that_end_each_others_spans(play, settings):
    play("busy", env=settings)
    assert calls() == {"handed on": 150000, "whole": 1}
    assert tarc_json("verify", "a.tarc")["findings"] == []


def test_a_tail_restates_the_open_spans(play):
    play("busy", env={"TARC_KEEP_LAST": "64k"})
    counted = calls()
    assert counted["whole"] == 1 and 1000 < counted["handed on"] < 100000
    assert tarc_json("verify", "a.tarc")["findings"] == []


@pytest.mark.parametrize("settings", [{}, {"TARC_KEEP_LAST": "64k"}])
def test_a_killed_run_shows_which_spans_were_open(play, settings):
    play("killed", env=settings, status=-signal.SIGKILL)
    assert settings or calls(status=3) == {"handed on": 150000}
    report = tarc_json("verify", "a.tarc", status=3)
    assert (report["unmatched_span_begins"], report["unmatched_span_ends"]) == (50, 0)


@pytest.mark.unsanitized
def test_spans_that_never_end_take_bounded_memory(play):
    play("forgetful")
    report = tarc_json("verify", "a.tarc", preexec_fn=limits(DATA=128 << 20))
    assert (report["unmatched_span_begins"], report["unmatched_span_ends"]) == (2000000, 0)


def test_counters_and_tasks(play):
    play("counters_and_tasks")
    assert 'TaskCreate task=1 parent=none region="task"' in tarc("print", "a.tarc").stdout
    tarc("merge", "-o", "merged.tarc", "a.tarc")
    for archive in ("a.tarc", "merged.tarc", through_otf2()):
        view = View(archive)
        assert [(name, value) for _, name, _, value in view.samples] == [
            ("queue (location 1)", 2), ("memory [B]", 20),
            ("queue (location 2)", 3), ("memory [B]", 30)]
        assert [(name, values) for _, name, _, values in view.marks] == [
            ("create root task", {"task": 1, "region": "task"}),
            ("create task", {"task": 2, "parent": 1, "region": "task"}),
            ("create root task", {"task": 3, "region": "task"}),
            ("dependency", {"task": 3, "needs": 2}), ("dependency", {"task": 2, "needs": 9}),
            ("task ends", {"task": 2}), ("task goes on", {"task": 3}),
            ("dependency", {"task": 3, "needs": 9})]
        assert [arrow[1::2] for arrow in view.arrows] == [(view.marks[5][2], view.marks[6][2])]


def test_a_devices_drift_is_corrected_even_after_a_kill(play):
    play("drifting_device", status=-signal.SIGKILL)
    true = [begin + length for begin in (800e6, 1800e6, 2800e6) for length in (0, 40e6)]
    drift = [(min(time, 4e9 - time) - 1e9) / 1000 for time in true]
    tarc("merge", "-o", "merged.tarc", "a.tarc", status=3)
    tarc("convert", "a.tarc", "a.otf2", status=3)
    tarc("convert", "a.otf2", "back.tarc")
    for archive in ("a.tarc", "merged.tarc", "back.tarc"):
        events = tarc_json("print", archive, status=None)
        corrected, nominal = ([event["time"] for event in events if event["location"] == location]
                              for location in (0, 1))
        assert corrected == pytest.approx(true, abs=2)
        assert nominal == pytest.approx([sum(pair) for pair in zip(true, drift)], abs=2)


def test_a_device_beside_the_cycle_counter(play):
    play("device_beside_cycles")
    events = tarc_json("print", "a.tarc")
    assert [event["region"] for event in events] == ["launch", "kernel", "kernel", "launch"]
    assert events[2]["seconds"] - events[1]["seconds"] == pytest.approx(0.05, rel=0.01)


def test_a_device_clock_that_makes_no_sense_is_refused(play):
    rate = "a device's ticks per second must be above 0, and the same at each reading"
    assert play("device_mistakes").splitlines() == [
        rate, "ok", rate, "a device's clock has stepped back or wrapped", "0"]
