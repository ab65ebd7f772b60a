"""Dask's frames, on a cluster of two processes."""

import shutil
import subprocess
import time

import pandas
import pytest
import tarc

from frames import TABLES, assert_same_rows, copy_with_damage, opened, python
from support.build import program
from support.process import run
from support.script import Script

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


def test_the_client_hears_of_damage_that_a_worker_meets(archives, workers, path):
    copy_with_damage(archives["random"], path)
    calls, deadline = tarc.open(path).to_dask(), time.monotonic() + 60
    with pytest.warns(tarc.ArchiveWarning, match="damaged") as heard:
        workers.compute(calls).result()
        while not heard and time.monotonic() < deadline:
            time.sleep(0.01)


def test_workers_read_a_running_job_only_as_far_as_it_was(workers, path):
    script = Script(path)
    (thread,) = script.ranks(1)
    thread.call(0, "early").call(10, "early")
    with subprocess.Popen([program("support/scripted"), path], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as writer:
        script.send_to(writer)
        calls = opened(path).to_dask()
        thread.call(20, "late")
        script.send_to(writer)
        assert len(opened(path).calls()) == 3
        assert workers.compute(calls).result().region.tolist() == ["early"] * 2


def test_names_as_text_sort_count_and_go_to_parquet(path, tmp_path):
    run(program("analysis/awkward_run"), "regions", path, 300)
    archive = tarc.open(path)
    calls = archive.to_dask(events_per_part=400).astype({"region": "string"})
    calls.to_parquet(tmp_path / "parquet")
    assert len(calls) == len(pandas.read_parquet(tmp_path / "parquet")) == 600
    wanted = archive.calls().region
    assert dict(calls.region.value_counts().compute()) == dict(wanted.value_counts())
    assert list(calls.sort_values("region").region.compute()) == list(wanted.sort_values())


def test_dask_is_optional(archives):
    result = python("import sys, tarc; sys.modules['dask'] = None; small = tarc.open(sys.argv[1]);"
                    "print(len(small.calls())); small.to_dask()", archives["small"], status=1)
    assert result.stdout == "3\n" and "to_dask() needs Dask" in result.stderr
