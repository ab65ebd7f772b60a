"""Those arrays as pandas and Arrow have them."""

from typing import Any

import numpy
import pandas
from numpy.typing import NDArray

from ._reading import Arrays, Reading

CODES_AT_ONCE = 1 << 16


def _categorical(codes: NDArray[Any], names: list[str]) -> pandas.Categorical:
    """With sorted categories, so that sorting and grouping go by name."""
    known = pandas.Categorical(pandas.Series([*names, None], dtype=object),
                               categories=pandas.Index(sorted(set(names)), dtype=str))
    narrow = numpy.empty(len(codes), known.codes.dtype)
    for first in range(0, len(codes), CODES_AT_ONCE):  # take() widens the indices that it is given
        piece = slice(first, first + CODES_AT_ONCE)
        known.codes.take(codes[piece], out=narrow[piece], mode="wrap")
    return pandas.Categorical.from_codes(narrow, dtype=known.dtype)


def as_frame(reading: Reading, arrays: Arrays) -> pandas.DataFrame:
    """Takes the arrays over."""
    for name, known in reading.names.items():
        arrays[name] = _categorical(arrays[name], known)
    return pandas.DataFrame(arrays, copy=False)


def as_batches(reading: Reading, rows: int) -> Any:
    import pyarrow

    names = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    schema = pyarrow.schema([
        (name, names if name in reading.names else pyarrow.from_numpy_dtype(numpy.dtype(dtype)))
        for name, dtype in reading.dtypes.items()])
    dictionaries = {name: pyarrow.array([], pyarrow.string()) for name in reading.names}

    def column(name: str, array: NDArray[Any]) -> Any:
        if name not in dictionaries:
            return pyarrow.array(array, from_pandas=True)
        if new := reading.names[name][len(dictionaries[name]):]:
            dictionaries[name] = pyarrow.concat_arrays([dictionaries[name], pyarrow.array(new)])
        return pyarrow.DictionaryArray.from_arrays(array, dictionaries[name], mask=array < 0)

    batches = (pyarrow.record_batch([column(*named) for named in arrays.items()], schema=schema)
               for arrays in reading.batches(rows))
    failures: list[str] = []

    def next_batch() -> Any:
        """A generator that has raised would look as if it had ended."""
        if failures:
            raise RuntimeError(f"this stream was broken off by {failures[0]}: ask for a new one")
        try:
            return next(batches, None)
        except BaseException as failure:
            failures.append(type(failure).__name__)
            raise

    return pyarrow.RecordBatchReader.from_batches(schema, iter(next_batch, None))
