"""The cluster is what the other tests take it for, and leaves nothing behind."""

import contextlib
import errno
import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import layout
from harness.machines import wait_until
from support.process import run

HERE = Path(__file__).resolve().parent
CONTROL = [sys.executable, "-B", HERE / "control.py"]


def test_hosts_have_their_own_names_clocks_processes_and_memory(cluster):
    cluster.start("node1", "sh", "-c", "touch /dev/shm/mark; echo ready; exec sleep 1000").expect(
        "ready")
    clocks = []
    for host in layout.HOSTS:
        script = "import os, time; print(os.uname().nodename, time.monotonic())"
        name, clock = cluster.run(host, sys.executable, "-c", script).stdout.split()
        clocks.append(float(clock))
        processes = cluster.run(host, "sh", "-c", "cat /proc/[0-9]*/comm", status=None).stdout
        assert name == host
        assert ("sleep" in processes.split()) == (host == "node1")
        assert cluster.path(host, "/dev/shm/mark").exists() == (host == "node1")
    assert clocks[0] + 3599 < clocks[1] < clocks[2] - 3599


def test_a_crash_loses_what_was_not_written_back_and_the_host_comes_back(cluster):
    script = """if True:
        import mmap, os, signal
        file = os.open("mapped", os.O_RDWR | os.O_CREAT)
        os.write(file, b"before")
        os.fsync(file)
        pages = mmap.mmap(file, 6)
        pages[:] = b"after!"
        print("ready", flush=True)
        signal.pause()"""
    job = cluster.start("node0", "srun", "--nodelist=node2", sys.executable, "-c", script)
    job.expect("ready")
    cluster.crash("node2")
    job.wait(status=None)
    assert cluster.run("node0", "sinfo", "-hN", "-o%N", "--states=down").stdout == "node2\n"
    assert "no connection" in cluster.run("node1", layout.RSH, "node2", "true", status=255).stderr
    assert cluster.path("node0", "mapped").read_text() == "before"

    cluster.revive("node2")
    assert cluster.run("node0", "srun", "--nodes=2", "cat", "mapped").stdout == "before" * 2
    remote = cluster.run("node1", layout.RSH, "node2", "hostname; exit 7", status=7)
    assert remote.stdout == "node2\n"


def test_direct_io_refuses_a_shared_mapping(cluster):
    cluster.path("node1", "file").write_text("text")
    with open(cluster.path("node1", cluster.direct() / "file"), "r+b") as file:
        assert file.read() == b"text"
        with pytest.raises(OSError) as refusal:
            mmap.mmap(file.fileno(), 4)
    assert refusal.value.errno == errno.ENODEV


def test_a_signal_reaches_the_command_and_its_status_comes_back(cluster):
    command = cluster.start("node1", "sh", "-c", "echo ready; exec sleep 1000")
    command.expect("ready")
    command.send_signal(signal.SIGTERM)
    command.wait(-signal.SIGTERM)


def members(switch):
    """A descriptor for each process of a cluster. Unlike an id, it is never reused."""
    processes = Path(f"/proc/{switch}/root/proc").glob("[0-9]*")
    found = []
    for process in processes:
        with contextlib.suppress(FileNotFoundError):
            found.append(os.open(process, os.O_RDONLY))
    return found


def alive(descriptor):
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(descriptor, 0)
        return True
    return False


@contextlib.contextmanager
def ending(switch):
    """Checks that every process of a cluster ends after the block."""
    with contextlib.ExitStack() as descriptors:
        processes = members(switch)
        for descriptor in processes:
            descriptors.callback(os.close, descriptor)
        assert sum(map(alive, processes)) > 10
        yield
        wait_until(lambda: not any(map(alive, processes)), "the cluster's processes are gone")


def test_a_cluster_ends_with_an_owner_that_is_killed():
    script = ("from harness.cluster import Cluster; cluster = Cluster.up();"
              "print(cluster.switch.pid, flush=True); input()")
    with subprocess.Popen([sys.executable, "-B", "-c", script], cwd=HERE, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as owner:
        with ending(int(owner.stdout.readline())):
            owner.kill()


def test_the_command_line():
    switch = run(*CONTROL, "up", "--minutes=10").stdout.strip()
    with ending(switch):
        try:
            assert run(*CONTROL, "on", "node1", "sh", "-c", "hostname; pwd; exit 5", status=5,
                       env={"TARC_TEST_CLUSTER": switch}).stdout == f"node1\n{layout.SHARED}\n"
            assert "node1 is up" in run(*CONTROL, "-c", switch, "revive", "node1", status=1).stderr
        finally:
            run(*CONTROL, "-c", switch, "down")


def test_a_process_that_is_no_cluster_is_left_alone():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert "no cluster" in run(*CONTROL, "-c", other.pid, "down", status=1).stderr
    assert other.returncode == 0
