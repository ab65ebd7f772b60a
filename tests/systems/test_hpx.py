"""Real HPX, whose tasks wait in get() and go on on other threads, on small stacks."""

import os
from collections import Counter
from pathlib import Path

import pytest

from support.build import BUILD, LIBRARIES, SOURCE, require
from support.otf2_reading import otf2_print
from support.process import run, tarc, tarc_json
from support.trace_events import View

RUNS = 100 if "TARC_TEST_THOROUGH" in os.environ else 5
N, RESULT = 19, 4181
CALLS = 2 * 6765 - 1  # twice the next number, less one

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def fibonacci(systems, tmp_path_factory):
    """Gives how many waits went on on another thread. The local runtime opens no socket."""
    program, hpx = tmp_path_factory.mktemp("hpx") / "fibonacci", systems / "hpx"
    run(require("c++"), "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread",
        f"-I{SOURCE}/include", f"-I{BUILD}/include", "-isystem", hpx / "include", "-o", program,
        Path(__file__).with_name("hpx_fibonacci.cpp"), f"-L{LIBRARIES}", "-ltarc",
        f"-L{hpx}/lib", "-lhpx", "-lhpx_core", "-ltcmalloc_minimal", f"-Wl,-rpath,{hpx}/lib",
        timeout=600)

    def play(archive, guard):
        result, moved = run(program, archive, guard, N, "--hpx:threads=2",
                            "--hpx:bind=none").stdout.split()
        assert int(result) == RESULT
        return int(moved)
    return play


def until_one_moves(fibonacci, guard):
    """On a busy machine, one thread may do all the work."""
    for attempt in range(50):
        if moved := fibonacci(f"{attempt}.tarc", guard):
            return f"{attempt}.tarc", moved
    pytest.fail("HPX moved no task")


def calls(archive):
    return {row["region"]: row["calls"] for row in tarc_json("stats", archive)["regions"]}


def assert_no_finding(archive):
    assert tarc("verify", archive).stdout.endswith("no findings\n")


def test_every_call_is_counted_in_every_run(fibonacci):
    for number in range(RUNS):
        fibonacci(archive := f"{number}.tarc", "span")
        assert calls(archive) == {"fibonacci": CALLS, "get": CALLS - 1}
        assert_no_finding(archive)


def test_spans_that_moved_reach_otf2_and_perfetto(fibonacci):
    archive, moved = until_one_moves(fibonacci, "span")
    places = Counter((event["span"], event["location"])
                     for event in tarc_json("print", archive, "--kind=Span*")
                     if event["region"] == "get")
    assert Counter(places.values())[1] == 2 * moved
    tarc("convert", archive, "a.otf2")
    otf2_print("--silent", "-Werror", "a.otf2")
    tarc("convert", "a.otf2", "back.tarc")
    assert calls("back.tarc") == calls(archive)
    assert_no_finding("back.tarc")
    view = View("back.tarc")
    assert len(view.spans) == 2 * CALLS - 1
    assert {name for _, name, _, _ in view.samples} == {"waiting tasks"}
    assert Counter(name for _, name, _, _ in view.marks) == {
        "create root task": 1, "create task": CALLS - 1, "dependency": CALLS - 1}


def test_a_scope_across_a_wait_loses_no_event_and_is_explained(fibonacci):
    archive, _ = until_one_moves(fibonacci, "scope")
    assert calls(archive) == {"fibonacci": CALLS, "get": CALLS - 1}
    assert "make each a span" in tarc("verify", archive).stdout
