"""Programs that drive OTF2 as Score-P and lo2s do."""

import collections
import signal

import pytest

from support.build import SANITIZED, program, require
from support.process import run, tarc, tarc_json

from drop_in import (preloaded, printed, printed_after_conversion, printed_through_drop_in,
                     with_system_program)

RELINKED = "otf2/otf2_producers_relinked"


def figures(result):
    """Flushes that began, those that ended, and peak MiB."""
    return tuple(map(int, result.stdout.split()))


@pytest.mark.parametrize("tool", ["score_p", "lo2s"])
def test_the_archive_holds_what_libotf2s_does(tool, tmp_path):
    linked, calls = program("otf2/otf2_producers"), {"CALLS": 700}
    run(linked, tool, tmp_path / "real", env=calls)
    expected = printed(tmp_path / "real/traces.otf2")
    assert preloaded(linked, tool, tmp_path / "preloaded", env=calls).stderr == ""
    assert printed_after_conversion(tmp_path / "preloaded/traces.tarc") == expected
    assert run(program(RELINKED), tool, tmp_path / "relinked", env=calls).stderr == ""
    assert printed_through_drop_in(tmp_path / "relinked/traces.tarc") == expected


def test_late_locations_survive_a_merge(tmp_path):
    run(program(RELINKED), "score_p", tmp_path, env={"CALLS": 10})
    tarc("merge", "-o", tmp_path / "copy.tarc", tmp_path / "traces.tarc")
    events = tarc_json("print", tmp_path / "copy.tarc")
    assert collections.Counter((event["location"], event["region"]) for event in events) == {
        (thread << 32, region): count for thread in range(3)
        for region, count in (("main", 2), ("kernel", 20))}


def test_events_without_a_location_survive_a_kill_and_take_little_memory(tmp_path):
    result = run(program(RELINKED), "score_p", tmp_path, env={"CALLS": 850_000, "KILLED": 1},
                 status=-signal.SIGKILL)
    begun, ended, memory = figures(result)
    assert (begun, ended) == (0, 0) and (SANITIZED or memory < 32)
    info = tarc_json("info", tmp_path / "traces.tarc", status=3)
    assert (info["locations"], info["events"]) == (3, 3 * 1_700_002)


def test_a_location_counts_from_the_moment_that_it_is_set(tmp_path):
    run(program(RELINKED), "score_p", tmp_path, env={"CALLS": 5, "KILLED": 2},
        status=-signal.SIGKILL)
    tarc("recover", "-o", tmp_path / "saved.tarc", tmp_path / "traces.tarc")
    for archive, status in ("traces.tarc", 3), ("saved.tarc", None):
        events = tarc_json("print", tmp_path / archive, status=status)
        assert collections.Counter(event["location"] for event in events) == {
            0: 12, 1: 12, 1 << 32: 12}


@pytest.mark.unsanitized
def test_a_flush_that_ends_the_rewind_points_has_both_its_callbacks(tmp_path):
    result = run(program(RELINKED), "score_p", tmp_path, env={"CALLS": 5_600_000, "REWINDS": 1})
    assert figures(result)[:2] == (1, 1)
    assert tarc_json("info", tmp_path / "traces.tarc")["events"] == 11_200_000 + 3 * 2


def test_markers_are_written_converted_and_read(tmp_path):
    def markers(anchor, start=run, **options):
        return start(require("otf2-marker"), anchor, **options).stdout

    run(program("otf2/otf2_producers"), "lo2s", tmp_path / "real")
    run(program(RELINKED), "lo2s", tmp_path, env={"TARC_FILES": "process"})
    expected = markers(tmp_path / "real/traces.otf2")
    assert all(text in expected for text in ("größe", "lost samples", "start", "LOCATION"))
    tarc("convert", tmp_path / "real/traces.otf2", tmp_path / "imported.tarc")
    for archive in tmp_path / "traces.tarc", tmp_path / "imported.tarc":
        archive.with_suffix(".marker").touch()  # otf2-marker looks for that file by itself
        for unify in 0, 1:
            assert markers(archive.with_suffix(".otf2"), with_system_program,
                           env={"TARC_OTF2_UNIFY": unify}) == expected
    for options in [], ["--unify"]:
        tarc("convert", "-f", *options, tmp_path / "traces.tarc", tmp_path / "out/traces.otf2")
        assert markers(tmp_path / "out/traces.otf2") == expected
