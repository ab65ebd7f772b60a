"""An archive as columns, through the C interface."""

import functools
from collections import Counter

import pytest

from support.build import program
from support.process import run, tarc_json
from support.rows import assert_agree_with_stats, options_for, sums, write_all

ARCHIVES = ["small", "odd", "tasks", "files", "tail", "random"]


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    return write_all(tmp_path_factory.mktemp("rows"))


def lines(path, table, capacity=1000, stretches=0, filters=None, **options):
    words = [word for pair in (filters or {}).items() for word in pair]
    result = run(program("analysis/rows"), path, table, capacity, stretches, *words, **options)
    return result.stdout.splitlines() or result.stderr


def value_of(text):
    return (text[1:] or None if text[0] == "'" else None if "nan" in text
            else int(text) if text.lstrip("-").isdigit() else float(text))


def rows(*arguments, **options):
    heading, *rest = lines(*arguments, **options)
    return [dict(zip(heading.split("\t"), map(value_of, line.split("\t")))) for line in rest]


def only(found, *columns):
    return [tuple(row[column] for column in columns) for row in found]


def test_each_table_of_a_small_run(archives):
    small = archives["small"]
    assert only(rows(small, "calls"), "rank", "region", "start", "duration", "exclusive", "depth",
                "parent") == [(0, "MPI_Send", 1, 3, 3, 1, "main"), (0, "main", 0, 10, 7, 0, None),
                              (1, "MPI_Recv", 1, 5, 5, 0, None)]
    assert only(rows(small, "messages"), "sender", "receiver", "tag", "bytes", "sent", "received",
                "receiver_location") == [(0, 1, 7, 64, 2, 5, 1), (1, 0, 9, 16, 8, None, -1)]
    assert only(rows(small, "counters"), "rank", "counter", "time", "value") == [(1, "load", 7, 3)]
    assert only(rows(small, "events", filters={"rank": "1", "to": "6s"}), "time", "kind", "region",
                "peer", "tag", "bytes") == [(1, "Enter", "MPI_Recv", -1, -1, 0),
                                            (5, "MpiRecv", None, 0, 7, 64),
                                            (6, "Leave", "MPI_Recv", -1, -1, 0)]


def test_a_kind_has_its_own_fields_as_print_shows_them(archives):
    fields = "handle", "mode", "bytes_request", "matching_id"
    printed = tarc_json("print", "--kind", "IoOperationBegin", archives["files"])
    assert Counter(only(rows(archives["files"], "events:iooperationbegin"), "time", *fields)) == \
        Counter(only(printed, "seconds", *fields))
    assert len(printed) == 25


def test_calls_have_their_sites_turns_and_spans(archives):
    assert Counter(only(rows(archives["files"], "calls"), "region", "caller", "file", "line"))[
        "MPI_File_write", "dump", "/src/dump.c", 41] == 6
    assert [row for row in only(rows(archives["tasks"], "calls"), "region", "duration", "exclusive",
                                "depth", "resumed") if row[0] != "fill"] == [
        ("join", .003, .003, 0, 0), ("join", .008, .008, 0, 1), ("request", .08, 0, -1, 0)]


@pytest.mark.parametrize("name", ARCHIVES)
@pytest.mark.parametrize("part", ["all", "middle", "end of one"])
def test_sums_are_those_of_stats(archives, name, part):
    path = archives[name]
    third = f"{int(tarc_json('stats', path)['summary']['seconds'] * 1e9 / 3)}ns"
    filters = {"all": {}, "middle": {"from": third, "to": f"-{third}"},
               "end of one": {"from": f"-{third}", "location": "1"}}[part]
    assert_agree_with_stats(
        tarc_json("stats", *options_for(filters), path),
        *(functools.partial(sums, rows(path, table, filters=filters))
          for table in ("calls", "messages", "counters")))


@pytest.mark.parametrize("name", ["odd", "tasks", "tail"])
@pytest.mark.parametrize("table", ["calls", "counters", "events"])
def test_parts_and_small_batches_have_each_row_once(archives, name, table):
    whole = lines(archives[name], table)
    assert lines(archives[name], table, capacity=1) == whole
    assert lines(archives[name], table, capacity=7, stretches=61) == whole
    if table == "events":
        assert len(whole) - 1 == tarc_json("info", archives[name])["events"]


@pytest.mark.parametrize("name", ["odd", "random"])
def test_ends_of_one_ordinal_are_a_message(archives, name):
    ends = rows(archives[name], "message_ends", stretches=5)
    sends, receives = ({(end["processes"], end["channel"], end["ordinal"]): end[time]
                        for end in ends if end[time] is not None} for time in ("sent", "received"))
    assert len(sends) + len(receives) == len(ends)
    assert Counter((sends.get(key), receives.get(key)) for key in sends | receives) == Counter(
        only(rows(archives[name], "messages"), "sent", "received"))


@pytest.mark.unsanitized
@pytest.mark.parametrize("name, table, stretches, cause", [
    ("small", "regions", 0, "no table 'regions'"), ("small", "events:Region", 0, "no kind"),
    ("small", "calls:Enter", 0, "only the table 'events'"), ("small", "messages", 2, "no parts"),
    ("tail", "message_ends", 0, "beginning of the run was dropped")])
def test_what_makes_no_sense_is_refused(archives, name, table, stretches, cause):
    assert cause in lines(archives[name], table, stretches=stretches, status=1)
