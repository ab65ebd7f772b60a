"""A program's own regions and counters, through the tracer that `tarc run` has preloaded."""

import ctypes
import functools
import inspect
from typing import Any, Callable, Optional, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# PyDLL keeps the GIL: to give it up would cost more than the call, and let another thread in.
_process = ctypes.PyDLL(None)
_is_traced = hasattr(_process, "tarc_app_enter")
if _is_traced:
    _enter, _leave = _process.tarc_app_enter, _process.tarc_app_leave
    _count = _process.tarc_app_count
    _enter.restype = _leave.restype = _count.restype = None


def _encoded(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a name is a str, as in tarc.region('solve'), not {type(name).__name__}")
    return name.replace("\0", "\\x00").encode(errors="backslashreplace")


class region:
    """A call of a region of this name, as a context manager or a decorator."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> None:
        if _is_traced:
            _enter(self._name)

    def __exit__(self, *exception: object) -> None:
        if _is_traced:
            _leave(self._name)

    def __call__(self, function: Function) -> Function:
        if (inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError(f"a call of {function.__name__} returns before it runs: put "
                            "`with tarc.region(...)` around the code between its pauses")
        if not _is_traced:
            return function

        @functools.wraps(function)
        def traced(*arguments: Any, **options: Any) -> Any:
            with self:
                return function(*arguments, **options)

        return cast(Function, traced)


def count(name: str, value: float, unit: Optional[str] = None) -> None:
    """A sample of the counter of this name."""
    arguments = _encoded(name), None if unit is None else _encoded(unit), ctypes.c_double(value)
    if _is_traced:
        _count(*arguments)
