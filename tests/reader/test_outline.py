"""A reader that leaves out the regions says the same of everything else."""

import json

import pytest

from support.build import SOURCE, program
from support.corpus import NAMES
from support.process import run, tarc
from support.tracing import trace

FROZEN = sorted(path for path in (SOURCE / "tests/faults/frozen").iterdir()
                if path.suffix in (".tarc", ".zip"))


def held(archive):
    """How many definitions a whole reader has, and an outline."""
    return tuple(map(int, run(program("reader/outline"), archive).stdout.split()))


@pytest.mark.parametrize("archive", FROZEN, ids=lambda path: path.stem)
def test_frozen_archives(archive):
    whole, outline = held(archive)
    assert whole >= outline > 0
    assert json.loads(tarc("info", "--json", archive, status=None).stdout)["definitions"] == whole
    assert tarc("info", archive, status=None).returncode == (3 if "killed" in archive.name or
                                                             "published" in archive.name else 0)


def test_regions_that_ranks_share_count_once(path):
    run(program("analysis/awkward_run"), "regions", path, 500)
    whole, outline = held(path)
    assert whole > 1000 and outline < 30


def test_call_sites_and_merged_callers_ids(mpi, builder, path, tmp_path):
    trace(mpi, 2, path, builder.build(f"sort-{mpi.name}", mpi.mpicc, [SOURCE / "examples/sort.c"]))
    held(path)
    tarc("merge", "--align", "start", "-o", tmp_path / "both.tarc", path,
         SOURCE / "tests/faults/frozen/1-declared.tarc")
    whole, outline = held(tmp_path / "both.tarc")
    assert whole > outline


@pytest.mark.parametrize("name", sorted({"ping-pong", "scorep-io", "apex-hpx"} & set(NAMES)))
def test_real_archives(corpus, path, name):
    tarc("convert", "--effort", "fast", corpus(name), path)
    whole, outline = held(path)
    assert whole > outline
