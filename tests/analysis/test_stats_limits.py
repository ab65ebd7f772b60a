"""Waits that no plain record shows, clocks that cannot be right, and runs that tempt to hoard."""

import json

import pytest

from support.build import SOURCE, program, tarc_path
from support.process import run, tarc, tarc_json
from support.script import ALLREDUCE, ANY, BARRIER, RECEIVE, WORLD, Script
from support.tracing import fields, trace

EXCLUDED = "(excluded MPI calls)"


@pytest.fixture
def script(tmp_path):
    """A tick is a second."""
    return Script(tmp_path / "a.tarc", ticks=1)


def waits(script):
    return fields(tarc_json("stats", script.write())["waits"], "region", "late_rank", "seconds")


def test_a_late_rank_is_found_in_every_kind_of_call(mpi, builder, tmp_path):
    late = builder.build(f"delayed_rank-{mpi.name}", mpi.mpicc,
                         [SOURCE / "tests/analysis/delayed_rank.c"])
    calls = ["MPI_Wait", "MPI_File_open", "MPI_Recv", "MPI_Allreduce", "MPI_Finalize"]
    found = trace(mpi, 2, tmp_path / "a.tarc", late, *(w for call in calls for w in (call, 1)),
                  options=["--exclude", "MPI_Recv,MPI_Allreduce"], cwd=tmp_path).ask("stats")

    def waited(*regions):
        return sum(row["seconds"] for row in found["waits"]
                   if row["late_rank"] == 1 and row["region"] in regions)

    assert min(waited("MPI_Wait"), waited("MPI_File_open"), waited("MPI_Finalize"),
               waited("MPI_File_write_at_all", "MPI_File_close"), waited(EXCLUDED) / 2) > 0.2
    assert sum(row["seconds"] for row in found["waits"]) <= found["summary"]["mpi_seconds"]
    assert fields(found["io"], "file", "interface", "written_bytes") == [("late.dat", "MPI-IO", 2)]


def test_non_blocking_collectives_meet_in_the_order_of_posting_and_wait_once(script):
    early, late = script.ranks(2)
    for thread, start, order in (early, 0, (1, 2)), (late, 10, (2, 1)):
        thread.NonBlockingCollectiveRequest(start, 1).NonBlockingCollectiveRequest(start + 2, 2)
        thread.enter(start + 3, "MPI_Waitall")
        for request in order:
            thread.NonBlockingCollectiveComplete(20, ALLREDUCE if request == 1 else BARRIER, WORLD,
                                                 ANY, 8, 8, request)
        thread.leave(20, "MPI_Waitall")
    assert waits(script) == [("MPI_Waitall", 1, 9)]


def test_an_excluded_receive_lasts_from_its_wait_to_its_message(script):
    early, late = script.ranks(2)
    early.enter(0, "main").waits(2, RECEIVE, 1).MpiRecv(8, 1, WORLD, 0, 8)
    early.MpiRecv(15, 1, WORLD, 0, 8).leave(20, "main")
    late.MpiSend(7, 0, WORLD, 0, 8).MpiSend(14, 0, WORLD, 0, 8)
    assert waits(script) == [(EXCLUDED, 1, 5)]
    assert fields(tarc_json("stats", script.path)["regions"], "region", "exclusive_seconds") == [
        ("main", 14), (EXCLUDED, 6)]


@pytest.mark.parametrize("begin, end, is_odd", [
    (5, 2**64 - 2, True), (10**12, 10**12 + 10**6, True), (10**9, 10**9 + 5, False)])
def test_a_clock_that_does_not_fit_is_named(tmp_path, begin, end, is_odd):
    script = Script(tmp_path / "a.tarc")
    host, device = script.process(threads=(0, 1))
    host.call(0, "launch").call(10**6, "launch")
    device.enter(begin, "kernel").leave(end, "kernel")
    script.write()
    for verb in "stats", "info", "verify":
        assert ("location 1 (thread 1)" in tarc(verb, script.path).stderr) == is_odd


def within(mebibytes, *arguments):
    limit = f'ulimit -s 1024 && ulimit -d {mebibytes << 10} && exec "$@"'
    return run("sh", "-c", limit, "sh", tarc_path(), *arguments)


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", ["sends", "tags"])
def test_sends_that_never_match_are_given_up(path, kind):
    run(program("analysis/awkward_run"), kind, path, 400_000)
    result = within(96, "stats", "--json", path)
    summary = json.loads(result.stdout)["summary"]
    assert summary["messages"] == 400_000 and summary["unmatched_receives"] == 0
    assert "to bound memory" in result.stderr
    assert "to bound memory" in within(96, "verify", path).stdout


@pytest.mark.unsanitized
def test_collectives_that_a_paused_rank_misses_are_given_up(path):
    run(program("analysis/awkward_run"), "paused", path, 300_000)
    result = within(80, "stats", "--json", path)
    assert fields(json.loads(result.stdout)["waits"], "late_rank", "count") == [
        (1, 299_998), (2, 4)]
    assert "to bound memory" in result.stderr


@pytest.mark.unsanitized
def test_memory_follows_the_threads_that_live_at_one_time(path):
    run(program("analysis/awkward_run"), "threads", path, 400)
    found = json.loads(within(32, "stats", "--json", path).stdout)
    assert fields(found["regions"], "calls") == [(4_000_000,)]
    lines = within(32, "print", "--from=19.999us", "--to=20us", path).stdout.splitlines()
    assert [line.split()[1:3] for line in lines] == [["1", "Leave"], ["2", "Enter"]]


@pytest.mark.unsanitized
def test_info_keeps_no_regions(path):
    """A whole reader takes 700 bytes for each."""
    run(program("analysis/awkward_run"), "regions", path, 200_000)
    assert json.loads(within(32, "info", "--json", path).stdout)["definitions"] == 400_020


def test_many_threads_that_overlap_are_read_in_order(script):
    """More of them than a cursor wakes together."""
    wanted = []
    for rank in range(12):
        for number, thread in enumerate(script.process(rank, 12, threads=range(4))):
            times = [(rank * 4 + number) * 7 % 23 + 5 * step for step in range(4)]
            for time in times:
                thread.MpiCollectiveBegin(time)
            wanted += times
    script.write()
    for start in 0, 9:
        events = [json.loads(line) for line in tarc(
            "print", "--json", f"--from={start}s", script.path).stdout.splitlines()]
        order = fields(events, "time", "location")
        assert order == sorted(order)
        assert [time for time, _ in order] == sorted(time for time in wanted if time >= start)


def test_print_has_words_for_no_rank_and_only_fields_that_apply(script):
    first, _ = script.ranks(2)
    first.waits(0, RECEIVE, ANY, ANY).MpiRecv(1, 1, WORLD, 0, 8).waits_in_collective(2, BARRIER, 7)
    first.MpiCollectiveEnd(3, BARRIER, WORLD, ANY, 0, 0)
    lines = tarc("print", script.write()).stdout.splitlines()
    assert lines[0].endswith("peer=any tag=any")
    assert lines[2].endswith('"MPI_COMM_WORLD" collective_op=barrier ordinal=7')
    assert "root=none" in lines[3]
    events = [json.loads(line) for line in tarc("print", "--json", script.path).stdout.splitlines()]
    assert fields(events, "rank", "peer_rank") == [(0, None), (0, 1), (0, None), (0, None)]
    assert events[3]["root"] == ANY and events[0]["collective_op"] == "barrier"
