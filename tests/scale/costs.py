"""Counts what a job of simulated ranks costs. Run as a program, it prints doc/scaling.md's tables.

Usage: PYTHONPATH=tests python3 tests/scale/costs.py [RANKS...]
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import build
from support.mpi import FLAVOURS
from support.process import run

REGIONS = 200
CALL = re.compile(r"(\w+)\((.*)\) += (-?\d+|0x\w+)")
CALLS_OF_KIND = {
    "create": ("mkdir", "mkdirat", "rename", "renameat", "renameat2"),
    "remove": ("unlink", "unlinkat", "rmdir"),
    "open": ("open", "openat"),
    "write": ("write", "pwrite64", "pwritev", "fallocate", "ftruncate", "fsync", "fdatasync"),
    "read": ("read", "pread64", "getdents64"),
    "look up": ("access", "faccessat", "faccessat2", "stat", "lstat", "newfstatat", "fstat",
                "statx"),
}
KIND_OF_CALL = {call: kind for kind, calls in CALLS_OF_KIND.items() for call in calls}


class FileUse:
    """Runs a command under strace, and counts its system calls on files below a directory."""

    def __init__(self, directory, *command):
        self.calls, self.opened, self.bytes_read = Counter(), set(), 0
        with tempfile.NamedTemporaryFile("r") as log:
            traced = ",".join(f"?{call}" for call in KIND_OF_CALL)
            self.output = run(build.require("strace"), "-f", "--seccomp-bpf", "-qq", "-y", "-s0",
                              f"-etrace={traced}", "-o", log.name, *command, timeout=1800).stdout
            for line in log:
                if f"{directory}/" in line:
                    self._count(*CALL.search(line).groups())

    def _count(self, call, arguments, result):
        self.calls["create" if "O_CREAT" in arguments else KIND_OF_CALL[call]] += 1
        if call in ("read", "pread64"):
            self.bytes_read += int(result)
        if KIND_OF_CALL[call] == "open" and "O_DIRECTORY" not in arguments and result != "-1":
            self.opened.add(Path(arguments.split('"')[1]))


class Job:
    """`open` and `close` hold the costs on the busiest rank; the latter includes recording."""

    def __init__(self, directory, ranks, regions=REGIONS, ids="native"):
        self.ranks, self.archive = ranks, directory / f"{ranks}-{regions}-{ids}.tarc"
        self.files = FileUse(directory, build.built("tests/scale/job"), self.archive, ranks,
                             regions, ids)
        self.open, self.close = map(json.loads, self.files.output.splitlines())
        self.index_bytes = (self.archive / "index").stat().st_size

    def read_one_location(self):
        return FileUse(self.archive.parent, build.tarc_path(), "print", "--json", "--location",
                       self.ranks - 1, self.archive)


def trace_model(archive, family, rank, ranks, *wrapper, layout="plain", env=None):
    """Runs one rank of traced.c."""
    return run(*wrapper, build.program(f"scale/traced-{family}"), rank, ranks, layout,
               env={"TARC_OUTPUT": archive, "TARC_CLOCK": "monotonic", **(env or {})}, timeout=1800)


class TracedJob:
    """The first and the last rank of a job under the tracer. `instructions` has those of each step
    on the last, with what they cost in MPI, and `journal_bytes` the sizes of the two journals."""

    def __init__(self, directory, family, ranks, layout="plain"):
        self.archive = directory / f"{family}-{ranks}-{layout}.tarc"
        counts = self.archive.with_suffix(".counts")
        trace_model(self.archive, family, 0, ranks, layout=layout)
        (first,) = self.archive.rglob("journal")
        steps = trace_model(self.archive, family, ranks - 1, ranks, build.require("valgrind"), "-q",
                            "--tool=callgrind", "--zero-before=step_begins",
                            "--dump-before=step_ends", f"--callgrind-out-file={counts}",
                            layout=layout).stdout.splitlines()
        (last,) = set(self.archive.rglob("journal")) - {first}
        self.journal_bytes = first.stat().st_size, last.stat().st_size
        self.instructions = {
            step: int(re.search(r"^totals: (\d+)", Path(f"{counts}.{number}").read_text(), re.M)[1])
            for number, step in enumerate(steps, 1)}


def tracer_figures(job):
    return {**{step: count / 1000 for step, count in job.instructions.items()},
            "KiB of journal: first rank": job.journal_bytes[0] / 1024,
            "KiB of journal: last rank": job.journal_bytes[1] / 1024}


def figures(job):
    reading = job.read_one_location()
    return {
        "open: rounds": job.open["rounds"],
        "open: KiB through the busiest rank": job.open["bytes"] / 1024,
        "close: rounds": job.close["rounds"],
        "close: KiB through the busiest rank": job.close["bytes"] / 1024,
        "close: KiB of heap on the busiest rank": job.close["heap"] / 1024,
        "index: KiB": job.index_bytes / 1024,
        **{f"calls a rank: {kind}": f"{job.files.calls[kind] / job.ranks:.1f}"
           for kind in CALLS_OF_KIND},
        "one location: files opened": len(reading.opened),
        "one location: KiB read": reading.bytes_read / 1024,
        "one location: calls": sum(reading.calls.values()),
    }


def print_table(title, sizes, measure):
    columns = {}
    for ranks in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns[ranks] = measure(Path(scratch).resolve(), ranks)
    rows = [[title, *columns], ["---", *["---:"] * len(columns)]]
    rows += [[name, *(column[name] for column in columns.values())] for name in columns[ranks]]
    for row in rows:
        print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row),
              "|")
    print(flush=True)


def main():
    build.prepare_environment()
    sizes = [*map(int, sys.argv[1:] or (1024, 4096, 16384))]
    print_table("ranks", sizes, lambda directory, ranks: figures(Job(directory, ranks)))
    for family in FLAVOURS:
        if build.CONFIG[family]["mpicc"]:
            print_table(f"tracer on {family}: 1,000 instructions", sizes, lambda directory, ranks:
                        tracer_figures(TracedJob(directory, family, ranks)))


if __name__ == "__main__":
    main()
