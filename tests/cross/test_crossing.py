"""Archives cross between this machine and an emulated one. .ci/aarch64 runs this."""

import os
import random
import struct
from pathlib import Path

import pytest

from support import build
from support.process import run
from support.script import WORLD, Script

NATIVE = Path(os.environ["TARC_TEST_NATIVE_BUILD"])
UINT64, DOUBLE = 4, 10
STEPS = 12000


def command(machine, name):
    if machine == "emulated":
        return [build.built(name)]
    return ["env", f"LD_LIBRARY_PATH={NATIVE}/.libs", build.binary_in(NATIVE, name)]


def varied_events(path):
    """Steps of time of every width, and values of every sort, in several chunks."""
    script, chance = Script(path), random.Random(1)
    for rank, thread in enumerate(script.ranks(2)):
        time = 0
        for step in range(STEPS):
            name = f"region {chance.randrange(1 + step // 40)}"
            time += chance.getrandbits(1 + step * 40 // STEPS)
            thread.enter(time, name)
            if step % 3 == 0:
                thread.MpiIsend(time, 1 - rank, WORLD, step % 5, chance.getrandbits(64), step)
            if step % 7 == 0:
                value, = struct.unpack("<Q", struct.pack("<d", chance.gauss(200, 3)))
                thread.Metric(time, "mpower", DOUBLE, value, "+", "asize", UINT64, step)
            thread.leave(time + chance.randrange(300), name)
            time += 300
    return script


@pytest.mark.parametrize("closed", [True, False])
def test_whoever_writes_and_whoever_reads_the_events_are_the_same(tmp_path, closed):
    readings = set()
    for writer in ("native", "emulated"):
        archive = varied_events(tmp_path / f"{writer}.tarc").write(
            closed, command=command(writer, "tests/support/scripted"))
        for reader in ("native", "emulated"):
            tarc, status = command(reader, "tarc"), 0 if closed else 3
            readings.add(run(*tarc, "print", "--json", archive, status=status).stdout)
            assert '"damaged":false' in run(*tarc, "verify", "--json", archive,
                                            status=status).stdout.replace(" ", "")
    assert len(readings) == 1
    assert readings.pop().count("\n") == 2 * (2 * STEPS + len(range(0, STEPS, 3))
                                              + len(range(0, STEPS, 7)))
