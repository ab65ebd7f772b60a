"""The rows of one table, in NumPy's arrays."""

import ctypes
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Optional

import numpy
from numpy.typing import NDArray

from . import _library as library
from ._library import Handle, c, each, text
from ._pages import fault_in, unwritten
from ._selection import Selection, c_text, warn

Arrays = dict[str, NDArray[Any]]

DTYPES = ("int32", "int64", "float64", "bool", "int32")
NAME = 4
ROWS_AT_FIRST = 1 << 24  # of arrays that may grow; a page that is not written takes no memory
ROWS_AT_ONCE = 1 << 17


class Request(NamedTuple):
    table: str
    columns: Optional[Iterable[str]] = None
    kind: Optional[str] = None


class Part(NamedTuple):
    first_process: int = 0
    processes: int = 0
    stretch: Optional[tuple[int, int]] = None


class Reading:
    """`dtypes` has the wanted columns. Those in `names` hold an index into their list, or -1."""

    def __init__(self, selection: Selection, request: Request, part: Part = Part(),
                 keeps_all: bool = False) -> None:
        self._selection = selection
        kind = None if request.kind is None else c_text("kind", request.kind).translate(None, b"_-")
        options = library.RowsOptions(
            c_text("a table's name", request.table), kind, keeps_all, part.first_process,
            part.processes, part.stretch and ctypes.pointer(library.Range(*part.stretch)))
        self._handle = Handle(selection, c.tarc_rows_close, c.tarc_rows_open_sized,
                              selection.handle, options, ctypes.sizeof(options))
        types = {text(column.name): column.type
                 for column in each(c.tarc_rows_column, self._handle)}
        self._all = list(types)
        wanted = self._choose(request.columns)
        self.dtypes = {name: DTYPES[types[name]] for name in wanted}
        self.names: dict[str, list[str]] = {name: [] for name in wanted if types[name] == NAME}

    def _choose(self, columns: Optional[Iterable[str]]) -> list[str]:
        wanted = (self._all if columns is None else [columns] if isinstance(columns, str)
                  else list(columns))
        for name in wanted:
            if name not in self._all:
                raise ValueError(f"there is no column {name!r}; there are {', '.join(self._all)}")
        if not wanted:
            raise ValueError("columns is empty; None gives all")
        return wanted

    def empty(self, rows: int) -> Arrays:
        return {name: unwritten(rows, dtype) for name, dtype in self.dtypes.items()}

    def _fill(self, arrays: Arrays, capacity: int,
              meanwhile: Callable[[], None] = lambda: None) -> int:
        addresses = (ctypes.c_void_p * len(self._all))(*(
            arrays[name].ctypes.data if name in arrays else None for name in self._all))
        count = ctypes.c_size_t()

        def work(in_use: Arrays = arrays) -> None:  # they outlive a second Ctrl-C
            c.tarc_rows_fill(self._handle, addresses, capacity, count)

        self._selection.watch.run(work, meanwhile)
        for name, known in self.names.items():
            column = self._all.index(name)
            while (new := c.tarc_rows_name(self._handle, column, len(known))) is not None:
                known.append(text(new))
        self._selection.reader.warn_of_problems()
        return count.value

    def _append(self, arrays: Arrays, first: int, codes: Arrays, rows: int) -> int:
        """Codes of names pass through `codes`, and are kept in as few bytes as hold them."""
        def prepare_next() -> None:
            for array in arrays.values() if first else ():
                fault_in(array[first + rows:first + 2 * rows])

        count = self._fill({name: array[first:] for name, array in arrays.items()} | codes, rows,
                           prepare_next)
        for name, wide in codes.items():
            dtype = numpy.min_scalar_type(-1 - len(self.names[name]))
            if dtype != arrays[name].dtype:
                narrow, arrays[name] = arrays[name], unwritten(len(arrays[name]), dtype)
                arrays[name][:first] = narrow[:first]
            arrays[name][first:first + count] = wide[:count]
        return count

    def whole(self, expected_rows: int) -> Arrays:
        capacity, count = min(expected_rows + 1, ROWS_AT_FIRST), 0
        arrays = self.empty(capacity)
        codes = {name: numpy.empty(ROWS_AT_ONCE, self.dtypes[name]) for name in self.names}
        try:
            while added := self._append(arrays, count, codes, min(capacity - count, ROWS_AT_ONCE)):
                if (count := count + added) == capacity:
                    capacity += capacity // 8 + 1024
                    for array in arrays.values():
                        array.resize(capacity, refcheck=False)  # realloc() moves pages, not bytes
        finally:
            self._selection.watch.close()
        for array in arrays.values():
            array.resize(count, refcheck=False)
        return arrays

    def batches(self, rows: int) -> Iterator[Arrays]:
        count = rows
        try:
            while count == rows:
                arrays = self.empty(rows)
                if count := self._fill(arrays, rows):
                    yield {name: array[:count] for name, array in arrays.items()}
        finally:
            self._selection.watch.close()
        if given_up := c.tarc_rows_given_up(self._handle):
            warn(f"to bound memory, {given_up:,} messages were given up while their other end had "
                 "not come; .messages() and .to_dask() wait for all")
