"""Holds what the second decoder reads against `tarc print --json`."""

import math
import re
import struct
from collections import defaultdict, namedtuple

from support.build import SOURCE
from support.process import tarc_json

import second_frames as form
from second_decoder import (ATTRIBUTE, COMM, GROUP, LOCATION, METRIC, METRIC_MEMBER, Archive,
                            Thing, space_of_type, spaces_of, undefined)

FLOAT, DOUBLE = 9, 10

Entry = namedtuple("Entry", "number name fields item most_items marks")


class Table:
    """lib/schema/records.table. A field is (name, type)."""

    def __init__(self):
        self.spaces, self.names, self.flags, self.kinds = [], {}, set(), {}
        text = re.sub(r"#.*", "", (SOURCE / "lib/schema/records.table").read_text())
        for line in filter(None, re.sub(r"\n +", " ", text).split("\n")):
            what, name, *words = line.split()
            if what == "space":
                self.spaces.append(name)
            elif what in ("enum", "flags"):
                pairs = [word.partition("=") for word in words[1:]]
                self.names[name] = {int(number or position): word
                                    for position, (word, _, number) in enumerate(pairs)}
                self.flags |= {name} if what == "flags" else set()
            else:
                most, item = re.search(r"\[(\S+)(.*)\]|$", line).groups("")
                fields = re.findall(r"(\w+):(\S+)", re.sub(r"\[.*\]", "", line))
                self.kinds[int(name)] = Entry(
                    int(name), words[0], fields, re.findall(r"(\w+):(\S+)", item), most,
                    {what, *re.findall(r"\+(\w+)", line)})


TABLE = Table()


def _number(code, bits):
    if code == FLOAT:
        return _real(struct.unpack_from("<f", struct.pack("<Q", bits))[0])
    if code == DOUBLE:
        return _real(struct.unpack("<d", struct.pack("<Q", bits))[0])
    return form.signed(bits) if 5 <= code <= 8 else bits


def _real(number):
    return number if math.isfinite(number) else str(number)


class View:
    """A location's events as `print` shows them with `option`, with a Thing for a unified id."""

    def __init__(self, archive, location, option):
        self.archive, self.location, self.option = archive, location, option
        self.definitions = location.part.definitions
        self.keeps_ids = all(part.has_caller_ids and part.definitions is self.definitions
                             for part in archive.parts)

    def _time(self, time):
        return time if self.option == "--raw" else self.location.time(time)

    def _reference(self, space, number):
        return self.shown(space, number if self.option == "--raw"
                          else self.location.mapped(space, number))

    def shown(self, space, number):
        if number == undefined(space):
            return None
        if self.option == "--raw":
            return number
        name = self.definitions.name(space, number)
        if space == COMM:
            name = self.archive.communicator_names.get(self.definitions.thing(COMM, number), name)
        if not self.option and name is not None and space != LOCATION:
            return name
        return number if self.keeps_ids else self.definitions.thing(space, number)

    def _value(self, type_name, space, bits, previous):
        if space is not None:
            return self._reference(space, bits)
        if type_name in TABLE.flags:
            return [TABLE.names[type_name].get(1 << bit, 1 << bit)
                    for bit in range(32) if bits >> bit & 1]
        if type_name in TABLE.names:
            return TABLE.names[type_name].get(bits, bits)
        if type_name == "time":
            return self._time(bits)
        return _number({"i64": 8, "f64": DOUBLE, "number": previous}.get(type_name, 4), bits)

    def _metric_names(self, metric, count):
        members = self.definitions.metric_members(self.location.mapped(METRIC, metric))
        return [self.shown(METRIC_MEMBER, member) for member in members] + [None] * count

    def event(self, event):
        entry, count = TABLE.kinds[event.kind], len(TABLE.kinds[event.kind].fields)
        fields = entry.fields + entry.item * len(event.values)
        spaces = spaces_of(self.archive.kinds[event.kind], event.values)
        pairs = [(name, self._value(type_name, *rest)) for (name, type_name), *rest
                 in zip(fields, spaces, event.values, [0, *event.values])]
        line = {"time": self._time(event.time), "kind": entry.name, **dict(pairs[:count])}
        items = [value for _, value in pairs[count:]]
        if entry.name == "Metric" and self.option == "--raw":
            line["items"] = [dict(pair) for pair in zip(pairs[count::2], pairs[count + 1::2])]
        elif entry.name == "Metric":
            line["values"] = [{"name": name, "value": value} for name, value in zip(
                self._metric_names(event.values[0], len(items)), items[1::2])]
        elif entry.item:
            (name, _), = entry.item
            line[name] = items
        if event.attributes:
            line["attributes"] = [
                {"name": self._reference(ATTRIBUTE, number),
                 "value": _number(code, bits) if space_of_type(code) is None
                 else self._reference(space_of_type(code), bits)}
                for number, code, bits in event.attributes]
        return line


def _with_ids(ours, theirs, ids):
    """Replaces each Thing by the id that tarc gave it where it first appeared."""
    if isinstance(ours, Thing):
        return ids.setdefault(ours, theirs)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {key: _with_ids(value, theirs.get(key), ids) for key, value in ours.items()}
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return [_with_ids(*pair, ids) for pair in zip(ours, theirs)]
    return ours


def _printed(path, option, **options):
    locations = defaultdict(list)
    for event in tarc_json("print", *filter(None, [option]), path, **options):
        for derived in "seconds", "world", "rank", "peer_world", "peer_rank":
            event.pop(derived, None)
        locations[event.pop("location")].append(event)
    return locations


def compare(path, stages=None, **options):
    """Asserts that both decoders read the same, and returns the second's Archive."""
    archive, ids = Archive(path, stages), {}
    if archive.index:
        ids = {archive.index.thing(space, number): number
               for space, number in archive.index.by_id if space != GROUP}
    printed = {option: _printed(path, option, **options) for option in ("--raw", "--ids", "")}

    # A reader may number locations as it likes, so they are paired by their times.
    locations = sorted((location for location in archive.locations if location.events),
                       key=lambda location: ([event.time for event in location.events],
                                             location.time(location.events[0].time)))
    numbers = sorted(printed[""], key=lambda number: (
        [event["time"] for event in printed["--raw"][number]], printed[""][number][0]["time"]))
    assert len(locations) == len(numbers) > 0
    for location, number in zip(locations, numbers):
        view = View(archive, location, "--ids")
        own = view.shown(LOCATION, location.number)
        if view.keeps_ids or isinstance(own, Thing):
            assert _with_ids(own, number, ids) == number
        for option, events in printed.items():
            view = View(archive, location, option)
            assert len(location.events) == len(events[number])
            for event, theirs in zip(location.events, events[number]):
                ours = _with_ids(view.event(event), theirs, ids)
                assert ours == theirs, f"{option}\n{event}\nours: {ours}\ntarc: {theirs}"
    assert len({(thing.space, number) for thing, number in ids.items()}) == len(ids)
    return archive
