"""One run after another, or beside another, at one path; and what `tarc run` then says."""

import os
import shutil

import pytest

from harness import layout
from support.build import program, tarc_path

RUNS = 100 if os.environ.get("TARC_TEST_THOROUGH") else 3
SRUN = ["srun", "--nodes=2", "--ntasks=2"]
FORCED = [tarc_path(), "run", "--force", "-o", "a.tarc", "--"]

only_open_mpi = pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)


def locality(name, *flags):
    return [program("support/locality"), "a.tarc", name, *flags]


def assert_read_at_once(cluster, host, name, ranks=2):
    assert cluster.tarc(host, "print", "--kind=Enter", "a.tarc").stdout.count(name) == ranks


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_a_job_is_run_again_straight_away(cluster, mpi, ring):
    for _ in range(RUNS):
        result = cluster.run("node1", *FORCED, *cluster.mpirun(mpi, 2), ring)
        assert "events from 2 ranks" in result.stderr and "warning" not in result.stderr
        assert_read_at_once(cluster, "node2", "MPI_Finalize")


@pytest.mark.parametrize("way", ["rendezvous", "join"])
@pytest.mark.parametrize("making_way", ["removed", "moved"])
def test_a_path_is_freed_and_opened_again(cluster, way, making_way):
    for run in range(RUNS if making_way == "removed" else 2):
        ranks = [cluster.start(host, *locality(f"run-{run}", way, f"rank={rank}", "size=2",
                                               f"job={run}"))
                 for rank, host in enumerate(layout.COMPUTE)]
        for rank in ranks:
            rank.wait()
            assert rank.output == "open\t0\t\nclose\t0\t\n"
        assert_read_at_once(cluster, "node2", f"run-{run}")
        if making_way == "removed":
            shutil.rmtree(cluster.path("node1", "a.tarc"))
        else:
            cluster.path("node1", "a.tarc").rename(cluster.path("node1", f"old-{run}"))


def test_each_task_runs_tarc_twice_and_the_last_line_counts_all(cluster):
    script = "; ".join(" ".join(map(str, FORCED + locality(name, "join")))
                       for name in ("first", "second"))
    for _ in range(RUNS // 2):
        result = cluster.run("node0", "srun", "--nodes=2", "--ntasks=8", "sh", "-ec", script)
        lines = [line for line in result.stderr.splitlines() if "others may" not in line]
        assert lines and all("32 events from 8 ranks" in line for line in lines), result.stderr
        assert_read_at_once(cluster, "node0", "second", 8)


def test_a_job_on_another_host_is_not_replaced(cluster):
    cluster.run("node2", program("support/locality"), "other.tarc", "other")
    job = cluster.start("node1", *FORCED, "sh", "-c", "echo queued; exec sleep 100")
    job.expect("queued")
    for command in (FORCED + ["true"], [tarc_path(), "merge", "-f", "-o", "a.tarc", "other.tarc"]):
        assert "still running" in cluster.run("node2", *command, status=1).stderr
    cluster.crash("node1")
    cluster.run("node2", *FORCED, *locality("next", "join"))
    assert_read_at_once(cluster, "node0", "next", 1)


@only_open_mpi
@pytest.mark.parametrize("variable, option, passed", [
    ("NONE", [], []), ("ALL", ["--export=KEPT,SET=1"], ["KEPT", "SET"])])
def test_srun_that_exports_little(cluster, mpi, ring, variable, option, passed):
    result = cluster.run("node0", *FORCED, *cluster.srun(mpi, 2), *option, "/bin/sh", "-c",
                         '/usr/bin/env; export ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"; "$0"',
                         ring, env={"SLURM_EXPORT_ENV": variable, "KEPT": "1", "HELD": "1"})
    names = {line.partition("=")[0] for line in result.stdout.splitlines()}
    assert sorted(names & {"KEPT", "SET", "HELD"}) == passed
    assert str(layout.NO_DISCONNECT) not in result.stdout
    assert cluster.trace("node0", "a.tarc").matched_messages() == 40


@only_open_mpi
@pytest.mark.parametrize("script, cause", [
    ('"$@" env TARC_STAGE=/dev/null/stages "$0"', "Not a directory"),
    ('"$@" --export=NONE /bin/true', "not passed on")])
def test_why_ranks_on_other_hosts_traced_nothing(cluster, mpi, ring, script, cause):
    result = cluster.run("node0", *FORCED, "sh", "-c", script, ring, *cluster.srun(mpi, 2))
    last = result.stderr.splitlines()[-1]
    assert "nothing was traced" in last and cause in last


@pytest.mark.parametrize("new_name", ["b.tarc", "far/b.tarc"])
def test_another_host_moves_the_archive_and_takes_its_name(cluster, new_name):
    script = '"$@"; until test -e moved; do sleep 0.1; ls >/dev/null; done'
    job = cluster.start("node0", *FORCED, "sh", "-c", script, "sh", *locality("own", "join"))
    job.expect("close")
    cluster.run("node1", "sh", "-c", f'mkdir far && mv a.tarc {new_name} && "$@" && '
                "rm a.tarc/index && touch moved", "sh", *locality("other"))
    job.wait()
    assert "moved from a.tarc" in job.output and "4 events" in job.output
    assert "far" in new_name or "/b.tarc" in job.output
    assert cluster.run("node2", "ls", "-A", new_name).stdout.split() == ["anchor", "index", "parts"]
    assert "index" not in cluster.run("node2", "ls", "a.tarc").stdout
