"""Processes that remember missing names, as NFS clients do; see tests/writer/name_cache.c."""

import os

import pytest

from support.listing import Listing, Status
from support.localities import FINE, names_in, results

RUNS = int(os.environ.get("TARC_TEST_RUNS", 5))


@pytest.fixture(params=["a.tarc", "new/directories/a.tarc"])
def launches(request, locality, tmp_path):
    """For each run, a path and eight processes, which all find it missing before any opens."""
    def launch(*flags, ranked=True):
        for run in range(RUNS):
            path = tmp_path / str(run) / request.param
            (tmp_path / str(run)).mkdir()
            processes = [locality(path, rank, "look", *flags, binary="writer/locality-nfs",
                                  deadline="10s", **({"rank": rank, "size": 8} if ranked else {}))
                         for rank in range(8)]
            assert {process.result("look") for process in processes} == {FINE}
            for process in processes[run % 8:] + processes[:run % 8]:
                process.process.stdin.close()
            yield path, processes
    return launch


def test_rendezvous(launches):
    for path, processes in launches("rendezvous"):
        assert results(processes, "open") == results(processes, "close") == {FINE}
        Listing(path).assert_whole(8)


def test_join(launches):
    for path, processes in launches("join"):
        assert results(processes, "open") == results(processes, "close") == {FINE}
        assert names_in(path) == list("01234567")


def test_those_that_lose_the_path_still_learn_who_has_it(launches):
    for path, processes in launches(ranked=False):
        (lost,) = results(processes, "open") - {FINE}
        (winner,) = names_in(path)
        assert lost.status == Status.EXISTS
        assert f"process {processes[int(winner)].process.pid} on" in lost.message
