"""The call paths, longest calls, tasks, counters, files and efficiencies of an OTF2 archive, worked
out through python3-otf2 from lists of what each location did. Times are in ticks."""

from collections import Counter, defaultdict

import otf2


class Figures:
    def __init__(self, anchor, open_trace=otf2.reader.open):
        self.paths, self.files = defaultdict(Counter), defaultdict(Counter)
        self.longest, self.task_names = {}, set()
        self.samples = defaultdict(lambda: defaultdict(list))  # by member and location
        self.lives, self.in_mpi = {}, Counter()
        self._stacks, self._begun = defaultdict(list), {}
        with open_trace(str(anchor)) as trace:
            self.ticks_per_second = trace.timer_resolution
            for location, event in trace.events:
                self._take(location, event)
        self.start = min(first for first, _ in self.lives.values())
        for location, stack in self._stacks.items():
            while stack:
                self._end(location, self.lives[location][1])

    def _take(self, location, event):
        kind, stack = type(event).__name__, self._stacks[location]
        first, before = self.lives.get(location, (event.time, event.time))
        self.lives[location] = first, event.time
        if stack:
            path, _, region = stack[-1]
            self.paths[path]["exclusive"] += event.time - before
            if region.paradigm == otf2.Paradigm.MPI or region.name.lower().startswith("mpi_"):
                self.in_mpi[location] += event.time - before
        if kind == "Enter":
            path = (stack[-1][0] if stack else ()) + (event.region.name,)
            stack.append((path, event.time, event.region))
            self.in_mpi[location] += 0
            if event.region.region_role == otf2.RegionRole.TASK:
                self.task_names.add(event.region.name)
        elif kind == "Leave" and any(region is event.region for *_, region in stack):
            while self._end(location, event.time) is not event.region:
                pass
        elif kind == "Metric":
            members = getattr(event.metric, "metric_class", event.metric).members
            for member, value in zip(members, event.values):
                base = 2 if member.base == otf2.Base.BINARY else 10
                self.samples[member][location].append((event.time, value * base**member.exponent))
        elif kind.startswith("Io") and hasattr(event, "handle"):
            self._take_io(location, kind, event)

    def _end(self, location, time):
        path, begin, region = self._stacks[location].pop()
        self.paths[path].update(calls=1, inclusive=time - begin)
        self.longest[path[-1]] = max(self.longest.get(path[-1], ()), (time - begin, -begin))
        return region

    def _take_io(self, location, kind, event):
        handle = named = event.handle
        while named and not (named.file and named.file.name or named.name):
            named = named.parent
        name = (named.file and named.file.name or named.name) if named else "(no name)"
        key = name, handle.io_paradigm.identification
        if kind == "IoCreateHandle":
            self.files[key]["opens"] += 1
        elif kind == "IoOperationBegin":
            self._begun[location, handle, event.matching_id] = event
        elif kind == "IoOperationComplete":
            begun = self._begun.pop((location, handle, event.matching_id))
            self.files[key].update(operations=1, ticks=event.time - begun.time)
            self.files[key][begun.mode] += event.bytes_result % (2**64 - 1)

    def efficiencies(self):
        threads = defaultdict(list)
        for location in self.in_mpi:
            if location.group.location_group_type == otf2.LocationGroupType.PROCESS:
                threads[location.group].append(location)
        callers = [max(own, key=self.in_mpi.get) for own in threads.values()]
        useful = [self.lives[one][1] - self.lives[one][0] - self.in_mpi[one] for one in callers]
        times = [time for one in callers for time in self.lives[one]]
        return sum(useful) / len(useful) / max(useful), max(useful) / (max(times) - min(times))
