"""Process 1 of the cluster's switch or of a host: init.py switch SECONDS | init.py host NAME

It is started in fresh namespaces, makes their mounts, and prints its id as the namespace around it
knows it. When it ends the kernel kills all that is inside, and the mounts and links go with that.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import layout
import rsh


def mount(*arguments):
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)


def empty(directory, size="1g"):
    mount("-t", "tmpfs", "-o", f"size={size}", "none", directory)


def cover(path, source, text):
    source.write_text(text)
    mount("--bind", source, path)


def announce(pid):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps every orphan
    print(pid, flush=True)


def be_switch(pid, seconds):
    """Lives for that long or, given 0, until its input ends, as it does when the owner dies."""
    empty("/run", layout.CAPACITY)
    for directory in (layout.STATE, layout.LOGS, layout.SHARED, layout.DIRECT, layout.LOCAL):
        directory.mkdir()
    for directory in ("/etc/slurm", "/var/lib/glusterd", "/var/log/glusterfs"):
        empty(directory)
    cover("/etc/hosts", layout.STATE / "hosts", "127.0.0.1 localhost\n" + "".join(
        f"{layout.address(name)} {name}\n" for name in layout.HOSTS))
    subprocess.run(["ip", "link", "add", "bridge0", "up", "type", "bridge"], check=True)
    layout.pid_file("switch").write_text(pid)
    announce(pid)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # the owner may read to its end
    select.select([] if seconds else [sys.stdin], [], [], seconds or None)


def be_host(pid, name):
    socket.sethostname(name)
    mount("-t", "sysfs", "none", "/sys")  # with this host's interfaces, and no control groups
    empty("/dev/shm")
    empty(layout.LOCAL)
    cover("/proc/sys/kernel/random/boot_id", layout.LOCAL / "boot_id", f"{uuid.uuid4()}\n")
    listener = rsh.listen(name)
    layout.pid_file(name).write_text(pid)
    announce(pid)
    os.dup2(os.open(layout.LOGS / f"{name}-init", os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
    rsh.serve(listener)


if __name__ == "__main__":
    outer_pid = Path("/proc/self").readlink().name
    mount("-t", "proc", "none", "/proc")
    if sys.argv[1] == "switch":
        be_switch(outer_pid, float(sys.argv[2]))
    else:
        be_host(outer_pid, sys.argv[2])
