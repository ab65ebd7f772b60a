"""tarc stuck, on archives whose every event is chosen. test_deadlocks.py has real jobs."""

import time

import pytest

from support.process import tarc, tarc_json
from support.script import ALLREDUCE, ANY, BARRIER, BCAST, RECEIVE, WORLD, Script

from stuck import cycles, expand


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path / "a.tarc", ticks=1000)


def look(script, close=False):
    """The text and the JSON."""
    script.write(close)
    return tarc("stuck", script.path, status=3).stdout, tarc_json("stuck", script.path, status=3)


def receive(thread, peer, tag=0, at=1000, comm=WORLD):
    return thread.enter(at, "MPI_Recv").waits(at, RECEIVE, peer, tag, comm)


def send(thread, peer, tag=0, at=1000):
    return thread.enter(at, "MPI_Send").MpiSend(at, peer, WORLD, tag, 8)


def barrier(thread, ordinal, at=1000, comm=WORLD):
    return thread.enter(at, "MPI_Barrier").waits_in_collective(at, BARRIER, ordinal, comm)


def poll(thread, peer, count, start=1000):
    for step in range(count):
        thread.enter(start + step, "check").enter(start + step, "MPI_Test")
        if step % 256 == 0:
            thread.MpiRequestTest(start + step, 1).waits(start + step, RECEIVE, peer)
        thread.leave(start + step, "MPI_Test").leave(start + step, "check")
    return thread


def test_ranks_in_one_state_are_grouped(script):
    root, *others = script.ranks(72)
    root.enter(0, "main").enter(6000, "read input")
    for number, thread in enumerate(others):
        receive(thread.enter(0, "main"), 0, tag=7, at=1000 + number % 2 * 1000)
    text, report = look(script)
    assert ("ranks 1-71: in MPI_Recv from 0, tag 7, on MPI_COMM_WORLD\n"
            "    for 4.00 s to 5.00 s until the archive's last event; the process is gone\n"
            "    stack: main > MPI_Recv\n") in text
    assert text.startswith("rank 0: in read input\n") and "\n\nno wait cycle" in text
    assert [expand(group["ranks"]) for group in report["groups"]] == [[0], list(range(1, 72))]
    waiter = report["threads"][1]
    assert waiter["stack"] == [{"region": "main", "seconds": 6},
                               {"region": "MPI_Recv", "seconds": 5}]
    assert waiter["waits_for"] == [{"reason": "receive", "communicator": "MPI_COMM_WORLD",
                                    "member": 0, "peer": {"world": 0, "rank": 0}, "tag": 7}]


def test_large_ring_is_a_few_lines(script):
    for rank, thread in enumerate(script.ranks(100)):
        send(thread, (rank + 1) % 100)
    text, report = look(script)
    assert cycles(report) == [list(range(100))]
    assert "ranks 0-98: in MPI_Send to rank+1, tag 0" in text
    assert "rank 99: in MPI_Send to 0," in text
    assert "-> ... -> rank 99 -> rank 0 (100 ranks)" in text


def test_cycles_leave_out_those_that_only_wait_for_them(script):
    for thread, peer in zip(script.ranks(6), [3, 4, 2, 5, 1, 4]):
        receive(thread, peer)
    text, report = look(script)
    assert sorted(cycles(report)) == [[1, 4], [2]]
    assert "\nwait cycle: rank 1 -> rank 4 -> rank 1\n" in text


def test_a_send_noted_in_the_programs_own_region_is_no_wait(script):
    for rank, thread in enumerate(script.ranks(2)):
        thread.enter(0, "exchange").MpiSend(0, 1 - rank, WORLD, 0, 8)
    assert [thread["state"] for thread in look(script)[1]["threads"]] == ["running"] * 2


def test_peers_are_world_ranks(script):
    threads = script.ranks(3)
    for member, rank in enumerate((2, 1)):
        receive(threads[rank].comm(0, "pair", 2, 1), 1 - member, comm="c0")
    text, report = look(script)
    assert "rank 1: in MPI_Recv from 2, tag 0, on pair" in text and cycles(report) == [[1, 2]]


@pytest.mark.parametrize("tag, expected", [(0, []), (ANY, []), (1, [[0, 1]])])
def test_message_on_its_way_is_no_deadlock(script, tag, expected):
    a, b = script.ranks(2)
    receive(send(a, 1, at=10).leave(11, "MPI_Send"), 1)
    receive(b, 0, tag)
    report = look(script)[1]
    assert cycles(report) == expected and cycles(report, certain=False) == []


@pytest.mark.parametrize("tag, expected", [(0, []), (1, [[0, 1]])])
def test_send_that_meets_its_receive_is_no_deadlock(script, tag, expected):
    a, b = script.ranks(2)
    send(a, 1)
    receive(b, 0, tag)
    assert cycles(look(script)[1]) == expected


def test_message_that_was_received_is_no_way_out(script):
    a, b = script.ranks(2)
    receive(send(a, 1, at=10).leave(11, "MPI_Send"), 1)
    receive(receive(b, 0, at=5).MpiRecv(12, 0, WORLD, 0, 8).leave(12, "MPI_Recv"), 0)
    assert cycles(look(script)[1]) == [[0, 1]]


@pytest.mark.parametrize("size, expected", [(2, [[0, 1]]), (3, [])])
def test_any_source_is_stuck_only_if_nobody_can_send(script, size, expected):
    a, b, *_ = script.ranks(size)
    receive(a, ANY, ANY)
    receive(b, 0)
    text, report = look(script)
    assert "from any rank, any tag" in text
    assert cycles(report) == expected and cycles(report, certain=False) == []


@pytest.mark.parametrize("call, joint, possible", [("MPI_Waitall", "and", [[0, 1]]),
                                                   ("MPI_Waitany", "or", [])])
def test_call_with_a_request_to_a_running_rank(script, call, joint, possible):
    a, b, _ = script.ranks(3)
    a.enter(1, call).waits(1, RECEIVE, 1).waits(1, RECEIVE, 2)
    receive(b, 0)
    text, report = look(script)
    assert f"; {joint} from 2, tag 0" in text
    assert cycles(report) == [] and cycles(report, certain=False) == possible


def test_another_thread_might_still_send(script):
    main, worker = script.process(0, 2, threads=(0, 1))
    receive(main, 1)
    worker.enter(5, "compute")
    receive(script.process(1, 2)[0], 0)
    text, report = look(script)
    assert "rank 0, thread 0: in MPI_Recv from 1" in text and "rank 0, thread 1: in compute" in text
    assert "possible wait cycle: rank 0 -> rank 1 -> rank 0" in text and cycles(report) == []


def test_ranks_missing_from_a_barrier(script):
    threads = script.ranks(5)
    for thread in threads:
        barrier(thread, 0, at=1).leave(2, "MPI_Barrier")
    for rank in (0, 1, 4):
        barrier(threads[rank], 1)
    receive(threads[2], 4)
    text, report = look(script)
    assert "missing from collective 2 (MPI_Barrier) on MPI_COMM_WORLD: ranks 2-3" in text
    assert "rank 3: outside any traced call, after MPI_Barrier" in text
    collective, = report["collectives"]
    assert (expand(collective["waiting"]), expand(collective["missing"])) == ([0, 1, 4], [2, 3])
    assert cycles(report) == [[2, 4]]


def test_ranks_in_different_collectives(script):
    a, b = script.ranks(2)
    barrier(a, 0)
    b.enter(1, "MPI_Allreduce").waits_in_collective(1, ALLREDUCE, 0)
    text, report = look(script)
    assert "missing from collective 1 (MPI_Allreduce) on MPI_COMM_WORLD: rank 0" in text
    assert cycles(report) == [[0, 1]]


def test_rank_that_passed_a_broadcast_is_not_missing(script):
    waiter, passed, long_gone, _ = script.ranks(4)
    for thread in (waiter, passed, long_gone):
        thread.enter(1, "MPI_Bcast").waits_in_collective(1, BCAST, 0)
    receive(passed.leave(2, "MPI_Bcast"), 0)
    long_gone.leave(2, "MPI_Bcast")
    for step in range(1000):
        long_gone.call(3 + step, "work")
    report = look(script)[1]
    collective, = report["collectives"]
    assert (expand(collective["missing"]), expand(collective["unseen"])) == ([3], [2])
    assert report["cycles"] == []


def test_ranks_that_never_started_or_have_finished(script):
    barrier(script.process(0, 6)[0], 0)
    script.process(1, 6)[0].call(1, "main")
    script.process(4, 6, threads=())
    text, report = look(script, close=[1])
    assert "rank 1: finished" in text and "never started: ranks 2-3,5" in text
    assert (expand(report["never_started"]), expand(report["silent"])) == ([2, 3, 5], [4])
    assert expand(report["collectives"][0]["missing"]) == [1, 2, 3, 4, 5]


def test_worlds_are_named(script):
    for world in ("first", "second"):
        receive(script.ranks(1, world)[0], 0)
    assert "wait cycle: rank 0 of world 1 -> rank 0 of world 1" in look(script)[0]


def test_polling_loops(script):
    for rank, thread in enumerate(script.ranks(3)):
        thread.enter(0, "main").call(1000, "setup")
        poll(thread, 1 if rank == 0 else 0, 3001)
    thread.enter(4000, "check").enter(4000, "MPI_Test")
    text, report = look(script)
    assert ("ranks 1-2: polling with MPI_Test from 0, tag 0, on MPI_COMM_WORLD\n"
            "    for 3.00 s until") in text
    assert cycles(report, certain=False) == [[0, 1]]


def test_polling_between_steps_of_work_is_not_a_polling_loop(script):
    thread, = script.ranks(1)
    for step in range(300):
        thread.call(step, "compute").call(step, "MPI_Test")
    assert look(script)[1]["threads"][0]["state"] == "running"


def test_blocking_after_polling(script):
    receive(poll(script.ranks(1)[0], 0, 100), 0, tag=3, at=2000)
    thread, = look(script)[1]["threads"]
    assert (thread["state"], [wait["tag"] for wait in thread["waits_for"]]) == ("waiting", [3])


def test_call_above_a_very_deep_stack(script):
    thread, = script.ranks(1)
    for step in range(3000):
        thread.enter(step, "recurse")
    receive(thread, 0, at=3000)
    assert look(script)[0].startswith("rank 0: in MPI_Recv from 0")


def test_living_process_is_timed_by_the_wall_clock(tmp_path):
    script = Script(tmp_path / "a.tarc", ticks=0)
    receive(script.ranks(1)[0], 0, at="now")
    start = time.time()
    with script.running() as path:
        time.sleep(0.3)
        assert "until now" in tarc("stuck", path, status=3).stdout
        thread, = tarc_json("stuck", path, status=3)["threads"]
    assert (thread["process"], thread["until"]) == ("alive", "now")
    assert 0.25 < thread["seconds"] < time.time() - start + 0.05
    thread, = tarc_json("stuck", path, status=3)["threads"]
    assert (thread["process"], thread["until"], thread["seconds"]) == ("gone", "last_event", 0)


def test_finished_job(script):
    for thread in script.ranks(2):
        thread.call(1, "main")
    assert tarc("stuck", script.write()).stdout == (
        "ranks 0-1: finished\nnothing is stuck: the job has finished\n")


def test_a_stage_that_is_out_of_sight_is_mentioned(script):
    receive(script.ranks(1)[0], 0)
    script.write(close=False, env={"TARC_STAGE": "memory"})
    assert "this may be out of date: " in tarc("stuck", script.path, status=3).stdout
