"""The programs of tests/faults. With $TARC_TEST_THOROUGH the tests are the full campaigns."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from support.build import built
from support.process import run

THOROUGH = bool(os.environ.get("TARC_TEST_THOROUGH"))

NATIVE, DECLARED, UNFINISHED, SHARED, TAIL = 1, 2, 4, 8, 16


def faults(name):
    return built(f"tests/faults/{name}")


def amount(quick, thorough):
    return thorough if THOROUGH else quick


@pytest.fixture
def scratch():
    """A directory in memory: thousands of archives are made, and nothing should wait for a disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="tarc-test-") as directory:
        yield Path(directory)


@pytest.fixture(params=["location", "process"])
def files(request, monkeypatch):
    """The test runs in each layout."""
    monkeypatch.setenv("TARC_FILES", request.param)
    return request.param


def examine(archive, ledger, rule, **options):
    """Fails if the archive lacks, doubles or changes an event of the job's ledger."""
    return json.loads(run(faults("examine"), archive, ledger, rule, **options).stdout)


def specimen(path, flags=NATIVE | DECLARED, chunks=3, chunk_events=40):
    run(faults("sample"), "write", path, flags, chunks, chunk_events)
    return path
