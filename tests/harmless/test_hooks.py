"""The tracer's hooks, wherever a program calls them from."""

import os
import re
import subprocess

import pytest

from promises import STACK_BYTES
from support.build import EMULATOR, program, require
from support.process import run, tarc_json
from support.tracing import Trace, warnings

THOROUGH = bool(os.environ.get("TARC_TEST_THOROUGH"))
SETTINGS = [{}, {"TARC_FILES": "process"}, {"TARC_KEEP_LAST": "1G"}, {"TARC_HELPER": "1"},
            {"TARC_SYNC": "1s", "TARC_HELPER": "1"}, {"TARC_EXCLUDE": "nothing*,[é]"}]


def traced(path, *arguments, name="instrumented", env=None, **options):
    result = run(program(f"harmless/{name}"), *arguments, timeout=60, **options,
                 env={"TARC_OUTPUT": path, **(env or {})})
    return Trace(path, result)


def calls(archive):
    rows = tarc_json("stats", "--table", "regions", archive.path)["regions"]
    return {row["region"]: row["calls"] for row in rows}


def nesting(archive):
    marks = {"Enter": "{region}(", "Leave": ")", "Metric": "*"}
    return "".join(marks[event["kind"]].format(**event) for event in archive.events)


@pytest.mark.unsanitized
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_hooks_fit_a_small_stack(path, settings):
    archive = traced(path, "small_stacks", env=settings)
    assert int(archive.result.stdout) <= STACK_BYTES
    assert archive.matched_messages() == 0 and archive.info["events"] == 2 * (200_000 + 9000)


@pytest.mark.unsanitized
def test_so_does_the_warning_of_one_that_cannot_open_the_archive():
    result = traced("/dev/null/a.tarc", "small_stacks").result
    assert int(result.stdout) <= STACK_BYTES
    assert "running untraced" in warnings(result)[0]


@pytest.mark.unsanitized
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_hooks_inside_the_programs_allocator(path, settings):
    archive = traced(path, 20_000, name="in_allocator", env=settings)
    assert archive.matched_messages() == 0 and warnings(archive.result) == []
    visits = int(archive.result.stdout)
    assert 80_000 <= calls(archive)["find_block"] <= visits
    assert archive.info["events"] == 5 * calls(archive)["find_block"]


@pytest.mark.unsanitized
def test_a_handler_that_calls_exit_there(path):
    archive = traced(path, 20_000, 5000, name="in_allocator")
    assert archive.info["complete"] and calls(archive)["find_block"] == 5000


def test_threads_that_were_started_for_an_archive_do_not_keep_the_process_alive(path):
    traced(path, "end_main_thread", env={"TARC_SYNC": "1s", "TARC_HELPER": "1"})
    assert not path.exists()


def test_a_hook_does_not_wait_for_the_loader(path):
    assert traced(path, "beside_the_loader").calls() == {"tick": 1}


@pytest.mark.parametrize("seed", range(60 if THOROUGH else 4))
def test_every_call_of_a_signal_handler_is_recorded_or_counted(path, seed):
    settings = {**SETTINGS[seed % 4], "TARC_BUFFER": "16K"}
    archive = traced(path, "signals", seed, env=settings)
    signals, ticks = map(int, archive.result.stdout.split())
    assert archive.matched_messages() == 0
    *samples, last = archive.ask("print", "--kind", "Metric")
    (warning,) = warnings(archive.result)
    counted = int(re.search(r"(\d+) calls were not recorded", warning)[1])
    assert last["values"] == [{"name": "unrecorded calls", "value": counted}]
    assert 0 < counted < 2 * signals
    assert sum(calls(archive).values()) + len(samples) + counted == ticks + 2 * signals


@pytest.mark.parametrize("form", range(3), ids=["longjmp", "_longjmp", "siglongjmp"])
def test_functions_end_at_the_jump_that_leaves_them(path, form):
    attempt = "attempt(phase(give_up()))"
    assert nesting(traced(path, "jumps", form)) == (
        f"driver(timer({attempt}solve(tick())inlined({attempt})*))"
        "recurse(recurse(recurse(recurse(give_up()))tick())tick())"
        + "guard(fail(jump_from_handler())solve(tick()))" * 3)


def test_recording_goes_on_after_a_handler_has_jumped_out_of_a_hook(path):
    archive = traced(path, "timeouts", 1, env={"TARC_BUFFER": "16K"})
    assert archive.info["complete"] and calls(archive)["survived"] == 1000


def test_a_handler_that_calls_exit_leaves_a_complete_archive(tmp_path):
    for seed in range(10):
        assert traced(tmp_path / f"{seed}.tarc", "exit_in_handler", seed).info["complete"]


@pytest.mark.unsanitized
def test_exit_does_not_wait_for_a_handler_that_never_returns(path):
    (warning,) = warnings(traced(path, "park_threads", 16).result)
    assert "is not closed" in warning
    assert Trace(path, status=3).info["events"] > 32


@pytest.mark.unsanitized
def test_threads_that_are_cancelled_at_any_moment(path):
    archive = traced(path, "cancel_threads", 60, env={"TARC_KEEP_LAST": "1M", "TARC_BUFFER": "4K"})
    assert archive.info["complete"]


def test_leaves_that_match_nothing_are_ignored(path):
    opened = "".join(f"{name}(closed()" for name in ["also open", "open"] * 15)
    assert nesting(traced(path, "unmatched_leaves", 30)) == f"outer({opened}{')' * 31}tick()"


@pytest.mark.unsanitized
@pytest.mark.skipif(bool(EMULATOR), reason="Valgrind is native")
def test_and_cost_the_same_however_many_regions_are_open(tmp_path):
    def instructions(count):
        result = run(require("valgrind"), "--tool=callgrind", "--callgrind-out-file=/dev/null",
                     "--toggle-collect=tarc_app_leave", program("harmless/instrumented"),
                     "unmatched_leaves", count, env={"TARC_OUTPUT": tmp_path / f"{count}.tarc"})
        return int(re.search(r"Collected : (\d+)", result.stderr)[1])

    assert instructions(16_000) < 12 * instructions(2000)


@pytest.mark.unsanitized
@pytest.mark.skipif(bool(EMULATOR), reason="Valgrind is native")
def test_valgrind_finds_no_fault_with_tarcs_own_stacks_and_memory(path):
    run(require("valgrind"), "-q", "--error-exitcode=9", "--leak-check=full",
        "--errors-for-leak-kinds=definite", "--show-leak-kinds=definite",
        program("harmless/instrumented"), "unmatched_leaves", 20_000,
        env={"TARC_OUTPUT": path, "TARC_HELPER": "1"})
    assert Trace(path).info["events"] == 80_004


def test_no_warning_goes_to_a_file_that_has_the_number_of_standard_error(path, here):
    result = run("sh", "-c", '"$0" write_own_file 2>&-', program("harmless/instrumented"),
                 env={"TARC_OUTPUT": path, "TARC_CLOCK": "sundial"})
    assert result.stdout == "2 3\n" and os.path.getsize("own") == 0
    assert Trace(path).calls() == {"tick": 1}


def test_a_warning_that_nobody_reads_does_not_end_the_program(path, here):
    reading, writing = os.pipe()
    os.close(reading)
    settings = {**os.environ, "TARC_OUTPUT": str(path), "TARC_CLOCK": "sundial"}
    status = subprocess.call([program("harmless/instrumented"), "write_own_file"], env=settings,
                             stderr=writing, stdout=subprocess.DEVNULL, timeout=60)
    os.close(writing)
    assert status == 0 and Trace(path).calls() == {"tick": 1}
