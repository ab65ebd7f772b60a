"""doc/format.md is enough to write a reader: one written from it alone agrees with tarc."""

import ctypes
import random
import struct
from pathlib import Path
from time import monotonic, sleep

import pytest

from support.build import LIBRARIES, SOURCE, built, tarc_path
from support.otf2_writer import Writer
from support.process import TIMEOUT, run, tarc, tarc_json
from support.script import WORLD, Script
from support.tracing import trace

import journal_editor
import second_frames as form
from second_decoder import COMM_NAME, REGION, Archive
from second_printer import TABLE, compare

UINT64, INT64, FLOAT, DOUBLE, STRING = 4, 8, 9, 10, 11
EVENTS = [entry for entry in TABLE.kinds.values() if "event" in entry.marks]
CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
SMALL_CHUNKS = {"TARC_BUFFER": "4K"}
CODEC_ALTERNATIVES = [
    *(f"column method {method}" for method in range(6)), "column factor", "time form 0",
    "time form 2", "coded column, both ways 0", "coded column, both ways 1", "raw planes",
    "high halves", "shifted code", "extra bits", "step unit", "several codes", "code of one token",
    *(f"symbol planes {count}" for count in range(3)), "several zstd frames"]


def bits(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


def assert_met(archive, *alternatives):
    assert [name for name in alternatives if not archive.met[name]] == []


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path / "a.tarc")


def test_the_anchor_describes_the_table(script):
    script.ranks(1)
    types = dict(zip("u32 u64 i64 f64 time - - - value number member scope".split(), range(12)))
    marks = {"event": 1, "identity": 4, "local": 8, "global": 16, "tarc": 32, "definition": 0,
             "recent": 0}

    def field(name, type_name):
        if type_name.startswith("@"):
            return name, form.REFERENCE, TABLE.spaces.index(type_name[1:])
        named = form.FLAGS if type_name in TABLE.flags else form.ENUM
        return name, named if type_name in TABLE.names else types[type_name], form.NO_SPACE

    kinds = Archive(script.write()).kinds
    assert set(kinds) == set(TABLE.kinds)
    for entry in TABLE.kinds.values():
        kind = kinds[entry.number]
        fields = [field(*pair) for pair in entry.fields if pair[1] != "text"]
        assert (kind.name, kind.fields) == (entry.name, fields)
        assert kind.item == [field(*pair) for pair in entry.item]
        has_text = len(fields) < len(entry.fields)
        assert kind.flags == sum(map(marks.get, entry.marks)) + 2 * has_text
        assert kind.space == (fields[0][2] if fields and fields[0][0] == "self" else form.NO_SPACE)
        assert entry.most_items == "*" or kind.most_items == int(entry.most_items or 0)


def any_value(generator, type_name):
    named = {"@region": "r", "@string": "s", "@metric": "m", "@attribute": "a"}
    if type_name in named:
        return named[type_name] + generator.choice(["one", "two", "größe"])
    if type_name.startswith("@"):
        return WORLD if type_name == "@comm" else generator.choice([200, 255])
    if type_name == "Type":
        return generator.choice([UINT64, INT64, DOUBLE])
    if type_name in TABLE.names:
        return generator.choice(list(TABLE.names[type_name]))
    width = 32 if type_name == "u32" else 64
    return generator.choice([0, 2**width - 1, generator.getrandbits(generator.randint(1, width))])


def write_every_kind(thread, generator, turns):
    time = 0
    for entry in EVENTS * turns:
        time = max(0, time + generator.choice([0, 1, 300, -7, 2**31, 2**45]))
        values = [any_value(generator, type_name)
                  for _, type_name in entry.fields + entry.item * generator.randrange(4)]
        if generator.random() < 0.3:
            values += ["+", "asize", UINT64, any_value(generator, "u64"), "adelta", INT64, -time,
                       "ahalf", FLOAT, 0x3f000000, "anote", STRING, any_value(generator, "@string")]
        getattr(thread, entry.name)(time, *values)


@pytest.mark.parametrize("close", [True, False], ids=["closed", "staged"])
def test_every_kind(script, close):
    for rank, thread in enumerate(script.ranks(2)):
        write_every_kind(thread, random.Random(rank), turns=5)
    archive = compare(script.write(close), status=0 if close else 3)
    for location in archive.locations:
        assert {event.kind for event in location.events} == {entry.number for entry in EVENTS}
    assert_met(archive, *["shared group"] if close else ["stage tag 3", "staged records"])


def write_patterns(script):
    """A thread for each shape of values and times that the codec tells apart."""
    generator = random.Random(3)
    sizes = [generator.getrandbits(40) for _ in range(9)]
    values, steps, many, single, sensors, idle = script.process(threads=range(6))
    for turn in range(600):
        values.MpiIsend(1000 * turn, turn % 3, WORLD, 7, generator.choice(sizes), 10**6 + turn)
        values.Metric(1000 * turn + 1, "mpower", DOUBLE, bits(generator.randrange(-500, 500)))
        values.RmaPut(1000 * turn + 2, 255, 0, 4096 * generator.randrange(200), 0)
    time = 0
    for turn in range(1500):
        time += 1000 * int(generator.lognormvariate(4, 1.5))
        steps.enter(time, f"step {turn % 2}").leave(time := time + 3000, f"step {turn % 2}")
    for turn in range(1200):
        many.call(turn * turn, f"region {turn % 200}")
    for turn in range(1000):
        time = 10**9 * turn + generator.randrange(5000)
        volts = generator.randrange(9000) / 100 + (turn == 7) / 3
        sensors.Metric(time, "mvolts", DOUBLE, bits(volts))
        sensors.Metric(time, "mnoise", UINT64, generator.getrandbits(44))
        sensors.Metric(time, "mspiky", UINT64, 10**12 + generator.randrange(-999, 999) * (
            generator.getrandbits(30) if turn % 100 == 0 else 1))
        start = 10**10 * turn + 10 * generator.randrange(10**8)
        idle.enter(start, "poll").leave(start + 10 * generator.randrange(300), "poll")
    for turn in range(50):
        single.OmpJoin(5 * turn)


def test_every_column_method_and_time_form(script, tmp_path):
    write_patterns(script)
    assert_met(compare(script.write()), *CODEC_ALTERNATIVES, "time form 1")
    tarc("merge", "--recompress", "--effort", "highest", "-o", tmp_path / "b.tarc", script.path)
    assert_met(compare(tmp_path / "b.tarc"), *CODEC_ALTERNATIVES)


def test_a_frozen_archive_has_them_all():
    assert_met(compare(SOURCE / "tests/faults/frozen/2-columns.tarc"), *CODEC_ALTERNATIVES)


@pytest.mark.parametrize("events, copies", [(1, 1), (600, 2)])
def test_a_mapping_table_that_threads_share_is_in_two_frames_at_most(script, events, copies):
    threads = script.process(threads=range(12), caller_ids=True)
    table = [value for region in range(100) for value in (region, region * 7919 % 100)]
    for number, thread in enumerate(threads):
        thread.MappingTable(3, 0, *table[:200 - 2 * (number % 2)])
        for time in range(events):
            thread.Enter(time, 5)
    archive = compare(script.write(env=SMALL_CHUNKS))
    assert {event["region"] for event in tarc_json("print", script.path)} == {5 * 7919 % 100}
    repeated = [record for record in archive.parts[0].records if record.flags & 16]
    assert len(repeated) == 12 - 2 * copies


def write_recursion(script, depth):
    thread, = script.ranks(1)
    thread.leave(5, "never entered")
    for level in range(depth):
        thread.enter(1000 + 37 * level, f"level {level % 50}")
    for level in range(depth):
        thread.leave(10**6 + 91 * level, "another")


@pytest.mark.parametrize("settings", [{}, {"TARC_PRECISION": "100ns"}, {"TARC_HELPER": "1"}],
                         ids=["plain", "precision", "helper"])
def test_chunks_with_a_deep_stack(script, settings):
    write_recursion(script, 1700)
    archive = compare(script.write(env={**SMALL_CHUNKS, **settings}))
    assert_met(archive, "seek table", "deep stack")
    rounded = any(event.time % 37 != 1 for event in archive.locations[0].events[1:1700])
    assert rounded == ("TARC_PRECISION" in settings)


@pytest.mark.parametrize("settings", [{}, {"TARC_PRECISION": "100ns"}, {"TARC_HELPER": "1"}],
                         ids=["plain", "precision", "helper"])
def test_a_killed_process(locality, tmp_path, settings):
    path = tmp_path / "a.tarc"
    locality(path, "victim", "die", regions=1500, env={**SMALL_CHUNKS, **settings}).finish()
    archive = compare(path, status=3)
    assert len(archive.locations[0].events) == 3004
    assert_met(archive, "stage tag 1", "stage tag 2", "staged records", "several journal frames",
               "symbol planes 2")
    tarc("recover", "-o", tmp_path / "b.tarc", path)
    compare(tmp_path / "b.tarc")


@pytest.mark.parametrize("close", [True, False], ids=["closed", "killed"])
def test_a_file_a_process(path, close):
    run(built("tests/faults/sample"), "write", path, 2 if close else 6, 150, 2,
        env={"TARC_FILES": "process"})
    archive = compare(path, status=0 if close else 3)
    assert archive.met["table of pieces"] == (2 if close else 1)
    assert bool(archive.met["piece behind the tables"]) != close


def test_a_packed_archive(script, tmp_path):
    write_patterns(script)
    tarc("pack", "-o", tmp_path / "a.zip", script.write())
    assert len(compare(tmp_path / "a.zip").locations) == 6


@pytest.mark.parametrize("ending, status", [("close", 0), ("hang", 3)])
def test_a_bounded_tail(path, ending, status):
    run(built("tests/tail/random_run"), path, 1, 45000, ending, env={"TARC_KEEP_LAST": "64K"})
    assert_met(compare(path, status=status), "opening", "stream that aged out",
               "position inside a chunk")


def test_mpi_ranks(mpi, tmp_path):
    mpi.run(3, built(f"examples/heat-{mpi.name}"), cwd=tmp_path)
    archive = compare(tmp_path / "heat.tarc")
    assert len(archive.parts) == 3 and archive.index


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize("flag", ["-g", "-s"])
def test_places_in_the_code(mpi, builder, path, flag):
    program = builder.build(f"instrumented-sites{flag}-{mpi.name}", mpi.mpicc, ["sites.c"], flag,
                            "-finstrument-functions")
    printed = trace(mpi, 1, path, program)
    sources = {each["self"]: (each["file"], each["line_number"])
               for each in printed.definitions("SourceCodeLocation")}
    archive = Archive(path)
    (location,) = archive.locations
    ours = [archive.place(location.part.definitions, event.values[0])
            for event in location.events if TABLE.kinds[event.kind].name == "Enter"]

    def site(caller, source=None):
        return caller["value"], *(sources[source["value"]] if source else ("", 0))

    assert ours == [(event["region"], site(*event["attributes"]) if "attributes" in event else None)
                    for event in printed.of("Enter")]
    assert {bool(call) for _, call in ours} == {True, False}
    assert ("exchange", None) in ours or flag == "-s"


def test_the_cycle_clock(mpi, tmp_path):
    mpi.run(2, tarc_path(), "run", "--clock", "cycles", "--no-sites",
            "-o", tmp_path / "a.tarc", "--",
            built(f"examples/sort-{mpi.name}"))
    archive = compare(tmp_path / "a.tarc")
    assert archive.met["calibration"] or CLOCK_SOURCE.read_text().strip() != "tsc"


@pytest.mark.unsanitized
@pytest.mark.parametrize("ids, met", [("native", "sync"), ("declared", "clock offsets")])
def test_two_hosts(tmp_path, ids, met):
    run(built("tests/scale/job"), tmp_path / "a.tarc", 81, 3, ids)
    assert_met(compare(tmp_path / "a.tarc"), met)


def write_skewed_otf2(directory):
    generator = random.Random(4)
    with Writer(directory) as archive:
        archive.define_job(5, list("abcdef"), clock=(2_400_000_123, 0, 10**9, 10**18))
        archive.define("Attribute", 0, 0, 0, 14)
        for rank in range(5):
            with archive.location(rank) as location:
                location.map_ids(3, generator.sample(range(6), 4))
                location.map_ids(1, {9: 0})
                for point in range(1, rank + 1):
                    location.define("ClockOffset", (point + 10) * 2**20,
                                    1024 * generator.randrange(-100, 100), 0.0)
                for time in range(10 * 2**20, 16 * 2**20, 2**16 + 512):
                    location.event("Enter", time, generator.randrange(6),
                                   attributes=[(9, 14, generator.randrange(6))])
                    location.event("BufferFlush", time + rank + 1, time + 777)
    return archive.anchor


def test_mapping_tables_and_clock_offsets(tmp_path):
    tarc("convert", write_skewed_otf2(tmp_path / "in"), tmp_path / "a.tarc")
    assert_met(compare(tmp_path / "a.tarc"), "mapping table", "clock offsets")


@pytest.mark.parametrize("align", ["wall", "start", "none"])
def test_a_merged_archive(tmp_path, align):
    run(built("examples/serial"), cwd=tmp_path)
    run(built("examples/threads"), cwd=tmp_path)
    tarc("merge", "--align", align, "-o", tmp_path / "a.tarc", tmp_path / "serial.tarc",
         tmp_path / "threads.tarc", write_skewed_otf2(tmp_path / "in"))
    assert_met(compare(tmp_path / "a.tarc"), "scale", "mapping table")


@pytest.mark.unsanitized
def test_ranks_that_open_twice_and_an_index_that_goes_out_of_date(script):
    for time, rank in enumerate([0, 1, 1, 0]):
        script.process(rank, 2)[0].MpiSend(time, 1 - rank, WORLD, 0, 8)
    script.say("property", "input", "melt.in")
    assert [part.instance for part in compare(script.write()).parts] == [0, 0, 1, 1]
    assert ctypes.CDLL(LIBRARIES / "libtarc.so").tarc_reindex(bytes(script.path)) == 0
    assert compare(script.path).index
    late = Script(script.path)
    late.process(world="late")[0].call(9, "main")
    assert not compare(late.write()).index


def test_names_of_a_communicator(script):
    for rank in (1, 2, 0):
        thread, = script.process(rank, 3)
        script.say("comm", 1, f"made by {rank}", 0, 1, 2)
        thread.CommCreate(rank, "c1").CommDestroy(5, WORLD).ProgramBegin(6, f"sof {rank}")
    for part in Archive(script.write()).parts:
        _, world, name = (event.values[0] for event in part.events(0))
        journal_editor.rewrite(part, journal_editor.record(COMM_NAME, world, name))
    assert sorted(compare(script.path).communicator_names.values()) == ["made by 0", "of 2"]


def any_points(generator, name, most):
    return [journal_editor.record(name, time, generator.randrange(-2**44, 2**44))
            for time in generator.sample(range(2**51), generator.randint(0, most))]


@pytest.mark.parametrize("seed", range(4))
def test_clocks_of_many_hosts(tmp_path, seed):
    generator = random.Random(seed)
    script = Script(tmp_path / "a.tarc", ticks=0)
    for world in ("one", "two", "three"):
        for rank in generator.sample(range(5), 5):
            thread, = script.process(rank, 5, world)
            for time in sorted(generator.sample(range(2**49, 2**51), 10)):
                thread.BufferFlush(time, time + 1000)
            for _ in range(generator.randrange(5)):
                thread.ClockOffset(generator.randrange(6) << 49, generator.randrange(2**46), 0)
    for part in Archive(script.write()).parts:
        clock = generator.randrange(3)
        journal_editor.rewrite(
            part, *any_points(generator, "Calibration", 4 * (clock == 1)),
            *any_points(generator, "Sync", 3),
            *[journal_editor.record("Shift", -12345)] * (generator.random() < 0.2),
            clock=clock, ticks=generator.randrange(10**6, 10**10) if clock == 2 else 10**9,
            domain=generator.randint(1, 3), reference_domain=generator.randint(1, 2),
            reference_epoch=generator.randrange(10**18, 10**18 + 10**15))
    assert_met(compare(script.path), "clock offsets", "calibration", "sync", "shift", "scale")


def test_a_stage_outside_the_archive(script, tmp_path):
    write_recursion(script, 10)
    settings = {"TARC_STAGE": tmp_path / "local"}
    (tmp_path / "local").mkdir()
    script.write(close=False, env=settings)
    assert_met(compare(script.path, status=3), "stage tag 1")
    moved = (tmp_path / "local").rename(tmp_path / "moved")
    assert_met(compare(script.path, moved, status=3, env={"TARC_STAGE": moved}), "stage tag 1")


def test_what_a_host_had_published_when_it_died():
    archive = compare(SOURCE / "tests/faults/frozen/2-published.tarc", status=3)
    assert_met(archive, "stage of another host", "stage tag 1")
    assert [len(location.events) for location in archive.locations] == [1100] * 3
    part, = archive.parts
    lease = part.lease()
    assert (lease.tickets, lease.living) == (1, [part.about.ticket])
    assert abs(lease.date - part.about.opened) < 10**10


def checkpointed_words(part):
    path = part.directory / "checkpoint"
    buffers = form.staged_buffers(b"", path.read_bytes() if path.exists() else b"", part.seed)
    return buffers[0, 0].data if (0, 0) in buffers else b""


def test_a_checkpoint_with_and_without_its_stage(script, monkeypatch):
    write_recursion(script, 10)
    monkeypatch.setenv("TARC_SYNC", "10ms")
    with script.running():
        part, = Archive(script.path).parts
        deadline = monotonic() + TIMEOUT
        while len(checkpointed_words(part)) < 21 * 8:
            assert monotonic() < deadline
            sleep(0.02)
    assert len(compare(script.path, status=3).locations[0].events) == 21
    (part.directory / "stage").unlink()
    assert len(compare(script.path, status=3).locations[0].events) == 21


@pytest.mark.parametrize("tool, locations", [("score_p", 3), ("lo2s", 300)])
def test_locations_that_come_late_and_markers(tool, locations, tmp_path):
    run(built("tests/otf2/otf2_producers_relinked"), tool, tmp_path, env={"CALLS": 3})
    assert len(compare(tmp_path / "traces.tarc").locations) == locations


def test_declared_ids(script):
    """Rank 0 and rank 2 declare nothing, so they use the ids of rank 1."""
    for rank in range(3):
        thread, = script.process(rank, 3, threads=[2**40 + rank], caller_ids=True)
        for region in (0, 1, 2, 3, 2**32 - 1):
            thread.Enter(10 * rank + region, region)
        thread.MappingTable(REGION, 1, 2, 7, 1, 8).MappingTable(REGION, 1, 2, 9)
        thread.Metric(2**33, 0, UINT64, 1, INT64, -1).Metric(2**33, 1, UINT64, 2)
        thread.Metric(2**33, 2, UINT64, 3).Metric(2**33, 3, UINT64, 4)
        if rank == 1:
            for number, name in [(9, 0), (8, 0), (8, 1)]:
                thread.Region(number, name, 0, 0, 1, 1, 0, 0, 0, 0)
            for number in range(2):
                thread.MetricMember(number, number, 0, 0, 0, UINT64, 0, 0, 0)
            thread.MetricClass(0, 0, 0, 0, 1).MetricClass(1, 0, 0, 1).MetricInstance(2, 1, 0, 0, 0)
            thread.String(0, "first").String(1, "second")
    assert_met(compare(script.write()), "mapping table")


def test_parts_that_declare_the_same_ids(script):
    for rank, thread in enumerate(script.process(rank, 2, caller_ids=True)[0] for rank in range(2)):
        thread.String(rank, "same").Region(rank, rank, rank, rank, 1, 1, 0, rank, 0, 0)
        thread.Comm(0, rank, 2**32 - 1, 2**32 - 1, 0).Location(0, rank, 1, 0, 2**32 - 1)
        thread.Enter(rank, rank).CommCreate(rank, 0)
    assert len(compare(script.write()).locations) == 2


def test_resolutions(script):
    for world, resolutions in [("slow", [7, 1000]), ("unstated", [0]), ("fine", [3 * 10**9])]:
        thread, = script.process(world=world, caller_ids=True)
        for resolution in resolutions:
            thread.ClockProperties(resolution, 3, 0, 0)
        thread.Enter(len(world), 0).Leave(2**63, 0)
    assert compare(script.write()).ticks == 3 * 10**9


def test_more_than_a_thousand_streams(tmp_path):
    with Writer(tmp_path / "in") as archive:
        archive.define_job(1002, ["main"])
        for number in range(1002):
            with archive.location(number) as location:
                location.event("Enter", number, 0)
    tarc("convert", archive.anchor, tmp_path / "a.tarc")
    assert len(compare(tmp_path / "a.tarc").locations) == 1002
    assert len(list(tmp_path.glob("a.tarc/parts/*/*/1/100?.events"))) == 2


@pytest.mark.parametrize("name", ["ping-pong", "stencil-64"])
def test_real_archives(corpus, tmp_path, name):
    tarc("convert", corpus(name), tmp_path / "a.tarc")
    assert_met(compare(tmp_path / "a.tarc"), "mapping table")
