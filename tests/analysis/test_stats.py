"""tarc stats: the meaning of its figures, and its three forms of output."""

import csv
import io
import os

import pytest

from support.build import SOURCE
from support.process import tarc, tarc_json
from support.script import (ALLREDUCE, ANY, BARRIER, BCAST, HOSTILE_NAMES, WORLD, Script,
                            is_safe_for_terminal)
from support.tracing import fields, trace

DELAYED_RANK = SOURCE / "tests/analysis/delayed_rank.c"

REDUCE = 12
TABLES = ("summary", "regions", "spread", "ranks", "waits", "traffic", "sizes", "threads")


@pytest.fixture
def script(tmp_path):
    """A tick is a second."""
    return Script(tmp_path / "a.tarc", ticks=1)


def profile(script):
    return {name: rest for name, *rest in fields(
        tarc_json("stats", script.write())["regions"],
        "region", "calls", "inclusive_seconds", "exclusive_seconds")}


def waits(script):
    return fields(tarc_json("stats", script.write())["waits"],
                  "region", "cause", "late_rank", "seconds")


def send(thread, begin, end, to, size=8):
    thread.enter(begin, "MPI_Send").MpiSend(begin, to, WORLD, 0, size).leave(end, "MPI_Send")


def receive(thread, begin, end, source, call="MPI_Recv"):
    thread.enter(begin, call).MpiRecv(end, source, WORLD, 0, 8).leave(end, call)


def collective(thread, begin, end, operation=BARRIER, root=ANY, ordinal=None):
    thread.enter(begin, "MPI_All").MpiCollectiveBegin(begin)
    if ordinal is not None:
        thread.waits_in_collective(begin, operation, ordinal)
    thread.MpiCollectiveEnd(end, operation, WORLD, root, 8, 8).leave(end, "MPI_All")


def test_finds_the_ranks_that_a_program_delays(mpi, builder, tmp_path):
    program = builder.build(f"delayed_rank-{mpi.name}", mpi.mpicc, [DELAYED_RANK])
    delays = {"MPI_Recv": ("late_sender", 2), "MPI_Send": ("late_receiver", 1),
              "MPI_Allreduce": ("late_arrival", 0), "MPI_Probe": ("late_sender", 2)}
    arguments = [word for call, (_, rank) in delays.items() for word in (call, rank)]
    found = trace(mpi, 3, tmp_path / "a.tarc", program, *arguments).ask("stats")
    for call, culprit in delays.items():
        longest = next(row for row in found["waits"] if row["region"] == call)
        assert (longest["cause"], longest["late_rank"]) == culprit, call
        assert longest["seconds"] > 0.2
    assert found["summary"]["clock_conflicts"] == 0


def test_finds_a_delayed_rank_behind_the_neighbour_that_it_holds_up(mpi, builder, tmp_path):
    program = builder.build(f"delayed_rank-{mpi.name}", mpi.mpicc, [DELAYED_RANK])
    archive = trace(mpi, 4, tmp_path / "a.tarc", program, *["ring", 2] * 3).path
    assert "rank 2 caused the most waiting" in tarc("stats", archive).stdout


def test_recursion_counts_once_in_inclusive_time(script):
    (thread,) = script.ranks(1)
    thread.enter(0, "f").enter(1, "g").enter(3, "f").leave(7, "f").leave(8, "g").leave(10, "f")
    assert profile(script) == {"f": [2, 10, 7], "g": [1, 7, 3]}


def test_task_is_one_call_and_costs_nothing_while_suspended(script):
    first, second = script.process(threads=(0, 1))
    first.TaskResume(0, 1).enter(0, "task").TaskSuspend(5, 1)
    second.TaskResume(50, 1).enter(51, "step").leave(53, "step").leave(54, "task").TaskEnd(54, 1)
    assert profile(script) == {"task": [1, 9, 7], "step": [1, 2, 2]}


def test_unbalanced_calls_and_a_clock_that_steps_back(script):
    (thread,) = script.ranks(1)
    thread.leave(0, "stray").enter(10, "open").enter(20, "back").leave(15, "back").call(30, "last")
    assert profile(script) == {"open": [1, 20, 20], "back": [1, 0, 0], "last": [1, 0, 0]}


def test_spread_adds_threads_and_counts_ranks_that_never_came(script):
    for thread in script.process(0, 3, threads=(0, 1)):
        thread.enter(0, "f").leave(3, "f")
    script.process(1, 3)[0].enter(0, "f").leave(9, "f")
    script.process(2, 3)[0].call(0, "g").call(4, "g")
    found = tarc_json("stats", script.write())
    assert fields(found["regions"][:1], "min_seconds", "mean_seconds", "max_seconds", "max_rank"
                  ) == [(0, 5, 9, 1)]
    assert fields([found["summary"]], "thread_seconds", "outside_seconds") == [(19, 4)]


def test_many_long_ranks_are_read_once_whatever_their_clocks_do(script):
    """Late ranks of a large job are put aside between turns, and must go on where they stopped."""
    calls, size = 9000, 132
    for rank in range(size - 3):
        script.process(rank, size)
    jobs = [("steady", (0,), lambda call: 2 * call), ("threaded", (0, 1), lambda call: 2 * call),
            ("stepping", (0,), lambda call: 2 * (call % 3000))]
    for rank, (name, threads, time) in enumerate(jobs, size - 3):
        for thread in script.process(rank, size, threads=threads):
            for call in range(calls):
                thread.enter(time(call), name).leave(time(call) + 1, name)
    assert profile(script) == {name: [calls * len(threads)] * 3 for name, threads, _ in jobs}


def test_call_with_many_receives_waits_once_for_the_last(script):
    a, b, c = script.ranks(3)
    a.MpiIrecvRequest(1, 1).MpiIrecvRequest(1, 2).enter(10, "MPI_Waitall")
    a.MpiIrecv(50, 2, WORLD, 0, 8, 2).MpiIrecv(50, 1, WORLD, 0, 8, 1).leave(50, "MPI_Waitall")
    send(b, 20, 21, 0)
    send(c, 40, 41, 0)
    assert waits(script) == [("MPI_Waitall", "late_sender", 2, 30)]


def test_time_before_a_receive_in_the_programs_own_region_is_no_wait(script):
    a, b = script.ranks(2)
    receive(a, 1, 50, 1, call="solve")
    send(b, 40, 41, 0)
    assert waits(script) == []


def test_only_a_send_that_lasts_waits_for_its_receiver(script):
    a, b = script.ranks(2)
    send(a, 1, 2, 1)
    receive(b, 10, 11, 0)
    send(a, 20, 36, 1)
    receive(b, 35, 37, 0)
    assert waits(script) == [("MPI_Send", "late_receiver", 1, 15)]


@pytest.mark.parametrize("operation, root, wanted", [
    (ALLREDUCE, ANY, [(2, 30 + 20)]), (BCAST, 1, [(1, 10)]), (BCAST, 0, []),
    (REDUCE, 1, [(2, 20)]), (REDUCE, 2, [])])
def test_who_waits_in_a_collective(script, operation, root, wanted):
    for thread, begin in zip(script.ranks(3), (10, 20, 40)):
        collective(thread, begin, 50, operation, root)
    assert [wait[2:] for wait in waits(script)] == wanted


def caused(script):
    return [row["caused_seconds"] for row in tarc_json("stats", script.write())["ranks"]]


def test_blame_goes_to_the_start_of_a_chain(script):
    """Rank 1 is 40 late for a barrier, and had waited 30 for rank 0. That explains nothing to
    rank 0 itself, which was in step with it afterwards."""
    a, b, c, d = script.ranks(4)
    send(a, 130, 130, 1)
    receive(b, 100, 130, 0)
    for thread, begin in (a, 200), (b, 240), (c, 200), (d, 200):
        collective(thread, begin, 240)
    assert caused(script) == [30 + 2 * 30, 2 * 10 + 40, 0, 0]


@pytest.mark.parametrize("slow_first", range(3))
def test_blame_does_not_go_back_past_a_barrier(script, slow_first):
    ranks = script.ranks(3)
    for rank, thread in enumerate(ranks):
        collective(thread, 50 if rank == slow_first else 10 * rank + 10, 50)
        collective(thread, 107 if rank == 1 else 100, 107)
    wanted = [0, 2 * 7, 0]
    wanted[slow_first] += sum(40 - 10 * rank for rank in range(3) if rank != slow_first)
    assert caused(script) == wanted


def test_blame_follows_a_pipeline_through_more_waits_than_are_kept(script):
    rounds, ranks = 20_000, script.ranks(4)
    for rank, thread in enumerate(ranks):
        for start in range(0, 100 * rounds, 100):
            if rank > 0:
                receive(thread, start + 10 * rank, start + 10 * rank + 5, rank - 1)
            if rank < 3:
                thread.MpiSend(start + 10 * rank + 15, rank + 1, WORLD, 0, 8)
    assert caused(script) == [3 * 5 * rounds, 0, 0, 0]


def test_recorded_ordinals_keep_collectives_together_across_a_gap(script):
    a, b = script.ranks(2)
    collective(a, 1, 5, ordinal=0)
    collective(a, 10, 20, ordinal=1)
    collective(b, 17, 20, ordinal=1)
    assert waits(script) == [("MPI_All", "late_arrival", 1, 7)]


def test_warns_of_clocks_that_disagree_and_of_lone_ends(script):
    a, b = script.ranks(2)
    receive(a, 1, 5, 1)
    collective(a, 6, 7)
    send(b, 30, 31, 0)
    send(b, 32, 33, 0)
    collective(b, 40, 41)
    assert waits(script) == [("MPI_Recv", "late_sender", 1, 4)]
    warnings = tarc("stats", script.path).stderr
    assert "clocks disagree" in warnings and "2 operations" in warnings
    assert "1 of 2 messages" in warnings


def test_sizes_at_the_edges_and_an_unknown_peer(script):
    a, _ = script.ranks(2)
    for size in (0, 1, 1023, 1024, 2**64 - 1):
        send(a, 1, 1, 7 if size == 1 else 1, size)
    found = tarc_json("stats", script.write())
    assert fields(found["sizes"], "min_bytes", "max_bytes") == [
        (0, 0), (1, 1), (512, 1023), (1024, 2047), (2**63, 2**64 - 1)]
    assert fields(found["traffic"], "to_rank", "messages", "bytes") == [
        (1, 4, 2**64 - 1), (None, 1, 1)]
    assert "?" in tarc("stats", script.path).stdout


def test_worlds_stay_apart(script):
    for world, length in ("first", 5), ("second", 7):
        script.ranks(1, world)[0].enter(0, "f").leave(length, "f")
    ranks = tarc_json("stats", script.write())["ranks"]
    assert fields(ranks, "world", "rank") == [(0, 0), (1, 0)]
    assert sorted(row["thread_seconds"] for row in ranks) == [5, 7]
    assert "1:0" in tarc("stats", "--table", "ranks", script.path).stdout


def test_unfinished_archive_is_counted_as_far_as_it_goes(script):
    script.ranks(1)[0].enter(0, "main").enter(2, "f").leave(5, "f").enter(6, "stuck")
    found = tarc_json("stats", script.write(close=False), status=3)
    assert fields(found["regions"], "region", "inclusive_seconds") == [
        ("f", 3), ("main", 6), ("stuck", 0)]
    assert not found["summary"]["complete"]
    assert found["summary"]["problems"][0]["kind"] == "unfinished"


def test_archive_without_events(script):
    script.ranks(1)
    assert "no region was entered" in tarc("stats", script.write()).stdout
    assert tarc_json("stats", script.path)["regions"] == []


@pytest.fixture
def small_job(script):
    a, b = script.ranks(2)
    receive(a, 0, 62, 1)
    b.enter(0, "solve").leave(60, "solve")
    send(b, 60, 61, 0, 3000)
    return script.write()


def test_overview(small_job):
    assert tarc("stats", small_job).stdout == """\
2 ranks, 8 events, 62.0 s
2 min 3 s of thread time: 0.0% in no region, 51.2% in MPI, 48.8% waiting
rank 1 caused the most waiting: 60.0 s of 60.0 s
parallel efficiency 48.4% = load balance 50.0% x communication 96.8%
look first at the load balance: some ranks have much more work than others

Regions (min, mean and max are a rank's exclusive time)
share  exclusive  inclusive  calls  min    mean     max  on rank  longest        at  region
50.4%     62.0 s     62.0 s      1  0 s  31.0 s  62.0 s        0   62.0 s       0 s  MPI_Recv
48.8%     60.0 s     60.0 s      1  0 s  30.0 s  60.0 s        1   60.0 s       0 s  solve
 0.8%     1.00 s     1.00 s      1  0 s  500 ms  1.00 s        1   1.00 s  60.000 s  MPI_Send

Ranks
rank  thread time  in MPI  waited  caused waits      sent  received
   0       62.0 s  62.0 s  60.0 s           0 s       0 B  2.93 KiB
   1       61.0 s  1.00 s     0 s        60.0 s  2.93 KiB       0 B

Waiting
waited  times  for rank  cause        in
60.0 s      1         1  late sender  MPI_Recv

Traffic: 1 message, 2.93 KiB
from      to 0  to 1
   0         -     -
   1  2.93 KiB     -

Message sizes
at least     below  messages   share     bytes
2.00 KiB  4.00 KiB         1  100.0%  2.93 KiB
"""


@pytest.mark.parametrize("table", TABLES)
def test_csv_has_the_values_of_json(small_job, table):
    everything = tarc_json("stats", small_job)
    alone = tarc_json("stats", "--table", table.upper(), small_job)
    assert alone == {"summary": everything["summary"], table: everything[table]}
    del everything["summary"]["problems"]
    rows = [everything[table]] if table == "summary" else everything[table]
    text = tarc("stats", "--csv", "-t", table, small_job).stdout
    assert rows and list(csv.DictReader(io.StringIO(text))) == [
        {key: str(value).lower() if isinstance(value, bool) else str(value)
         for key, value in row.items()} for row in rows]
    assert len(tarc("stats", "-t", table, small_job).stdout.splitlines()) > len(rows)


def test_hostile_names_stay_text(script):
    names = [*HOSTILE_NAMES, "+1", "-1", "@SUM(A1)", "  =1", "a,b"]
    (thread,) = script.ranks(1)
    for number, name in enumerate(names):
        thread.enter(100 * number, name).leave(100 * number + 99 - number, name)
    for options in [], ["--json"], ["--csv"], ["-t", "regions"], ["-t", "spread"]:
        output = tarc("stats", *options, script.path if options else script.write()).stdout
        assert is_safe_for_terminal(output.replace("\u202e", "") if "--json" in options else output)

    in_json = [row["region"] for row in tarc_json("stats", script.path)["regions"]]
    assert in_json == ["".join("\ufffd" if "\udc80" <= c <= "\udcff" else c for c in name)
                       for name in names]
    rows = list(csv.DictReader(io.StringIO(tarc("stats", "--csv", script.path).stdout)))
    assert [row["calls"] for row in rows] == ["1"] * len(names)
    for name, row in zip(names, rows):
        if name.lstrip()[0] in "=+-@":
            assert row["region"] == "'" + name
        else:
            assert row["region"].encode().decode("unicode_escape").encode("latin-1") == (
                os.fsencode(name)) if not name.isprintable() else row["region"] == name


@pytest.mark.parametrize("options, cause", [
    (["--json", "--csv"], "one of --json and --csv"), (["--table", "calls"], "no table 'calls'"),
    (["-t", "ranks", "-t", "waits"], "one --table at a time")])
def test_wrong_usage(options, cause):
    assert cause in tarc("stats", *options, "a.tarc", status=2).stderr
