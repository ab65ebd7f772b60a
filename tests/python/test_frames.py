"""Frames and batches, of whole archives and of others."""

import datetime
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import pytest
import tarc

from frames import (TABLES, assert_same_rows, assert_sums_are_those_of_stats, copy_with_damage,
                    opened, python)
from support.build import program
from support.process import run, tarc as command, tarc_json
from support.script import WORLD, Script

pytestmark = pytest.mark.filterwarnings("error::tarc.ArchiveWarning")


def test_the_frames_of_a_small_run(archives):
    small = tarc.open(archives["small"])
    calls = small.calls()
    assert calls[["rank", "location", "region", "start", "duration", "exclusive", "depth"]
                 ].values.tolist() == [[0, 0, "MPI_Send", 1, 3, 3, 1], [0, 0, "main", 0, 10, 7, 0],
                                       [1, 1, "MPI_Recv", 1, 5, 5, 0]]
    assert list(calls.region.cat.categories) == ["MPI_Recv", "MPI_Send", "main"]
    assert calls.line.tolist() == [-1] * 3
    assert calls.parent.isna().tolist() == [False, True, True]
    assert small.messages()[["sender", "receiver", "bytes", "sent", "received"]].fillna(
        -1).values.tolist() == [[0, 1, 64, 2, 5], [1, 0, 16, 8, -1]]
    assert small.counters()[["counter", "time", "value"]].values.tolist() == [["load", 7, 3]]
    assert small.events().kind.value_counts().to_dict() == {
        "Enter": 3, "Leave": 3, "MpiSend": 2, "MpiRecv": 1, "Metric": 1}
    assert small.events("mpi_send").msg_tag.tolist() == [7, 9]
    assert small.locations()[["rank", "events"]].values.tolist() == [[0, 5], [1, 5]]
    assert (small.state, small.problems) == ("complete", [])


@pytest.mark.filterwarnings("ignore::tarc.ArchiveWarning")
@pytest.mark.parametrize("name", ["odd", "tasks", "files", "tail", "random"])
@pytest.mark.parametrize("filters", [{}, {"from": "-200us", "location": "1"}])
def test_sums_are_those_of_stats(archives, name, filters):
    assert_sums_are_those_of_stats(archives[name], filters)


@pytest.mark.parametrize("name", ["tasks", "files", "random"])
def test_the_tables_of_stats_are_those_of_its_json(archives, name):
    wanted, tables = tarc_json("stats", archives[name]), opened(archives[name]).tables()
    assert len(tables) > 10
    del wanted["summary"]["problems"]
    for table, frame in tables.items():
        rows = [wanted[table]] if table == "summary" else wanted[table]
        assert len(frame) == len(rows)
        for found, row in zip(frame.to_dict("records"), rows):
            assert found.keys() == row.keys()
            for field, value in row.items():
                if value is None:
                    assert pandas.isna(found[field]) or found[field] == -1, (table, field)
                else:
                    assert found[field] == (tuple(value) if isinstance(value, list) else
                                            pytest.approx(value, abs=1e-9)), (table, field)


@pytest.mark.parametrize("table", TABLES)
def test_batches_have_the_rows_of_the_frame(archives, table):
    archive = opened(archives["odd"])
    batches = list(archive.batches(table, rows=50))
    assert {len(batch) for batch in batches[:-1]} == {50}
    assert_same_rows(archive.batches(table, rows=50).read_pandas(), getattr(archive, table)())


@pytest.mark.parametrize("table", TABLES)
def test_no_rows_still_have_their_columns(archives, table):
    archive = tarc.open(archives["small"])
    nothing = {"rank": 1, "from_": 9.5} if table == "calls" else {"from_": 8.5, "to": 9}
    assert_same_rows(getattr(archive, table)(**nothing), getattr(archive, table)().iloc[:0])
    assert archive.batches(table, **nothing).read_all().num_rows == 0


def test_arrays_grow_past_their_first_size(archives, monkeypatch):
    archive = opened(archives["random"])
    whole = archive.events()
    monkeypatch.setattr("tarc._reading.ROWS_AT_FIRST", 10)
    pandas.testing.assert_frame_equal(archive.events(), whole)


@pytest.mark.parametrize("regions", [127, 128, 129, 40_000])
def test_codes_widen_as_names_come(path, monkeypatch, regions):
    run(program("analysis/awkward_run"), "regions", path, regions)
    monkeypatch.setattr("tarc._reading.ROWS_AT_ONCE", regions // 9)
    assert tarc.open(path).calls(rank=0).region.tolist() == [
        f"kernel number {number}" for number in range(regions)]


@pytest.mark.parametrize("filters", [
    {"from_": "2S", "to": "-4000 ms", "rank": "0"}, {"from_": 2, "to": -4, "rank": range(1)},
    {"from_": datetime.timedelta(seconds=2), "to": numpy.float32(6), "rank": numpy.array([0])},
    {"from_": numpy.timedelta64(2, "s"), "to": numpy.timedelta64(6 * 10**9, "ns"), "rank": 0},
    {"from_": 2.0, "to": 6, "location": {0}, "world": 0}])
def test_filters_in_any_form(archives, filters):
    calls = tarc.open(archives["small"]).calls(columns=["start", "duration"], **filters)
    assert calls.values.tolist() == [[2, 2], [2, 4]]


def test_paths_in_any_form(archives, tmp_path, monkeypatch):
    shutil.copytree(archives["small"], tmp_path / "é b")
    command("pack", "-o", tmp_path / "packed", archives["small"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    found = [tarc.open(path) for path in ("é b/", "~/é b", os.fsencode("é b"), tmp_path / "packed")]
    monkeypatch.chdir("/")
    assert [len(archive.events()) for archive in found] == [10] * 4


@pytest.mark.parametrize("call, error, cause", [
    (lambda small: small.calls(rank=7), ValueError, "rank 7"),
    (lambda small: small.calls(rank=[]), ValueError, "rank"),
    (lambda small: small.calls(rank=1.5), TypeError, "rank is an int"),
    (lambda small: small.calls(from_="soon"), ValueError, "from: .*soon"),
    (lambda small: small.calls(from_=5, to=1), ValueError, "from"),
    (lambda small: small.calls(to=float("nan")), ValueError, "to is nan"),
    (lambda small: small.calls(columns=["name"]), ValueError, "no column 'name'; there are world"),
    (lambda small: small.calls(columns=[]), ValueError, "columns is empty"),
    (lambda small: small.calls(from_=1e30), ValueError, "from: "),
    (lambda small: small.events("Nap"), ValueError, "no kind of event 'Nap'"),
    (lambda small: small.stats("calls"), ValueError, "no table 'calls'; choose summary"),
    (lambda small: small.batches("regions"), ValueError, "no table 'regions'"),
    (lambda small: small.batches(rows=0), ValueError, "rows is at least 1"),
    (lambda small: small.close() or small.calls(), ValueError, "is closed"),
    (lambda small: tarc.open(small.path + "x"), FileNotFoundError, "smallx"),
    (lambda small: tarc.open(small.path + "/.."), tarc.ArchiveError, "not a tarc archive"),
    (lambda small: tarc.open(small.path + "/../otf2"), tarc.ArchiveError, "tarc convert"),
    (lambda small: tarc.open(3), TypeError, "int")])
def test_a_mistake_is_named(archives, call, error, cause):
    with pytest.raises(error, match=cause):
        call(tarc.open(archives["small"]))


def test_an_unfinished_archive_gives_a_warning_and_what_there_is(path):
    run(program("tail/random_run"), path, 3, 500, "hang")
    with pytest.warns(tarc.ArchiveWarning, match="unfinished") as caught:
        archive = tarc.open(path)
    assert caught[0].filename == __file__
    assert archive.state == "unfinished"
    assert len(archive.events()) == tarc_json("info", path, status=3)["events"]


@pytest.mark.parametrize("read", [lambda archive: len(archive.events()),
                                  lambda archive: archive.batches("events").read_all().num_rows])
def test_damage_gives_a_warning_when_it_is_read(archives, path, read):
    copy_with_damage(archives["random"], path)
    archive = tarc.open(path)
    with pytest.warns(tarc.ArchiveWarning, match="damaged"):
        assert 0 < read(archive) < len(opened(archives["random"]).events())
    assert archive.state == "damaged"


def test_a_stream_says_which_ends_it_gave_up(path):
    script = Script(path)
    first, second = script.ranks(2)
    for time in range(140_000):
        first.MpiSend(time, 1, WORLD, 0, 8)
    second.MpiRecv(200_000, 0, WORLD, 0, 8)
    archive = tarc.open(script.write())
    assert archive.messages().dropna(subset="received").sent.tolist() == [0]
    with pytest.warns(tarc.ArchiveWarning, match="given up"):
        assert archive.batches("messages").read_all().num_rows >= 140_000


def test_an_archive_is_pickled_as_its_path(archives):
    assert len(pickle.loads(pickle.dumps(tarc.open(archives["small"]))).calls()) == 3


def test_a_thread_reads_after_the_main_one_has_ended(archives):
    code = ("import sys, tarc, threading; small = tarc.open(sys.argv[1]); threading.Thread(target="
            "lambda: threading.main_thread().join() or print(len(small.calls()))).start()")
    assert python(code, archives["small"]).stdout == "3\n"


def test_the_version_is_that_of_the_command():
    assert tarc.__version__ in command("--version").stdout.split()


def test_threads_share_an_archive_and_reads_outlive_it(archives):
    with opened(archives["random"]) as archive:
        whole, stream = archive.calls(), archive.batches()
        with ThreadPoolExecutor(4) as pool:
            for frame in pool.map(lambda _: archive.calls(), range(8)):
                pandas.testing.assert_frame_equal(frame, whole)
    assert_same_rows(stream.read_pandas(), whole)
