"""How costs grow with the number of ranks, and sizes past 32 bits. doc/scaling.md has more."""

import functools
import os

import pytest

from support.build import built, tarc_path
from support.process import run, tarc_json

from costs import FileUse, Job

pytestmark = pytest.mark.unsanitized

REGIONS = 20
THOROUGH = bool(os.environ.get("TARC_TEST_THOROUGH"))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scale").resolve()
    run_once = functools.cache(Job)
    return lambda ranks, regions=REGIONS, ids="native": run_once(directory, ranks, regions, ids)


def check_contents(job):
    report = tarc_json("verify", job.archive)
    assert report["complete"] and report["unmatched_sends"] == report["unmatched_receives"] == 0
    assert (report["events"], report["messages"]) == (job.ranks * (2 * REGIONS + 6), job.ranks * 2)
    assert len(tarc_json("print", "--definitions", "--kind=Region", job.archive)) == REGIONS


def test_costs_of_four_times_the_ranks(job):
    small, large = job(256), job(1024)
    check_contents(large)
    for phase in ("open", "close"):
        # Two more levels of the tree, each with one comparison of clocks.
        assert 0 < getattr(large, phase)["rounds"] - getattr(small, phase)["rounds"] <= 2 * 40
        assert getattr(large, phase)["largest_message"] <= 1 << 20
    assert large.open["bytes"] < 1.5 * small.open["bytes"]
    assert large.open["heap"] == pytest.approx(small.open["heap"], rel=0.01)
    assert large.close["bytes"] - small.close["bytes"] < 768 * 500
    assert large.close["heap"] - small.close["heap"] < 768 * 3000
    assert large.files.calls["create"] == pytest.approx(4 * 1024, abs=16)
    assert sum(large.files.calls.values()) < 34 * 1024
    assert max(len(directories + files) for _, directories, files in os.walk(large.archive)) <= 1024


def test_a_definition_that_all_ranks_share_costs_the_root_once(job):
    few, many = job(64), job(64, REGIONS + 500)
    assert 0 < many.close["heap"] - few.close["heap"] < 500 * 4000
    # Each of the root's six children sends it once.
    assert 0 < many.close["bytes"] - few.close["bytes"] < 500 * 6 * 100
    assert 0 < many.index_bytes - few.index_bytes < 500 * 100


@pytest.mark.parametrize("ids, journals", [("native", 1), ("declared", 2)])
def test_one_location_is_read_from_the_index_and_its_own_files(job, ids, journals):
    written = job(64, ids=ids)
    reading = written.read_one_location()
    assert sorted(path.suffix or path.name for path in reading.opened) == [
        ".events", "anchor", "index", *["journal"] * journals]
    assert sum(reading.calls.values()) < 64
    assert reading.output.count('"Enter"') == REGIONS


def test_clock_offsets_come_through_the_index(job):
    archive = job(64, ids="declared").archive
    summary = tarc_json("info", "--locations", archive)
    assert summary["indexed"]
    assert [round(each["from_seconds"] * 1e9) for each in summary["location_list"]] == [*range(64)]
    assert tarc_json("print", "--location=63", archive)[0]["time"] == 63


def test_the_summary_needs_no_file_of_any_rank(job):
    archive = job(64).archive
    looking = FileUse(archive.parent, tarc_path(), "info", archive)
    assert {path.name for path in looking.opened} == {"anchor", "index"}
    assert sum(looking.calls.values()) < 64


def test_more_than_4_gib_go_up_the_tree():
    assert run(built("tests/scale/large_message")).stdout == (
        f"{2**32 + 12345} bytes with 17 marks in place\n{6 << 30} dropped\n")


@pytest.mark.parametrize("hole", ["skip", "write"] if THOROUGH else ["skip"])
def test_a_file_past_4_gib(tmp_path, hole):
    archive = tmp_path / "large.tarc"
    output = run(built("tests/scale/large_file"), archive, hole, timeout=900).stdout
    events, size = map(int, output.split())
    assert size > 2**32 and (events > 2**32 or hole == "write")
    summary = tarc_json("info", "--locations", archive)
    assert (summary["events"], summary["location_list"][0]["bytes"]) == (events, size)
    assert summary["bytes"] > size
