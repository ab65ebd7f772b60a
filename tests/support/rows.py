"""Archives for the rows of calls, messages, counters and events, and what their sums must be."""

import random
from collections import defaultdict

import pytest

from .build import program
from .process import run, tarc
from .script import RECEIVE, WORLD, Script
from .showpieces import write_files_and_counters, write_tasks


def write_small(path):
    """In seconds. Rank 0 sends in a call inside main. Rank 1 receives it, and samples a counter;
    then it sends what nobody receives."""
    script = Script(path, ticks=1)
    first, second = script.ranks(2)
    first.enter(100, "main").enter(101, "MPI_Send").MpiSend(102, 1, WORLD, 7, 64)
    first.leave(104, "MPI_Send").leave(110, "main")
    second.enter(101, "MPI_Recv").MpiRecv(105, 0, WORLD, 7, 64).leave(106, "MPI_Recv")
    second.Metric(107, "mload", 4, 3).MpiSend(108, 0, WORLD, 9, 16)
    return script.write()


def write_odd(path):
    """Two threads in each of three ranks, with clocks that step back, calls that are never left or
    were excluded, and messages to oneself or to nobody."""
    script, dice = Script(path), random.Random(5)
    for rank in range(3):
        for thread in script.process(rank, 3, threads=(0, 1)):
            time = 1000
            for _ in range(400):
                time = max(1000, time + dice.randrange(-1000, 6000))
                peer, tag, region = dice.randrange(3), dice.randrange(3), f"f{dice.randrange(5)}"
                dice.choice([
                    lambda: thread.enter(time, region), lambda: thread.leave(time, region),
                    lambda: thread.MpiSend(time, peer, WORLD, tag, 8),
                    lambda: thread.waits(time, RECEIVE, peer, tag).MpiRecv(
                        time + 50, peer, WORLD, tag, 8),
                    lambda: thread.Metric(time, f"mload{tag}", 4, peer)])()
    return script.write()


def write_all(directory):
    tarc("convert", write_files_and_counters(directory / "otf2"), directory / "files.tarc")
    run(program("tail/random_run"), directory / "tail", 3, 40000, "close",
        env={"TARC_KEEP_LAST": 64 << 10})
    run(program("tail/random_run"), directory / "random", 3, 6000, "close")
    return {"small": write_small(directory / "small"), "odd": write_odd(directory / "odd"),
            "tasks": write_tasks(directory / "tasks"),
            "files": directory / "files.tarc", "tail": directory / "tail",
            "random": directory / "random"}


def sums(rows, keys, *fields):
    """For each key, the number of rows and the sum of each field."""
    found = defaultdict(lambda: [0] * (1 + len(fields)))
    for row in rows:
        total = found[tuple(-1 if row[key] is None else row[key] for key in keys)]
        total[0] += 1
        for index, field in enumerate(fields, 1):
            total[index] += row[field]
    return dict(found)


def assert_same(found, wanted):
    assert found.keys() == wanted.keys()
    for key in wanted:
        assert list(found[key]) == pytest.approx(wanted[key], rel=1e-9, abs=1e-12), key


def assert_agree_with_stats(stats, calls, messages, counters):
    """The last three give, for some keys and fields, what sums() would of that table."""
    by_region = calls(["world", "rank", "region"], "exclusive", "resumed")
    assert_same({key: [rows - resumed, exclusive]
                 for key, (rows, exclusive, resumed) in by_region.items()
                 if rows > resumed or exclusive},
                {(row["world"], -1 if row["rank"] is None else row["rank"], row["region"]):
                 [row["calls"], row["exclusive_seconds"]] for row in stats["spread"]
                 if row["calls"] or row["exclusive_seconds"]})
    assert_same(messages(["sender", "receiver"], "bytes"),
                {key: total[1:] for key, total in sums(
                    stats["traffic"], ["from_rank", "to_rank"], "messages", "bytes").items()})
    totals = [{**row, "sum": row["mean"] * row["samples"]} for row in stats["counters"]]
    assert_same(counters(["counter"], "value"), {
        key: total[1:] for key, total in sums(totals, ["counter"], "samples", "sum").items()})


def options_for(filters):
    return [f"--{name}={text}" for name, text in filters.items()]
