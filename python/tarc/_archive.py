"""The archive as users see it."""

import functools
import os
import pathlib
from typing import TYPE_CHECKING, Any, Iterable, Optional, Union

import pandas

from ._frames import as_batches, as_frame
from ._library import c, each, text
from ._reading import Reading, Request
from ._selection import Numbers, Reader, Selection, Time, c_text, filter_texts, warn
from ._tables import TABLES, tables_of
from .errors import ArchiveError

if TYPE_CHECKING:
    import dask.dataframe
    import pyarrow

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Columns = Optional[Iterable[str]]


def _at_least_one(name: str, number: int) -> int:
    if not hasattr(number, "__index__"):
        raise TypeError(f"{name} is an int, not {type(number).__name__}")
    if number < 1:
        raise ValueError(f"{name} is at least 1, not {number}")
    return int(number)


def _open_reader(path: str) -> Reader:
    try:
        return Reader(path)
    except ArchiveError as error:
        place = pathlib.Path(path)
        anchors = [place] if place.suffix.lower() == ".otf2" else sorted(place.glob("*.otf2"))
        if not anchors:
            raise
        raise ArchiveError(f"{error}; this looks like OTF2, so convert it first: "
                           f"tarc convert '{anchors[0]}' NAME.tarc") from None


class Archive:
    """An archive as it was when it was opened. Threads may share it.

    Every read takes the filters of `tarc stats`. `from_` and `to` are seconds since the first
    event, or if negative before the last; or a str such as "1.5ms". `rank`, `location` and `world`
    are an int, several, or a str such as "0,2,8-15". What is unknown is -1, or NaN.
    """

    def __init__(self, path: Path, *, progress: Optional[bool] = None) -> None:
        self.path = os.path.expanduser(os.fsdecode(path))
        self._progress = progress
        self._snapshot: Optional[Reader] = _open_reader(os.path.abspath(self.path) if self.path
                                                        else "")
        self._reader.warn_of_problems()
        if origin := c.tarc_archive_property(self._reader.handle, b"salvaged_from"):
            warn(f"{self.path} was salvaged from {text(origin)}")
        Selection(self._reader, {}).warn_of_clocks()

    @property
    def _reader(self) -> Reader:
        if self._snapshot is None:
            raise ValueError(f"{self.path} is closed")
        return self._snapshot

    def close(self) -> None:
        """Optional. Reads that have begun go on."""
        self._snapshot = None

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy opens the archive again."""
        return functools.partial(Archive, progress=self._progress), (self._reader.path,)

    def __repr__(self) -> str:
        if self._snapshot is None:
            return f"<tarc.Archive {self.path!r}: closed>"
        summary = self._snapshot.summary
        return (f"<tarc.Archive {self.path!r}: {self.state}, {summary.events:,} events on "
                f"{summary.locations:,} locations>")

    @property
    def state(self) -> str:
        """One of complete, unfinished, incomplete and damaged, as far as it has been read."""
        return text(c.tarc_archive_state(self._reader.handle))

    @property
    def problems(self) -> list[str]:
        """What is missing, wrong or odd, as far as it has been read."""
        return self._reader.problems()

    def locations(self) -> pandas.DataFrame:
        """A row for each thread or device, with its name and its number of events."""
        selection = Selection(self._reader, {})
        infos = [place.info[0] for place in each(c.tarc_analysis_place, selection.handle)]
        frame = pandas.DataFrame({
            name: pandas.Series([getattr(info, field) for info in infos], dtype=f"u{dtype}")
            .to_numpy().view(dtype) for name, field, dtype in [
                ("world", "world", "int32"), ("rank", "rank", "int32"),
                ("location", "id", "int64"), ("events", "events", "int64")]})
        return frame.assign(name=[info.name and text(info.name) for info in infos])

    def _select(self, *filters: Any) -> Selection:
        return Selection(self._reader, filter_texts(*filters), self._progress)

    def _frame(self, request: Request, *filters: Any) -> pandas.DataFrame:
        reading = Reading(self._select(*filters), request, keeps_all=True)
        return as_frame(reading, reading.whole(self._reader.summary.events))

    def calls(self, *, columns: Columns = None, from_: Time = None, to: Time = None,
              rank: Numbers = None, location: Numbers = None,
              world: Numbers = None) -> pandas.DataFrame:
        """A row for each call, or turn of one in a task: by process, and then by their ends."""
        return self._frame(Request("calls", columns), from_, to, rank, location, world)

    def messages(self, *, columns: Columns = None, from_: Time = None, to: Time = None,
                 rank: Numbers = None, location: Numbers = None,
                 world: Numbers = None) -> pandas.DataFrame:
        """A row for each point-to-point message, with both of its ends if they were recorded."""
        return self._frame(Request("messages", columns), from_, to, rank, location, world)

    def counters(self, *, columns: Columns = None, from_: Time = None, to: Time = None,
                 rank: Numbers = None, location: Numbers = None,
                 world: Numbers = None) -> pandas.DataFrame:
        """A row for each sample of a counter: by process, and then by time."""
        return self._frame(Request("counters", columns), from_, to, rank, location, world)

    def events(self, kind: Optional[str] = None, *, columns: Columns = None, from_: Time = None,
               to: Time = None, rank: Numbers = None, location: Numbers = None,
               world: Numbers = None) -> pandas.DataFrame:
        """A row for each event, or for each of a kind such as "IoSeek", with that kind's fields."""
        return self._frame(Request("events", columns, kind), from_, to, rank, location, world)

    def stats(self, table: str = "regions", *, from_: Time = None, to: Time = None,
              rank: Numbers = None, location: Numbers = None,
              world: Numbers = None) -> pandas.DataFrame:
        """One table of `tarc stats`."""
        name = text(c_text("a table's name", table)).lower()
        return tables_of(self._select(from_, to, rank, location, world), [name])[name]

    def tables(self, *, from_: Time = None, to: Time = None, rank: Numbers = None,
               location: Numbers = None, world: Numbers = None) -> dict[str, pandas.DataFrame]:
        """All tables of `tarc stats` by name, from one read."""
        return tables_of(self._select(from_, to, rank, location, world), list(TABLES))

    def batches(self, table: str = "calls", *, rows: int = 1 << 17, kind: Optional[str] = None,
                columns: Columns = None, from_: Time = None, to: Time = None, rank: Numbers = None,
                location: Numbers = None, world: Numbers = None) -> "pyarrow.RecordBatchReader":
        """The calls, messages, counters or events as a stream of Arrow, in bounded memory."""
        reading = Reading(self._select(from_, to, rank, location, world),
                          Request(table, columns, kind))
        return as_batches(reading, _at_least_one("rows", rows))

    def to_dask(self, table: str = "calls", *, events_per_part: int = 1 << 21,
                kind: Optional[str] = None, columns: Columns = None, from_: Time = None,
                to: Time = None, rank: Numbers = None, location: Numbers = None,
                world: Numbers = None) -> "dask.dataframe.DataFrame":
        """The same as a Dask frame. Each worker must see the archive at the same path."""
        from ._dask import to_dask

        return to_dask(self._select(from_, to, rank, location, world),
                       Request(table, columns, kind),
                       _at_least_one("events_per_part", events_per_part))


def open(path: Path, *, progress: Optional[bool] = None) -> Archive:
    """Opens an archive: finished, packed, running or killed.

    A read of over a second shows its progress at a terminal or in a notebook, or as `progress`
    says. An archive that is not whole brings an ArchiveWarning.
    """
    return Archive(path, progress=progress)
