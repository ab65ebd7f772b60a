"""A file a process: it reads as a file a location does, and damage stays where it is."""

import os
import re
import struct
from collections import namedtuple

import pytest

from support.build import require, tarc_path
from support.process import run, tarc, tarc_json

from campaigns import DECLARED, NATIVE, SHARED, UNFINISHED, examine, faults, specimen

HEADER, TABLE = 96, 0xffffffff
CHUNKS, CHUNK_EVENTS = 300, 4  # enough for two tables before the last

Piece = namedtuple("Piece", "offset size stream")


def pieces(path):
    contents, offset = path.read_bytes(), 0
    while offset < len(contents):
        size, stream = struct.unpack_from("<IQ", contents, offset + 12)
        yield Piece(offset, HEADER + size, stream)
        offset += HEADER + size


def overwrite(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(bytes(size))


def printed(archive, *options, status=0):
    return tarc("print", "--json", *options, archive, status=status).stdout.splitlines()


def long_specimen(path, flags=0):
    specimen(path, DECLARED | SHARED | flags, CHUNKS, CHUNK_EVENTS)
    return next(path.glob("parts/*/*/events"))


@pytest.mark.parametrize("flags", [NATIVE, DECLARED, NATIVE | UNFINISHED])
def test_both_layouts_read_seek_and_merge_alike(scratch, flags):
    def described(archive):
        return run(faults("sample"), "describe", archive).stdout.splitlines()[:5]

    own, shared = (specimen(scratch / f"{layout}.tarc", flags | layout, CHUNKS, CHUNK_EVENTS)
                   for layout in (0, SHARED))
    assert described(shared) == described(own)
    tarc("recover", "-o", scratch / "copy.tarc", shared, status=None)
    tarc("verify", scratch / "copy.tarc", status=None)
    assert described(scratch / "copy.tarc")[1:] == described(own)[1:]
    for archive in shared, scratch / "copy.tarc":
        assert {path.name for path in archive.glob("parts/*/*/*")} - {"stage"} == {
            "events", "journal"}


@pytest.mark.parametrize("flags", [0, UNFINISHED], ids=["closed", "killed"])
def test_one_location_is_read_without_the_bytes_of_the_other(scratch, flags):
    events = long_specimen(scratch / "a.tarc", flags)
    run(require("strace"), "-f", "-s0", "-o", scratch / "calls", "-P", events, "-e", "pread64",
        tarc_path(), "print", "--location", 1, scratch / "a.tarc", status=3 if flags else 0,
        env={"ASAN_OPTIONS": "detect_leaks=0"})
    reads = [(int(offset), int(size)) for size, offset in
             re.findall(r", (\d+), (\d+)\) += \d+", (scratch / "calls").read_text())]
    touched = [piece for piece in pieces(events) if any(
        offset < piece.offset + piece.size and piece.offset < offset + size
        for offset, size in reads)]
    others = [piece for piece in touched if piece.stream == 0]
    assert sum(piece.stream == 1 for piece in touched) >= CHUNKS
    # The search for the last frame reads a block: of the file, and of each killed location.
    end = events.stat().st_size - 8192
    assert sum(piece.size - HEADER for piece in others
               if piece.offset + piece.size <= end) <= (8192 if flags else 0)


@pytest.mark.parametrize("where", [8, HEADER], ids=["header", "payload"])
@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_damaged_table_costs_no_event(scratch, number, where):
    events = long_specimen(archive := scratch / "a.tarc")
    truth = printed(archive)
    table = [piece for piece in pieces(events) if piece.stream == TABLE][number]
    overwrite(events, table.offset + where, 24)
    assert printed(archive) == truth
    assert "events'" in tarc("verify", archive, status=3).stdout


@pytest.mark.parametrize("flags", [0, UNFINISHED], ids=["closed", "killed"])
@pytest.mark.parametrize("number", [0, 100, -10])
def test_a_lost_piece_costs_its_chunk(scratch, flags, number):
    events = long_specimen(archive := scratch / "a.tarc", flags)
    truth = printed(archive, status=None)
    overwrite(events, *list(pieces(events))[number][:2])
    left, remaining = printed(archive, status=3), iter(truth)
    assert len(left) == len(truth) - CHUNK_EVENTS and all(event in remaining for event in left)
    assert tarc_json("verify", archive, status=3)["damaged"]


def test_a_file_that_is_cut_keeps_its_front(scratch):
    events = long_specimen(archive := scratch / "a.tarc")
    os.truncate(events, list(pieces(events))[100].offset + HEADER + 10)
    assert len(printed(archive, status=3)) == 100 * CHUNK_EVENTS


def test_a_lost_journal_costs_no_event(scratch):
    events = long_specimen(archive := scratch / "a.tarc")
    count = len(printed(archive))
    events.with_name("journal").unlink()
    (archive / "index").unlink()
    assert len(printed(archive, status=3)) == count


@pytest.mark.parametrize("threads", [1, 16])
def test_the_files_do_not_grow_with_the_threads(scratch, threads):
    archive, ledger = scratch / "a.tarc", scratch / "ledger"
    run(faults("victim"), archive, ledger, threads, 20000, "none", 0,
        env={"TARC_FILES": "Process", "TARC_BUFFER": "4k"})
    assert examine(archive, ledger, "ended")["complete"]
    assert len(list(archive.rglob("*"))) == 7


def test_another_layout_is_refused(scratch):
    archive = scratch / "a.tarc"
    result = run(faults("victim"), archive, scratch / "ledger", 0, 9, "none", 0,
                 env={"TARC_FILES": "node"})
    assert "TARC_FILES: 'node'" in result.stdout and not archive.exists()
    result = tarc("run", "--files", "node", "-o", archive, "true", status=2)
    assert "location or process" in result.stderr and not archive.exists()
