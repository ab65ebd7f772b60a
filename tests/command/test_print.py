"""tarc info and tarc print."""

import struct

import pytest

from support.process import tarc, tarc_json
from support.script import WORLD, Script

UINT64, INT64, FLOAT, DOUBLE, STRING = 4, 8, 9, 10, 11
NONE = 2**32 - 1


def bits(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """Rank r works from 1 s + r ms + n s, for n from 0 to 9, and sends half-way through."""
    script = Script(tmp_path_factory.mktemp("ring") / "ring.tarc", ticks=10**6)
    for rank, thread in enumerate(script.ranks(4)):
        for step in range(1, 11):
            start = step * 10**6 + rank * 1000
            thread.enter(start, "work").MpiSend(start + 50, (rank + 1) % 4, WORLD, step, 4096)
            thread.leave(start + 100, "work")
    script.say("property", "input", "melt.in")
    return script.write(env={"SCRIPTED_CREATOR": "ring 1.0"})


def test_info_for_scripts(ring):
    info = tarc_json("info", "--locations", ring)
    assert [info[key] for key in ("events", "locations", "ranks", "worlds")] == [120, 4, 4, 1]
    assert info["complete"] is True and info["problems"] == []
    assert info["seconds"] == 9.0031 and info["creator"] == "ring 1.0"
    assert info["bytes"] == sum(path.stat().st_size for path in ring.rglob("*") if path.is_file())
    assert {"name": "input", "value": "melt.in"} in info["properties"]
    assert [(row["rank"], row["events"], row["from_seconds"]) for row in info["location_list"]] == [
        (rank, 30, rank / 1000) for rank in range(4)]


def test_info_for_people(ring):
    facts, table = tarc("info", "--locations", ring).stdout.split("\n\n")
    facts = dict(line.split(None, 1) for line in facts.splitlines())
    assert (facts["state"], facts["length"], facts["events"]) == ("complete", "9.00 s", "120")
    heading, *rows = table.splitlines()
    assert [row.index("thread 0") for row in rows] == [heading.index("name")] * 4


def test_info_counts_ranks_that_never_came(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.process(rank=1, size=3)[0].call(1, "main")
    info = tarc_json("info", script.write(), status=3)
    assert (info["complete"], info["ranks"], info["expected_ranks"]) == (False, 1, 3)
    assert "1 of 3" in tarc("info", script.path, status=3).stdout


def test_archive_without_events(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.process(threads=())
    assert tarc_json("info", script.write())["events"] == 0
    assert tarc("print", script.path).stdout == ""
    assert "no findings" in tarc("verify", script.path).stdout
    assert "nothing is stuck" in tarc("stuck", script.path).stdout


def test_events_as_text(ring):
    assert tarc("print", ring).stdout.splitlines()[:4] == [
        '0.000000000  0  Enter region="work"',
        '0.000050000  0  MpiSend receiver=1 communicator="MPI_COMM_WORLD" msg_tag=1 '
        'msg_length=4096',
        '0.000100000  0  Leave region="work"',
        '0.001000000  1  Enter region="work"']


def test_events_as_json(ring):
    events = tarc_json("print", ring)
    assert len(events) == 120 and events == sorted(events, key=lambda event: event["time"])
    assert events[3] == {"time": 1001000, "seconds": 0.001, "location": 1, "kind": "Enter",
                         "world": 0, "rank": 1,
                         "region": "work"}


@pytest.mark.parametrize("options, keeps", [
    (["--location", "1,3"], lambda e: e["location"] in (1, 3)),
    (["-l", "0", "-l", "2 - 3, "], lambda e: e["location"] != 1),
    (["--rank=1..2", "--location", "2 3"], lambda e: e["location"] == 2),
    (["--rank", "2-1000"], lambda e: e["location"] >= 2),
    (["--rank", "0", "--location", "1"], lambda e: False),
    (["--from", "2s", "--to", "3001 MS"], lambda e: 2 <= e["seconds"] <= 3.001),
    (["--from", "8.0030501s"], lambda e: e["seconds"] > 8.00305),
    (["--to", "0"], lambda e: e["seconds"] == 0),
    (["--from", "1h"], lambda e: False),
    (["--kind", "mpi_send"], lambda e: e["kind"] == "MpiSend"),
    (["-k", "ENTER, mpi*", "-r", "3"], lambda e: e["kind"] != "Leave" and e["location"] == 3),
])
def test_filters(ring, options, keeps):
    assert tarc_json("print", *options, ring) == list(filter(keeps, tarc_json("print", ring)))


@pytest.mark.parametrize("options, message", [
    (["--location", "1,7"], "no location 7"),
    (["--rank", "4"], "no rank 4"),
    (["--kind", "Entre"], "no kind of event 'Entre'"),
    (["--kind", "Region"], "add --definitions"),
    (["--kind", ""], "no kind of event ''"),
    (["--definitions", "--kind", "Enter"], "no kind of definition 'Enter'"),
])
def test_filter_that_names_nothing(ring, options, message):
    assert message in tarc("print", *options, ring, status=2).stderr


def test_definitions_and_ids(ring):
    region, = tarc_json("print", "--definitions", "--kind", "region", ring)
    assert region["name"] == "work"
    assert tarc_json("print", "--ids", ring)[0]["region"] == region["self"]
    assert 'text="work"' in tarc("print", "-d", "-k", "String", ring).stdout


def test_every_type_of_value(tmp_path):
    script = Script(tmp_path / "a.tarc")
    thread, = script.ranks(1)
    thread.Metric(0, "mpower", DOUBLE, bits(0.1))
    thread.ProgramBegin(1, "s./app", "s-v", "s")
    thread.ProgramEnd(2, -2**63, "+", "asize", UINT64, 2**64 - 1, "adelta", INT64, -1,
                      "ahalf", FLOAT, 0x3f000000, "alimit", DOUBLE, bits(float("-inf")),
                      "asize", STRING, "slarge")
    thread.IoCreateHandle(3, NONE, 77, 1 | 2 | 1 << 20, 0)
    metric, begin, end, handle = tarc_json("print", script.write())
    assert metric["values"] == [{"name": "power", "value": 0.1}]
    assert (begin["program_name"], begin["program_arguments"]) == ("./app", ["-v", ""])
    assert end["exit_status"] == -2**63
    assert [(each["name"], each["value"]) for each in end["attributes"]] == [
        ("size", 2**64 - 1), ("delta", -1), ("half", 0.5), ("limit", "-inf"), ("size", "large")]
    assert [handle[key] for key in ("handle", "mode", "creation_flags", "status_flags")] == [
        None, 77, ["create", "truncate", 1 << 20], []]
    assert tarc("print", script.path).stdout.endswith(
        "IoCreateHandle handle=none mode=77 creation_flags=create|truncate|1048576 "
        "status_flags=none\n")


def test_undefined_references_are_numbers(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.process(threads=[2**40], caller_ids=True)[0].Enter(7, 17)
    assert tarc("print", script.write()).stdout == f"0.000000000  {2**40}  Enter region=17\n"


def test_raw_is_neither_mapped_nor_corrected(tmp_path):
    script = Script(tmp_path / "a.tarc")
    thread, = script.process(caller_ids=True)
    thread.String(0, "solve").Region(9, 0, 0, 0, 1, 1, 0, 0, 0, 0)
    thread.MappingTable(3, 1, 2, 9).ClockOffset(0, 500, 0).ClockOffset(1000, 500, 0).Enter(100, 2)
    event, = tarc_json("print", script.write())
    assert (event["time"], event["region"]) == (600, "solve")
    assert tarc("print", "--raw", script.path).stdout == "100  0  Enter region=2\n"
    table, = tarc_json("print", "-d", "-k", "MappingTable", script.path)
    assert (table["local_to"], table["items"]) == (0, [{"local_id": 2, "global_id": 9}])


def test_name_longer_than_the_output_buffer(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(1)[0].call(0, "x" * 200_000)
    assert [event["region"] for event in tarc_json("print", script.write())] == ["x" * 200_000] * 2
