"""The switch and the hosts: namespaces, and the network between them.

The hosts' PID namespaces lie inside the switch's, so the end of one process ends them all. All that
is known of a cluster is kept inside it, and is reached through /proc from that process's id.
"""

import contextlib
import os
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from . import layout

PATIENCE = 120  # seconds
PYTHON = [sys.executable, "-B", "-E", "-S"]
HERE = Path(__file__).resolve().parent


class ClusterError(Exception):
    pass


def profile():
    """The environment of the daemons, and of what rsh starts."""
    inherited = ("HOME", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")
    return {**{name: os.environ[name] for name in inherited if name in os.environ},
            "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "TMPDIR": str(layout.LOCAL)}


def wait_until(condition, what, seconds=PATIENCE):
    """Polls until the condition gives something true, and returns that."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise ClusterError(f"waited {seconds} s in vain until {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return result


def kill(process):
    """Kills the process of a directory in any /proc, if it is still there."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        descriptor = os.open(process, os.O_RDONLY)
        try:
            signal.pidfd_send_signal(descriptor, signal.SIGKILL)
        finally:
            os.close(descriptor)


def start_init(prefix, *arguments):
    """Returns the outermost process, and the id of process 1 once that is ready."""
    process = subprocess.Popen(
        [*prefix, "--pid", "--mount", "--net", "--ipc", "--uts", "--fork", "--kill-child",
         *PYTHON, HERE / "init.py", *arguments],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd="/",
        env=profile(), start_new_session=True)
    with process.stdout, process.stderr:
        if not (pid := process.stdout.readline()):
            process.stdin.close()
            process.wait()
            raise ClusterError(f"could not make namespaces: {process.stderr.read().strip()}")
    return process, int(pid)


class Machine:
    """The namespaces of one process 1, whose directory in a /proc is `init`."""

    def path(self, inside):
        """How a process outside the cluster reaches a file as this machine sees it."""
        return self.init / "root" / Path(inside).relative_to("/")

    def enter(self, cwd="/"):
        """The start of a command line that runs here."""
        options = {"pid": "pid", "mount": "mnt", "net": "net", "ipc": "ipc", "uts": "uts",
                   "time": "time"}
        init = self.init
        return ["nsenter", *(f"--{option}={init}/ns/{name}" for option, name in options.items()),
                f"--wdns={cwd}"]

    def administer(self, *command, check=True, input=""):
        """Runs one of the harness's own commands, and returns its output."""
        command = list(map(str, command))
        result = subprocess.run([*self.enter(), *command], input=input, capture_output=True,
                                text=True, timeout=PATIENCE, env=profile())
        if check and result.returncode:
            raise ClusterError(f"{shlex.join(command)} failed on {self.name}:\n"
                               f"{result.stdout}{result.stderr}")
        return result.stdout


class Switch(Machine):
    name = "switch"

    def __init__(self, pid, process=None):
        self.pid, self.init, self._process = pid, Path(f"/proc/{pid}"), process
        try:
            known = self.path(layout.pid_file(self.name)).read_text() == str(pid)
        except OSError:
            known = False
        if not known:
            raise ClusterError(f"there is no cluster {pid}")
        self._pidfd = os.pidfd_open(pid)

    @classmethod
    def start(cls, seconds):
        process, pid = start_init(["unshare"], "switch", str(seconds))
        switch = cls(pid, process)
        switch.path(layout.RSH).write_text(
            f'#!/bin/sh\nexec {shlex.join([*PYTHON, str(HERE / "rsh.py")])} "$@"\n')
        switch.path(layout.RSH).chmod(0o755)
        return switch

    def stop(self):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._pidfd, signal.SIGKILL)
        # Process 1 is the last of its namespace to end.
        if not select.select([self._pidfd], [], [], PATIENCE)[0]:
            raise ClusterError(f"cluster {self.pid} does not end")
        os.close(self._pidfd)
        if self._process:
            self._process.stdin.close()
            self._process.wait()


class Host(Machine):
    def __init__(self, switch, name):
        self.name, self._switch, self._process = name, switch, None
        self._pid_file = switch.path(layout.pid_file(name))

    @property
    def is_up(self):
        return self._pid_file.exists()

    @property
    def init(self):
        if not self.is_up:
            raise ClusterError(f"{self.name} is down")
        return self._switch.path("/proc") / self._pid_file.read_text()

    def power_on(self):
        number = layout.HOSTS.index(self.name) + 1
        ahead = number * 3600
        self._process, pid = start_init(
            [*self._switch.enter(), "unshare", "--time", f"--monotonic={ahead}",
             f"--boottime={ahead}"], "host", self.name)
        self._process.stdin.close()
        # The same hardware address as before a crash, which the others still remember.
        self._switch.administer(
            "ip", "link", "add", self.name, "up", "master", "bridge0", "type", "veth",
            "peer", "eth0", "address", f"02:00:00:00:00:{number:02}", "netns", pid)
        self.administer("ip", "-batch", "-", input=(
            f"address add {layout.address(self.name)}/24 dev eth0\n"
            "link set eth0 up\nlink set lo up\n"))

    def power_off(self):
        init = self.init
        kill(init)
        wait_until(lambda: not init.exists(), f"{self.name} is off")
        self._pid_file.unlink()
        # The kernel removes the link too, but in its own time.
        self._switch.administer("ip", "link", "delete", self.name, check=False)
        self.reap()

    def reap(self):
        if self._process:
            self._process.wait()
