"""A tail is right, and within its size, while it is written, after a kill and after damage."""

import contextlib
import errno
import os
import random
import re
import signal
import subprocess
import time

import pytest

from support.build import CC, SOURCE, program
from support.process import run, tarc_json
from tails import IN_ORDER, NOTE, SIZE, THREADED, endless_run, facts, random_run, segments

THOROUGH = "TARC_TEST_THOROUGH" in os.environ


def freeze(writer):
    writer.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, writer.pid, os.WSTOPPED)


def oldest_segments(path):
    return [int(files[0].stem) for files in segments(path)]


def test_the_size_holds_at_every_moment(path):
    generator, seen = random.Random(1), set()
    with endless_run(path, THREADED) as writer:
        for stops in range(100_000):
            if stops >= (5000 if THOROUGH else 300) and len(seen) > 50:
                break
            time.sleep(generator.random() / 1000)
            freeze(writer)
            for files in segments(path):
                assert sum(file.stat().st_size for file in files) <= SIZE
                seen.add(files[-1])
            writer.send_signal(signal.SIGCONT)
    assert len(seen) > 50


# A receive that is open when its process dies has no channel, so later ones complete in order.
@pytest.mark.parametrize("number", range(200 if THOROUGH else 8))
def test_kill_at_a_random_moment(tarc, path, number):
    settings = {"TARC_FILES": ("location", "process")[number % 2],
                "TARC_HELPER": str(number // 2 % 2)}
    with endless_run(path, 16 * number + IN_ORDER + number % 3 % 2, 120000, **settings):
        time.sleep(random.Random(number).random() / 20)
    found = facts(path)
    assert found.state == "unfinished" and NOTE in found.problems
    assert found.stacks_checked > 300 and found.pairs_checked > 100
    recovered = path.with_name("recovered.tarc")
    tarc("recover", "-o", recovered, path, status=None)
    again = facts(recovered)
    assert (again.stacks_checked, again.pairs_checked) == (
        found.stacks_checked, found.pairs_checked) and NOTE in again.problems


def test_reading_while_segments_come_and_go(path):
    with endless_run(path, THREADED | IN_ORDER, 120000):
        for _ in range(500 if THOROUGH else 25):
            found = facts(path)
            assert found.state == "unfinished" and NOTE in found.problems
            assert found.stacks_checked > 0


@pytest.mark.parametrize("gone", [1, 4, 20])
def test_a_reader_that_is_overtaken_has_a_note(path, gone):
    with endless_run(path, THREADED | IN_ORDER, 120000) as writer, contextlib.ExitStack() as later:
        freeze(writer)
        before, all_stacks = oldest_segments(path), facts(path).stacks_checked
        reader = later.enter_context(subprocess.Popen(
            [program("tail/facts"), path, "pause"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True))
        assert reader.stdout.readline() == "opened\n"
        writer.send_signal(signal.SIGCONT)
        while any(now < then + gone + 1 for now, then in zip(oldest_segments(path), before)):
            assert writer.poll() is None
        freeze(writer)
        output, _ = reader.communicate("\n")
    assert reader.returncode == 0
    assert "state unfinished" in output and "while it was being read" in output
    assert int(output.split("checked ")[1].split()[0]) < all_stacks


def test_a_segment_that_another_host_deletes_was_dropped(builder, path):
    library = builder.library("failing_reads.so", CC, SOURCE / "tests/faults/failing_reads.c",
                              "-ldl")

    def stale(file, call, *command, status):
        result = run(*command, status=status, input="\n", env={
            "LD_PRELOAD": library, "FAILING_READ": f"{call} {errno.ESTALE} 1 {file}",
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
        return result if "struck" in result.stderr else None

    with endless_run(path, THREADED | IN_ORDER, 120000) as writer:
        freeze(writer)
        files, said = segments(path)[0], ""
        for file in files[2], files[-1]:
            for call in range(2, 1000, 2):
                result = stale(file, call, program("tail/facts"), path, "pause", status=0)
                if not result:
                    break
                assert "state unfinished" in result.stdout
                said += result.stdout
    assert "while it was being read" in said
    finished = random_run(path.with_name("finished.tarc"), THREADED)
    result = stale(segments(finished)[0][2], 2, program("tail/facts"), finished, status=None)
    assert result.returncode != 0


@pytest.mark.parametrize("helper", "01")
def test_real_threads_that_end_age_out(path, helper):
    generations = 400 if THOROUGH else 40
    run(program("tail/racing_threads"), path, generations,
        env={"TARC_KEEP_LAST": 4 * SIZE, "TARC_HELPER": helper})
    found = facts(path)
    assert found.state == "complete" and found.stacks_checked > 1000 and found.pairs_checked > 1000
    files, = segments(path)
    assert sum(file.stat().st_size for file in files) <= 4 * SIZE
    with_events = {event["location"] for event in tarc_json("print", path)}
    assert 0 in with_events and 1 not in with_events and 4 * generations in with_events
    assert (files[0].parent / "journal").stat().st_size < 1000 + 250 * 4 * generations


def flip(file, offset):
    contents = bytearray(file.read_bytes())
    contents[offset] ^= 0x10
    file.write_bytes(contents)


HARMS = {
    "oldest missing": lambda files: files[0].unlink(),
    "middle missing": lambda files: files[3].unlink(),
    "newest missing": lambda files: files[-1].unlink(),
    "newest cut": lambda files: os.truncate(files[-1], files[-1].stat().st_size - 1),
    "first head": lambda files: flip(files[0], 20),
    "first opening": lambda files: flip(files[0], 230),
    "later opening": lambda files: flip(files[2], 230),
    "mark": lambda files: flip(files[-2], -30),
}


@pytest.mark.parametrize("harm", HARMS)
def test_damage_above_the_mark_is_damage(tarc, path, harm):
    random_run(path, THREADED | IN_ORDER)
    HARMS[harm](segments(path)[0])
    # As in any archive, events that are lost from one thread leave its process's counts wrong.
    found = facts(path, status=None if harm.startswith("newest") else 0)
    assert found.state == "damaged" and found.stacks_checked > 300
    tarc("verify", path, status=3)


@pytest.mark.parametrize("lost", [slice(-1, None), slice(None)], ids=["newest", "all"])
def test_a_finished_tail_without_its_end_is_not_whole(tarc, path, lost):
    for file in segments(random_run(path, THREADED))[0][lost]:
        file.unlink()
    assert "damaged" in tarc("info", path, status=3).stdout
    assert "lack events" in tarc("pack", "-o", path.with_name("a.zip"), path, status=1).stderr


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("count", [1, 2])
def test_a_gap_is_a_loss_and_is_named(tarc, path, killed, count):
    if killed:
        with endless_run(path, THREADED | IN_ORDER, 120000):
            pass
    else:
        random_run(path, THREADED | IN_ORDER)
    lost = segments(path)[0][3:3 + count]
    for file in lost:
        file.unlink()
    result = tarc("recover", "-o", path.with_name("b.tarc"), path, status=3)
    said = result.stdout + result.stderr
    assert "nothing was lost" not in said
    assert re.findall(r"segments? ([0-9 to]+) of .* missing", said) == [
        " to ".join(file.stem for file in lost)]
