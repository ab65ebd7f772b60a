"""Fixtures and hooks of the whole suite. doc/testing.md is the guide."""

import os

import pytest

from support import build, localities, process, tracing, unit
from support.corpus import unpack
from support.mpi import FLAVOURS, Mpi

build.prepare_environment()


@pytest.fixture(scope="session")
def tarc():
    """tarc("info", path, status=0) runs the built command."""
    return process.tarc


@pytest.fixture
def path(tmp_path):
    """Where an archive can go."""
    return tmp_path / "a.tarc"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Runs the test in an empty directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", params=FLAVOURS)
def mpi(request):
    """Runs the test under each MPI."""
    return Mpi(request.param)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """corpus("lammps") is the anchor file of that OTF2 archive. Skips the test without it."""
    base = tmp_path_factory.getbasetemp()
    scratch = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "corpus"
    scratch.mkdir(exist_ok=True)
    return lambda name: unpack(name, scratch)


@pytest.fixture(scope="session")
def builder(tmp_path_factory):
    """Compiles the programs of tests/tracer."""
    return tracing.Builder(tmp_path_factory)


@pytest.fixture
def scenario(mpi, builder, tmp_path):
    """scenario(2, "ring") traces that part of tests/tracer/scenarios.c on 2 ranks."""
    return lambda ranks, *arguments, **options: tracing.trace(
        mpi, ranks, tmp_path / "a.tarc", builder.scenarios(mpi), *arguments, **options)


@pytest.fixture
def locality():
    """locality(path, name, "join", rank=1, size=2) starts one process of a runtime without MPI."""
    with localities.starter() as start:
        yield start


def pytest_collect_file(parent, file_path):
    if unit.is_unit_program(file_path):
        return unit.UnitProgram.from_parent(parent, path=file_path)
    return None


def pytest_collection_modifyitems(items):
    for item in items:
        if build.SANITIZED and item.get_closest_marker("unsanitized"):
            item.add_marker(pytest.mark.skip(reason="only for a build without sanitizers"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def count(*outcomes):
            return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)
        reporter.write_line(f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} "
                            f"failed, {count('skipped', 'xfailed')} skipped")
