"""The C interface, as ctypes sees it. It releases the GIL for every call."""

import concurrent.futures
import ctypes
import errno
import os
import sys
import threading
import weakref
from ctypes import (CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_uint32,
                    c_uint64, c_void_p)
from typing import Any, Callable, Iterator, Optional, TypeVar

from .errors import ArchiveError

Result = TypeVar("Result")

NO_TIME = 2**64 - 1
MOST_CELLS = 32
ARGUMENT, MEMORY, IO, NOT_FOUND = 1, 2, 3, 6


def _struct(name: str, /, **fields: Any) -> Any:
    """Of a struct that the library owns, the leading fields are enough."""
    return type(name, (Structure,), {"_fields_": list(fields.items())})


Range = _struct("Range", first=c_uint64, last=c_uint64)
Ranges = _struct("Ranges", at=c_void_p, count=c_size_t, capacity=c_size_t)
Bound = _struct("Bound", nanoseconds=c_uint64, is_given=c_bool, before_end=c_bool)
Filter = _struct("Filter", locations=Ranges, ranks=Ranges, worlds=Ranges, start=Bound, end=Bound)
Summary = _struct(
    "Summary", uuid=c_char_p, creator=c_char_p, job=c_char_p, format_version=c_uint32,
    complete=c_bool, indexed=c_bool, caller_ids=c_bool, events=c_uint64, dropped_events=c_uint64,
    locations=c_uint64, processes=c_uint64, worlds=c_uint64, definitions=c_uint64, ranks=c_uint64,
    ticks_per_second=c_uint64, first_time=c_uint64, last_time=c_uint64, date=c_uint64,
    read_at=c_uint64, beginning_dropped=c_bool)
Location = _struct(
    "Location", id=c_uint64, index=c_size_t, name=c_char_p, process=c_uint32, world=c_uint32,
    rank=c_uint32, events=c_uint64, dropped_events=c_uint64, bytes=c_uint64, first_time=c_uint64,
    last_time=c_uint64)
Problem = _struct("Problem", kind=c_int, message=c_char_p)
Place = _struct("Place", info=POINTER(Location), index=c_uint32, process=c_uint32)
Process = _struct("Process", index=c_uint32, world=c_uint32, rank=c_uint32)
Progress = _struct("Progress", done=c_uint64, total=c_uint64, cancel=c_bool)
AnalysisOptions = _struct(
    "AnalysisOptions", progress=c_void_p, context=POINTER(Progress), times=POINTER(Range),
    locations=c_void_p, location_count=c_size_t, threads=c_size_t, filter=POINTER(Filter))
RowsOptions = _struct("RowsOptions", table=c_char_p, kind=c_char_p, keeps_all=c_bool,
                      first_process=c_size_t, processes=c_size_t, stretch=POINTER(Range))
ArrayInfo = _struct("ArrayInfo", name=c_char_p, type=c_int)
Column = _struct("Column", type=c_int, heading=c_char_p, key=c_char_p, world_key=c_char_p)
Row = _struct("Row", cells=c_uint64 * MOST_CELLS)
Table = _struct("Table", name=c_char_p, columns=POINTER(Column), column_count=c_size_t,
                row_count=CFUNCTYPE(c_size_t, c_void_p), row=CFUNCTYPE(Row, c_void_p, c_size_t))
Path = _struct("Path", caller=c_void_p, name=c_char_p)

c = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libtarc-python.so"))


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def _check(status: int, *call: Any) -> None:
    if status == 0:
        return
    message = text(c.tarc_error_message())
    if status in (ARGUMENT, MEMORY):
        raise (ValueError if status == ARGUMENT else MemoryError)(message)
    if status in (IO, NOT_FOUND):
        raise OSError(errno.ENOENT if status == NOT_FOUND else c.tarc_error_errno(), message)
    raise ArchiveError(message)


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(c, f"tarc_{name}")
    function.restype, function.argtypes = c_int if result is _check else result, arguments
    if result is _check:
        function.errcheck = _check


_declare("version", c_char_p)
_declare("error_message", c_char_p)
_declare("reader_open", _check, c_char_p, c_void_p)
_declare("reader_close", None, c_void_p)
_declare("reader_summary", POINTER(Summary), c_void_p)
_declare("reader_problem", POINTER(Problem), c_void_p, c_size_t)
_declare("archive_state", c_char_p, c_void_p)
_declare("archive_property", c_char_p, c_void_p, c_char_p)
_declare("filter_add", _check, POINTER(Filter), c_char_p, c_char_p)
_declare("filter_free", None, POINTER(Filter))
_declare("filter_times", Range, POINTER(Filter), POINTER(Summary))
_declare("analysis_open_sized", _check, c_void_p, POINTER(AnalysisOptions), c_size_t, c_void_p)
_declare("analysis_close", None, c_void_p)
_declare("analysis_place", POINTER(Place), c_void_p, c_size_t)
_declare("analysis_selects", c_bool, c_void_p, POINTER(Place))
_declare("analysis_odd_clock", _check, c_void_p, POINTER(POINTER(Place)))
_declare("rows_open_sized", _check, c_void_p, POINTER(RowsOptions), c_size_t, c_void_p)
_declare("rows_close", None, c_void_p)
_declare("rows_column", POINTER(ArrayInfo), c_void_p, c_size_t)
_declare("rows_fill", _check, c_void_p, POINTER(c_void_p), c_size_t, POINTER(c_size_t))
_declare("rows_name", c_char_p, c_void_p, c_size_t, c_size_t)
_declare("rows_given_up", c_uint64, c_void_p)
_declare("stats_make_sized", _check, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p)
_declare("stats_free", None, c_void_p)
_declare("table_at", POINTER(Table), c_size_t)


def each(function: Callable[..., Any], *arguments: Any, first: int = 0) -> Iterator[Any]:
    """The results of a function that takes an index, and gives NULL past the end."""
    while found := function(*arguments, first):
        yield found.contents
        first += 1


def _release(close: Callable[[c_void_p], None], pointer: c_void_p, owner: object) -> None:
    close(pointer)


class Handle:
    """What `opening` makes. It is closed when nothing refers to it, and before its `owner`."""

    def __init__(self, owner: object, close: Callable[[c_void_p], None],
                 opening: Callable[..., None], *arguments: Any) -> None:
        self._as_parameter_ = pointer = c_void_p()
        # At exit a daemon thread may still be reading.
        weakref.finalize(self, _release, close, pointer, owner).atexit = False
        opening(*arguments, ctypes.byref(pointer))


class Watch:
    """Shows how far a long read is, and lets Ctrl-C end it."""

    def __init__(self, shown: Optional[bool]) -> None:
        self.progress = Progress()
        self._bar: Any = None
        at_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_shown = at_terminal or "ipykernel" in sys.modules if shown is None else shown

    def run(self, work: Callable[[], Result],
            meanwhile: Callable[[], None] = lambda: None) -> Result:
        """On another thread, if this is the one that takes signals, which it cannot in C."""
        if self._is_shown and self._bar is None:
            import tqdm

            self._bar = tqdm.tqdm(desc="reading", unit=" events", unit_scale=True, delay=1,
                                  leave=False)
        if threading.current_thread() is not threading.main_thread():
            result = work()
            self._show()
            return result
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            try:
                future = pool.submit(work)
                meanwhile()
                while not concurrent.futures.wait([future], timeout=0.1).done:
                    self._show()
                self._show()
                return future.result()
            except BaseException:
                self.progress.cancel = True
                raise

    def _show(self) -> None:
        if self._bar is not None:
            self._bar.total = self.progress.total
            self._bar.update(self.progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
