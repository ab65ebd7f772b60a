"""The optional corpus: real OTF2 archives, kept outside the project as NAME.tar.xz."""

import fcntl
import os
from pathlib import Path

import pytest

from .build import SOURCE
from .process import run

DIRECTORY = Path(os.environ.get("TARC_CORPUS") or SOURCE.parent / "shared/corpus").resolve()
NAMES = sorted(path.name.removesuffix(".tar.xz") for path in DIRECTORY.glob("*.tar.xz"))

if os.environ.get("TARC_CORPUS") and not NAMES:
    raise pytest.UsageError(f"TARC_CORPUS: {DIRECTORY} holds no .tar.xz file")


def unpack(name, scratch):
    """The anchor file of an archive, which is unpacked once for all workers."""
    if name not in NAMES:
        pytest.skip(f"the corpus is optional, and has no {name}: see TARC_CORPUS")
    target = scratch / name
    with open(scratch / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            partial = scratch / f"{name}.partial"
            partial.mkdir(exist_ok=True)
            run("tar", "-xf", DIRECTORY / f"{name}.tar.xz", "-C", partial)
            partial.rename(target)
    (anchor,) = target.rglob("*.otf2")
    return anchor
