"""OTF2 to tarc and back changes nothing, and tarc reads the archive as libotf2 does."""

import filecmp
import os
import random
import re
import struct
from ctypes import sizeof

import pytest

from support.otf2_reading import anchor_facts, flatten, load_in_python, location_ids, otf2_print
from support.otf2_writer import NO_ID, Writer, c_type, schema

SMALL = ["lammps", "mi300-metrics", "stencil-64", "ping-pong"]
LARGE = ["hpcc", "lulesh-calls", "power9-metrics"]
# otf2-print takes minutes for all of the corpus; its files are compared in any case.
PRINT_ALL = bool(os.environ.get("TARC_TEST_LONG"))

TYPE_BITS = [8, 16, 32, 64, -8, -16, -32, -64, 32, 64, 32, 32, 64] + [32] * 12  # from type 1 on
DOUBLES = [0.0, -0.0, float("inf"), 5e-324, 1.7976931348623157e308]


def round_trip(tarc, anchor, scratch, *options):
    tarc("convert", anchor, scratch / "middle.tarc", *options)
    tarc("convert", scratch / "middle.tarc", scratch / "back/traces.otf2")
    return scratch / "back/traces.otf2"


def extreme(bits, turn):
    """A value of so many bits, as tarc holds it. Negative `bits` means signed."""
    top = 2 ** abs(bits)
    value = [0, top - 1, top // 2, top // 2 - 1, 1, top - 2, top // 4][turn % 7]
    return (value - top) % 2**64 if bits < 0 and value >= top // 2 else value


def extreme_row(attributes, turn):
    """Neighbours get different values, so that a swap shows."""
    row = []
    for index, attribute in enumerate(attributes):
        own_turn, name = turn + index, attribute.type.c
        if getattr(attribute, "array_attributes", None):
            count = [0, 1, 255, 2][turn % 4]
            row.append([tuple(extreme_row(attribute.array_attributes, turn + item))
                        for item in range(count)])
        elif name == "OTF2_Type":
            row.append(own_turn % len(TYPE_BITS) + 1)
        elif name == "OTF2_AttributeValue":
            row.append(extreme(TYPE_BITS[row[-1] - 1], own_turn))
        elif name == "const char*":
            row.append(["", "12345678", "é\n\x1b\"" * 20000][turn % 3])
        elif name == "double":
            row.append(DOUBLES[own_turn % len(DOUBLES)])
        else:
            row.append(extreme(8 * sizeof(c_type(attribute.type)), own_turn))
    return row


def flat_event(record, time, row, attributes):
    """The event as tests/bench/trace.h lays it out."""
    if record.name in ("Enter", "Leave") and not attributes:
        return struct.pack("HHIQ", 2 + (record.name == "Leave"), 0, row[0], time)
    items = next((value for value in row if isinstance(value, list)), [])
    words = [value for value in row if not isinstance(value, list)] + list(sum(items, ()))
    return (struct.pack(f"HHIQ{len(words)}Q", record.id, len(attributes), len(items), time, *words)
            + b"".join(struct.pack("IIQ", *attribute) for attribute in attributes))


def write_every_event(location):
    expected, rows = b"", [(turn, record) for turn in range(28) for record in schema().events]
    for number, (turn, record) in enumerate(rows):
        time = [0, number, 2**32 + number, 2**63 + number * 2**33][4 * number // len(rows)]
        time = 2**64 - 1 if number == len(rows) - 1 else time
        row = extreme_row(record.attributes, turn)
        types = range(len(TYPE_BITS)) if turn % 4 == 1 else []
        attributes = [(NO_ID - index, index + 1, extreme(TYPE_BITS[index], turn + index))
                      for index in types]
        location.event(record.name, time, *row, attributes=attributes)
        expected += flat_event(record, time, row, attributes)
    return expected


def write_every_definition(target, but):
    for record in schema().defs:
        if type(record).__name__ != but and record.name not in ("MappingTable", "ClockOffset"):
            for turn in range(28 if record.name != "String" else 3):
                if record.name != "Location" or but != "LocalOnlyDefRecord":
                    target.define(record.name, *extreme_row(record.attributes, turn))


@pytest.mark.parametrize("effort", ["fast", "highest"])
def test_every_kind_with_extreme_values_comes_back_byte_for_byte(tarc, tmp_path, effort):
    with Writer(tmp_path / "in") as archive:
        archive.call("SetCreator", "créateur".encode())
        archive.call("SetMachineName", b"big iron")
        archive.call("SetDescription", b"two\nlines")
        archive.call("SetProperty", b"ZED::LAST", b"first of all", False)
        archive.call("SetProperty", b"OTF2::MPI_COMMUNICATION_COMPLETE", b"true", False)
        write_every_definition(archive, but="LocalOnlyDefRecord")
        for number in (2**64 - 2, 0, 2**32):
            archive.define("Location", number, NO_ID, 255, 2**64 - 1, NO_ID - 1)
        with archive.location(2**64 - 2) as location:
            expected = write_every_event(location)
            for mapping_type in range(15):
                location.map_ids(mapping_type,
                                 {0: 2**32 - 2, 2**31: 1} if mapping_type % 2 else [5, NO_ID, 0])
            for turn, deviation in enumerate(DOUBLES):
                location.define("ClockOffset", turn * 2**61, extreme(-64, turn), deviation)
        with archive.location(0) as location:
            write_every_definition(location, but="GlobalOnlyDefRecord")
        with archive.location(2**32):
            pass
    back = round_trip(tarc, archive.anchor, tmp_path, "--effort", effort)

    assert expected in flatten(tmp_path / "middle.tarc", tmp_path / "tarc.flat").read_bytes()
    assert filecmp.cmp(flatten(archive.anchor, tmp_path / "in.flat"),
                       flatten(back, tmp_path / "back.flat"), shallow=False)
    assert anchor_facts(back) == anchor_facts(archive.anchor)
    files = list((tmp_path / "in").glob("**/*.def")) + list((tmp_path / "in").glob("**/*.evt"))
    assert len(files) == 7
    for path in files:
        assert path.stat().st_size < 2**18, "past one chunk, the padding would differ"
        assert path.read_bytes() == (back.parent / path.relative_to(tmp_path / "in")).read_bytes()


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_real_archives_come_back_the_same(tarc, corpus, tmp_path, name):
    anchor = corpus(name)
    quickly = [] if name in SMALL or PRINT_ALL else ["--effort", "fast"]
    back = round_trip(tarc, anchor, tmp_path, *quickly)
    for option in ("-G", "-M", "-C"):
        assert otf2_print(option, "--silent", back) == otf2_print(option, "--silent", anchor)
    assert anchor_facts(back) == anchor_facts(anchor)
    flats = [flatten(archive, tmp_path / f"{index}.flat")
             for index, archive in enumerate((anchor, back))]
    assert filecmp.cmp(*flats, shallow=False)
    for flat in flats:
        flat.unlink()
    for location in location_ids(anchor)[:None if PRINT_ALL else 2 * (name in SMALL)]:
        same = otf2_print("-L", location, back) == otf2_print("-L", location, anchor)
        assert same, f"location {location}"


def unified(tarc, anchor, scratch):
    """The archive with tarc's reader's ids and times, and no tables left to apply."""
    tarc("convert", anchor, scratch / "middle.tarc")
    tarc("convert", "--unify", scratch / "middle.tarc", scratch / "unified.otf2")
    tables = otf2_print("-M", "-C", "-Werror", "--silent", scratch / "unified.otf2")
    assert not re.search("^(MAPPING_TABLE|CLOCK_OFFSET)", tables, re.M)
    return scratch / "unified.otf2"


def write_skewed_location(location, generator, offsets):
    location.map_ids(3, generator.sample(range(6), 4))  # regions 4 and 5 lie past the table
    location.map_ids(0, {1: 4, 3: 0})
    location.map_ids(1, {9: 0})
    location.map_ids(6, [0, 0, 0])
    start = generator.choice([10**7, 7 * 10**15])
    for number in range(offsets):
        location.define("ClockOffset", start + (number + 1) * 10**6,
                        generator.randrange(-10**5, 10**5), 0.0)
    for time in range(start, start + 5 * 10**6, 12500):
        region = generator.randrange(6)
        location.event("Enter", time, region, attributes=[(9, 14, generator.randrange(6))])
        location.event("MpiSend", time + generator.randrange(999), 0, generator.randrange(3), 1, 2)
        location.event("ProgramBegin", time + 1000, 1, [0, 1, 2, 3])
        location.event("BufferFlush", time + 2000, time + 2777)
        location.event("Leave", time + 3000, region)


def test_mapped_ids_and_corrected_times_are_those_of_libotf2(tarc, tmp_path):
    generator = random.Random(2)
    with Writer(tmp_path / "in") as archive:
        archive.define_job(5, list("abcdef"))
        archive.define("Attribute", 0, 0, 0, 14)
        for rank in range(5):
            with archive.location(rank) as location:
                write_skewed_location(location, generator, offsets=rank)
    ours = otf2_print(unified(tarc, archive.anchor, tmp_path)).splitlines()
    theirs = otf2_print(archive.anchor).splitlines()
    assert len(ours) == len(theirs) > 10000
    assert [pair for pair in zip(ours, theirs) if pair[0] != pair[1]][:3] == []


@pytest.mark.parametrize("name", ["stencil-64", "ping-pong", "mi300-metrics"])
def test_real_mapping_tables_and_clock_offsets_work_as_in_libotf2(tarc, corpus, tmp_path, name):
    same = otf2_print(unified(tarc, corpus(name), tmp_path)) == otf2_print(corpus(name))
    assert same


def test_unifying_mends_definitions_that_are_out_of_order_repeated_or_circular(tarc, tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define("Comm", 8, 30, 0, NO_ID, 0)
        archive.define("Group", 0, 30, 4, 4, 0, [90])
        archive.define("Group", 0, 30, 5, 4, 0, [0])
        archive.define("Location", 90, 30, 1, 12345, 6)
        archive.define("LocationGroup", 6, 30, 1, 3, NO_ID)
        archive.define("SystemTreeNode", 3, 30, 30, 4)
        archive.define("SystemTreeNode", 4, 30, 30, 3)
        archive.define("String", 30, "late")
        with archive.location(90) as location:
            location.event("MpiSend", 5, 0, 8, 1, 2)
    tarc("convert", archive.anchor, tmp_path / "a.tarc")
    messages = tarc("convert", "--unify", tmp_path / "a.tarc", tmp_path / "b.otf2", status=3).stderr
    assert "the last definition counts: 1" in messages
    assert "circular references between definitions left out: 1" in messages
    otf2_print("-A", "-Werror", tmp_path / "b.otf2")
    [(location, send)] = load_in_python(tmp_path / "b.otf2")
    assert (location.name, location.number_of_events) == ("late", 1)
    assert send.communicator.location(0) is location
