"""What the MPI tracer records for each kind of call."""

import os
import re
from collections import Counter

import pytest

from support.build import SANITIZED
from support.process import tarc
from support.tracing import ANY, fields

only_open_mpi = pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)


def test_every_way_to_send_has_both_ends(scenario, mpi):
    trace = scenario(2, "messages")
    newer = mpi.name == "mpich"
    forth = [*range(1, 70), 24, 24, 25, 25] + [70, 71, 72] * newer
    for sender, tags in (0, forth), (1, [28, 29] + [71] * newer):
        sends = trace.of("MpiSend", "MpiIsend", rank=sender, receiver=1 - sender)
        receives = trace.of("MpiRecv", "MpiIrecv", rank=1 - sender, sender=sender)
        for ends in sends, receives:
            assert sorted(fields(ends, "msg_tag", "msg_length")) == sorted((t, 4 * t) for t in tags)
    assert trace.matched_messages() == len(forth) + 2 + newer

    for rank in 0, 1:
        begun = fields(trace.of("MpiIsend", "MpiIrecvRequest", rank=rank), "request_id")
        ended = trace.of("MpiIsendComplete", "MpiIrecv", "MpiRequestCancelled", rank=rank)
        assert sorted(fields(ended, "request_id")) == sorted(set(begun)) == sorted(begun)
        assert len(trace.of("MpiRequestCancelled", rank=rank)) == 1
    assert {event["in"] for event in trace.of("MpiIrecv")} == {
        f"MPI_{name}" for name in "Wait Waitall Waitany Waitsome Test Testall Testany Testsome "
                                  "Request_get_status Mrecv".split()}

    def waits(call, rank):
        return fields(trace.of("WaitsFor", rank=rank, **{"in": call}), "reason", "peer", "tag")

    assert waits("MPI_Recv", 1) == [("receive", ANY, ANY)] * 2 + [("receive", 0, 3)]
    assert waits("MPI_Probe", 1) == [("probe", 0, 2)]
    assert waits("MPI_Sendrecv", 0) == [("receive", ANY, 28)]
    assert waits("MPI_Waitall", 1)[:2] == [("receive", 0, 4), ("receive", 0, 5)]


def test_thousands_of_open_requests(scenario):
    trace = scenario(1, "many_requests")
    assert trace.matched_messages() == 6000
    ends = trace.ask("print", "--kind", "MpiIsendComplete,MpiIrecv")
    assert len(ends) == len({end["request_id"] for end in ends}) == 12000


@pytest.mark.unsanitized
def test_a_message_above_4_gib_has_its_size(scenario):
    trace = scenario(2, "huge_message")
    assert fields(trace.of("MpiSend", "MpiRecv"), "msg_length") == [(5 << 30,)] * 2


def expected_collectives(rank):
    """Names, with the integers that this rank sends and receives."""
    root, own = rank == 1, rank + 1
    return [
        ("Bcast", 5 * root, 5 * (not root)), ("Reduce", 5, 5 * root), ("Gather", 2, 6 * root),
        ("Gatherv", own, 6 * root), ("Scatter", 6 * root, 2), ("Scatterv", 6 * root, own),
        ("Barrier", 0, 0), ("Allreduce", 5, 5), ("Allgather", 2, 6), ("Allgatherv", own, 6),
        ("Alltoall", 6, 6), ("Alltoallv", 3 * own, 6), ("Alltoallw", 6 * own, 12),
        ("Reduce_scatter", 6, own), ("Reduce_scatter_block", 6, 2), ("Scan", 5, 5),
        ("Exscan", 5, 5 * (rank > 0)), ("Neighbor_allgather", 2 * (rank == 0), 2 * (rank > 0)),
        ("Neighbor_alltoallv", 5 * (rank == 0), own * (rank > 0))]


def test_collectives_have_their_bytes(scenario, mpi):
    trace = scenario(3, "collectives")
    newer = mpi.name == "mpich"
    for rank in range(3):
        table = [(name, name.removeprefix("Neighbor_").lower(), 4 * sent, 4 * received)
                 for name, sent, received in expected_collectives(rank)]
        in_place = [table[index] for index in (3, 5, 9, 10)]
        in_place += [("Allgatherv_c", *table[9][1:])] * newer
        blocking = [end for end in trace.of("MpiCollectiveEnd", rank=rank)
                    if "handle" not in end["collective_op"]]
        assert fields(blocking, "in", "collective_op", "size_sent", "size_received") == [
            (f"MPI_{name}", *rest) for name, *rest in table[:-2] + in_place + table[-2:]]
        assert [end["root"] for end in blocking[:8]] == [1] * 6 + [ANY] * 2
        later = trace.of("NonBlockingCollectiveComplete", rank=rank)
        assert fields(later, "collective_op", "size_sent", "size_received") == [
            row[1:] for row in table for _ in range(1 + newer)]
        waits = trace.of("WaitsFor", rank=rank, communicator="MPI_COMM_WORLD")
        assert [wait["ordinal"] for wait in waits] == list(range(len(waits)))
        assert waits[-1]["in"] == "MPI_Finalize"
    assert trace.matched_messages() == 0


def members_by_name(trace):
    """Each communicator's members, as (world, rank); two tuples for an intercommunicator."""
    places = {place["location"]: (place["world"], place["rank"])
              for place in trace.info["location_list"]}
    groups = {group["self"]: group for group in trace.definitions("Group", "--ids")}
    (everyone,) = [group for group in groups.values() if group["group_type"] == "comm_locations"]
    found = {}
    kinds = "Comm,InterComm"
    for named, comm in zip(trace.definitions(kinds), trace.definitions(kinds, "--ids")):
        sides = sorted(
            tuple(places[everyone["members"][member]] for member in groups[comm[side]]["members"])
            for side in ("group", "group_a", "group_b") if side in comm)
        found.setdefault(named["name"], []).append(sides[0] if len(sides) == 1 else tuple(sides))
    return {name: sorted(lists) for name, lists in found.items()}


def test_communicators_have_one_identity_with_name_and_members(scenario):
    trace = scenario(4, "communicators")
    found = members_by_name(trace)

    def ranks(*numbers):
        return tuple((0, number) for number in numbers)

    halves = [ranks(2, 0), ranks(3, 1)]
    assert found == {
        "MPI_COMM_WORLD": [ranks(0, 1, 2, 3)], "MPI_COMM_SELF": [ranks(n) for n in range(4)],
        "MPI_Comm_dup": [ranks(0, 1, 2, 3)] * 3, "halves": halves, "idup": halves,
        "created": [ranks(3, 0, 1)], "by members": [ranks(3, 0, 1)],
        "MPI_Cart_create": [ranks(0, 1, 2, 3)], "rows": [ranks(0, 1), ranks(2, 3)],
        "inter": [tuple(halves)], "inter copy": [tuple(halves)], "merged": [ranks(2, 0, 3, 1)],
        "unseen": [ranks(0, 1)] * 2 + [ranks(2, 3)] * 2}
    assert trace.matched_messages() == 10 * 4 + 2 * 3
    across = trace.of("MpiCollectiveEnd", collective_op="bcast")
    assert sorted(fields(across, "rank", "size_sent", "size_received")) == [
        (0, 0, 0), (1, 0, 4), (2, 4, 0), (3, 0, 4)]


@only_open_mpi
def test_freed_communicators_do_not_pile_up(scenario):
    """TARC_TEST_COMMUNICATORS=1000000 makes it a long campaign."""
    count = int(os.environ.get("TARC_TEST_COMMUNICATORS", 6000))
    trace = scenario(2, "churn", count)
    assert trace.matched_messages() == 4 * (count // 3) + 2
    assert len(trace.definitions("Comm")) < 800
    assert SANITIZED or int(re.search(r"grew by (\d+) KiB", trace.result.stdout)[1]) < 4096


@only_open_mpi
def test_spawned_workers_are_other_worlds_of_the_archive(scenario):
    trace = scenario(2, "spawn")
    assert (trace.info["worlds"], trace.info["ranks"]) == (3, 6)
    assert trace.matched_messages() == 2 * 3 * 4
    (manager,) = {event["world"] for event in trace.of("Enter", region="MPI_Comm_spawn")}
    assert members_by_name(trace)["merged"] == [
        ((manager, 0), (manager, 1), (workers, 0), (workers, 1))
        for workers in sorted({0, 1, 2} - {manager})]


def test_a_failed_spawn_returns_its_own_error(scenario, mpi, builder):
    trace = scenario(1, "failed_spawn")
    assert trace.result.stdout == mpi.run(1, builder.scenarios(mpi), "failed_spawn").stdout
    assert trace.calls()["MPI_Comm_spawn"] == 1 and trace.matched_messages() == 0


def test_one_sided_transfers(scenario):
    trace = scenario(2, "windows")
    assert len(trace.definitions("RmaWin")) == 1
    for rank in 0, 1:
        moves = trace.of("RmaPut", "RmaGet", "RmaAtomic", rank=rank)
        assert {move["remote"] for move in moves} == {1 - rank}
        assert [(move["in"], move.get("bytes") or (move["bytes_sent"], move["bytes_received"]))
                for move in moves] == [
            ("MPI_Put", 8), ("MPI_Get", 12), ("MPI_Accumulate", (16, 0)),
            ("MPI_Get_accumulate", (0, 20)), ("MPI_Fetch_and_op", (4, 4)),
            ("MPI_Compare_and_swap", (8, 4)), ("MPI_Rput", 24), ("MPI_Rget", 28), ("MPI_Put", 32)]
        ends = {end["matching_id"]: end["in"].removeprefix("MPI_")
                for end in trace.of("RmaOpCompleteNonBlocking", rank=rank)}
        assert [ends[move["matching_id"]] for move in moves] == (
            ["Win_fence"] * 2 + ["Win_flush", "Win_unlock"] + ["Win_unlock_all"] * 2
            + ["Waitall"] * 2 + ["Win_complete"])
        assert fields(trace.of("RmaRequestLock", rank=rank), "remote", "lock_type") == [
            (1 - rank, "exclusive"), (ANY, "shared")]
        kinds = Counter(event["kind"] for event in trace.events if event["rank"] == rank)
        assert [kinds[f"Rma{kind}"] for kind in ("WinCreate", "WinDestroy", "ReleaseLock",
                "GroupSync", "CollectiveBegin", "CollectiveEnd")] == [1, 1, 2, 4, 4, 4]
    assert trace.matched_messages() == 0


def test_file_accesses(scenario, tmp_path):
    name = str(tmp_path / "résultat 1.dat")
    trace = scenario(2, "files", name)
    assert fields(trace.definitions("IoHandle"), "file") == [(name,)]
    for rank in 0, 1:
        begun = trace.of("IoOperationBegin", rank=rank)
        assert fields(begun, "mode", "operation_flags", "bytes_request") == [
            ("write", [], 4), ("write", ["collective"], 8), ("write", ["non_blocking"], 12),
            ("write", ["non_blocking", "collective"], 16), ("flush", ["collective"], 0),
            ("read", [], 64)]
        ended = trace.of("IoOperationComplete", rank=rank)
        assert fields(ended, "matching_id") == fields(begun, "matching_id")
        assert [end["bytes_result"] for end in ended] == [4, 8, 12, 16, 0, 16]
        assert fields(trace.of("IoCreateHandle", rank=rank), "mode", "creation_flags") == [
            ("read_write", ["create"])]
    assert len(trace.of("IoDestroyHandle")) == 2
    assert fields(trace.of("IoDeleteFile"), "file") == [(name,)]


def test_each_thread_is_a_location(scenario):
    trace = scenario(2, "threads")
    assert trace.info["locations"] == 8 and trace.matched_messages() == 2 * 3 * 20
    assert sorted(Counter(fields(trace.of("MpiIrecv"), "location")).values()) == [20] * 6


def test_pcontrol_pauses_the_trace_but_not_the_bookkeeping(scenario):
    trace = scenario(2, "pcontrol")
    assert fields(trace.of("MeasurementOnOff", rank=0), "measurement_mode") == [("off",), ("on",)]
    assert fields(trace.of("MpiIrecv", rank=0), "msg_tag", "communicator") == [
        (1, "MPI_COMM_WORLD"), (3, "MPI_Comm_dup")]
    assert "MPI_Comm_dup" not in trace.calls() and trace.matched_messages() == 4
    assert fields(trace.of("WaitsFor", **{"in": "MPI_Barrier"}), "ordinal") == [(1,), (1,)]


def test_patterns_choose_regions_and_messages_stay(scenario):
    trace = scenario(2, "ring", options=["--exclude", "mpi_i*, MPI_Wait*", "--exclude=*_comm_*",
                                         "--include", "MPI_Isend,MPI_Wtime"])
    assert trace.calls(rank=0) == {"MPI_Wtime": 1, "MPI_Isend": 3, "MPI_Finalize": 1}
    assert trace.matched_messages() == 6


def test_a_polling_loop_says_now_and_then_what_it_waits_for(scenario):
    trace = scenario(2, "polls")
    assert trace.calls()["MPI_Test"] == trace.calls()["MPI_Iprobe"] == 1000
    for call, wait in ("MPI_Test", ("receive", 1, 2)), ("MPI_Iprobe", ("probe", ANY, 3)):
        assert fields(trace.of("WaitsFor", **{"in": call}), "reason", "peer", "tag") == [wait] * 4


def test_an_aborted_job_keeps_its_events(scenario):
    trace = scenario(2, "aborts", status=None)
    assert trace.result.returncode != 0 and "incomplete" in trace.result.stderr.splitlines()[-1]
    trace.status = 3
    assert trace.calls(rank=0)["MPI_Abort"] == 1
    assert len(trace.of("MpiIrecv")) == 2
    tarc("verify", trace.path, status=3)
