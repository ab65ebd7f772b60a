"""A second decoder of archives, written from doc/format.md alone. It uses no code of tarc's.

It is slow and strict: what the page promises is an assertion here, so damage stops it.
"""

import bisect
import functools
import re
import struct
from collections import Counter, namedtuple
from pathlib import Path
from fractions import Fraction

import xxhash

import second_frames as form
from second_frames import ONES, frames, signed, statements
from second_parts import Part

STRING, ATTRIBUTE, LOCATION, REGION, GROUP, METRIC, COMM = range(7)
LOCATION_GROUP, SYSTEM_TREE_NODE, METRIC_MEMBER, IO_PARADIGM = 14, 15, 18, 21
CLOCK_PROPERTIES, MAPPING_TABLE, CLOCK_OFFSET, COMM_NAME = 256, 257, 258, 402
METRIC_INSTANCE, PART, PROPERTY = 273, 514, 519
CODE_FILE, CODE_REGION, CODE_NAME = 410, 411, 530
CALL, CONSTRUCT, FUNCTION = range(3)
CALLER_CLOCK = 2

# What an id means, if unifying decides its number. Equal things have equal `identity`.
Thing = namedtuple("Thing", "space identity")


def undefined(space):
    return {LOCATION: ONES, IO_PARADIGM: 0xff}.get(space, 0xffffffff)


def space_of_type(code):
    return code - 11 if 11 <= code <= 25 else None


def spaces_of(kind, values):
    """For each value, the space that it refers to, or None."""
    for index, field in enumerate(kind.fields_of(values)):
        if field.type == form.VALUE:
            yield space_of_type(values[index - 1])
        elif field.type == form.MEMBER:
            yield {1: LOCATION, 2: REGION, 3: METRIC, 4: LOCATION}.get(values[2])
        elif field.type == form.SCOPE:
            yield dict(enumerate([LOCATION, LOCATION_GROUP, SYSTEM_TREE_NODE, GROUP])).get(
                values[index - 1])
        else:
            yield field.space if field.type == form.REFERENCE else None


def corrected(time, points):
    if len(points) < 2:
        return max(time + sum(signed(offset) for _, offset in points), 0) & ONES
    after = min(max(bisect.bisect_left(points, (time,)), 1), len(points) - 1)
    (start, first), (end, last) = points[after - 1:after + 1]
    slope = float(signed(last) - signed(first)) / float(end - start)
    return max(time + signed((first + round(slope * float(time - start))) & ONES), 0) & ONES


def _in_order(points):
    """Of points with the same time, the first counts."""
    return sorted(dict(reversed(list(points))).items())


def _rising(points):
    kept = []
    for point in points:
        if not kept or point.time > kept[-1].time:
            kept.append(point)
    return kept


def _ends(points):
    points = _in_order(points)
    return points[:1] + points[1:][-1:]


def key_in_instance(key, instance):
    def digest(data):
        return xxhash.xxh3_128_intdigest(data).to_bytes(16, "little")

    if instance == 0:
        return key
    return struct.unpack("<2Q", digest(struct.pack("<2Q", *key)
                                       + digest(struct.pack("<Q", instance))))


class Definitions:
    """The definitions of a journal or the index that belong to no location."""

    def __init__(self, row, kinds, instance=0):
        self.kinds, self.instance = kinds, instance
        self.all = [record for record in row if record.kind < 512 and record.location is None]
        self.by_id = {(kinds[record.kind].space, record.values[0]): record for record in self.all
                      if kinds[record.kind].space != form.NO_SPACE}
        self.thing = functools.cache(self._thing)

    def _thing(self, space, number):
        record = self.by_id.get((space, number))
        return self.unified(record) if record else number

    def unified(self, record):
        kind = self.kinds[record.kind]
        if kind.is_identity:
            return Thing(kind.space, (key_in_instance(record.key, self.instance) if record.key
                                      else (record.values[0], self)))
        pairs = list(zip(spaces_of(kind, record.values), record.values))
        return Thing(kind.space, (record.kind, *record.texts, *(
            self.thing(*pair) for pair in pairs[kind.space != form.NO_SPACE:])))

    def metric_members(self, metric):
        record = self.by_id.get((METRIC, metric))
        if record and record.kind == METRIC_INSTANCE:
            return self.metric_members(record.values[1])
        return record.values[3:] if record else []

    def name(self, space, number):
        record = self.by_id.get((space, number))
        if not record or space == STRING:
            return record and record.texts[0]
        if space == METRIC:
            members = self.metric_members(number)
            return self.name(METRIC_MEMBER, members[0]) if members else None
        names = [field.name for field in self.kinds[record.kind].fields]
        return self.name(STRING, record.values[names.index("name")]) if "name" in names else None


class Location:
    """A stream, with the meaning of its ids and times."""

    def __init__(self, archive, part, stream):
        self.part, self.number, self.events = part, part.streams[stream], part.events(stream)
        self.tables = {}
        for record in part.local(self.number, MAPPING_TABLE):
            space, _, *items = record.values
            ids = [item if space == LOCATION else item % 2**32 for item in items[1::2]]
            self.tables.setdefault(space, {}).update(zip(items[::2], ids))
        offsets = _in_order(record.values[:2] for record in part.local(self.number, CLOCK_OFFSET))
        self.corrections = [[] if part.has_caller_ids and len(offsets) == 1 else offsets,
                            *archive.clock_points(part)]
        self.shift = archive.shift(part)
        self.scale = Fraction(archive.ticks, part.ticks)
        archive.met.update({
            "mapping table": len(self.tables), "shift": self.shift != 0, "scale": self.scale != 1,
            **dict(zip(["clock offsets", "calibration", "sync"], map(len, self.corrections)))})

    def mapped(self, space, number):
        return self.tables.get(space, {}).get(number, number)

    def time(self, time):
        for points in self.corrections:
            time = corrected(time, points)
        return min(int(((time + self.shift) & ONES) * self.scale), ONES)


class Archive:
    """`stages` is the directory of stages that are outside the archive."""

    def __init__(self, path, stages=None):
        if path.is_file():
            self._unpacked = form.unpack(path)
            path = Path(self._unpacked.name)
        self.path = path if (path / "anchor").exists() else path / ".archive"
        self.met = Counter()
        self.about, self.kinds = form.read_anchor((self.path / "anchor").read_bytes())
        self.parts = [Part(directory, self.kinds, self.met, stages or directory)
                      for directory in self.path.glob("parts/*/*")
                      if re.fullmatch(r"\d+/[0-9a-f]{32}", "/".join(directory.parts[-2:]))]
        self._order_parts()
        self._find_definitions()
        self._name_communicators()
        self.ticks = max(part.ticks for part in self.parts)
        self.locations = [Location(self, part, stream)
                          for part in self.parts for stream in part.streams]
        self.index = self._read_index() if (self.path / "index").exists() else None

    def _order_parts(self):
        opened, worlds = Counter(), {}
        for part in sorted(self.parts, key=lambda part: (part.about.flags & 64, part.about.opened)):
            assert part.about[2:4] == self.about[:2]
            part.instance = opened[part.key_of_world, part.about.rank]
            opened[part.key_of_world, part.about.rank] += 1
            part.world = worlds.setdefault((part.key_of_world, part.instance), len(worlds))
        self.parts.sort(key=lambda part: (part.world, part.about.rank))

    def _find_definitions(self):
        declaring = {}
        for part in self.parts:
            part.definitions = Definitions(part.records, self.kinds, part.instance)
            if part.has_caller_ids and part.definitions.all:
                declaring.setdefault(part.world, part.definitions)
        for part in self.parts:
            if part.has_caller_ids and not part.definitions.all:
                part.definitions = declaring.get(part.world, part.definitions)
            part.ticks = part.about.ticks
            for record in part.definitions.all:
                if record.kind == CLOCK_PROPERTIES and part.about.clock == CALLER_CLOCK:
                    part.ticks = record.values[0] or part.ticks

    def _name_communicators(self):
        """The parts that share a communicator need not agree on its name."""
        defined, renamed = {}, {}
        for definitions in dict.fromkeys(part.definitions for part in self.parts):
            for record in definitions.all:
                number, *_ = record.values
                if self.kinds[record.kind].space == COMM and record.key:
                    defined.setdefault(definitions.thing(COMM, number),
                                       definitions.name(COMM, number))
                elif record.kind == COMM_NAME:
                    renamed[definitions.thing(COMM, number)] = definitions.name(
                        STRING, record.values[1])
        self.met["renamed communicator"] += len(renamed)
        self.communicator_names = {**defined, **renamed}

    def _alike(self, part, *fields):
        return [other for other in self.parts if other.about.clock != CALLER_CLOCK and all(
            getattr(other.about, field) == getattr(part.about, field) for field in fields)]

    def clock_points(self, part):
        if part.about.clock == CALLER_CLOCK:
            return []
        calibration = _ends(point for other in self._alike(part, "domain", "clock")
                            for point in _rising(other.stated("Calibration")))
        sync = max((_rising(other.stated("Sync"))
                    for other in self._alike(part, "domain", "reference_domain")), key=len)
        return [calibration, sync]

    def shift(self, part):
        if part.stated("Shift"):
            return part.stated("Shift")[-1].ticks
        if part.about.clock == CALLER_CLOCK:
            return 0
        epochs = {}
        for other in self.parts:
            if other.about.clock != CALLER_CLOCK:
                epochs.setdefault(other.about.reference_domain, other.about.reference_epoch)
        return epochs[part.about.reference_domain] - min(epochs.values())

    def place(self, definitions, region):
        """A CodeRegion's name for readers, and if it is a call, its function, file and line."""
        record = definitions.by_id[REGION, region]
        _, name, _, _, use, identity, offset = record.values
        name, identity = (definitions.name(STRING, each) for each in (name, identity))
        function, file, line = next((
            (stated.texts[2], stated.texts[4], stated.values[2])
            for stated in self._summary("names")
            if (stated.kind, *stated.values[:2], *stated.texts[:2])
            == (CODE_NAME, use, offset, identity, name)), ("", "", 0))
        function = function or next(
            f"{Path(definitions.name(STRING, each.values[1])).name}+{offset:#x}"
            for each in definitions.all
            if each.kind == CODE_FILE and definitions.name(STRING, each.values[0]) == identity)
        if use == CONSTRUCT:
            return f"{name} in {function}" + f" at {Path(file).name}:{line}" * (line > 0), None
        return (name, (function, file, line)) if use == CALL else (function, None)

    def _summary(self, name):
        data, anchor = ((self.path / each).read_bytes() for each in (name, "anchor"))
        assert data.startswith(anchor)
        row = list(frames(data, self.about.uuid_low ^ self.about.uuid_high, len(anchor)))
        assert [(frame.sequence, frame.events) for frame in row] == [
            (number, len(row)) for number in range(len(row))]
        return list(form.records(b"".join(map(form.content, row))))

    def _read_index(self):
        """Its definitions, once checked against the journals; None if it is out of date."""
        records = self._summary("index")
        starts = [number for number, record in enumerate(records) if record.kind == PART]
        if set(statements(records, "Part")) != {part.about for part in self.parts}:
            return None
        head = records[:starts[0]]
        index = Definitions(head, self.kinds)
        things = [index.unified(record) for record in index.all]
        assert Counter(things) == Counter({
            part.definitions.unified(record) for part in self.parts if not part.has_caller_ids
            for record in part.definitions.all})
        assert _properties(head) == _properties(
            record for part in self.parts for record in part.records)
        for part, start, end in zip(self.parts, starts, [*starts[1:], None]):
            _check_summary(records[start:end], part, index)
        return index


def _properties(row):
    return dict(record.texts for record in row if record.kind == PROPERTY)


def _check_summary(summary, part, index):
    assert part.finished and statements(summary[:1], "Part") == [part.about]
    assert summary[0].texts == part.records[0].texts[:1]
    declares = any(record.flags & form.DECLARED and record.location is None
                   for record in part.records)
    assert statements(summary, "Covers") == [(
        int(part.directory.parent.name), (part.directory / "journal").stat().st_size, declares,
        part.instance)]
    assert statements(summary, "Calibration") == _ends(part.stated("Calibration"))
    for name in ("Sync", "Shift", "StreamEnd", "PartEnd"):
        assert sorted(statements(summary, name)) == sorted(part.stated(name)), name
    streams = dict(statements(summary, "Stream"))
    assert list(streams) == list(part.streams)
    for listed, own in zip(streams.values(), part.streams.values()):
        assert (listed == own if part.has_caller_ids
                else index.thing(LOCATION, listed) == part.definitions.thing(LOCATION, own))
        assert [record.values for record in summary if record.location == listed] == [
            record.values for record in part.local(own, CLOCK_OFFSET)]
