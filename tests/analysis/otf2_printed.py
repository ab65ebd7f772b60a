"""An archive of calls and messages as otf2-print lists it, in the shape that python3-otf2 gives.
That refuses the definitions that EZTrace writes."""

import re
import subprocess
from collections import namedtuple

import otf2

from support.build import require
from support.otf2_reading import otf2_print

Region = namedtuple("Region", "name paradigm region_role")
Process = namedtuple("Process", "id location_group_type")
Location = namedtuple("Location", "id group")
Enter, Leave, Other = (namedtuple(kind, "time region") for kind in ("Enter", "Leave", "Other"))


class PrintedTrace:
    def __init__(self, anchor):
        self._anchor, text = anchor, otf2_print("-G", anchor)
        self.timer_resolution = int(re.search(r"Ticks per Seconds: (\d+)", text)[1])
        self._regions = {
            f"<{number}>": Region(name, getattr(otf2.Paradigm, paradigm),
                                  getattr(otf2.RegionRole, role))
            for number, name, role, paradigm in re.findall(
                r'^REGION +(\d+) +Name: "(.*?)" .*Role: (\w+), Paradigm: (\w+)', text, re.M)}
        processes = {
            number: Process(number, getattr(otf2.LocationGroupType, kind))
            for number, kind in re.findall(r"^LOCATION_GROUP +(\d+) .*Type: (\w+)", text, re.M)}
        self._locations = {
            number: Location(number, processes[group])
            for number, group in re.findall(r"^LOCATION +(\d+) .*Group: .*<(\d+)>$", text, re.M)}

    def __enter__(self):
        self._printer = subprocess.Popen([require("otf2-print"), self._anchor], text=True,
                                         stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        return self

    def __exit__(self, failure, *_):
        self._printer.stdout.close()
        assert self._printer.wait() == 0 or failure

    @property
    def events(self):
        for words in map(str.split, self._printer.stdout):
            if len(words) > 2 and words[2].isdigit():
                kind = {"ENTER": Enter, "LEAVE": Leave}.get(words[0], Other)
                yield self._locations[words[1]], kind(int(words[2]), self._regions.get(words[-1]))
