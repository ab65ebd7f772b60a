"""The encoder guesses each column's method. On values with a plain order it must guess well."""

import random
import struct

import pytest

from support.process import tarc, tarc_json
from support.script import Script

EVENTS = 20_000


def drawn(seed, limit):
    return random.Random(seed).randrange(limit)


VALUES = {
    "a set of addresses": lambda i, pick: 0x7f << 40 | drawn(pick(200), 2**32) << 4,
    "two counters in turns": lambda i, pick: (i % 2 << 40) + 7 * i,
    "a worker and a sequence": lambda i, pick: pick(64) << 32 | i,
    "small fields": lambda i, pick: pick(6) << 16 | pick(5) << 8 | pick(7),
    "a sequence and a worker": lambda i, pick: i // 16 + pick(40) << 16 | pick(16),
    "ratios": lambda i, pick: int.from_bytes(struct.pack(">d", pick(100) / (1 + pick(20))), "big"),
    "pages and a sentinel": lambda i, pick: 4096 * pick(1000) if pick(10) else 2**64 - 1,
    "a long cycle": lambda i, pick: drawn(i % 2000, 2**40),
}
STEPS = {
    "a ramp": lambda i, pick: 1000 + i,
    "a set of costs": lambda i, pick: drawn(pick(20), 10**6),
    "phases": lambda i, pick: drawn(i // 500, 10**7) + pick(16),
    "a long cycle of steps": lambda i, pick: drawn(i % 3000, 10**6),
}


@pytest.mark.parametrize("shape", [*VALUES, *STEPS])
def test_the_default_effort_is_near_the_highest(tmp_path, shape):
    script, pick, time = Script(tmp_path / "a.tarc"), random.Random(1).randrange, 0
    [thread] = script.ranks(1)
    for i in range(EVENTS):
        if shape in VALUES:
            thread.OmpTaskCreate(i, VALUES[shape](i, pick))
        else:
            thread.enter(time := time + STEPS[shape](i, pick), "a")
    sizes = {}
    for effort in ("fast", "highest"):
        output = tmp_path / f"{effort}.tarc"
        tarc("merge", "--recompress", "--effort", effort, "-o", output,
             script.path if sizes else script.write())
        assert tarc_json("info", output)["events"] == EVENTS
        sizes[effort] = sum(path.stat().st_size for path in output.rglob("*.events"))
    assert sizes["fast"] < max(1.3 * sizes["highest"], sizes["highest"] + EVENTS / 4)
