"""Runs with a bounded tail, and what tests/tail/facts finds in them."""

import collections
import contextlib
import os
import subprocess

from support.build import program
from support.process import run

SIZE = 64 << 10
NOTE = "the beginning of the run was dropped"
THREADED, NUMBERED_COLLECTIVES, IN_ORDER, OPENMP_TASKS = 1, 2, 4, 8


def random_run(path, seed, ending="close", steps=90000, size=SIZE, **settings):
    keep = {"TARC_KEEP_LAST": str(size)} if size else {}
    run(program("tail/random_run"), path, seed, steps, ending, env=keep | settings)
    return path


@contextlib.contextmanager
def endless_run(path, seed, steps=60000, **settings):
    """Yields the writer when it has made half of `steps`, and kills it afterwards."""
    with subprocess.Popen([program("tail/random_run"), path, str(seed), str(steps), "never"],
                          env={**os.environ, "TARC_KEEP_LAST": str(SIZE), **settings},
                          stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert writer.stdout.readline() == "half way\n"
            yield writer
        finally:
            writer.kill()


class Facts:
    def __init__(self, text):
        rows = collections.defaultdict(list)
        for line in text.splitlines():
            kind, rest = line.split(" ", 1)
            rows[kind].append(rest if kind in ("state", "problem")
                              else tuple(map(int, rest.split())))
        (self.stacks_checked, self.pairs_checked), = rows["checked"]
        self.state, = rows["state"]
        self.problems, self.begins = "\n".join(rows["problem"]), dict(rows["begins"])
        self.slices, self.pairs, self.waits = (set(rows[k]) for k in ("slice", "pair", "wait"))


def facts(path, *mode, status=0):
    return Facts(run(program("tail/facts"), path, *mode, status=status).stdout)


def segments(path):
    """For each process, its segments from the oldest on."""
    return [sorted(part.glob("*.segment"), key=lambda file: int(file.stem))
            for part in path.glob("parts/*/*")]
