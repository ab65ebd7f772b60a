"""How `tarc merge` grows with its input: merge_scaling.py SCRATCH, with $TARC_BUILD set."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.build import prepare_environment, tarc_path
from support.merging import limits, write_one_rank_archives

RUNS = 7
SERIES = [[(100, 100), (1000, 100)], [(4, 10**6), (4, 10**7)]]


def merge_once(directory: Path, names: list[str]) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    shutil.rmtree(directory / "out.tarc", ignore_errors=True)
    process = subprocess.Popen([tarc_path(), "merge", "-o", "out.tarc", *names], cwd=directory,
                               stderr=subprocess.DEVNULL, preexec_fn=limits(NOFILE=32))
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"tarc merge failed in {directory}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(scratch: Path) -> None:
    print("archives  steps each  CPU seconds  peak MiB  times the row before")
    for series in SERIES:
        before = 0.0
        for ranks, steps in series:
            directory = scratch / f"merge-{ranks}-{steps}"
            names = [path.name for path in write_one_rank_archives(directory, "job", ranks, steps)]
            seconds, memory = min(merge_once(directory, names) for _ in range(RUNS))
            shutil.rmtree(directory)
            growth = f"{seconds / before:.1f}" if before else ""
            print(f"{ranks:8}  {steps:10}  {seconds:11.3f}  {memory:8.0f}  {growth}", flush=True)
            before = seconds


if __name__ == "__main__":
    prepare_environment()
    main(Path(sys.argv[1]))
