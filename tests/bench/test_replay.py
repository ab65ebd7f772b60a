"""Real traces replayed through the writer: by MPI ranks, and by the benchmark."""

import filecmp
import re
import sys

import pytest

from support.build import SOURCE, built
from support.corpus import NAMES
from support.otf2_reading import flatten, otf2_print
from support.otf2_writer import NO_ID, Writer, write_halo_exchange
from support.process import run, tarc_json


@pytest.fixture(scope="module")
def four_ranks(corpus, tmp_path_factory):
    if "lammps" in NAMES:
        return corpus("lammps")
    return write_halo_exchange(tmp_path_factory.mktemp("generated"), 4, 2000)


def test_four_ranks_replay_a_trace_into_one_archive(mpi, tarc, four_ranks, tmp_path):
    archive = tmp_path / "replayed.tarc"
    original = flatten(four_ranks, tmp_path / "original.flat")
    mpi.run(4, mpi.program("bench/replay"), original, archive)

    tarc("verify", archive)
    summary = tarc_json("info", archive)
    assert (summary["ranks"], summary["locations"], summary["complete"]) == (4, 4, True)
    assert filecmp.cmp(original, flatten(archive, tmp_path / "replayed.flat"), shallow=False)
    tarc("convert", archive, tmp_path / "back.otf2")
    same = otf2_print(tmp_path / "back.otf2") == otf2_print(four_ranks)
    assert same


def write_calling_contexts(directory, ranks, steps):
    with Writer(directory) as archive:
        archive.define_job(ranks, ["sampled"], 8 * steps)
        archive.define("CallingContext", 0, 0, NO_ID, NO_ID)
        for rank in range(ranks):
            with archive.location(rank) as location:
                for time in range(0, 8 * steps, 2):
                    location.event("CallingContextEnter", time, 0, 1)
                    location.event("CallingContextLeave", time + 1, 0)
    return archive.anchor


@pytest.mark.parametrize("write", [write_halo_exchange, write_calling_contexts])
def test_benchmark_runs_every_row(tmp_path, write):
    anchor = write(tmp_path / "in", 2, 1000)
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in set(re.findall(r'Run\("(\w+)', (SOURCE / "tests/bench/rows.py").read_text())):
        (programs / name).symlink_to(built(f"tests/bench/{name}"))
    (programs / "flatten").symlink_to(built("tests/bench/flatten"))
    table = run(sys.executable, "-B", SOURCE / "tests/bench/bench.py", "--programs", programs,
                "--runs=1", "--long=30000", "--many=20", "--scratch", tmp_path, anchor,
                env={"PYTHONPATH": SOURCE / "tests"}).stdout
    assert "16,000 events" in table
    ours, theirs, ratio = map(float, re.search(r"size, bytes an event +(\S+) +(\S+) +(\S+)x",
                                               table).groups())
    size = sum(path.stat().st_size for path in (tmp_path / "in").rglob("*.*"))
    assert theirs == pytest.approx(size / 16000, abs=0.01)
    assert ratio == pytest.approx(theirs / ours, rel=0.02)
    assert len(re.findall(r"^  \w.*(\dx|to measure)$", table, re.M)) >= 20
