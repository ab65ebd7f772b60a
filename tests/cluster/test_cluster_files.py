"""Few files on a network file system, and an archive that another host moves."""

import pytest

from support.build import program, tarc_path

RANKS = 4
SRUN = ["srun", "--nodes=2", f"--ntasks={RANKS}", "--distribution=cyclic"]


def test_inodes_go_with_the_processes_and_packed_there_is_one(cluster):
    threads, calls = 128, 10
    cluster.run("node0", *SRUN, program("bench/write_locations"), "threads", "a.tarc", threads,
                calls, env={"TARC_FILES": "process"})
    # The anchor, parts/ and its shard; for each process a directory, its journal and its events.
    assert len(list(cluster.path("node0", "a.tarc").rglob("*"))) == 3 + 3 * RANKS
    cluster.tarc("node0", "pack", "-o", "a.zip", "a.tarc")
    for host, name in ("node0", "a.tarc"), ("node2", "a.zip"):
        trace = cluster.trace(host, name)
        assert trace.info["locations"] == RANKS * threads
        assert trace.ask("verify")["events"] == RANKS * threads * calls * 2


def test_tarc_run_passes_the_layout_to_other_hosts(cluster, mpi, ring):
    cluster.run("node0", tarc_path(), "run", "--files", "Process", "-o", "a.tarc", "--",
                *cluster.mpirun(mpi, 2), ring)
    names = [path.name for path in cluster.path("node0", "a.tarc").glob("parts/*/*/*")]
    assert sorted(names) == ["events", "events", "journal", "journal"]
    assert cluster.trace("node0", "a.tarc").matched_messages() > 0


@pytest.mark.parametrize("files", ["location", "process"])
def test_another_host_moves_the_archive(cluster, files):
    script = '{ until [ -e /run/cluster/"$1" ]; do sleep 0.05; done; } | "$0" a.tarc r "${@:2}"'
    ranks = [cluster.start(f"node{1 + rank}", "bash", "-c", script, program("support/locality"),
                           cluster.shared.name, "rendezvous", "hold", f"rank={rank}", "size=2",
                           env={"TARC_FILES": files}) for rank in range(2)]
    for rank in ranks:
        rank.expect("open\t0")
    # The pause outlasts what the clients remember of the old name.
    cluster.run("node0", "sh", "-c", 'mkdir old && mv a.tarc old/b.tarc && sleep 1.5 && '
                'touch /run/cluster/"$0"', cluster.shared.name)
    for rank in ranks:
        rank.wait()
        assert "close\t0" in rank.output
    info = cluster.trace("node0", "old/b.tarc").info
    assert (info["events"], info["indexed"]) == (8, True)
    assert not cluster.path("node0", "a.tarc").exists()
