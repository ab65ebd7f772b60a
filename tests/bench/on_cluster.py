"""Wall times on the test cluster's file system, beside OTF2. `make bench-cluster` runs it."""

import argparse
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from support.build import prepare_environment, program

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))
from harness import layout  # type: ignore  # noqa: E402
from harness.cluster import Cluster  # type: ignore  # noqa: E402


class Row(NamedTuple):
    title: str
    locations: int
    calls: int
    baseline: str = "otf2"
    traced: str = "tarc"
    launcher: tuple[str, ...] = ()


ROWS = [Row("one location of 10,000,000 events", 1, 5_000_000),
        Row("1,000 locations of 200 events", 1000, 100),
        Row("128 short threads in each of 4 ranks", 128, 10, "untraced", "threads",
            ("srun", "--nodes=2", "--ntasks=4", "--distribution=cyclic"))]


def run_once(cluster: Cluster, row: Row, way: str, files: str, name: str) -> tuple[float, int]:
    """The seconds of the slowest process, and the inodes that are left."""
    command = [*row.launcher, program("bench/write_locations"), way, name, row.locations, row.calls]
    output = subprocess.run(
        cluster.command(layout.COMPUTE[0], command, layout.SHARED, {"TARC_FILES": files}),
        check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, timeout=600).stdout
    written = cluster.head.path(layout.SHARED / name)
    inodes = written.exists() + sum(1 for _ in written.rglob("*"))
    shutil.rmtree(written, ignore_errors=True)
    return max(map(float, output.split())), inodes


def measure(cluster: Cluster, row: Row, runs: int) -> None:
    """The sides take turns, so that a slow spell of the machine falls on all."""
    sides = {row.baseline: (row.baseline, ""), "a file a location": (row.traced, "location"),
             "a file a process": (row.traced, "process")}
    rounds = [[run_once(cluster, row, way, files, f"{ROWS.index(row)}-{run}-{way}-{files}")
               for way, files in sides.values()] for run in range(runs)]
    medians = [statistics.median(seconds for seconds, _ in side) for side in zip(*rounds)]
    print(f"\n{row.title:40}  seconds  of {row.baseline:8}  inodes")
    for title, seconds, (_, inodes) in zip(sides, medians, rounds[0]):
        print(f"  {title:38}  {seconds:7.3f}  {seconds / medians[0]:11.3f}  {inodes:6}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of which the median is shown (5)")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")
    prepare_environment()
    cluster = Cluster.up()
    try:
        for row in ROWS:
            measure(cluster, row, runs)
    finally:
        cluster.down()


if __name__ == "__main__":
    main()
