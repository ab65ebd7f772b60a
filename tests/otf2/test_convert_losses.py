"""What cannot be carried from OTF2 is counted, and a damaged archive converts as far as it can."""

import os
import random
import re
import shutil
import struct
from ctypes import c_uint8, c_uint32, c_uint64

import pytest

from support.otf2_reading import flatten
from support.otf2_writer import CHUNK, Writer, handle, write_halo_exchange
from support.process import tarc_json

EVENTS = 8 * 7000  # of a rank: three chunks


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_halo_exchange(tmp_path_factory.mktemp("original"), 2, EVENTS // 8).parent


@pytest.fixture
def source(original, tmp_path):
    return shutil.copytree(original, tmp_path / "in")


@pytest.fixture
def convert(tarc, tmp_path):
    """Gives the messages and the number of events in the output."""
    def run(status=3):
        result = tarc("convert", "-f", "--effort=fast", tmp_path / "in", tmp_path / "out.tarc",
                      status=status)
        assert all(line.startswith("tarc convert: ") for line in result.stderr.splitlines())
        return result.stderr, tarc_json("info", tmp_path / "out.tarc")["events"]
    return run


def test_cut_event_file_gives_exactly_its_whole_events(source, convert, tmp_path):
    whole = flatten(source, tmp_path / "whole.flat").read_bytes()
    path = source / "traces/1.evt"
    size, counts = path.stat().st_size, []
    assert size > 2 * CHUNK
    near_ends = [size - 2, size - 3, 2 * CHUNK + 25, 2 * CHUNK + 1, 2 * CHUNK, CHUNK, 30, 18, 0]
    for length in sorted(near_ends + random.Random(3).sample(range(size), 6), reverse=True):
        os.truncate(path, length)
        messages, events = convert()
        assert f"is cut short; records read before that: {events - EVENTS}\n" in messages
        assert whole.startswith(flatten(tmp_path / "out.tarc", tmp_path / "cut.flat").read_bytes())
        assert abs(events - EVENTS - EVENTS * length / size) < 50
        counts.append(events - EVENTS)
    assert counts[:2] == [EVENTS, EVENTS - 1] and counts[-3:] == [1, 0, 0]


def test_event_file_that_ends_in_zeros(source, convert):
    path = source / "traces/0.evt"
    content = path.read_bytes()
    path.write_bytes(content[:2 * CHUNK + 18].ljust(len(content), b"\0"))
    messages, events = convert()
    assert "0.evt: the file is cut short" in messages
    assert events == EVENTS + struct.unpack_from("Q", content, CHUNK + 10)[0]


def test_missing_event_file(source, convert):
    (source / "traces/0.evt").unlink()
    messages, events = convert()
    assert "0.evt is missing" in messages and events == EVENTS


def test_every_verb_keeps_saying_what_the_input_lacked(tarc, tmp_path):
    anchor = write_halo_exchange(tmp_path / "in", 2, 5)
    (tmp_path / "in/traces/0.evt").unlink()
    first, merged, again = (tmp_path / name for name in ("a.tarc", "b.tarc", "c.tarc"))
    tarc("convert", anchor, first, status=3)
    told = [tarc("merge", "-o", merged, first), tarc("convert", merged, tmp_path / "back.otf2")]
    tarc("convert", tmp_path / "back.otf2", again)
    for archive in first, merged, again:
        told += [tarc(verb, archive) for verb in ("info", "print", "stats", "verify")]
        assert "complete, but its input was not;" in told[-1].stdout
    told.append(tarc("report", "-o", tmp_path / "page.html", first))
    assert [result.args for result in told
            if "traces/0.evt is missing" not in result.stdout + result.stderr] == []


@pytest.mark.parametrize("length", [None, 0, 60, 200])
def test_events_survive_the_loss_of_definitions(source, convert, length):
    path = source / "traces.def"
    path.unlink() if length is None else os.truncate(path, length)
    messages, events = convert()
    assert "traces.def" in messages and events == 2 * EVENTS


def test_local_definition_files_are_for_all_locations_or_none(source, convert):
    (source / "traces/0.def").unlink()
    assert "may be wrong: 1" in convert()[0]
    (source / "traces/1.def").unlink()
    assert convert(status=0)[1] == 2 * EVENTS


def test_lost_mapping_tables_are_reported(convert, tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define_job(3, ["a", "b"], events_per_rank=1000)  # a wrong count is no loss
        for rank in range(3):
            with archive.location(rank) as location:
                location.map_ids(3, [1, 0])
                location.event("Enter", 1, 0)
    assert convert(status=0)[1] == 3
    (tmp_path / "in/traces/1.def").unlink()
    os.truncate(tmp_path / "in/traces/2.def", 22)
    messages, events = convert()
    assert "may be wrong: 1" in messages and "2.def: the file is cut short" in messages
    assert events == 3


def test_cut_anchor_is_refused_or_read(tarc, tmp_path):
    anchor = write_halo_exchange(tmp_path / "in", 1, 1)
    leaky = {"LSAN_OPTIONS": "detect_leaks=0"}  # libotf2 does not free what it fails to open
    for length in range(anchor.stat().st_size - 4, -1, -3):
        os.truncate(anchor, length)
        messages = tarc("convert", anchor, tmp_path / "out.tarc", status=1, env=leaky).stderr
        assert re.fullmatch(r"tarc convert: .*traces\.otf2.*\n", messages)
    assert os.listdir(tmp_path) == ["in"]


def test_records_of_a_newer_otf2_are_counted(source, convert):
    for name in ("traces.def", "traces/0.def", "traces/1.evt"):
        content = (source / name).read_bytes()
        (source / name).write_bytes(content[:-2] + bytes([199, 3, 1, 2, 3]) + content[-2:])
    messages, events = convert()
    assert "records of a newer OTF2 left out: 3" in messages and events == 2 * EVENTS


def test_record_past_a_limit_is_counted(convert, tmp_path):
    with Writer(tmp_path / "in", chunk=4 * CHUNK) as archive:
        archive.define_job(1, [])
        with archive.location(0) as location:
            location.event("ProgramBegin", 1, 0, [0] * 59999)
            location.event("ProgramBegin", 2, 0, [0] * 60000)
    messages, events = convert()
    assert "size limits left out: 1" in messages and events == 1


def test_snapshots_and_thumbnails_are_counted(tarc, convert, tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define_job(1, ["a"])
        with archive.location(0) as location:
            location.event("Enter", 1, 0)
        archive.call("SetNumberOfSnapshots", c_uint32(4))
        handle("Archive_GetThumbWriter", archive.archive, b"name", b"", c_uint8(0), c_uint32(1),
               c_uint32(1), (c_uint64 * 1)(0))
    messages, events = convert()
    for text in ("snapshots left out: 4", "thumbnails left out: 1"):
        assert text in messages
    assert events == 1

    tarc("convert", "--force", tmp_path / "out.tarc", archive.anchor)
    assert sorted(os.listdir(tmp_path / "in")) == ["traces", "traces.def", "traces.otf2"]
