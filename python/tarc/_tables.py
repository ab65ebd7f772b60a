"""The tables of `tarc stats` as frames, with the fields of its JSON."""

import ctypes
from typing import Any, Callable, Iterator

import numpy
import pandas
from numpy.typing import NDArray

from . import _library as library
from ._library import Handle, c, each, text
from ._selection import Selection

NAME, FLAG, COUNT, BYTES, SECONDS, SHARE, PROCESS, REAL, BANDWIDTH, PLACE, PATH = range(11)

TABLES = {text(table.name): table for table in each(c.tarc_table_at)}


def _followed(cells: NDArray[Any], follow: Callable[[int], Any], none: Any, dtype: Any) -> Any:
    """Follows each pointer once."""
    pointers, which = numpy.unique(cells, return_inverse=True)
    values = pandas.Series([follow(int(at)) if at else none for at in pointers], dtype=dtype)
    return values.to_numpy()[which]


def _path_at(address: int) -> tuple[str, ...]:
    names = []
    while address:
        path = library.Path.from_address(address)
        names.append(text(path.name))
        address = path.caller
    return tuple(reversed(names))


def _fields(column: Any, cells: NDArray[Any]) -> Iterator[tuple[bytes, Any]]:
    if column.type == NAME:
        names = _followed(cells, lambda at: text(ctypes.string_at(at)), None, object)
        yield column.key, pandas.Categorical(names)
    elif column.type == PROCESS:
        for key, part in (column.world_key, "world"), (column.key, "rank"):
            yield key, _followed(cells, lambda at: getattr(library.Process.from_address(at), part),
                                 2**32 - 1, "uint32").view("int32")
    elif column.type == PLACE:
        yield column.key, _followed(cells, lambda at: library.Place.from_address(at).info[0].id,
                                    2**64 - 1, "uint64").view("int64")
    elif column.type == PATH:
        yield column.key, _followed(cells, _path_at, (), object)
    elif column.type == FLAG:
        yield column.key, cells != 0
    else:
        yield column.key, cells.view("int64" if column.type in (COUNT, BYTES) else "float64")


def _frame(table: Any, stats: Handle) -> pandas.DataFrame:
    cells = numpy.empty((table.row_count(stats), table.column_count), "uint64")
    for index, row in enumerate(cells):
        row[:] = numpy.frombuffer(table.row(stats, index), "uint64", len(row))
    columns = table.columns[:table.column_count]
    return pandas.DataFrame({
        text(key): values for index, column in enumerate(columns) if column.key
        for key, values in _fields(column, cells[:, index])})


def tables_of(selection: Selection, names: list[str]) -> dict[str, pandas.DataFrame]:
    for name in names:
        if name not in TABLES:
            raise ValueError(f"there is no table {name!r}; choose {', '.join(TABLES)}")
    try:
        stats = selection.watch.run(lambda: Handle(
            selection, c.tarc_stats_free, c.tarc_stats_make_sized, selection.handle, None, 0, None,
            0))
    finally:
        selection.watch.close()
    selection.reader.warn_of_problems()
    return {name: _frame(TABLES[name], stats) for name in names}
