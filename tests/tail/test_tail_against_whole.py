"""The same random run, recorded whole and with a tail, gives the same answers."""

import os

import pytest

from support.process import tarc_json
from tails import NOTE, SIZE, facts, random_run, segments

THOROUGH = "TARC_TEST_THOROUGH" in os.environ
LAYOUTS = ("location", "process")


def settings_of(seed):
    return {"TARC_FILES": LAYOUTS[seed // 3 % 2], "TARC_HELPER": str(int(seed % 5 == 0))}


@pytest.mark.parametrize("seed", range(96) if THOROUGH else (0, 1, 3, 10, 13))
def test_stacks_pairs_and_waits(tarc, tmp_path, seed):
    whole = facts(random_run(tmp_path / "whole", seed, size=0, **settings_of(seed)), "all")
    path = random_run(tmp_path / "tail", seed, **settings_of(seed))
    tail = facts(path, "all")
    assert (whole.state, tail.state) == ("complete", "complete") and NOTE in tail.problems
    assert len(set(tail.begins.values())) == 3
    assert 100 < tail.stacks_checked < whole.stacks_checked / 2
    overlap = max(tail.begins.values())

    def since_overlap(slices):
        return {(thread, stack, max(begin, overlap), end)
                for thread, stack, begin, end in slices if end > overlap}
    assert since_overlap(tail.slices) == since_overlap(whole.slices)

    assert tail.pairs <= whole.pairs
    late = {pair for pair in whole.pairs if min(pair) > overlap}
    assert len(late) > 50 and late <= tail.pairs

    # A call that completes a message from before the overlap has no wait.
    assert tail.waits <= whole.waits and all(wait[0] > overlap for wait in tail.waits)
    straddling = [pair for pair in whole.pairs if min(pair) <= overlap]
    missing = {wait for wait in whole.waits if wait[0] > overlap} - tail.waits
    assert len(missing) <= len([pair for pair in straddling if max(pair) > overlap]) + 36
    kinds = {wait[2] for wait in tail.waits}
    assert 2 in kinds and kinds == {wait[2] for wait in whole.waits if wait[0] > overlap}
    assert ({wait for wait in whole.waits if wait[0] > overlap and wait[2] == 2}
            == {wait for wait in tail.waits if wait[2] == 2})

    tarc("verify", tmp_path / "whole")
    tarc("verify", path)
    for files in segments(path):
        assert SIZE * 3 // 4 - SIZE // 8 < sum(file.stat().st_size for file in files) <= SIZE


@pytest.mark.parametrize("seed", range(32) if THOROUGH else (2, 3, 9))
def test_stuck(tmp_path, seed):
    whole, tail = (
        tarc_json("stuck", random_run(tmp_path / name, seed, "hang", size=size,
                                      **settings_of(seed)), status=3)
        for name, size in (("whole", 0), ("tail", SIZE)))
    assert NOTE in str(tail.pop("problems")) and NOTE not in str(whole.pop("problems"))
    # Rank 0 has polled for longer than its tail, which knows only that.
    known, poller = whole["threads"][0], tail["threads"][0]
    assert poller["state"] == "polling" and poller["waits_for"] != []
    assert (known.pop("at_least"), poller.pop("at_least")) == (False, True)
    assert 0 < poller.pop("seconds") < known.pop("seconds")
    assert tail.pop("threads") == whole.pop("threads")
    assert tail == whole and tail["cycles"]
