"""The time that tarc and EZTrace add to an MPI call. doc/mpi.md has the method."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Loop(NamedTuple):
    name: str
    label: str
    ranks: int
    messages: int


CALLS = 1_200_000  # that each rank of mpi_calls.c makes
LOOPS = [Loop("test", "MPI_Test", 1, 10), Loop("ping_pong", "ping-pong", 2, CALLS),
         Loop("exchange", "Irecv, Isend, Waitall", 1, CALLS // 3)]
SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1"}


def output_of(command: list[str], directory: str) -> str:
    result = subprocess.run(command, cwd=directory, env={**os.environ, **SETTINGS}, text=True,
                            capture_output=True, timeout=600)
    if result.returncode != 0:
        sys.exit(f"bench: {command} failed:\n{result.stderr}")
    return result.stdout


def check_trace(tracer: str, loop: Loop, tarc: str, scratch: str) -> None:
    events = 2 * CALLS * loop.ranks
    if tracer == "tarc":
        report = json.loads(output_of([tarc, "verify", "--json", "a.tarc"], scratch))
        whole = report["messages"] == loop.messages and report["events"] > events
    else:
        whole = sum(path.stat().st_size for path in Path(scratch).rglob("*.evt")) > 5 * events
    if not whole:
        sys.exit(f"bench: {tracer} did not record the calls")


def best_times(options: argparse.Namespace, loop: Loop) -> dict[str, float]:
    """The three take turns, so that a busy spell of the machine hits them alike."""
    tarc, launch = str(options.tarc.resolve()), [options.mpirun, "-n", str(loop.ranks)]
    program = [str(options.program.resolve()), loop.name]
    commands = {"none": [*launch, *program],
                "tarc": [tarc, "run", "-o", "a.tarc", "--", *launch, *program],
                "EZTrace": [*launch, "eztrace", "-t", options.mpi, *program]}
    times: dict[str, list[float]] = {tracer: [] for tracer in commands}
    for turn in range(options.runs):
        for tracer, command in commands.items():
            with tempfile.TemporaryDirectory(prefix="tarc-bench-") as scratch:
                (time,) = re.findall(r"^nanoseconds (\S+)$", output_of(command, scratch), re.M)
                times[tracer].append(float(time))
                if turn == 0 and tracer != "none":
                    check_trace(tracer, loop, tarc, scratch)
    return {tracer: min(times[tracer]) for tracer in times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpi", choices=["openmpi", "mpich"])
    parser.add_argument("mpirun")
    parser.add_argument("program", type=Path)
    parser.add_argument("--tarc", type=Path, default=Path("tarc"))
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows that match")
    parser.add_argument("--runs", type=int, default=5, help="take the best of so many")
    options = parser.parse_args()
    if not shutil.which("eztrace"):
        sys.exit("bench: eztrace is missing: './quickstart test' installs it")
    print(f"\n{f'{options.mpi}: ns added to a call':30}{'untraced':>10}{'tarc':>10}{'EZTrace':>10}"
          f"{'ratio':>9}")
    for loop in (loop for loop in LOOPS if re.search(options.rows, loop.label)):
        best = best_times(options, loop)
        plain = best["none"]
        ours, theirs = best["tarc"] - plain, best["EZTrace"] - plain
        ratio = f"{theirs / ours:8.2f}x" if min(ours, theirs) > 0 else "    noise"
        print(f"  {loop.label:28}{plain:10.1f}{ours:10.1f}{theirs:10.1f}{ratio}", flush=True)


if __name__ == "__main__":
    main()
