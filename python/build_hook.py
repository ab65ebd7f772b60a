"""Builds the package's library for a wheel, with the project's own configure and make."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ("Makefile.am Makefile.in aclocal.m4 autogen.sh build-aux configure configure.ac "
           "examples include lib m4 python tests tools").split()
BUILT = shutil.ignore_patterns("*.o", "*.lo", "*.la", ".libs", ".deps", "staged")
NEEDS = ("tarc-trace is built from C. It needs cc, make, pkg-config, the headers of zstd, xxHash, "
         "libuuid and libdw, and in a clone autoconf, automake and libtool. On Debian:\n"
         "  apt install gcc make pkg-config libzstd-dev libxxhash-dev uuid-dev libdw-dev "
         "autoconf automake libtool")


def build_library(source: Path, copy: Path) -> Path:
    """In a copy, since the source may be configured, read-only, or below a path with spaces."""
    for name in SOURCES:
        if (source / name).is_dir():
            shutil.copytree(source / name, copy / name, ignore=BUILT)
        elif (source / name).exists():
            shutil.copy2(source / name, copy)
    is_release = (source / "configure").exists() and not (source / ".git").exists()
    commands = [] if is_release else [["./autogen.sh"]]
    only_for_the_command = [f"{name}_{part}= " for name in ("JSON", "ZLIB")
                            for part in ("CFLAGS", "LIBS")]
    commands += [["./configure", "--without-mpi", "--without-otf2", "--disable-dependency-tracking",
                  "PYTHON=python3", f"CFLAGS={os.environ.get('CFLAGS', '-O2')}",
                  *only_for_the_command],
                 ["make", f"-j{len(os.sched_getaffinity(0))}", "python-library"]]
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", os.defpath)
    for command in commands:
        try:
            subprocess.run(command, cwd=copy, env={**os.environ, "PATH": path}, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SystemExit(f"{command[0]} failed, for the reason above. {NEEDS}") from error
    return copy / "python/tarc/.libs/libtarc-python.so"


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("tarc-trace has a compiled library: install it without -e")
        self.scratch = tempfile.TemporaryDirectory()
        library = build_library(Path(self.root), Path(self.scratch.name))
        build_data["force_include"][str(library)] = f"tarc/{library.name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
