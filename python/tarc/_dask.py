"""A table in parts, each of which the worker that needs it reads from the archive."""

import ctypes
import dataclasses
import os
import sys
from typing import Any, Iterator, Optional

import pandas

from ._frames import as_frame
from ._library import NO_TIME, c, each
from ._reading import Part, Reading, Request
from ._selection import Reader, Selection, warn
from .errors import ArchiveError, ArchiveWarning

try:
    import dask.dataframe
    from dask.dataframe.utils import clear_known_categories
except ImportError as error:
    raise ImportError("to_dask() needs Dask: pip install 'dask[dataframe,distributed]'") from error

# A part of calls or messages reads its process from the start, for the stacks and the counts.
MOST_PARTS_THAT_REREAD = 32

CHANNEL = ["processes", "channel", "ordinal"]
OF_RECEIVE = ["receiver_location", "received"]


@dataclasses.dataclass
class Share:
    """What the chosen locations of a process hold."""

    events: int = 0
    first: int = NO_TIME
    last: int = 0


@dataclasses.dataclass(frozen=True)
class Source:
    """What a worker needs to read the same archive in the same way."""

    path: str
    identity: tuple[bytes, int]
    filters: dict[str, str]
    ticks: tuple[int, int]
    table: str
    kind: Optional[str]
    any_column: str  # for counting rows
    expected_rows: int


def _identity(reader: Reader) -> tuple[bytes, int]:
    return reader.summary.uuid, reader.summary.ranks


def _warn_client(message: str) -> None:
    if distributed := sys.modules.get("distributed"):
        distributed.warn(message, ArchiveWarning)
    else:
        warn(message)


def _read(part: Part, source: Source, columns: list[str]) -> pandas.DataFrame:
    reader = Reader(source.path, _warn_client)
    if _identity(reader) != source.identity:
        raise ArchiveError(f"{source.path} was replaced or has gained ranks: open it again")
    reader.pass_over_problems()  # the client has warned of these
    request = Request(source.table, columns or [source.any_column], source.kind)
    reading = Reading(Selection(reader, source.filters, ticks=source.ticks), request, part,
                      keeps_all=True)
    return as_frame(reading, reading.whole(source.expected_rows))[columns]


def _shares(selection: Selection, with_peers: bool) -> list[Share]:
    shares: dict[int, Share] = {}
    for place in each(c.tarc_analysis_place, selection.handle):
        share, info = shares.setdefault(place.process, Share()), place.info[0]
        if info.events and (with_peers
                            or c.tarc_analysis_selects(selection.handle, ctypes.byref(place))):
            share.events += info.events
            share.first = min(share.first, info.first_time)
            share.last = max(share.last, info.last_time)
    return [shares[process] for process in range(len(shares))]


def _stretches(share: Share, ticks: tuple[int, int], size: int,
               most: Optional[int]) -> Iterator[tuple[int, int]]:
    first, last = max(share.first, ticks[0]), min(share.last, ticks[1])
    length = max(last + 1 - first, 1)
    count = -(-share.events * length // ((share.last + 1 - share.first) * size))
    count = min(count, most or count, length)
    starts = [0] + [first + length * number // count for number in range(1, count)]
    return zip(starts, [start - 1 for start in starts[1:]] + [NO_TIME])


def _parts(shares: list[Share], ticks: tuple[int, int], size: int,
           most_stretches: Optional[int]) -> Iterator[Part]:
    """Small processes go together, and a large one is cut into even stretches of time."""
    first = events = 0
    for process, share in enumerate(shares):
        if events and events + share.events > size:
            yield Part(first, process - first)
            events = 0
        if share.events > size:
            for stretch in _stretches(share, ticks, size, most_stretches):
                yield Part(process, 1, stretch)
        else:
            first = first if events else process
            events += share.events
    if events:
        yield Part(first, len(shares) - first)


def _in_parts(selection: Selection, request: Request, size: int) -> Any:
    reader, table = selection.reader, request.table
    reading = Reading(selection, request)
    meta = clear_known_categories(as_frame(reading, reading.empty(0)))
    parts = [Part()] if table == "messages" else list(_parts(
        _shares(selection, with_peers=table == "message_ends"),
        (0, NO_TIME) if table == "message_ends" else selection.ticks, size,
        None if table in ("events", "counters") else MOST_PARTS_THAT_REREAD))
    first, last = selection.ticks
    if not reader.summary.complete:  # a worker would see more of a running job
        last = max(first, min(last, reader.summary.last_time))
    source = Source(os.path.abspath(reader.path), _identity(reader), selection.filters,
                    (first, last), table, request.kind, meta.columns[0], size)
    with dask.config.set({"dataframe.convert-string": False}):
        return dask.dataframe.from_map(_read, parts or [Part()], source=source, meta=meta,
                                       columns=list(meta.columns), label=f"tarc-{table}",
                                       enforce_metadata=False)


def _joined(ends: pandas.DataFrame, wanted: list[str]) -> pandas.DataFrame:
    """The n-th send of a channel meets its n-th receive. Each end has the rest of its row."""
    sends, receives = ends[ends.sends], ends[~ends.sends]
    pairs = sends.drop(columns=OF_RECEIVE).merge(
        receives[CHANNEL + OF_RECEIVE + ["is_chosen"]], on=CHANNEL, suffixes=("", "_receive"))
    pairs = pairs[pairs.in_time & (pairs.is_chosen | pairs.is_chosen_receive)]
    alone = ends[~ends.duplicated(CHANNEL, keep=False) & ends.counts_alone]
    return pandas.concat([pairs[wanted], alone[wanted]], ignore_index=True)


def to_dask(selection: Selection, request: Request, size: int) -> Any:
    wanted = list(Reading(selection, request).dtypes)
    request = request._replace(table=request.table.lower(), columns=wanted)
    if request.table != "messages" or selection.reader.summary.beginning_dropped:
        return _in_parts(selection, request, size)
    ends = _in_parts(selection, Request("message_ends"), size)
    # Parts have categories of their own, which a shuffle cannot put together.
    shuffled = ends.astype({"communicator": "string"}).shuffle(CHANNEL)
    messages = shuffled.map_partitions(_joined, wanted, meta=shuffled._meta[wanted])
    return messages.astype({"communicator": "category"} if "communicator" in wanted else {})
