"""The tables of call paths, tasks, counters and files, and the efficiencies."""

import struct

import pytest
from pytest import approx

from support.otf2_writer import NO_ID, Writer
from support.process import tarc, tarc_json
from support.script import Script
from support.tracing import fields

NO_TASK = 2**64 - 1
DOUBLE = 10


@pytest.fixture
def script(tmp_path):
    """A tick is a second."""
    return Script(tmp_path / "a.tarc", ticks=1)


def rows(archive, table, *keys, options=()):
    return fields(tarc_json("stats", "--table", table, *options, archive)[table], *keys)


def test_paths_join_ranks_and_print_as_a_tree(script):
    for thread, end in zip(script.ranks(2), (9, 5)):
        thread.enter(0, "main").enter(1, "dot").leave(2, "dot").enter(2, "solve")
        thread.enter(3, "dot").leave(end, "dot").leave(10, "solve").leave(10, "main")
    archive = script.write()
    assert rows(archive, "paths", "path", "calls", "exclusive_seconds", "inclusive_seconds") == [
        (["main", "solve"], 2, 8, 16), (["main", "solve", "dot"], 2, 8, 8), (["main"], 2, 2, 20),
        (["main", "dot"], 2, 2, 2)]
    lines = tarc("stats", "--table", "paths", archive).stdout.splitlines()
    assert [line[lines[0].index("path"):] for line in lines[1:]] == [
        "main", "  solve", "    dot", "  dot"]
    assert '"main > solve > dot"' in tarc("stats", "--csv", "--table", "paths", archive).stdout
    assert rows(archive, "paths", "path", "inclusive_seconds", options=["--from=6s"]) == [
        (["main", "solve"], 8), (["main", "solve", "dot"], 3), (["main"], 8)]
    assert ("dot", 6, 3, 0) in rows(
        archive, "regions", "region", "longest_seconds", "longest_at_seconds", "longest_rank")


def test_paths_end_at_a_depth_and_lose_no_time(script):
    (thread,) = script.process()
    for time in range(1000):
        thread.enter(time, "again")
    thread.leave(1000, "again")
    found = rows(script.write(), "paths", "path", "calls", "exclusive_seconds")
    assert found[0] == (["again"] * 256 + ["..."], 744, 744) and len(found) == 257


def test_paths_of_calling_contexts_have_the_frames_that_were_unwound(tmp_path):
    with Writer(tmp_path / "otf2") as archive:
        archive.define_job(1, ["main", "solve", "dot"])
        for context in range(3):
            archive.define("CallingContext", context, context, NO_ID, context - 1 & NO_ID)
        with archive.location(0) as location:
            location.event("CallingContextEnter", 10, 1, 2)
            location.event("CallingContextSample", 11, 2, 1, NO_ID)
            location.event("CallingContextSample", 12, 2, 1, NO_ID)
            location.event("CallingContextLeave", 20, 1)
    tarc("convert", archive.anchor, tmp_path / "a.tarc")
    assert rows(tmp_path / "a.tarc", "paths", "path", "calls", "samples") == [
        (["main", "solve"], 1, 0), (["main", "solve", "dot"], 0, 2), (["main"], 0, 0)]


def test_tasks_that_make_no_call_have_their_time_under_their_name(script):
    (thread,) = script.process()
    thread.enter(0, "schedule")
    for task in range(20):
        thread.TaskCreate(10 * task, task, NO_TASK, "rstep").TaskResume(10 * task + 2, task)
        if task % 2:
            thread.enter(10 * task + 3, "step").leave(10 * task + 4, "step")
        thread.TaskEnd(10 * task + 7, task)
    thread.leave(200, "schedule")
    archive = script.write()
    assert rows(archive, "tasks", "task", "tasks", "running_seconds", "mean_delay_seconds") == [
        ("step", 20, 100, 2)]
    assert rows(archive, "regions", "region", "calls", "exclusive_seconds") == [
        ("schedule", 1, 100), ("step", 20, 100)]
    assert rows(archive, "paths", "path") == [(["schedule"],), (["schedule", "step"],)]


def test_tasks_move_are_interrupted_and_get_names_from_their_first_call(script):
    first, second = script.process(threads=(0, 1))
    first.TaskCreate(0, 1, NO_TASK, "rparent").TaskResume(1, 1).TaskCreate(2, 2, 1, NO_ID)
    first.TaskResume(5, 2).enter(5, "child").leave(6, "child").TaskEnd(7, 2).TaskSuspend(10, 1)
    first.TaskCreate(10, 3, 1, "rnever")
    second.TaskResume(20, 1).call(23, "last")
    archive = script.write()
    assert rows(archive, "tasks", "task", "tasks", "running_seconds", "max_delay_seconds", "turns",
                "moves", "longest_at_seconds") == [
        ("parent", 1, 10, 1, 2, 1, 1), ("child", 1, 2, 3, 1, 0, 5),
        ("never", 1, 0, None, 0, 0, None)]
    assert rows(archive, "tasks", "task", "running_seconds", options=["--from=21s"]) == [
        ("parent", 2)]


def test_counters_have_peaks_and_skip_what_is_no_number(script):
    for thread, values in zip(script.ranks(2), ([3, float("nan"), -1], [2, 8, 8])):
        for time, value in enumerate(values):
            thread.Metric(time, "mpower", DOUBLE, *struct.unpack("Q", struct.pack("d", value)))
    archive = script.write()
    assert rows(archive, "counters", "counter", "samples", "min", "min_at_seconds", "mean", "max",
                "max_at_seconds", "max_rank", "rate") == [("power", 5, -1, 2, 4, 8, 1, 1, None)]
    assert "rank 1" in tarc("stats", archive).stdout.partition("Counters")[2]
    assert rows(archive, "counters", "max", options=["--rank=0"]) == [(3,)]


@pytest.mark.parametrize("work, wanted, advice", [
    ((10, 2), (0.6, 1, 0.6), "the load balance"), ((5, 4), (0.9, 0.5, 0.45), "communication"),
    ((9, 9), (1, 0.9, 0.9), "the program's own work")])
def test_efficiencies(script, work, wanted, advice):
    for thread, seconds in zip(script.ranks(2), work):
        thread.call(0, "MPI_Init").enter(seconds, "MPI_Finalize").leave(10, "MPI_Finalize")
    archive = script.write()
    assert fields([tarc_json("stats", archive)["summary"]], "load_balance",
                  "communication_efficiency", "parallel_efficiency") == [approx(wanted)]
    assert f"look first at {advice}" in tarc("stats", archive).stdout


def test_a_slow_start_is_not_blamed_on_communication(script):
    for thread in script.ranks(2):
        thread.enter(0, "MPI_Init").leave(6, "MPI_Init")
        thread.enter(8, "MPI_Send").leave(10, "MPI_Send")
    archive = script.write()
    assert "look first at the run without MPI_Init" in tarc("stats", archive).stdout
    assert "look first at communication" in tarc("stats", "--from=6s", archive).stdout


def test_times_and_locations_in_the_text_can_be_given_to_the_filters(tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=10_000)
    first, second = script.process(threads=(0, 5000))
    first.call(0, "start")
    second.enter(90_001_257, "slow").leave(90_001_259, "slow")
    archive = script.write()
    at, unit, _ = tarc("stats", "--table=regions", archive).stdout.splitlines()[1].split()[-3:]
    location = tarc("stats", "--table=threads", archive).stdout.splitlines()[2].split()[1]
    assert at == "9000.125"
    assert rows(archive, "regions", "region", "exclusive_seconds",
                options=[f"--from={at}{unit}", f"--location={location}"]) == [("slow", 0.0002)]
