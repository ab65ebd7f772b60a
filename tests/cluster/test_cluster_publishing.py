"""What node0 sees of ranks on other hosts: while they live, and after they or their host died."""

import json
import os
import random
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness.machines import wait_until
from support.build import SOURCE, built, require, tarc_path
from support.tracing import warnings

from test_cluster_jobs import RANKS, TRACED, assert_every_message, only_open_mpi

THOROUGH = bool(os.environ.get("TARC_TEST_THOROUGH"))
CACHE_SECONDS = 1.5  # for which node0 may go by what it saw at its last look


def stuck(cluster, host="node0", path="a.tarc"):
    return cluster.trace(host, path, status=3).ask("stuck")


def fates(report):
    return [thread["process"] for thread in report["threads"]]


def all_have_left_the_barrier(cluster, path="a.tarc"):
    events = cluster.trace("node0", path, status=3).ask("print")
    return 2 * RANKS == sum((event["kind"], event.get("region")) == ("Leave", "MPI_Barrier")
                            for event in events)


@only_open_mpi
def test_a_deadlock_across_hosts_is_seen_while_it_lasts(cluster, mpi, builder):
    deadlock = builder.build("cluster-deadlock", mpi.mpicc, [SOURCE / "tests/analysis/deadlock.c"])
    launched = time.monotonic()
    job = cluster.start("node0", *TRACED, "--hang-after", "1s", "--", *cluster.srun(mpi, 2),
                        "nice", deadlock, "receive")
    job.expect("wait cycle: rank 0 -> rank 1 -> rank 0")
    assert "recorded nothing" not in job.output

    # Each host has the other rank's times from a lease, and its own rank's from its own clock.
    for host in ("node0", "node1", "node2"):
        before = time.monotonic()
        report = stuck(cluster, host)
        after = time.monotonic()
        assert [cycle["certain"] for cycle in report["cycles"]] == [True]
        assert [(each["process"], each["until"], each["host"], each["delay_seconds"] > 0)
                for each in report["threads"]] == [
                    ("alive", "now", node, node != host) for node in ("node1", "node2")]
        first, second = (thread["seconds"] for thread in report["threads"])
        assert 7 < first < after - launched and abs(first - second) < 0.5 + after - before
        assert not any("no stage" in problem["message"] for problem in report["problems"])

    job.send_signal(signal.SIGTERM)
    job.wait(status=None)
    wait_until(lambda: fates(stuck(cluster)) == ["gone", "gone"], "the ranks are gone")
    assert len(stuck(cluster)["cycles"]) == 1


def calls_of_publishers(cluster, host, seconds):
    """The system calls that tarc's threads on that host make in this time."""
    script = ('threads=$(grep -lx "tarc sync" /proc/*/task/*/comm | cut -d/ -f5); echo $threads; '
              'exec timeout "$1" "$0" -q -y $(printf -- "-p %s " $threads)')
    result = cluster.run(host, "sh", "-c", script, require("strace"), seconds, status=124)
    assert len(result.stdout.split()) == RANKS // 2
    return [line for line in result.stderr.splitlines() if re.match(r"(\[pid +\d+\] )?\w+\(", line)]


@only_open_mpi
def test_an_idle_job_only_renews_leases_and_outlives_a_host(cluster, mpi, ring):
    job = cluster.start("node0", *TRACED, "--", *cluster.srun(mpi, RANKS), ring, "hold")
    job.expect(" is on ", RANKS)
    wait_until(lambda: all_have_left_the_barrier(cluster), "all is published")
    calls = calls_of_publishers(cluster, "node1", 11)
    on_the_volume = [call for call in calls if "a.tarc" in call and "fcntl(" not in call]
    names = Counter(re.search(r"(\w+)\(", call)[1] for call in on_the_volume)
    on_the_lease = [call for call in on_the_volume if "/parts/" in call]
    assert len({re.search(r"/parts/([^\">]*)", call)[1] for call in on_the_lease}) == 1
    assert all(".lease" in call for call in on_the_lease)
    # Each renewal first checks that the archive is still where it was, and closes the
    # descriptor that it moved out of the program's way.
    assert 1 <= names["pwrite64"] <= 2 and len(on_the_lease) == 6 * names["pwrite64"]
    assert names.total() == 7 * names["pwrite64"]
    assert fates(stuck(cluster)) == ["alive"] * RANKS

    cluster.crash("node2")
    job.wait(status=None)
    time.sleep(CACHE_SECONDS)
    assert_every_message(cluster.trace("node0", "a.tarc", status=3))
    assert all_have_left_the_barrier(cluster)
    wait_until(lambda: fates(stuck(cluster)) == ["gone"] * RANKS, "the ranks are gone", seconds=10)
    assert "ranks 1, 3 left no stage" in cluster.tarc("node0", "info", "a.tarc", status=3).stderr


@only_open_mpi
def test_a_file_system_that_refuses_mappings(cluster, mpi, ring):
    direct = cluster.direct()
    result = cluster.run("node0", *TRACED, "--", *cluster.srun(mpi, RANKS), ring, cwd=direct)
    warning, = warnings(result)
    assert "cannot map" in warning and "kept on each node" in warning
    assert_every_message(cluster.trace("node0", direct / "a.tarc"))
    for host in ("node1", "node2"):
        assert "tarc" not in cluster.run(host, "ls", "/dev/shm").stdout

    job = cluster.start("node0", tarc_path(), "run", "-o", "b.tarc", "--",
                        *cluster.srun(mpi, RANKS), ring, "hold", cwd=direct)
    job.expect(" is on ", RANKS)
    wait_until(lambda: all_have_left_the_barrier(cluster, direct / "b.tarc"), "all is published")


class Victim:
    """A slow job of tests/faults, whose ledger is on no host."""

    def __init__(self, cluster, host, ledger, chance):
        self.cluster, self.host, self.ledger = cluster, host, ledger
        self.archive = f"{ledger.name}.tarc"
        self.settings = {"TARC_BUFFER": chance.choice(["4k", "32k", "256k"]),
                         "TARC_HELPER": chance.choice("001"),
                         "TARC_FILES": chance.choice(["location", "process"])}
        self.arguments = chance.randint(1, 4), chance.choice([3000, 30_000, 10**6])

    def start(self):
        self.job = self.cluster.start(self.host, built("tests/faults/dawdler"), self.archive,
                                      self.ledger, *self.arguments, env=self.settings)
        self.job.expect("started")

    def examine(self, rule):
        """Fails if an event is doubled, changed or nameless, or if the rule misses one."""
        return json.loads(self.cluster.run("node0", built("tests/faults/examine"), self.archive,
                                           self.ledger, rule).stdout)


def kill(victim, seconds):
    victim.start()
    time.sleep(seconds)
    if seconds > 1:
        victim.examine("host-lost")
    victim.job.send_signal(signal.SIGKILL)
    victim.job.wait(status=None)
    if seconds > 1:
        time.sleep(CACHE_SECONDS)
    return victim.examine("killed")


def test_kills_and_deaths_of_a_host(cluster, tmp_path):
    """Processes are killed on node1, while node2 runs three jobs and dies."""
    chance, totals = random.Random(11), Counter()
    for death in range(20 if THOROUGH else 1):
        life = chance.uniform(0.5, 18) if death else 11
        with ThreadPoolExecutor(10) as pool:
            killed = [pool.submit(kill,
                                  Victim(cluster, "node1", tmp_path / f"k{death}-{i}", chance),
                                  chance.choice([0.02, 1, 7]) * chance.random())
                      for i in range(10 if THOROUGH else 4)]
            lost = [Victim(cluster, "node2", tmp_path / f"d{death}-{i}", chance) for i in range(3)]
            for victim in lost:
                victim.start()
            # The kernel writes a mapping back when it likes, which leaves an old stage behind.
            flush = chance.uniform(0, life)
            time.sleep(flush)
            cluster.run("node2", "find", ".", "-path", f"./d{death}-*/stage", "-exec", "sync", "{}",
                        "+", status=None)
            time.sleep(life - flush)
            cluster.crash("node2")
            results = [("killed", each.result()) for each in killed]
        for fate, result in results + [("lost", victim.examine("host-lost")) for victim in lost]:
            totals.update({f"{fate} jobs": 1, **{f"{fate} {name}": result[name]
                                                 for name in ("accepted", "synced", "events")}})
        cluster.revive("node2")
        cluster.run("node0", "sh", "-c", "rm -rf ./*.tarc")
    print("\n", dict(totals))
    assert totals["killed events"] >= totals["killed accepted"] > 0
    assert totals["lost accepted"] > totals["lost events"] >= totals["lost synced"] > 0
