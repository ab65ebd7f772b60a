"""What the verbs say and keep of a tail, and its limits and its settings."""

import ctypes
import shutil
from pathlib import Path

import pytest

from support.build import CC, LIBRARIES, SOURCE, require
from support.process import run, tarc_json
from support.script import WORLD, Script
from tails import (IN_ORDER, NOTE, NUMBERED_COLLECTIVES, OPENMP_TASKS, SIZE, THREADED, facts,
                   random_run, segments)

KEEP = {"TARC_KEEP_LAST": SIZE}


@pytest.fixture(scope="module")
def tail(tmp_path_factory):
    return random_run(tmp_path_factory.mktemp("tail") / "a.tarc", THREADED)


@pytest.mark.parametrize("verb", ["info", "print", "stats", "verify", "stuck", "report -o a.html",
                                  "merge -o b.tarc", "recover -o b.tarc"])
def test_every_verb_says_so(tarc, here, tail, verb):
    result = tarc(*verb.split(), tail)
    assert NOTE in result.stdout + result.stderr
    if "html" in verb:
        assert NOTE in Path("a.html").read_text()


def test_a_run_that_fits_is_whole(tarc, tmp_path):
    short = [random_run(tmp_path / str(size), THREADED, steps=2000, size=size)
             for size in (0, SIZE)]
    whole, bounded = (tarc("print", path) for path in short)
    assert (bounded.stdout, bounded.stderr) == (whole.stdout, "")


@pytest.mark.parametrize("options", [[], ["--effort", "highest"]], ids=str)
def test_a_merge_is_the_same_tail(tarc, path, tail, options):
    tarc("merge", "-o", path, *options, tail)
    assert vars(facts(path, "all")) == vars(facts(tail, "all"))


@pytest.mark.parametrize("seed, option, share", [
    (THREADED, "--from", 0.1), (THREADED, "--from", 0.7), (THREADED | IN_ORDER, "--to", 0.9)])
def test_a_cut_remembers_and_pairs_rightly(tarc, tmp_path, path, seed, option, share):
    tail = random_run(path, seed)
    whole, length = facts(tail), tarc_json("info", tail)["seconds"]
    tarc("merge", "-o", tmp_path / "cut.tarc", option, f"{length * share:.6f}s", tail)
    cut = facts(tmp_path / "cut.tarc")
    assert NOTE in cut.problems and cut.begins == {}
    assert 100 < cut.pairs_checked <= whole.pairs_checked and cut.stacks_checked > 100


@pytest.mark.parametrize("seed", [0, THREADED | NUMBERED_COLLECTIVES | OPENMP_TASKS])
def test_otf2_gets_what_pairs_by_counting(tarc, here, seed):
    before = facts(random_run("a.tarc", seed))
    assert tarc("convert", "a.tarc", "b.otf2").stderr.count(NOTE) == 1
    run(require("otf2-print"), "--silent", "-Werror", "b.otf2")
    tarc("convert", "b.otf2", "c.tarc")
    assert NOTE in tarc("info", "c.tarc").stdout + tarc("info", "c.tarc").stderr
    assert tarc_json("verify", "c.tarc")["messages"] == before.pairs_checked
    assert NOTE in tarc("convert", "a.tarc", "d.json").stderr


@pytest.mark.unsanitized
def test_with_an_index(path, tail):
    shutil.copytree(tail, path)
    assert ctypes.CDLL(str(LIBRARIES / "libtarc.so")).tarc_reindex(bytes(path)) == 0
    assert tarc_json("info", path)["indexed"] and not tarc_json("info", tail)["indexed"]
    assert vars(facts(path, "all")) == vars(facts(tail, "all"))


def test_a_packed_tail_is_the_same(tarc, tmp_path, tail):
    result = tarc("pack", "-o", tmp_path / "a.zip", tail)
    assert NOTE in result.stdout + result.stderr
    assert vars(facts(tmp_path / "a.zip", "all")) == vars(facts(tail, "all"))


def test_force_replaces_a_tail(tarc, path, tail):
    shutil.copytree(tail, path)
    tarc("merge", "-f", "-o", path, tail)
    assert segments(path) == [[], [], []]


def filler(thread, time, count=12000):
    for step in range(count):
        thread.MpiRequestTest(time + step, step * 0x9e3779b97f4a7c15 % 2**63)
    return time + count


@pytest.mark.parametrize("cause", ["tags", "requests"])
def test_past_the_limit_nothing_of_the_process_is_paired(tarc, path, cause):
    script = Script(path)
    first, second, third = script.ranks(3)
    for number in range(SIZE // 128 + 1):
        if cause == "tags":
            first.MpiSend(number, 1, WORLD, number, 0)
            second.MpiRecv(number, 0, WORLD, number, 0)
        else:
            first.MpiIrecvRequest(number, number)
    time = filler(first, 1000)
    first.MpiSend(time, 1, WORLD, 0, 1)
    third.MpiSend(time, 1, WORLD, 0, 7)
    second.MpiRecv(time + 1, 0, WORLD, 0, 1).MpiRecv(time + 2, 2, WORLD, 0, 7)
    found = facts(script.write(env=KEEP))
    assert found.pairs_checked == 1 and "its messages are not paired" in found.problems
    report = tarc_json("verify", path)
    assert report["unmatched_sends"] == report["unmatched_receives"] == 0
    tarc("merge", "-o", path.with_name("b.tarc"), path)
    assert facts(path.with_name("b.tarc")).problems == found.problems


@pytest.mark.parametrize("depth, forgets", [(4096, False), (4097, True)])
def test_the_deepest_stack(tarc, path, depth, forgets):
    script = Script(path)
    thread, = script.ranks(1)
    for time in range(depth):
        thread.enter(time, "f")
    time = filler(thread, depth)
    for _ in range(depth):
        thread.leave(time, "f")
    assert ("stacks may lack calls" in facts(script.write(env=KEEP)).problems) == forgets
    assert tarc_json("verify", path)["unmatched_leaves"] == forgets


def test_a_message_that_lacks_its_partner_in_the_tail_is_still_found(tarc, path):
    script = Script(path)
    first, second = script.ranks(2)
    first.MpiSend(1, 1, WORLD, 0, 0)
    time = filler(first, 2)
    second.MpiRecv(time, 0, WORLD, 0, 0)
    first.MpiSend(time + 1, 1, WORLD, 5, 0)
    report = tarc("verify", script.write(env=KEEP)).stdout
    assert NOTE in report and "tag 5" in report and "1 finding" in report


@pytest.mark.parametrize("size", ["0", "63K"])
def test_a_size_that_is_too_small_is_refused(tarc, path, size):
    assert "64K" in tarc("run", "--keep-last", size, "-o", path, "--", "true", status=2).stderr
    script = Script(path)
    script.ranks(1)
    with pytest.raises(pytest.fail.Exception, match="at least 64 KiB"):
        script.write(env={"TARC_KEEP_LAST": "1"})


@pytest.mark.unsanitized
def test_the_drop_in_with_two_ranks_in_one_process(tarc, here):
    flags = run(require("pkg-config"), "--cflags", "--libs", "otf2").stdout.split()
    run(*CC, "-o", "writer", SOURCE / "tests/tail/otf2_two_ranks.c", *flags)
    tarc("run", "--otf2", "--keep-last", "64K", "-o", "a.tarc", "--", "./writer")
    found = facts("a.tarc")
    assert NOTE in found.problems and found.state == "complete" and found.pairs_checked > 1000
    assert tarc_json("verify", "a.tarc")["findings"] == []
