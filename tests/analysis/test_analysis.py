"""What libtarc-analysis hands to the verbs and programs built on it."""

import random

import pytest

from support.build import program
from support.process import run, tarc, tarc_json
from support.script import ANY, BARRIER, RECEIVE, WORLD, Script


def reported(script, what):
    lines = map(str.split, run(program("analysis/analyse"), script.write()).stdout.splitlines())
    return [(name, *map(int, numbers)) for kind, name, *numbers in lines if kind == what]


def test_call_in_a_task_runs_in_slices(tmp_path):
    script = Script(tmp_path / "a.tarc")
    first, second = script.process(threads=(0, 1))
    first.enter(0, "loop").TaskResume(10, 1).enter(11, "task").enter(15, "get").TaskSuspend(20, 1)
    first.leave(25, "loop")
    second.TaskResume(30, 1).leave(32, "get").leave(40, "task").TaskEnd(41, 1).enter(42, "open")
    second.TaskResume(50, 2)
    assert reported(script, "slice") == [
        # location, depth, begin, end, time in inner slices, resumed
        ("get", 0, 2, 15, 20, 0, 0), ("task", 0, 1, 11, 20, 5, 0), ("loop", 0, 0, 0, 25, 9, 0),
        ("get", 1, 1, 30, 32, 0, 1), ("task", 1, 0, 30, 40, 2, 1), ("open", 1, 0, 42, 50, 0, 0)]


def test_slices_have_no_negative_time_when_the_clock_steps_back(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].enter(100, "outer").enter(110, "inner").leave(150, "inner").leave(5, "outer")
    assert reported(script, "slice")[1] == ("outer", 0, 0, 100, 140, 40, 0)


def test_a_slice_knows_all_of_its_callers(tmp_path):
    script = Script(tmp_path / "a.tarc")
    [thread] = script.ranks(1)
    for time in range(3000):
        thread.enter(time, "node").call(time, "leaf")
    assert max(depth for _, _, depth, *_ in reported(script, "slice")) == 3000


def test_message_ends_know_their_calls(tmp_path):
    script = Script(tmp_path / "a.tarc")
    a, b = script.ranks(2)
    a.enter(50, "MPI_Send").MpiSend(51, 1, WORLD, 0, 8).leave(52, "MPI_Send")
    b.enter(1, "MPI_Irecv").MpiIrecvRequest(2, 9).leave(3, "MPI_Irecv")
    b.enter(10, "MPI_Wait").MpiIrecv(60, 0, WORLD, 0, 8, 9).leave(61, "MPI_Wait")
    assert reported(script, "message") == [("MPI_Wait", 50, 51, 10, 60)]


@pytest.mark.parametrize("depth", [1, 1024, 5000])
def test_a_leave_finds_its_enter_under_any_number_of_open_calls(tmp_path, depth):
    script = Script(tmp_path / "a.tarc", ticks=1)
    [thread] = script.ranks(1)
    thread.enter(0, "main").enter(0, "parse")
    for _ in range(depth):
        thread.enter(0, "node").leave(0, "stray")
    thread.leave(1, "parse").enter(1, "solve").leave(2, "solve").leave(10, "main")
    assert {row["region"]: row["exclusive_seconds"]
            for row in tarc_json("stats", script.write())["regions"]} == {
        "main": 8, "node": 1, "solve": 1, "parse": 0}


@pytest.fixture(scope="module")
def talkative(tmp_path_factory):
    """Six ranks that are late for each other's messages and barriers."""
    generator = random.Random(1)
    script = Script(tmp_path_factory.mktemp("talkative") / "a.tarc")
    for rank, thread in enumerate(script.ranks(6)):
        for start in range(0, 50_000, 1000):
            sent, came = start + generator.randrange(300), start + 500 + generator.randrange(300)
            thread.enter(sent, "MPI_Send").MpiSend(sent, (rank + 1) % 6, WORLD, 0, sent)
            thread.leave(sent, "MPI_Send").enter(sent, "MPI_Recv")
            thread.MpiRecv(start + 400, (rank - 1) % 6, WORLD, 0, 8).leave(start + 400, "MPI_Recv")
            thread.enter(came, "MPI_Barrier").MpiCollectiveBegin(came)
            thread.MpiCollectiveEnd(start + 900, BARRIER, WORLD, ANY, 0, 0)
            thread.leave(start + 900, "MPI_Barrier")
    return script.write()


@pytest.mark.parametrize("processes", [1, 2, 4, 6])
def test_profiles_of_a_few_processes_each_join_to_the_same_tables(talkative, processes):
    whole = run(program("analysis/analyse"), talkative, "0").stdout
    assert "late_sender" in whole and "late_arrival" in whole
    assert run(program("analysis/analyse"), talkative, str(processes)).stdout == whole


@pytest.mark.parametrize("threads", [2, 5, 40])
def test_threads_give_the_same_tables(talkative, threads):
    assert run(program("analysis/analyse"), talkative, "0", str(threads)).stdout == run(
        program("analysis/analyse"), talkative, "0").stdout


def test_threads_join_a_long_run_in_the_order_of_one(path):
    run(program("analysis/awkward_run"), "ring", path, 30000)
    alone = run(program("analysis/analyse"), path, "0").stdout
    assert "late_sender" in alone
    assert run(program("analysis/analyse"), path, "0", "3").stdout == alone
    assert tarc_json("verify", path)["messages"] == 4 * 30000


def test_profiles_that_lack_a_process_are_refused(talkative):
    refused = run(program("analysis/analyse"), talkative, "-2", status=1)
    assert "each process once" in refused.stderr and refused.stdout == ""


def test_verify_names_calls_that_end_on_another_thread(tmp_path):
    script = Script(tmp_path / "a.tarc")
    first, second = script.process(threads=(0, 1))
    first.leave(0, "own").enter(1, "own").enter(2, "moved").enter(3, "moved")
    second.leave(5, "moved").leave(6, "moved").leave(7, "moved")
    assert tarc_json("verify", script.write())["moved_calls"] == 2
    assert "2 calls began on one thread and ended on another" in tarc("verify", script.path).stdout


@pytest.mark.parametrize("later_calls", [0, 400])
def test_stuck_shows_the_calls_that_a_task_brought_along(tmp_path, later_calls):
    script = Script(tmp_path / "a.tarc")
    first, second = script.process(threads=(0, 1))
    first.enter(0, "pool").TaskResume(1, 7).enter(2, "job").TaskSuspend(3, 7)
    second.enter(0, "pool").TaskResume(4, 7)
    for time in range(5, 5 + later_calls):
        first.call(time, "steal")
        second.call(time, "step")
    second.enter(1000, "MPI_Recv").waits(1000, RECEIVE, 0)
    threads = tarc_json("stuck", script.write(close=False), status=3)["threads"]
    assert [[call["region"] for call in thread["stack"]] for thread in threads] == [
        ["pool"], ["pool", "job", "MPI_Recv"]]
