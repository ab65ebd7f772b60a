"""Frames of real traces."""

import os

import pytest

from frames import TABLES, assert_same_rows, assert_sums_are_those_of_stats, opened
from support.corpus import NAMES
from support.process import tarc

pytestmark = pytest.mark.filterwarnings("ignore::tarc.ArchiveWarning")

QUICK = ["lammps", "scorep-io", "mi300-metrics", "stencil-64"]


@pytest.mark.parametrize("name", NAMES if os.environ.get("TARC_TEST_THOROUGH") else QUICK)
def test_pandas_agrees_with_stats_and_dask_with_pandas(corpus, workers, path, name):
    tarc("convert", corpus(name), path)
    assert_sums_are_those_of_stats(path, {})
    archive = opened(path)
    for table in TABLES:
        assert_same_rows(workers.compute(archive.to_dask(table)).result(),
                         getattr(archive, table)())
