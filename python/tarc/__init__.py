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
__version__: str


def _load(name: str) -> Any:
    """A rank that only records does not load pandas."""
    if name == "__version__":
        return importlib.import_module("._library", __name__).c.tarc_version().decode()
    if name not in __all__:
        raise AttributeError(f"module 'tarc' has no attribute '{name}'")
    return getattr(importlib.import_module("._archive", __name__), name)


if not TYPE_CHECKING:  # a checker would take any name for valid
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
