"""The time that tarc adds to OpenMP's constructs. doc/openmp.md has the method."""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from mpi_overhead import output_of

SOURCE = Path(__file__).resolve().with_name("openmp_constructs.c")
COMPILERS = {"libgomp": "gcc", "libomp": "clang"}
CONSTRUCTS = ("parallel", "barrier", "task")


def best_times(options: argparse.Namespace, scratch: str, construct: str,
               threads: int) -> tuple[float, float]:
    """Untraced and traced take turns."""
    command = ["env", f"OMP_NUM_THREADS={threads}", "./program", construct, str(options.count)]
    tracer = [options.tarc, "run", "-f", "-o", "a.tarc", "--"]
    turns = [[float(output_of([*before, *command], scratch)) for before in ([], tracer)]
             for _ in range(options.runs)]
    regions = json.loads(output_of([options.tarc, "stats", "--json", "a.tarc"], scratch))["regions"]
    if threads * options.count != sum(row["calls"] for row in regions
                                      if row["region"].startswith(f"omp {construct}")):
        sys.exit(f"bench: tarc did not record each {construct}")
    return min(plain for plain, _ in turns), min(traced for _, traced in turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tarc", type=os.path.abspath, default="tarc")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows that match")
    parser.add_argument("--runs", type=int, default=3, help="take the best of so many")
    parser.add_argument("--count", type=int, default=250_000, help="a multiple of 5")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    print(f"\n{'ns of wall time for a construct':36}{'untraced':>10}{'added':>10}")
    for runtime, compiler in COMPILERS.items():
        with tempfile.TemporaryDirectory(prefix="tarc-bench-") as scratch:
            output_of([compiler, "-O2", "-fopenmp", "-o", "program", str(SOURCE)], scratch)
            for construct, threads in ((each, size) for each in CONSTRUCTS
                                       for size in sorted({1, cores})):
                label = f"{runtime}, {construct}, team of {threads}"
                if re.search(options.rows, label):
                    plain, traced = best_times(options, scratch, construct, threads)
                    print(f"  {label:34}{plain:10.0f}{traced - plain:10.0f}", flush=True)


if __name__ == "__main__":
    main()
