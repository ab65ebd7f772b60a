"""tarc stats on part of a run."""

import json

import pytest

from support.process import tarc, tarc_json
from support.script import WORLD, Script
from support.tracing import fields


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Rank 2 works for 10 s, and holds up rank 1, which holds up rank 0. A tick is a second."""
    script = Script(tmp_path_factory.mktemp("filters") / "a.tarc", ticks=1)
    first, middle, last = script.ranks(3)
    last.enter(100, "main").enter(100, "work").leave(110, "work")
    last.enter(110, "MPI_Send").MpiSend(110, 1, WORLD, 0, 8).leave(110, "MPI_Send")
    middle.enter(100, "main").enter(100, "MPI_Recv").MpiRecv(110, 2, WORLD, 0, 8)
    middle.leave(110, "MPI_Recv")
    middle.enter(111, "MPI_Send").MpiSend(111, 0, WORLD, 0, 16).leave(111, "MPI_Send")
    first.enter(100, "main").enter(100, "MPI_Recv").MpiRecv(112, 1, WORLD, 0, 16)
    first.leave(112, "MPI_Recv").enter(115, "tidy").leave(119, "tidy")
    for thread in (first, middle, last):
        thread.leave(120, "main")
    script.process(world="second")[0].enter(100, "other").leave(103, "other")
    return script.write()


def costs(found):
    return {name: rest for name, *rest in fields(
        found["regions"], "region", "calls", "inclusive_seconds", "exclusive_seconds")}


def test_a_stretch_has_the_parts_of_calls_and_waits_inside_it(chain):
    found = tarc_json("stats", "--from", "4s", "--to", "6 s", chain)
    assert costs(found) == {"main": [3, 6, 0], "MPI_Recv": [2, 4, 4], "work": [1, 2, 2]}
    assert fields(found["waits"], "late_rank", "seconds") == [(1, 2), (2, 2)]
    assert fields([found["summary"]], "from_seconds", "seconds", "thread_seconds", "events",
                  "messages") == [(4, 2, 6, 0, 0)]


def test_times_count_back_from_the_end(chain):
    assert costs(tarc_json("stats", "--from=-2s", chain)) == {"main": [3, 6, 5], "tidy": [1, 1, 1]}
    assert tarc_json("stats", "--from", "-9s", "--to", "-8s", chain) == tarc_json(
        "stats", "--from", "11s", "--to", "12s", chain)
    assert tarc_json("stats", "--from=-1h", chain) == tarc_json("stats", chain)


def test_waits_for_ranks_that_are_left_out_count(chain):
    found = tarc_json("stats", "--rank", "0", "--world", "0", chain)
    assert costs(found) == {"main": [1, 20, 4], "MPI_Recv": [1, 12, 12], "tidy": [1, 4, 4]}
    assert fields(found["ranks"], "rank", "late_sender_seconds") == [(0, 11)]
    assert fields(found["waits"], "late_rank", "seconds") == [(1, 11)]
    assert fields(found["traffic"], "from_rank", "to_rank", "bytes") == [(1, 0, 16)]
    assert fields([found["summary"]], "ranks", "events", "late_rank", "caused_seconds") == [
        (1, 7, 2, 10)]


def test_a_world_or_a_location_alone(chain):
    found = tarc_json("stats", "--world", "1", chain)
    assert costs(found) == {"other": [1, 3, 3]}
    location = json.loads(tarc("print", "--json", "--world=1", chain).stdout.splitlines()[0])[
        "location"]
    assert tarc_json("stats", "--location", location, chain) == found


@pytest.mark.parametrize("options, cause", [
    (["--from", "21s"], "a run that lasts 20 s"), (["--from=-1s", "--to=5s"], "leave nothing"),
    (["--from=-1s", "--to=-2s"], "earlier than --from"), (["--world", "2"], "no world 2"),
    (["--world", "1", "--rank", "2"], "no location fits"), (["--from=--1s"], "--from")])
def test_a_filter_that_leaves_nothing_is_refused(chain, options, cause):
    assert cause in tarc("stats", *options, chain, status=2).stderr
