"""tarc verify: damage, and findings about time, regions and messages."""

import random

import pytest

from support.process import tarc, tarc_json
from support.script import WORLD, Script

COUNTS = ("messages", "unmatched_sends", "unmatched_receives", "reversed_messages",
          "open_receives", "unmatched_enters", "unmatched_leaves", "time_steps_back",
          "undefined_references")
NONE = 2**32 - 1


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path / "a.tarc")


def counts(script):
    """Those that are not 0. Findings leave the exit status at 0."""
    report = tarc_json("verify", script.write())
    return {key: report[key] for key in COUNTS if report[key]}


def test_points_at_a_time_that_steps_back(script):
    thread, = script.ranks(1)
    thread.enter(100, "a").leave(18446723372290448384, "a").enter(200, "a").leave(300, "a")
    assert counts(script) == {"time_steps_back": 1}
    assert ("on location 0: event 3 has the time 200, after 18446723372290448384"
            in tarc("verify", script.path).stdout)


def test_points_at_ids_that_nothing_defines(script):
    thread, = script.ranks(1)
    thread.call(1, "known").Enter(2, 55).Leave(3, 55).Enter(4, NONE).Leave(5, NONE)
    assert counts(script) == {"undefined_references": 2}
    assert "on location 0: Enter has region 55" in tarc("verify", script.path).stdout


def test_changed_byte_among_the_events_is_damage(script):
    thread, = script.ranks(1)
    times = random.Random(1)
    for step in range(5000):
        thread.call(step * 1000 + times.randrange(1000), "work")
    largest = max(script.write().rglob("*"), key=lambda path: path.is_file() * path.stat().st_size)
    data = bytearray(largest.read_bytes())
    data[len(data) // 2] ^= 1
    largest.write_bytes(data)
    report = tarc_json("verify", script.path, status=3)
    assert report["damaged"] and not report["complete"] and report["events"] < 10000
    assert "damaged" in [problem["kind"] for problem in report["problems"]]
    assert "damaged" in tarc("print", script.path, status=3).stderr


def test_unbalanced_regions(script):
    thread, = script.ranks(1)
    thread.leave(1, "early").enter(2, "outer").enter(3, "skipped").leave(4, "outer")
    thread.enter(5, "last")
    assert counts(script) == {"unmatched_leaves": 1, "unmatched_enters": 2}
    assert [(each["kind"], each["message"], each["time"])
            for each in tarc_json("verify", script.path)["findings"]] == [
        ("unmatched_leaves", "early", 1), ("unmatched_enters", "skipped", 3),
        ("unmatched_enters", "last", 5)]


@pytest.mark.parametrize("gap", [0, 5])
def test_task_resumes_on_another_thread(script, gap):
    second, first = script.process(threads=(0, 1))
    first.enter(0, "scheduler").TaskResume(1, 7).enter(2, "task").enter(3, "step")
    first.leave(10, "step").enter(10, "get").TaskSuspend(10, 7).leave(11, "scheduler")
    second.enter(0, "idle").TaskResume(10 + gap, 7).leave(10 + gap, "get").leave(20, "task")
    second.TaskEnd(20, 7).leave(21, "idle")
    assert counts(script) == {}


def test_task_ids_belong_to_their_process(script):
    one, other = script.ranks(2)
    one.TaskResume(1, 7).enter(2, "a").TaskSuspend(3, 7)
    other.TaskResume(4, 7).leave(5, "a").TaskEnd(6, 7)
    assert counts(script) == {"unmatched_enters": 1, "unmatched_leaves": 1}


def test_task_that_runs_inside_another(script):
    thread, = script.ranks(1)
    thread.TaskResume(1, 1).enter(1, "a").TaskResume(2, 2).enter(2, "b").TaskSuspend(3, 2)
    thread.leave(4, "a").TaskEnd(4, 1).TaskResume(5, 2).leave(6, "b").enter(7, "c").TaskEnd(8, 2)
    assert counts(script) == {"unmatched_enters": 1}


@pytest.mark.parametrize("family", ["Thread", "Omp"])
def test_otf2_task_switches(script, family):
    def task(thread, action, time, creator, generation):
        name = (WORLD, creator, generation) if family == "Thread" else (creator << 32 | generation,)
        return getattr(thread, f"{family}Task{action}")(time, *name)

    first, second = script.process(threads=(0, 1))
    task(first.enter(0, "parallel"), "Create", 1, 0, 1)
    task(first, "Switch", 2, 0, 1).enter(3, "untied")
    task(first, "Switch", 4, 0, 0).leave(5, "parallel")
    task(second.enter(0, "barrier"), "Switch", 6, 0, 1).leave(7, "untied")
    task(second, "Complete", 8, 0, 1)
    task(second, "Switch", 9, 1, 0).leave(10, "barrier")
    assert counts(script) == {}


def test_tag_communicator_and_direction_must_agree(script):
    a, b = script.ranks(2)
    for thread in (a, b):
        thread.comm(0, "backwards", 1, 0)
    a.MpiSend(1, 1, WORLD, 5, 8).MpiSend(2, 0, "c0", 6, 8).MpiSend(3, 1, WORLD, 7, 8)
    a.MpiSend(4, 9, WORLD, 0, 8)
    b.MpiRecv(5, 1, "c0", 6, 8).MpiRecv(6, 1, "c0", 5, 8).MpiSend(7, 0, WORLD, 7, 8)
    assert counts(script) == {"messages": 1, "unmatched_sends": 4, "unmatched_receives": 1}
    text = tarc("verify", script.path).stdout
    assert "8 B from rank 1 of backwards, tag 5" in text and "does not have that rank" in text


@pytest.mark.parametrize("first_done, reversed_messages", [(1, 0), (2, 1)])
def test_receives_match_in_the_order_of_posting(script, first_done, reversed_messages):
    a, b = script.ranks(2)
    a.MpiSend(10, 1, WORLD, 0, 8).MpiSend(30, 1, WORLD, 0, 8)
    b.MpiIrecvRequest(1, 1).MpiIrecvRequest(2, 2)
    b.MpiIrecv(20, 0, WORLD, 0, 8, first_done).MpiIrecv(40, 0, WORLD, 0, 8, 3 - first_done)
    report = tarc_json("verify", script.write())
    assert (report["messages"], report["reversed_messages"]) == (2, reversed_messages)


def test_cancelled_requests_have_no_message(script):
    a, b = script.ranks(2)
    a.MpiIsend(1, 1, WORLD, 0, 8, 1).MpiSend(5, 1, WORLD, 0, 8).MpiRequestCancelled(9, 1)
    b.MpiIrecvRequest(1, 1).MpiRequestCancelled(2, 1).MpiRecv(4, 0, WORLD, 0, 8)
    assert counts(script) == {"messages": 1, "reversed_messages": 1}


def test_any_thread_may_send_post_or_complete(script):
    senders = script.process(0, 2, threads=(0, 1))
    main, helper = script.process(1, 2, threads=(0, 1))
    senders[1].MpiSend(10, 1, WORLD, 0, 8)
    senders[0].MpiSend(30, 1, WORLD, 0, 8)
    main.MpiIrecvRequest(1, 1).MpiRecv(20, 0, WORLD, 0, 8)
    helper.MpiIrecv(40, 0, WORLD, 0, 8, 1)
    assert counts(script) == {"messages": 2, "reversed_messages": 1}


def test_threads_that_count_requests_for_themselves(script):
    sender, = script.process(0, 2)
    one, other = script.process(1, 2, threads=(0, 1))
    sender.MpiSend(10, 1, WORLD, 0, 8).MpiSend(30, 1, WORLD, 0, 8)
    one.MpiIrecvRequest(1, 1).MpiIrecv(40, 0, WORLD, 0, 8, 1)
    other.MpiIrecvRequest(2, 1).MpiIrecv(20, 0, WORLD, 0, 8, 1)
    assert counts(script) == {"messages": 2, "reversed_messages": 1}


def test_worlds_do_not_mix(script):
    script.ranks(2, "first")[0].MpiSend(1, 1, WORLD, 0, 8)
    script.ranks(2, "second")[1].MpiRecv(2, 0, WORLD, 0, 8)
    assert counts(script) == {"unmatched_sends": 1, "unmatched_receives": 1}


def test_intercommunicator_in_declared_definitions(script):
    threads = script.process(threads=(0, 1, 2), caller_ids=True)
    define = threads[0].String(0, "")
    for rank in range(3):
        define.LocationGroup(rank, 0, 1, NONE, NONE).Location(rank, 0, 1, 0, rank)
    define.Group(0, 0, 4, 4, 0, 0, 1, 2).Group(1, 0, 5, 4, 0, 2).Group(2, 0, 5, 4, 0, 1, 0)
    define.InterComm(0, 0, 1, 2, NONE, 0)
    threads[2].MpiSend(1, 0, 0, 3, 8).MpiSend(2, 1, 0, 4, 8).MpiRecv(9, 1, 0, 5, 8)
    threads[1].MpiRecv(3, 0, 0, 3, 8)
    threads[0].MpiRecv(4, 0, 0, 4, 8).MpiSend(5, 0, 0, 5, 8)
    assert counts(script) == {"messages": 3}


def test_intercommunicators_whose_smaller_group_is_either_one(script):
    threads = script.process(threads=range(12), caller_ids=True)
    define = threads[0].String(0, "")
    for rank in range(12):
        define.LocationGroup(rank, 0, 1, NONE, NONE).Location(rank, 0, 1, 0, rank)
    define.Group(0, 0, 4, 4, 0, *range(12))
    define.Group(1, 0, 5, 4, 0, *range(4, 12)).Group(2, 0, 5, 4, 0, *range(4))
    define.InterComm(0, 0, 1, 2, NONE, 0).InterComm(1, 0, 2, 1, NONE, 0)
    for rank in range(8):
        threads[4 + rank].MpiSend(1, rank // 2, rank % 2, 0, 8)
        threads[rank // 2].MpiRecv(2, rank, rank % 2, 0, 8)
    assert counts(script) == {"messages": 8}


@pytest.mark.parametrize("completes", [True, False])
def test_request_that_stays_open_for_the_whole_run(script, completes):
    a, b, *_ = script.ranks(64)
    b.MpiIrecvRequest(0, 1)
    for step in range(5000):
        a.MpiSend(step, 1, WORLD, 0, 8)
    for step in range(5000):
        b.MpiRecv(step, 0, WORLD, 0, 8)
    if completes:
        a.MpiSend(6000, 1, WORLD, 99, 8)
        b.MpiIrecv(6001, 0, WORLD, 99, 8, 1)
    assert counts(script) == ({"messages": 5001} if completes else
                              {"messages": 5000, "open_receives": 1})


@pytest.mark.parametrize("seed", range(5))
def test_random_traffic_agrees_with_sorting(script, seed):
    chance = random.Random(seed)
    threads = script.ranks(3)
    sends, receives, pending = {}, {}, [[] for _ in threads]
    for time in range(4000):
        rank, peer, tag = chance.randrange(3), chance.randrange(3), chance.randrange(2)
        thread, action = threads[rank], chance.randrange(6)
        if action == 0:
            thread.MpiSend(time, peer, WORLD, tag, 8)
            sends.setdefault((rank, peer, tag), []).append(time)
        elif action == 1:
            thread.MpiRecv(time, peer, WORLD, tag, 8)
            receives.setdefault((peer, rank, tag), []).append((time, time))
        elif action == 2:
            thread.MpiIsend(time, peer, WORLD, tag, 8, time)
            sends.setdefault((rank, peer, tag), []).append(time)
            pending[rank].append((time, sends[rank, peer, tag]))
        elif action == 3:
            thread.MpiIrecvRequest(time, time)
            pending[rank].append((time, None))
        elif pending[rank]:
            posted, channel = pending[rank].pop(chance.randrange(len(pending[rank])))
            if chance.random() < 0.2:
                thread.MpiRequestCancelled(time, posted)
                if channel:
                    channel.remove(posted)
            elif channel:
                thread.MpiIsendComplete(time, posted)
            else:
                thread.MpiIrecv(time, peer, WORLD, tag, 8, posted)
                receives.setdefault((peer, rank, tag), []).append((posted, time))
    pairs = [(sent, received) for channel in sends
             for sent, (_, received) in zip(sends[channel], sorted(receives.get(channel, [])))]
    report = tarc_json("verify", script.write())
    assert [report[key] for key in COUNTS[:5]] == [
        len(pairs), sum(map(len, sends.values())) - len(pairs),
        sum(map(len, receives.values())) - len(pairs),
        sum(received < sent for sent, received in pairs),
        sum(channel is None for requests in pending for _, channel in requests)]
