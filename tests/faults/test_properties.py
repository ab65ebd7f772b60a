"""Seeded property tests, the fuzz targets without libFuzzer, and the archives of old releases."""

import pytest

from support.build import SOURCE
from support.process import run

from campaigns import amount, faults

HERE = SOURCE / "tests/faults"


def test_codec(scratch):
    assert int(run(faults("codec"), scratch, 0, amount(100, 3000), timeout=1800).stdout) > 100_000


def test_unifier(scratch):
    assert int(run(faults("unifier"), scratch, 0, amount(20, 500), timeout=1800).stdout) > 1000


@pytest.mark.parametrize("target", ["anchor", "index", "journal", "frame", "chunk", "stage",
                                    "lease", "zip", "segment"])
def test_fuzz_seeds_and_findings(scratch, target):
    (scratch / "seeds").mkdir()
    findings = sorted(HERE.glob(f"findings/{target}-*"))
    inputs = run(faults("replay"), target, scratch / "seeds", 30, *findings,
                 env={"TMPDIR": scratch})
    assert int(inputs.stdout) > 30 + len(findings)


@pytest.mark.parametrize("name", [
    "2-tail.tarc", "2-tail-killed.tarc", "2-columns.tarc",
    "1-closed.tarc", "1-declared.tarc", "1-killed.tarc", "2-closed.tarc", "2-killed.tarc",
    "2-shared-closed.tarc", "2-shared-killed.tarc", "2-packed.zip", "2-published.tarc"])
def test_frozen_archive_reads_as_it_did(name):
    """Never write these again: a change of the format adds archives of its new version."""
    archive = HERE / "frozen" / name
    described = run(faults("sample"), "describe", archive).stdout
    assert described == archive.with_suffix(".txt").read_text()
