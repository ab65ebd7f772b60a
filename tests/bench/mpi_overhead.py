"""The time that tarc and EZTrace add to an MPI call. doc/mpi.md has the method."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LOOPS = {"test": "MPI_Test", "ping_pong": "ping-pong", "ping_self": "send and receive to itself"}
CALLS, MESSAGES = 1_000_000, 1_500_002  # what mpi_calls.c does
SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1"}


def output_of(command, directory):
    result = subprocess.run(command, cwd=directory, env={**os.environ, **SETTINGS}, text=True,
                            capture_output=True, timeout=600)
    if result.returncode != 0:
        sys.exit(f"bench: {command} failed:\n{result.stderr}")
    return result.stdout


def check_trace(tracer, tarc, scratch):
    if tracer == "tarc":
        report = json.loads(output_of([tarc, "verify", "--json", "a.tarc"], scratch))
        whole = report["messages"] == MESSAGES and report["events"] > 6 * CALLS
    else:
        whole = sum(path.stat().st_size for path in Path(scratch).rglob("*.evt")) > 10 * CALLS
    if not whole:
        sys.exit(f"bench: {tracer} did not record the calls")


def best_times(options):
    """The three take turns, so that a busy spell of the machine hits them alike."""
    tarc, program, launch = options.tarc.resolve(), options.program.resolve(), [options.mpirun]
    launch += ["-n", "2"]
    commands = {"none": [*launch, program],
                "tarc": [tarc, "run", "-o", "a.tarc", "--", *launch, program],
                "EZTrace": [*launch, "eztrace", "-t", options.mpi, program]}
    best = {}
    for turn in range(options.runs):
        for tracer, command in commands.items():
            with tempfile.TemporaryDirectory(prefix="tarc-bench-") as scratch:
                lines = [line.split() for line in output_of(command, scratch).splitlines()]
                if turn == 0 and tracer != "none":
                    check_trace(tracer, tarc, scratch)
            for loop, time in (line for line in lines if line and line[0] in LOOPS):
                best[tracer, loop] = min(float(time), best.get((tracer, loop), float(time)))
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpi", choices=["openmpi", "mpich"])
    parser.add_argument("mpirun")
    parser.add_argument("program", type=Path)
    parser.add_argument("--tarc", type=Path, default=Path("tarc"))
    parser.add_argument("--runs", type=int, default=5, help="take the best of so many")
    options = parser.parse_args()
    if not shutil.which("eztrace"):
        sys.exit("bench: eztrace is missing: './quickstart test' installs it")
    best = best_times(options)
    print(f"\n{f'{options.mpi}: ns added to a call':30}{'untraced':>10}{'tarc':>10}{'EZTrace':>10}"
          f"{'ratio':>9}")
    for loop, label in LOOPS.items():
        plain = best["none", loop]
        ours, theirs = best["tarc", loop] - plain, best["EZTrace", loop] - plain
        ratio = f"{theirs / ours:8.2f}x" if ours > 0 else "    noise"
        print(f"  {label:28}{plain:10.1f}{ours:10.1f}{theirs:10.1f}{ratio}")


if __name__ == "__main__":
    main()
