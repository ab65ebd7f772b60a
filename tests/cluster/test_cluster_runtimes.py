"""Runtimes without MPI, whose processes on two hosts share only the file system."""

from collections import Counter

import pytest

from support.build import program, tarc_path
from support.tracing import fields

RANKS = 4
SRUN = ["srun", "--nodes=2", f"--ntasks={RANKS}", "--distribution=cyclic"]
FINE = ["close\t0\t", "open\t0\t"]


def assert_each_rank_has_its_regions(trace):
    assert (trace.info["worlds"], trace.info["ranks"]) == (1, RANKS)
    assert sorted(fields(trace.of("Enter"), "rank", "region")) == [
        (rank, region) for rank in range(RANKS)
        for region in (f"node{1 + rank % 2}-{rank}", "shared")]
    assert trace.matched_messages() == 0


@pytest.mark.parametrize("way", ["rendezvous", "join"])
def test_ranks_that_srun_numbers(cluster, way):
    script = f'exec "$0" a.tarc "$(hostname)-$SLURM_PROCID" {way}'
    result = cluster.run("node0", *SRUN, "sh", "-c", script, program("support/locality"))
    assert sorted(result.stdout.splitlines()) == sorted(FINE * RANKS)
    trace = cluster.trace("node0", "a.tarc")
    assert_each_rank_has_its_regions(trace)
    assert trace.info["seconds"] < 600  # the hosts' clocks are an hour apart


@pytest.mark.parametrize("way", ["rendezvous", "join"])
def test_ranks_that_no_launcher_starts(cluster, way):
    hosts = [f"node{1 + rank % 2}" for rank in range(RANKS)]
    ranks = [cluster.start(host, program("support/locality"), "a.tarc", f"{host}-{rank}", way,
                           f"rank={rank}", f"size={RANKS}") for rank, host in enumerate(hosts)]
    for rank in ranks:
        rank.wait()
        assert sorted(rank.output.splitlines()) == FINE
    assert_each_rank_has_its_regions(cluster.trace("node0", "a.tarc"))


@pytest.mark.parametrize("order", ["tarc run srun", "srun tarc run"])
def test_the_drop_in_under_srun(cluster, order):
    tarc = [tarc_path(), "run", "--otf2", "-o", "a.tarc", "--"]
    script = f'exec "$0" otf2 "$SLURM_PROCID" "$SLURM_PROCID" {RANKS}'
    cluster.run("node0", *(tarc + SRUN if order == "tarc run srun" else SRUN + tarc),
                "sh", "-c", script, program("otf2/otf2_locality"))
    trace = cluster.trace("node0", "a.tarc")
    assert (trace.info["worlds"], trace.info["ranks"]) == (1, RANKS)
    for event in trace.events:
        attributes = {each["name"]: each["value"] for each in event["attributes"]}
        assert event["region"] == f"task {attributes['task']}"
        assert event["rank"] == attributes["locality"]
    assert Counter(event["rank"] for event in trace.events) == dict.fromkeys(range(RANKS), 80)
