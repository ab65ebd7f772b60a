"""Where the build is, how it was configured, and what is in it."""

import configparser
import functools
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]


def _find_build():
    stated = os.environ.get("TARC_BUILD")
    for directory in [Path(stated)] if stated else [Path.cwd(), SOURCE / "build", SOURCE]:
        if (directory / "tests/build.ini").exists():
            return directory.resolve()
    raise pytest.UsageError("no build found: run 'make check', or set TARC_BUILD to its directory")


BUILD = _find_build()
LIBRARIES = BUILD / ".libs"
STAGED = BUILD / "tests/staged"  # what `make install DESTDIR=...` left

CONFIG = configparser.ConfigParser(interpolation=None)
CONFIG.read(BUILD / "tests/build.ini")

CC = shlex.split(CONFIG["build"]["cc"])
# What a program that links the built libraries must be compiled with.
SANITIZER_FLAGS = re.findall(r"-f(?:no-)?sanitize\S*", CONFIG["build"]["cflags"])
SANITIZED = bool(SANITIZER_FLAGS)
EMULATOR = os.environ.get("TARC_TEST_EMULATOR")  # the command that runs a cross-compiled program


def binary_in(directory, name):
    """A program of a build: the binary itself, not libtool's script for it."""
    path = directory / name
    for binary in (path.parent / ".libs" / path.name, path):
        if binary.is_file():
            return binary
    pytest.fail(f"{name} is not built: run 'make check'", pytrace=False)


@functools.cache
def _emulated(binary):
    script = BUILD / f"tests/emulated/{os.getpid()}" / binary.relative_to(BUILD)
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f'#!/bin/sh\nexec {EMULATOR} {shlex.quote(str(binary))} "$@"\n')
    script.chmod(0o755)
    return script


def built(name):
    binary = binary_in(BUILD, name)
    return _emulated(binary) if EMULATOR else binary


def program(name):
    """A program of the tests, such as "writer/threaded"."""
    return built(f"tests/{name}")


def tarc_path():
    return built("tarc")


def require(command):
    """The path of a tool that a test needs. Its absence is a failure."""
    path = shutil.which(command)
    if not path:
        pytest.fail(f"{command} is missing: './quickstart test' installs it", pytrace=False)
    return path


def prepare_environment():
    """Makes child processes use this build's libraries, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith("TARC_") and not name.startswith(("TARC_CORPUS", "TARC_TEST_")):
            del os.environ[name]
        elif re.match(r"(SLURM|PBS|LSB|SGE|FLUX|PALS|ALPS|JSM|PMIX?)_", name):
            del os.environ[name]  # the tests may be running in a batch job
    os.environ["TARC_BUILD"] = str(BUILD)
    search = [str(LIBRARIES), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
    # A finding must not look like one of tarc's own exit statuses.
    os.environ.setdefault("ASAN_OPTIONS", "exitcode=99:verify_asan_link_order=0")
    os.environ.setdefault("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
