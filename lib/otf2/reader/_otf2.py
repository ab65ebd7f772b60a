"""Has python3-otf2 call tarc's drop-in, when this folder is in PYTHONPATH.

That package looks its functions up in a private copy of libotf2, which preloading does not reach.
This module loads the package's own _otf2 in its place, with the drop-in in front of the copy.
"""

import ctypes
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any

_FOLDER = os.path.dirname(os.path.realpath(__file__))


class _Libraries:
    def __init__(self, private_copy: ctypes.CDLL) -> None:
        self._private_copy = private_copy
        self._drop_in = ctypes.CDLL(os.path.join(_FOLDER, "../lib/libtarc-otf2.so.0"))

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._drop_in, name, None)
        if not function and name.startswith("OTF2_") and "Callbacks_" not in name:
            raise AttributeError(f"{name} is of a newer OTF2 than tarc knows")
        function = function or getattr(self._private_copy, name)
        setattr(self, name, function)
        return function


def _load() -> None:
    others = [folder for folder in sys.path if os.path.realpath(folder) != _FOLDER]
    specification = importlib.machinery.PathFinder.find_spec(__name__, others)
    if not specification or not specification.loader:
        raise ModuleNotFoundError("OTF2's Python package is not installed", name=__name__)
    package = sys.modules[__name__] = importlib.util.module_from_spec(specification)
    settings: Any = importlib.import_module(f"{__name__}.Config")
    settings.conf = settings.Conf(_Libraries(settings.conf.lib))
    specification.loader.exec_module(package)


_load()
