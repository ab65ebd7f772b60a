"""tarc stats beside an independent computation through python3-otf2."""

import os
import random
from collections import Counter

import pytest
from pytest import approx

from support.otf2_writer import NO_ID, Writer
from support.process import tarc, tarc_json

from otf2_statistics import Statistics

SCORE_P = ["ping-pong", "stencil-64", "mi300-metrics"]
if os.environ.get("TARC_TEST_THOROUGH"):
    SCORE_P.append("power9-metrics")
CAUSES = ("late_sender", "late_receiver", "late_arrival")


def compare(anchor, archive):
    tarc("convert", "--effort", "fast", anchor, archive)
    found, wanted = tarc_json("stats", archive), Statistics(anchor)

    def seconds(ticks):
        return approx(ticks / wanted.ticks_per_second, rel=1e-12, abs=0)

    assert found["summary"]["thread_seconds"] == seconds(wanted.thread_ticks)
    assert {(row["region"], row["rank"]):
            (row["calls"], row["inclusive_seconds"], row["exclusive_seconds"])
            for row in found["spread"]} == {
        key: (cost["calls"], seconds(cost["inclusive"]), seconds(cost["exclusive"]))
        for key, cost in wanted.spread.items()}

    ranks = sorted({rank for _, rank in wanted.spread})
    assert {row["region"] for row in found["regions"]} == {name for name, _ in wanted.spread}
    for row in found["regions"]:
        costs = [wanted.spread.get((row["region"], rank), Counter()) for rank in ranks]
        total, own = sum(costs, Counter()), [cost["exclusive"] for cost in costs]
        assert row["calls"] == total["calls"]
        assert [row[f"{name}_seconds"] for name in ("inclusive", "exclusive", "min", "mean", "max")
                ] == list(map(seconds, [total["inclusive"], sum(own), min(own),
                                        sum(own) / len(own), max(own)]))
        assert own[ranks.index(row["max_rank"])] == max(own)

    assert {(row["from_rank"], row["to_rank"]): (row["messages"], row["bytes"])
            for row in found["traffic"]} == {
        pair: (sent["messages"], sent["bytes"]) for pair, sent in wanted.traffic.items()}
    assert {row["min_bytes"]: row["messages"] for row in found["sizes"]} == wanted.sizes
    assert {(row["cause"], row["region"], row["late_rank"]): (row["count"], row["seconds"])
            for row in found["waits"]} == {
        key: (wait["count"], seconds(wait["ticks"])) for key, wait in wanted.waits.items()}
    for row in found["ranks"]:
        assert [row[f"{cause}_seconds"] for cause in CAUSES] == [
            seconds(wanted.waited[cause, row["rank"]]) for cause in CAUSES]
    assert sum(row["caused_seconds"] for row in found["ranks"]) == seconds(wanted.waited.total())
    return found


@pytest.mark.parametrize("name", SCORE_P)
def test_score_p_archives(corpus, tmp_path, name):
    found = compare(corpus(name), tmp_path / "a.tarc")
    assert found["regions"] and bool(found["waits"]) == ("metrics" not in name)


REGIONS = ["solve", "refine", "MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Irecv", "MPI_Waitall",
           "MPI_Sendrecv", "MPI_Collective"]
BARRIER, BCAST, ALLREDUCE, REDUCE = 0, 1, 11, 12


def call(name, *inside):
    return [("Enter", REGIONS.index(name)), *inside, ("Leave", REGIONS.index(name))]


def work(chance, depth=0):
    inside = [work(chance, depth + 1) for _ in range(chance.randrange(3 - depth))]
    return call(chance.choice(REGIONS[:2]), *sum(inside, []))


def exchange(chance, rank, ranks, distances, communicator):
    """Each rank picks its own calls for the same messages."""
    sends = [((rank + far) % ranks, communicator, 0, chance.randrange(2**chance.randrange(40)))
             for far in distances]
    receives = [((rank - far) % ranks, communicator, 0, 8) for far in distances]
    style = chance.randrange(3)
    if style == 0:
        return [event for send, receive in zip(sends, receives) for event in
                call("MPI_Send", ("MpiSend", *send)) + call("MPI_Recv", ("MpiRecv", *receive))]
    if style == 1:
        return [event for send, receive in zip(sends, receives) for event in
                call("MPI_Sendrecv", ("MpiSend", *send), ("MpiRecv", *receive))]
    events, completions = [], []
    for number, (send, receive) in enumerate(zip(sends, receives)):
        events += call("MPI_Irecv", ("MpiIrecvRequest", 2 * number))
        events += call("MPI_Isend", ("MpiIsend", *send, 2 * number + 1))
        completions += [("MpiIrecv", *receive, 2 * number), ("MpiIsendComplete", 2 * number + 1)]
    chance.shuffle(completions)
    return events + call("MPI_Waitall", *completions[:1]) + call("MPI_Waitall", *completions[1:])


def write_random_job(directory, ranks, steps):
    """Ranks keep time only roughly, so every order of two ends comes up, and many a tie."""
    chance = random.Random(ranks)
    operations = chance.choices([BARRIER, BCAST, ALLREDUCE, REDUCE], k=steps)
    plan = [(chance.choices(range(1, ranks), k=2), operation, chance.randrange(ranks),
             chance.randrange(2)) for operation in operations]
    with Writer(directory) as archive:
        archive.define_job(ranks, REGIONS)
        archive.define("Group", 2, 0, 5, 4, 0, list(reversed(range(ranks))))
        archive.define("Comm", 1, 0, 2, 0, 0)
        for rank in range(ranks):
            with archive.location(rank) as location:
                for step, (distances, operation, root, comm) in enumerate(plan):
                    root = root if operation in (BCAST, REDUCE) else NO_ID
                    time = 1000 * step + chance.randrange(1, 30)
                    for name, *values in work(chance) + exchange(
                            chance, ranks - 1 - rank if comm else rank, ranks, distances, comm
                    ) + call("MPI_Collective", ("MpiCollectiveBegin",),
                             ("MpiCollectiveEnd", operation, comm, root, 8, 8)):
                        time += chance.randrange(20)
                        location.event(name, time, *values)
    return archive.anchor


@pytest.mark.parametrize("ranks, steps", [(3, 400), (40, 6)], ids=["long", "wide"])
def test_random_jobs(tmp_path, ranks, steps):
    found = compare(write_random_job(tmp_path / "otf2", ranks, steps), tmp_path / "a.tarc")
    assert {row["cause"] for row in found["waits"]} == set(CAUSES)
    assert found["summary"]["messages"] == 2 * ranks * steps
