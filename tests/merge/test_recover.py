"""`tarc recover` keeps all that a reader can get, and says what is gone."""

import random
import re
import shutil

import pytest

from support.merging import (FRAME_HEADER_BYTES, chunks, contents, digests, story,
                             write_one_rank_archives)
from support.otf2_reading import otf2_print
from support.process import tarc, tarc_json
from support.script import RECEIVE, Script

pytestmark = pytest.mark.usefixtures("here")


def recover(archive, status, **options):
    before = contents(archive)
    said = tarc("recover", "-f", "-o", "out.tarc", archive, status=status, **options).stdout
    assert contents(archive) == before
    assert tarc_json("verify", "out.tarc")["problems"] == []
    assert ("nothing was lost" in said) == (status == 0)
    return said


def deadlock(path):
    script = Script(path)
    for rank in (0, 1):
        thread = script.process(rank, 3)[0].enter(1, "main")
        for time in range(2, 1000):
            thread.call(time, f"step {time % 5}")
        thread.enter(1000, "MPI_Recv").waits(1000, RECEIVE, 1 - rank)
    return script


def test_a_killed_job_loses_nothing(tmp_path):
    archive = deadlock(tmp_path / "a.tarc").write(close=False, env={"TARC_BUFFER": "4k"})
    said = recover(archive, 0)
    assert "ranks 0-1 did not close" in said and "rank 2 never opened" in said
    assert tarc_json("print", "out.tarc") == tarc_json("print", archive, status=3)
    assert not list(tmp_path.glob("out.tarc/**/stage")) and (tmp_path / "out.tarc/index").exists()
    assert "MPI_Recv" in tarc("stuck", "out.tarc", status=None).stdout


def test_a_recovered_job_is_stuck_where_it_was(tmp_path):
    script = Script(tmp_path / "a.tarc")
    main, worker = script.process(0, 3, threads=(0, 1))
    main.enter(1, "main")
    worker.enter(2, "MPI_Recv").waits(2, RECEIVE, 1)
    script.process(1, 3)[0].enter(1, "main").enter(3, "solve")
    poller = script.process(2, 3)[0]
    for time in range(20):
        poller.call(time, "MPI_Iprobe")
    recover(script.write(close=False), 0)
    tarc("merge", "-o", "again.tarc", "out.tarc")
    for archive, status in [(script.path, 3), ("out.tarc", 0), ("again.tarc", 0)]:
        assert [(thread["state"], thread["call"])
                for thread in tarc_json("stuck", archive, status=status)["threads"]] == [
            ("running", "main"), ("waiting", "MPI_Recv"), ("running", "solve"),
            ("polling", "MPI_Iprobe")]
        assert "finished" not in tarc("stuck", archive, status=status).stdout
        assert "rank 1: in solve" in tarc("report", "-o", "-", archive, status=status).stdout
    assert "salvaged" in tarc("stats", "out.tarc").stderr
    for archive, status in [(script.path, 3), ("out.tarc", 0)]:
        tarc("merge", "-f", "--to=5ns", "-o", "early.tarc", archive, status=status)
        assert "job_unfinished" not in tarc("info", "early.tarc").stdout


def test_a_running_job_goes_on(tmp_path):
    with deadlock(tmp_path / "a.tarc").running() as archive:
        recover(archive, 0)
    assert tarc_json("info", "out.tarc")["events"] == 2 * 1999


def test_names_that_a_dead_otf2_program_never_gave_get_placeholders(tmp_path):
    script = Script(tmp_path / "a.tarc")
    [thread] = script.process(caller_ids=True)
    script.say("Location", 0, 2**32 - 1, 1, 0, 2**32 - 1)
    thread.Enter(1, 7)
    recover(script.write(close=False), 0)
    tarc("convert", "out.tarc", "out.otf2")
    assert "undefined region 7" in otf2_print("-Werror", "out.otf2")


def test_a_stage_in_another_directory(tmp_path):
    elsewhere = {"TARC_STAGE": tmp_path / "stages"}
    archive = deadlock(tmp_path / "a.tarc").write(close=False, env=elsewhere)
    recover(archive, 0)
    moved = {"TARC_STAGE": (tmp_path / "stages").rename(tmp_path / "moved")}
    assert "TARC_STAGE" in recover(archive, 3)
    recover(archive, 0, env=moved)
    assert tarc_json("info", "out.tarc")["events"] == 2 * 1999


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    archives = write_one_rank_archives(home, "job", 2, 400, env={"TARC_BUFFER": "4k"})
    tarc("merge", "-o", home / "whole.tarc", *archives)
    return home / "whole.tarc"


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x20
    path.write_bytes(content)


def test_a_whole_archive_comes_back_the_same(whole):
    recover(whole, 0)
    assert tarc_json("print", "out.tarc") == tarc_json("print", whole)
    assert "salvaged" not in tarc("info", "out.tarc").stdout


def test_a_lost_chunk_is_listed_by_location_and_time(whole, tmp_path):
    archive = shutil.copytree(whole, tmp_path / "a.tarc")
    path = next(archive.rglob("*.events"))
    first, second, *_ = chunks(path)
    flip(path, second.offset + FRAME_HEADER_BYTES + 5)
    location, _, count, start, end = re.search(
        r"^ *(\d+) +(\d+) +([\d,]+) +([\d.]+) +([\d.]+) ", recover(archive, 3), re.M).groups()
    events = tarc_json("print", "-l", location, whole)
    lost = events[first.events:first.events + second.events]
    assert (int(count.replace(",", "")), float(start), float(end)) == (
        len(lost), lost[0]["seconds"], lost[-1]["seconds"])
    assert tarc_json("print", "-l", location, "out.tarc") == (
        events[:first.events] + events[first.events + second.events:])
    assert f"known to be lost: {len(lost)}" in tarc("info", "out.tarc").stdout


@pytest.mark.parametrize("harm", ["flip", "cut", "delete"])
@pytest.mark.parametrize("name", ["anchor", "index", "journal", "0.events"])
def test_any_harm_leaves_what_a_reader_gets(whole, tmp_path, name, harm):
    archive = shutil.copytree(whole, tmp_path / "a.tarc")
    path = next(archive.rglob(name))
    offset = random.Random(name + harm).randrange(path.stat().st_size)
    if harm == "flip":
        flip(path, offset)
    elif harm == "cut":
        path.write_bytes(path.read_bytes()[:offset])
    else:
        path.unlink()
    recover(archive, 0 if (name, harm) == ("index", "delete") else 3)
    if name == "journal":
        assert sorted(row.events for row in digests("out.tarc") if row.events) == sorted(
            row.events for row in digests(whole))
    assert story("out.tarc") == story(archive, status=None)


@pytest.mark.parametrize("arguments, status, cause", [
    (["a.tarc"], 2, "-o"),
    (["-o", "new"], 2, "which archive"),
    (["-o", "new", "absent"], 1, "No such file"),
    (["-f", "-o", "a.tarc", "a.tarc"], 1, "an input"),
])
def test_refusals(whole, tmp_path, arguments, status, cause):
    shutil.copytree(whole, "a.tarc")
    before = contents(tmp_path)
    assert cause in tarc("recover", *arguments, status=status).stderr
    assert contents(tmp_path) == before
