"""MPI jobs on node1 and node2. node0, which runs no rank, reads their archives."""

import shlex

import pytest

from harness.machines import wait_until
from support.build import tarc_path
from support.tracing import fields, warnings

RANKS, MESSAGES = 4, 20
PLACES = [f"rank {rank} is on node{1 + rank % 2}" for rank in range(RANKS)]
TRACED = [tarc_path(), "run", "-o", "a.tarc"]

only_open_mpi = pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)


def places(output):
    return sorted(line for line in output.splitlines() if line.startswith("rank "))


def assert_every_message(trace):
    for kind, peer, step in (("MpiIsend", "receiver", 1), ("MpiRecv", "sender", -1)):
        assert sorted(fields(trace.of(kind), "rank", "msg_tag", peer)) == [
            (rank, tag, (rank + step) % RANKS) for rank in range(RANKS) for tag in range(MESSAGES)]
    for rank in range(RANKS):
        assert trace.calls(rank=rank)["MPI_Recv"] == MESSAGES


def assert_finished(cluster, output):
    assert places(output) == PLACES
    trace = cluster.trace("node0", "a.tarc")
    assert_every_message(trace)
    assert trace.matched_messages() == RANKS * MESSAGES
    assert (trace.info["worlds"], trace.info["ranks"]) == (1, RANKS)
    assert trace.info["seconds"] < 600  # the hosts' clocks are an hour apart


def submit(cluster, mpi, ring, *arguments, options=()):
    command = [*TRACED, "--", *cluster.srun(mpi, RANKS), ring, *arguments]
    return cluster.sbatch(shlex.join(map(str, command)), "--nodes=2", f"--ntasks={RANKS}", *options)


def submit_and_hold(cluster, mpi, ring, *options):
    job = submit(cluster, mpi, ring, "hold", options=options)
    wait_until(lambda: places(cluster.job_output(job)) == PLACES, "all ranks have their messages")
    return job


def assert_killed_and_whole(cluster):
    trace = cluster.trace("node0", "a.tarc", status=3)
    assert_every_message(trace)
    assert trace.calls()["MPI_Finalize"] == 0
    report = trace.ask("verify")
    assert (report["complete"], report["messages"]) == (False, RANKS * MESSAGES)
    assert report["reversed_messages"] == 0


@only_open_mpi
def test_a_job_that_reaches_its_time_limit_keeps_its_events(cluster, mpi, ring):
    """A limit is in minutes, but its end can be moved. Slurm looks at it every 30 s."""
    job = submit_and_hold(cluster, mpi, ring, "--time=10")
    # Slurm refuses an end that has passed by the time it hears of it.
    wait_until(lambda: cluster.run("node0", "scontrol", "update", f"JobId={job}", "EndTime=now+1",
                                   status=None).returncode == 0, "Slurm takes the new limit")
    assert cluster.wait_for_job(job) == "TIMEOUT"
    assert_killed_and_whole(cluster)


def test_a_cancelled_job_keeps_its_events(cluster, mpi, ring):
    job = submit_and_hold(cluster, mpi, ring)
    cluster.run("node0", "scancel", job)
    assert cluster.wait_for_job(job) == "CANCELLED"
    assert_killed_and_whole(cluster)


def test_a_batch_job(cluster, mpi, ring):
    job = submit(cluster, mpi, ring)
    assert cluster.wait_for_job(job) == "COMPLETED", cluster.job_output(job)
    assert_finished(cluster, cluster.job_output(job))


@pytest.mark.parametrize("order", ["tarc run srun", "srun tarc run"])
def test_srun(cluster, mpi, ring, order):
    tarc, srun = [*TRACED, "--"], cluster.srun(mpi, RANKS)
    launch = tarc + srun if order == "tarc run srun" else srun + tarc
    result = cluster.run("node0", *launch, ring)
    assert warnings(result) == []
    assert_finished(cluster, result.stdout)


@pytest.mark.parametrize("clock", ["cycles", "monotonic"])
def test_mpirun_on_hosts_whose_clocks_differ(cluster, mpi, ring, clock):
    result = cluster.run("node1", *TRACED, "--clock", clock, "--", *cluster.mpirun(mpi, RANKS),
                         ring)
    assert warnings(result) == []
    assert_finished(cluster, result.stdout)


@only_open_mpi
def test_every_host_reads_the_same_archive(cluster, mpi, ring):
    cluster.run("node1", *TRACED, "--", *cluster.mpirun(mpi, RANKS), ring)
    head, *others = (cluster.trace(host, "a.tarc") for host in ("node0", "node1", "node2"))
    assert_every_message(head)
    for other in others:
        assert other.events == head.events
        assert other.ask("stats") == head.ask("stats")
