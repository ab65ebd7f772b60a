"""The slices and messages that tools/analysis hands to the verbs built on it."""

from support.build import program
from support.process import run
from support.script import WORLD, Script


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


def test_message_ends_know_their_calls(tmp_path):
    script = Script(tmp_path / "a.tarc")
    a, b = script.ranks(2)
    a.enter(50, "MPI_Send").MpiSend(51, 1, WORLD, 0, 8).leave(52, "MPI_Send")
    b.enter(1, "MPI_Irecv").MpiIrecvRequest(2, 9).leave(3, "MPI_Irecv")
    b.enter(10, "MPI_Wait").MpiIrecv(60, 0, WORLD, 0, 8, 9).leave(61, "MPI_Wait")
    assert reported(script, "message") == [("MPI_Wait", 50, 51, 10, 60)]
