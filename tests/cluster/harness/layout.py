"""Names and places. They exist only inside a cluster, so every cluster has the same ones."""

from pathlib import Path

HOSTS = ("node0", "node1", "node2")
HEAD, *COMPUTE = HOSTS

CAPACITY = "4g"  # of /run, which is in memory and holds the volume's brick
SHARED = Path("/run/shared")  # the volume
DIRECT = Path("/run/direct")  # the volume again, with direct I/O
LOCAL = Path("/run/local")  # each host's own, and lost when it crashes
STATE = Path("/run/cluster")
LOGS = Path("/run/logs")
RSH = STATE / "rsh"
NO_DISCONNECT = STATE / "no_disconnect.so"


def address(host):
    return f"192.0.2.{HOSTS.index(host) + 1}"


def pid_file(name):
    return STATE / f"{name}.pid"
