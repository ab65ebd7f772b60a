#!/usr/bin/env python3
"""A test cluster to try things on. `up` prints its id, by which the other verbs find it:

    export TARC_TEST_CLUSTER=$(tests/cluster/control.py up)
"""

import argparse
import os
import signal
import sys
from pathlib import Path

from harness import layout
from harness.cluster import Cluster
from harness.machines import ClusterError, Switch


def parse():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-c", "--cluster", type=int, metavar="ID",
                        default=os.environ.get("TARC_TEST_CLUSTER") or None,
                        help="in place of $TARC_TEST_CLUSTER")
    verbs = parser.add_subparsers(dest="verb", required=True)
    up = verbs.add_parser("up", help="start a cluster")
    up.add_argument("--minutes", type=float, default=60, help="when it ends by itself (60)")
    on = verbs.add_parser("on", help=f"run a command on a host, in {layout.SHARED}")
    on.add_argument("host", choices=layout.HOSTS)
    on.add_argument("command", nargs=argparse.REMAINDER, help="a shell, if there is none")
    for verb, text in (("crash", "kill a host, with all that it has not written back"),
                       ("revive", "start a crashed host again")):
        verbs.add_parser(verb, help=text).add_argument("host", choices=layout.COMPUTE)
    verbs.add_parser("direct", help=f"also mount the volume with direct I/O, at {layout.DIRECT}")
    verbs.add_parser("down", help="end the cluster, and all its files")
    options = parser.parse_args()
    if options.verb == "up" and not 0 < options.minutes < 1e6:
        parser.error("--minutes must be above 0, and under a million")
    if options.verb != "up" and options.cluster is None:
        parser.error("which cluster? Give -c or $TARC_TEST_CLUSTER the id that 'up' printed")
    return options


def main():
    options = parse()
    build = Path(os.environ.get("TARC_BUILD") or Path(__file__).resolve().parents[2] / "build")
    os.environ["PATH"] = f"{build.resolve()}:{os.environ['PATH']}"
    if options.verb == "up":
        for number in (signal.SIGHUP, signal.SIGTERM):  # so that half a cluster is taken down
            signal.signal(number, lambda number, _: sys.exit(128 + number))
        print(Cluster.up(options.minutes * 60).switch.pid)
        return
    cluster = Cluster(Switch(options.cluster))
    if options.verb == "on":
        command = cluster.command(options.host, options.command or ["bash"])
        os.execvp(command[0], command)
    elif options.verb == "crash":
        cluster.crash(options.host)
    elif options.verb == "revive":
        cluster.revive(options.host)
    elif options.verb == "direct":
        cluster.mount_direct()
    else:
        cluster.down()


if __name__ == "__main__":
    try:
        main()
    except ClusterError as error:
        sys.exit(f"cluster: {error}")
