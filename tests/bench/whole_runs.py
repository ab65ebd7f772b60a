"""The wall time of whole runs of real programs: untraced, under tarc and under EZTrace."""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

from mpi_overhead import output_of
from water_box import MDRUN, SETTINGS, write_water

TRACERS = ("untraced", "tarc", "EZTrace")


@dataclass(frozen=True)
class Program:
    """One of Debian's, which use Open MPI. To add one, give it a line in PROGRAMS."""

    name: str
    command: list[str]
    write_input: Callable[[Path], None]  # once, into a directory of which each run gets a copy
    proof: tuple[str, str]  # a file, and what a run that worked has written there
    ranks: int = 2
    environment: dict[str, str] = field(default_factory=dict)
    tracers: tuple[str, ...] = TRACERS


def write_melt(directory: Path) -> None:
    example = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    (directory / "in").write_text(re.sub(r"(?m)^run.*", "run 3000", example))


def write_hpcc_input(directory: Path) -> None:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (directory / "hpccinf.txt").write_text(re.sub(r"\d+(\s+Ps)", r"1\1", example))


PROGRAMS = [
    Program("LAMMPS", ["lmp", "-in", "in", "-screen", "none"], write_melt,
            ("log.lammps", "Total wall time")),
    Program("hpcc", ["hpcc"], write_hpcc_input, ("hpccoutf.txt", "Success=1")),
    # EZTrace 2.0 crashes in its MPI_Scatterv.
    Program("GROMACS", MDRUN, write_water, ("md.log", "Finished mdrun"), environment=SETTINGS,
            tracers=("untraced", "tarc")),
]


@dataclass
class Results:
    seconds: list[float] = field(default_factory=list)
    size: int = 0


def command_of(program: Program, tracer: str, options: argparse.Namespace) -> list[str]:
    before = [options.tarc, "run", "-o", "trace", "--"] if tracer == "tarc" else []
    after = ["eztrace", "-o", "trace", "-t", "openmpi"] if tracer == "EZTrace" else []
    settings = [f"{name}={value}" for name, value in program.environment.items()]
    return ["env", *settings, *before, options.mpirun, "-n", str(program.ranks), *after,
            *program.command]


def check(program: Program, tracer: str, tarc: str, directory: Path) -> None:
    file, text = program.proof
    if text not in (directory / file).read_text():
        sys.exit(f"bench: {program.name} did not finish ({tracer})")
    if tracer == "tarc":
        info = json.loads(output_of([tarc, "info", "--json", "trace"], str(directory)))
        if not info["complete"] or info["ranks"] != program.ranks:
            sys.exit(f"bench: tarc did not trace all of {program.name}")
    if tracer == "EZTrace" and len(list(directory.rglob("*.evt"))) < program.ranks:
        sys.exit(f"bench: EZTrace did not trace all of {program.name}")


def measure(program: Program, options: argparse.Namespace, scratch: Path) -> dict[str, Results]:
    """The tracers take turns, and each turn another goes first."""
    results = {tracer: Results() for tracer in program.tracers}
    inputs, directory = scratch / "inputs", scratch / "run"
    inputs.mkdir()
    program.write_input(inputs)
    for turn in range(options.runs):
        first = turn % len(program.tracers)
        for tracer in (*program.tracers[first:], *program.tracers[:first]):
            shutil.copytree(inputs, directory)
            began = time.monotonic()
            output_of(command_of(program, tracer, options), str(directory))
            results[tracer].seconds.append(time.monotonic() - began)
            check(program, tracer, options.tarc, directory)
            results[tracer].size = sum(path.stat().st_size for path in directory.glob("trace/**/*")
                                       if path.is_file())
            shutil.rmtree(directory)
    return results


def show(program: Program, results: dict[str, Results]) -> None:
    plain = statistics.median(results["untraced"].seconds)
    for tracer, result in results.items():
        median = statistics.median(result.seconds)
        line = (f"  {program.name:10}{tracer:10}{median:8.2f}{min(result.seconds):8.2f}"
                f"{max(result.seconds):8.2f}")
        if tracer != "untraced":
            line += f"{100 * (median / plain - 1):+8.1f}%{result.size / 2**20:11.1f}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpirun", help="Open MPI's")
    parser.add_argument("--tarc", type=os.path.abspath, default="tarc")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the programs that match")
    parser.add_argument("--runs", type=int, default=3, help="take the median of so many")
    options = parser.parse_args()
    programs = [each for each in PROGRAMS if re.search(options.rows, each.name, re.IGNORECASE)]
    for needed in ("eztrace", *(program.command[0] for program in programs)):
        if not shutil.which(needed):
            sys.exit(f"bench: {needed} is missing: './quickstart test' installs it")
    print(f"\n{'wall seconds of a run':22}{'median':>8}{'least':>8}{'most':>8}{'added':>9}"
          f"{'trace MiB':>11}")
    for program in programs:
        with tempfile.TemporaryDirectory(prefix="tarc-bench-") as scratch:
            show(program, measure(program, options, Path(scratch)))


if __name__ == "__main__":
    main()
