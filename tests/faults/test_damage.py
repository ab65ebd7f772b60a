"""Damaged and foreign files are noticed, and cost no more than they hold."""

import json
import os
import shutil
import struct

import pytest

from support.process import run, tarc

from campaigns import DECLARED, NATIVE, UNFINISHED, amount, faults, specimen

HEADER, CHUNK_EVENTS, STREAM_EVENTS, EVENTS = 96, 40, 140, 840


def test_single_byte_changes(scratch, files):
    changes = amount(400, 10000)
    effects = json.loads(run(faults("flip"), scratch, changes, 1, timeout=1800).stdout)
    print(f"\n{effects}")
    assert effects["changes"] == changes and all(effects.values())


def read(archive):
    """The events that print gives, and its exit status. verify must notice the damage."""
    tarc("verify", archive, status=3)
    result = tarc("print", "--json", archive, status=None)
    assert result.returncode in (0, 3)
    return result.stdout.splitlines(), result.returncode


@pytest.fixture
def archive(scratch):
    return specimen(scratch / "a.tarc")


def one(archive, name):
    return sorted(archive.glob(f"**/{name}"))[0]


def frames(path):
    contents, found = path.read_bytes(), []
    while contents:
        size = HEADER + struct.unpack_from("<I", contents, 12)[0]
        found.append(contents[:size])
        contents = contents[size:]
    return found


def cut(path, _):
    os.truncate(path, path.stat().st_size - 1)


def empty(path, _):
    os.truncate(path, 0)


def zeroed(path, _):
    path.write_bytes(bytes(path.stat().st_size))


def missing(path, _):
    path.unlink()


def foreign(path, scratch):
    shutil.copy(one(specimen(scratch / "other.tarc"), path.name), path)


def fifo(path, _):
    path.unlink()
    os.mkfifo(path)


def endless(path, _):
    path.unlink()
    path.symlink_to("/dev/zero")


HARMS = [cut, empty, zeroed, missing, foreign, fifo, endless]


@pytest.mark.parametrize("harm", HARMS)
def test_event_file(scratch, archive, harm):
    truth = set(tarc("print", "--json", archive).stdout.splitlines())
    harm(one(archive, "1.events"), scratch)
    events, status = read(archive)
    assert set(events) <= truth
    # The last byte is the seek table's, which printing does not need.
    assert (len(events), status) == ((EVENTS, 0) if harm is cut else (EVENTS - STREAM_EVENTS, 3))


@pytest.mark.parametrize("name", ["anchor", "index"])
@pytest.mark.parametrize("harm", HARMS)
def test_anchor_or_index_costs_no_event(scratch, archive, name, harm):
    truth = tarc("print", "--json", archive).stdout.splitlines()
    harm(archive / name, scratch)
    if (name, harm) == ("index", missing):
        assert tarc("print", "--json", archive).stdout.splitlines() == truth
    else:
        assert read(archive) == (truth, 3)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("harm", HARMS)
def test_journal_costs_no_event(scratch, archive, harm, indexed):
    harm(one(archive, "journal"), scratch)
    if not indexed:
        (archive / "index").unlink()
    events, status = read(archive)
    assert (len(events), status) == (EVENTS, 3)


@pytest.mark.parametrize("harm", HARMS[1:])
def test_stage_costs_only_what_is_staged(scratch, harm):
    flags = NATIVE | DECLARED | UNFINISHED
    archive = specimen(scratch / "a.tarc", flags)
    if harm is foreign:
        shutil.copy(one(specimen(scratch / "other.tarc", flags), "stage"), one(archive, "stage"))
    else:
        harm(one(archive, "stage"), scratch)
    assert len(read(archive)[0]) == EVENTS - CHUNK_EVENTS
    assert "stage" in tarc("print", archive, status=3).stderr


@pytest.mark.parametrize("order, lost", [([0, 1, 1, 2, 3], 0), ([0, 1, 0, 2, 3], 0),
                                         ([0, 2, 3], 40), ([0, 2, 1, 3], 40), ([1, 2, 3], 40),
                                         ([0, 1], 60)], ids=str)
def test_frames_doubled_missing_or_out_of_order(archive, order, lost):
    truth = tarc("print", "--json", archive).stdout.splitlines()
    path = one(archive, "0.events")
    path.write_bytes(b"".join(frames(path)[number] for number in order))
    events, status = read(archive)
    remaining = iter(truth)
    assert (len(events), status) == (EVENTS - lost, 3) and all(e in remaining for e in events)


def test_event_files_of_two_locations_are_swapped(archive):
    first = one(archive, "0.events")
    second, contents = first.with_name("1.events"), first.read_bytes()
    second.rename(first)
    second.write_bytes(contents)
    assert len(read(archive)[0]) == EVENTS - 2 * STREAM_EVENTS


def test_process_of_another_archive_is_left_out(scratch, archive):
    truth = tarc("print", "--json", archive).stdout.splitlines()
    part = one(specimen(scratch / "other.tarc"), "journal").parent
    part.rename(archive / "parts/0" / part.name)
    assert read(archive) == (truth, 3)


def test_process_is_missing(archive):
    shutil.rmtree(one(archive, "journal").parent)
    events, status = read(archive)
    assert (len(events), status) == (EVENTS - 2 * STREAM_EVENTS, 3)
