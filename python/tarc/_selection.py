"""An open archive, and the part of it that filters choose."""

import ctypes
import datetime
import math
import numbers
import os
import sys
import warnings
from typing import Any, Callable, Iterable, Optional, SupportsIndex, Union

import numpy

from . import _library as library
from ._library import Handle, c, each, text
from .errors import ArchiveError, ArchiveWarning

Time = Union[float, str, datetime.timedelta, None]
Numbers = Union[SupportsIndex, str, Iterable[SupportsIndex], None]

PROBLEM_KINDS = ("unfinished", "dropped", "damaged", "note")
MOST_PROBLEMS_SHOWN = 5


def warn(message: str) -> None:
    """At the line of the caller from outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ArchiveWarning, stacklevel=level)


def c_text(what: str, value: Any) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{what} is a str, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError(f"{what} has a null character")
    return os.fsencode(value)


class Reader:
    """A snapshot, which threads may share."""

    def __init__(self, path: str, warn: Callable[[str], None] = warn) -> None:
        self.path, self._warn = path, warn
        self.handle = Handle(None, c.tarc_reader_close, c.tarc_reader_open, c_text("a path", path))
        self.summary = c.tarc_reader_summary(self.handle).contents
        self._problems_told = 0

    def problems(self, first: int = 0) -> list[str]:
        return [f"{PROBLEM_KINDS[min(problem.kind, 3)]}: {text(problem.message)}"
                for problem in each(c.tarc_reader_problem, self.handle, first=first)]

    def pass_over_problems(self) -> list[str]:
        """Those that are new."""
        new = self.problems(self._problems_told)
        self._problems_told += len(new)
        return new

    def warn_of_problems(self) -> None:
        if new := self.pass_over_problems():
            more = len(new) - MOST_PROBLEMS_SHOWN
            self._warn(f"{self.path}: " + "; ".join(new[:MOST_PROBLEMS_SHOWN])
                       + (f"; and {more} more, in .problems" if more > 0 else ""))


def _time_text(name: str, time: Any, /) -> str:
    if isinstance(time, datetime.timedelta):
        time = time.total_seconds()
    elif isinstance(time, numpy.timedelta64):
        time = time / numpy.timedelta64(1, "s")
    if isinstance(time, str):
        return time
    if isinstance(time, bool) or not isinstance(time, numbers.Real):
        raise TypeError(f"{name} is seconds, or a str such as '1.5ms', not {type(time).__name__}")
    if not math.isfinite(time):
        raise ValueError(f"{name} is {time}; None sets no bound")
    return f"{round(float(time) * 1e9)}ns"


def _list_text(name: str, chosen: Any, /) -> str:
    if isinstance(chosen, str):
        return chosen
    if isinstance(chosen, range) and chosen.step == 1 and chosen:
        return f"{chosen[0]}-{chosen[-1]}"
    members = list(chosen) if isinstance(chosen, Iterable) else [chosen]
    if not all(isinstance(one, numbers.Integral) and not isinstance(one, bool) for one in members):
        raise TypeError(f"{name} is an int, several, or a str such as '0,2,8-15', not {chosen!r}")
    return ",".join(str(int(one)) for one in members)


def filter_texts(from_: Time, to: Time, rank: Numbers, location: Numbers,
                 world: Numbers) -> dict[str, str]:
    """The filters as the command takes them, so that the library parses both alike."""
    given = [("from", from_, _time_text), ("to", to, _time_text), ("rank", rank, _list_text),
             ("location", location, _list_text), ("world", world, _list_text)]
    return {name: as_text(name, value) for name, value, as_text in given if value is not None}


class Selection:
    """For one read. `ticks` take the place of the filters "from" and "to"."""

    def __init__(self, reader: Reader, filters: dict[str, str], progress: Optional[bool] = False,
                 ticks: Optional[tuple[int, int]] = None) -> None:
        self.reader, self.filters = reader, filters
        self.watch = library.Watch(progress)
        parsed = library.Filter()
        try:
            for name, value in filters.items():
                try:
                    c.tarc_filter_add(parsed, name.encode(), c_text(name, value))
                except (ValueError, ArchiveError) as error:
                    raise ValueError(f"{name}: {error}") from None
            options = library.AnalysisOptions(
                ctypes.cast(c.tarc_progress_note, ctypes.c_void_p),
                ctypes.pointer(self.watch.progress),
                ticks and ctypes.pointer(library.Range(*ticks)), filter=ctypes.pointer(parsed))
            self.handle = Handle((reader, options), c.tarc_analysis_close,
                                 c.tarc_analysis_open_sized, reader.handle, options,
                                 ctypes.sizeof(options))
            times = c.tarc_filter_times(parsed, reader.summary)
            self.ticks = ticks or (times.first, times.last)
        finally:
            c.tarc_filter_free(parsed)

    def warn_of_clocks(self) -> None:
        odd = ctypes.POINTER(library.Place)()
        c.tarc_analysis_odd_clock(self.handle, odd)
        if odd:
            warn(f"{self.reader.path}: the times of location {odd[0].info[0].id} do not fit the "
                 "run: a timestamp is wrong, or its clock was not converted")
