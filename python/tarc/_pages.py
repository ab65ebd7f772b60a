"""The memory of large arrays. To get it takes as long as to fill it."""

import ctypes
import mmap
from typing import Any

import numpy
from numpy.typing import NDArray

from ._library import c

HUGE_PAGE = 2 << 20
MADV_POPULATE_WRITE = 23


def _advise(array: NDArray[Any], advice: int) -> None:
    """For all of its pages, since realloc() copies a mapping that advice has split."""
    before = array.ctypes.data % mmap.PAGESIZE
    c.madvise(ctypes.c_void_p(array.ctypes.data - before), ctypes.c_size_t(before + array.nbytes),
              advice)


def unwritten(rows: int, dtype: Any) -> NDArray[Any]:
    """Without the huge pages that NumPy asks for: they gain little for what is written once, and
    take six times as long to come in a virtual machine that hands its free ones back."""
    array = numpy.empty(rows, dtype)
    if array.nbytes >= HUGE_PAGE:
        _advise(array, mmap.MADV_NOHUGEPAGE)
    return array


def fault_in(array: NDArray[Any]) -> None:
    if array.size:
        _advise(array, MADV_POPULATE_WRITE)
