"""What `tarc stats --json` should say of an OTF2 archive, worked out through python3-otf2.

It follows doc/stats.md, and shares neither code nor method with tarc: it holds each location's
whole trace, and pairs messages and collectives afterwards by zipping lists.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

import otf2

FROM_ROOT = {otf2.CollectiveOp.BCAST, otf2.CollectiveOp.SCATTER, otf2.CollectiveOp.SCATTERV}
TO_ROOT = {otf2.CollectiveOp.REDUCE, otf2.CollectiveOp.GATHER, otf2.CollectiveOp.GATHERV}


@dataclass
class Call:
    rank: int
    name: str
    begin: int
    end: int = 0
    partners: list = field(default_factory=list)  # (when it came, cause, rank)


@dataclass
class End:
    begin: int
    end: int | None = None  # None for a blocking send, which lasts as long as its call
    call: Call | None = None
    channel: tuple = ()
    size: int = 0


class Statistics:
    """Times are in ticks. `spread` is by region and rank, `waits` by cause, region and culprit."""

    def __init__(self, anchor):
        self.spread, self.waits, self.traffic = (defaultdict(Counter) for _ in range(3))
        self.waited, self.sizes, self.thread_ticks = Counter(), Counter(), 0
        self._sends, self._receives, self._calls = [], [], []
        self._arrivals = defaultdict(lambda: defaultdict(list))
        with otf2.reader.open(str(anchor)) as trace:
            self.ticks_per_second = trace.timer_resolution
            self._ranks = self._number_ranks(trace.definitions)
            events = defaultdict(list)
            for location, event in trace.events:
                events[location].append(event)
        for location, own in events.items():
            self._read(self._rank_of(location), own)
        self._pair_messages()
        self._pair_collectives()

    @staticmethod
    def _number_ranks(definitions):
        for group in definitions.groups:
            if (group.group_type, group.paradigm) == (otf2.GroupType.COMM_LOCATIONS,
                                                      otf2.Paradigm.MPI):
                return {location.group: rank for rank, location in enumerate(group.members)}
        return {}

    def _rank_of(self, location):
        return self._ranks.get(location.group, 0)

    def _member(self, communicator, rank):
        return self._rank_of(communicator.group.members[rank])

    def _read(self, rank, events):
        stack, requests, before, arrived = [], {}, None, None
        for event in events:
            kind = type(event).__name__
            if stack:
                self.spread[stack[-1].name, rank]["exclusive"] += event.time - before
            for name in {call.name for call in stack}:
                self.spread[name, rank]["inclusive"] += event.time - before
            before = event.time
            if kind == "Enter":
                stack.append(Call(rank, event.region.name, event.time))
                self._calls.append(stack[-1])
                self.spread[event.region.name, rank]["calls"] += 1
            elif kind == "Leave":
                self._leave(stack, event)
            elif kind == "MpiCollectiveBegin":
                arrived = event.time
            elif kind == "MpiCollectiveEnd":
                self._arrivals[event.communicator][rank].append((arrived, rank, event, stack[-1]))
            elif kind.startswith("Mpi"):
                self._read_message(rank, kind, event, stack[-1], requests)
        if any(type(event).__name__ == "Enter" for event in events):
            self.thread_ticks += events[-1].time - events[0].time

    @staticmethod
    def _leave(stack, event):
        """Real traces do not always nest."""
        names = [call.name for call in stack]
        if event.region.name in names:
            for _ in range(names[::-1].index(event.region.name) + 1):
                stack.pop().end = event.time

    def _read_message(self, rank, kind, event, call, requests):
        if kind in ("MpiSend", "MpiIsend"):
            peer = self._member(event.communicator, event.receiver)
            self._sends.append(End(event.time, None, call if kind == "MpiSend" else None,
                                   (rank, peer, event.communicator, event.msg_tag),
                                   event.msg_length))
            if kind == "MpiIsend":
                requests[event.request_id] = self._sends[-1]
        elif kind == "MpiIsendComplete":
            send = requests.pop(event.request_id)
            send.end, send.call = event.time, call
        elif kind == "MpiIrecvRequest":
            requests[event.request_id] = End(event.time)
            self._receives.append(requests[event.request_id])
        elif kind in ("MpiRecv", "MpiIrecv"):
            if kind == "MpiRecv":
                self._receives.append(End(call.begin))
            receive = self._receives[-1] if kind == "MpiRecv" else requests.pop(event.request_id)
            receive.end, receive.call, receive.size = event.time, call, event.msg_length
            receive.channel = (self._member(event.communicator, event.sender), rank,
                               event.communicator, event.msg_tag)

    def _wait(self, call, cause, culprit, ticks):
        if ticks > 0:
            self.waits[cause, call.name, culprit].update(count=1, ticks=ticks)
            self.waited[cause, call.rank] += ticks

    def _pair_messages(self):
        channels = defaultdict(lambda: ([], []))
        for side, ends in enumerate((self._sends, self._receives)):
            for end in filter(lambda end: end.channel, ends):
                channels[end.channel][side].append(end)
        for (sender, receiver, *_), sides in channels.items():
            for send, receive in zip_longest(*sides):
                size = (send or receive).size
                self.traffic[sender, receiver].update(messages=1, bytes=size)
                self.sizes[2**size.bit_length() // 2] += 1
                if not (send and receive):
                    continue
                receive.call.partners.append((min(send.begin, receive.end), "late_sender", sender))
                if send.call and receive.begin <= (send.end or send.call.end):
                    send.call.partners.append((receive.begin, "late_receiver", receiver))
        for call in filter(lambda call: call.partners, self._calls):
            time, cause, culprit = max(call.partners, key=lambda one: (*one[:2], -one[2]))
            self._wait(call, cause, culprit, time - call.begin)

    def _pair_collectives(self):
        for communicator, by_rank in self._arrivals.items():
            for members in zip(*by_rank.values()):
                for begin, rank, end, call in members:
                    rooted = end.collective_op in FROM_ROOT | TO_ROOT
                    root = self._member(communicator, end.root) if rooted else None
                    if end.collective_op in TO_ROOT and rank != root:
                        continue
                    came = [(time, -other) for time, other, *_ in members if time <= end.time
                            and (end.collective_op not in FROM_ROOT or other == root)]
                    if came:
                        self._wait(call, "late_arrival", -max(came)[1], max(came)[0] - begin)
