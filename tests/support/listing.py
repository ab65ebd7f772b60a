"""An archive as the library's reader sees it, through tests/support/listing."""

import enum
import re
from collections import namedtuple

from .build import SOURCE, program
from .process import run

Event = namedtuple("Event", "rank location time kind region")

Status = enum.IntEnum("Status", start=0, names=re.findall(
    r"^    TARC_(?:ERROR_)?(\w+)", (SOURCE / "include/tarc/status.h").read_text(), re.M))


class Listing:
    def __init__(self, path, **options):
        rows = {"summary": [], "region": [], "event": [], "problem": []}
        for line in run(program("support/listing"), path, **options).stdout.splitlines():
            label, *columns = line.split("\t")
            rows[label].append(columns)
        self.complete, self.indexed, self.ranks, count, self.dropped = map(int, rows["summary"][0])
        self.regions = [name for name, in rows["region"]]
        self.problems = [message for message, in rows["problem"]]
        self.events = [Event(*map(int, row[:3]), *row[3:]) for row in rows["event"]]
        assert len(self.events) == count

    def assert_whole(self, ranks):
        assert (self.complete, self.indexed, self.ranks, self.dropped) == (True, True, ranks, 0)
        assert self.problems == []

    def entered(self):
        """For each rank that has events, the regions that it entered."""
        regions = {}
        for event in self.events:
            if event.kind == "Enter":
                regions.setdefault(event.rank, []).append(event.region)
        return regions
