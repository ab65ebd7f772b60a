"""Parallel trace archives as data frames, and a Python program's own regions in them.

    calls = tarc.open("app.tarc").calls()

    with tarc.region("solve"):
        ...
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._recording import count, region
from .errors import ArchiveError, ArchiveWarning

if TYPE_CHECKING:
    from ._archive import Archive, open

__all__ = ["Archive", "ArchiveError", "ArchiveWarning", "count", "open", "region"]


def __getattr__(name: str) -> Any:
    """A rank that only records does not load pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'tarc' has no attribute '{name}'")
    return getattr(importlib.import_module("._archive", __name__), name)


def __dir__() -> list[str]:
    return __all__
