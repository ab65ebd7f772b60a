"""The last line of a run of the tests accounts for each of them."""

import sys

import pytest

from support.build import SANITIZED, SOURCE
from support.process import run

SAMPLE = """
import pytest
def test_passes(): pass
def test_fails(): assert False
def test_cannot_start(absent_fixture): pass
def test_skips(): pytest.skip()
@pytest.mark.xfail
def test_fails_as_expected(): assert False
@pytest.mark.unsanitized
def test_needs_a_plain_build(): pass
"""


@pytest.mark.parametrize("workers", [0, 1])
def test_skips_are_counted_and_what_a_sanitized_build_leaves_out(tmp_path, workers):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    output = run(sys.executable, "-B", "-m", "pytest", "-c", SOURCE / "tests/pytest.ini",
                 "-p", "conftest", "-n", workers, "--rootdir", tmp_path, tmp_path, status=1,
                 cwd=tmp_path, env={"PYTHONPATH": SOURCE / "tests"}).stdout
    assert output.splitlines()[-1] == (
        "1 passed, 2 failed, 3 skipped" if SANITIZED else "2 passed, 2 failed, 2 skipped")
