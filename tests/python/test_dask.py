"""Dask's frames, on a cluster of two processes."""

import shutil

import pytest
import tarc

from frames import TABLES, assert_same_rows, opened, python

pytestmark = pytest.mark.filterwarnings("ignore::tarc.ArchiveWarning")


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name, size, filters", [
    ("odd", 300, {}), ("odd", 2000, {"from_": "300us", "to": "-300us", "location": [1, 4]}),
    ("tasks", 20, {}), ("tail", 20_000, {})])
def test_the_parts_have_the_rows_of_pandas(archives, workers, table, name, size, filters):
    archive = opened(archives[name])
    parts = archive.to_dask(table, events_per_part=size, **filters)
    assert_same_rows(workers.compute(parts).result(), getattr(archive, table)(**filters))


def test_both_workers_read_and_join(archives, workers):
    archive = opened(archives["random"])
    calls, messages = (archive.to_dask(table, events_per_part=1500) for table in TABLES[:2])
    assert calls.npartitions > 3 and messages.npartitions > 3
    read = workers.persist(calls)
    assert workers.compute(read.groupby("region", observed=True).exclusive.sum()).result(
    ).to_dict() == pytest.approx(archive.calls().groupby("region", observed=True).exclusive.sum(
    ).to_dict())
    assert workers.compute(messages.groupby("sender").bytes.sum()).result().to_dict() == \
        archive.messages().groupby("sender").bytes.sum().to_dict()
    assert all(workers.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_worker_refuses_another_archive_at_the_path(archives, workers, path):
    shutil.copytree(archives["small"], path)
    calls = tarc.open(path).to_dask()
    shutil.rmtree(path)
    shutil.copytree(archives["odd"], path)
    with pytest.raises(tarc.ArchiveError, match="was replaced"):
        workers.compute(calls).result()


def test_dask_is_optional(archives):
    result = python("import sys, tarc; sys.modules['dask'] = None; small = tarc.open(sys.argv[1]);"
                    "print(len(small.calls())); small.to_dask()", archives["small"], status=1)
    assert result.stdout == "3\n" and "to_dask() needs Dask" in result.stderr
