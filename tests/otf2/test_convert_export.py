"""Archives that OTF2 cannot hold as they are still give one that its tools accept."""

import pytest

from support.build import program
from support.otf2_reading import load_in_python, otf2_print
from support.process import run

WILD = 18446723372290448384


@pytest.fixture
def export(tarc, tmp_path):
    """Gives the messages and the events, as python3-otf2 reads them."""
    def convert(case, status=0):
        run(program("otf2/awkward_archive"), case, tmp_path / "in.tarc")
        result = tarc("convert", tmp_path / "in.tarc", tmp_path / "out.otf2", status=status)
        otf2_print("-A", "-Werror", tmp_path / "out.otf2")
        return result.stderr, load_in_python(tmp_path / "out.otf2")
    return convert


def attributes_of(event):
    return {attribute.name: getattr(value, "name", value)
            for attribute, value in (event.attributes or {}).items()}


def test_own_events_keep_every_field(export, tmp_path):
    messages, events = export("own-events")
    assert "tarc::event: 6" in messages
    assert {event.parameter.name for _, event in events} == {"tarc::event"}
    communicator = attributes_of(events[2][1])["tarc::WaitsFor::communicator"]
    assert "world" in communicator.lower()
    assert [(event.time, event.string, {name.removeprefix(f"tarc::{event.string}::"): value
                                        for name, value in attributes_of(event).items()})
            for _, event in events] == [
        (10, "TaskCreate", {"task": 7, "parent": 2**64 - 1, "region": "solve"}),
        (11, "TaskResume", {"task": 7}),
        (12, "WaitsFor", {"reason": 2, "communicator": communicator, "peer": 2**32 - 1, "tag": 42,
                          "collective_op": 1, "ordinal": 2**40}),
        (13, "TaskSuspend", {"task": 7}),
        (14, "TaskEnd", {"task": 7, "result": -3}),
        (15, "EventsDropped", {"count": 99})]
    facts = otf2_print("-I", tmp_path / "out.otf2")
    assert all(text in facts for text in ("awkward", "TARC::COMMAND_LINE", "./a.out -n 3"))


def sends(events):
    return [(location, event) for location, event in events if type(event).__name__ == "MpiSend"]


def test_messages_stay_inside_their_world(export):
    messages, events = export("worlds")
    assert "worlds whose ranks are numbered one after another: 2" in messages
    assert len(events) == 15
    rank_of = {location: send.msg_tag for location, send in sends(events)}
    assert len(rank_of) == 5
    for location, send in sends(events):
        receiver = send.communicator.location(send.receiver)
        assert (receiver.name, rank_of[receiver]) == (location.name, send.receiver)


def test_unfinished_archive_keeps_its_events_and_rank_numbers(export):
    messages, events = export("unfinished", status=3)
    assert "absent ranks given a location without events: 2" in messages
    assert len(events) == 6
    for location, send in sends(events):
        assert send.communicator.rank(location) == send.msg_tag
        assert send.communicator.location(send.receiver).number_of_events == 0


@pytest.mark.parametrize("case, name", [("undefined", " 50"), ("no-definitions", " 5")])
def test_undefined_ids_get_placeholders(export, case, name):
    messages, events = export(case)
    assert "placeholder" in messages
    assert len(events) == 94
    by_kind = {type(event).__name__: event for _, event in events}
    assert by_kind["Enter"].region is by_kind["Leave"].region
    assert by_kind["Enter"].region.name == "undefined region" + name
    assert attributes_of(by_kind["Enter"]) == {
        "undefined attribute" + name: "undefined location 77"}
    assert list(by_kind["Metric"].values) == [2.5]


def test_ids_from_failed_definitions_load(export):
    assert len(export("no-ids")[1]) == 94


def test_only_the_times_that_are_out_of_line_move(export):
    messages, events = export("steps-back")
    assert "since a time steps back" in messages and "has the original): 4" in messages
    assert [event.exit_status for _, event in events] == list(range(10))
    assert [event.time for _, event in events] == [100, 200, 200, 200, 300, 400, 400, 500, 590, 590]
    assert [attributes_of(event).get("tarc::time", event.time) for _, event in events] == [
        100, WILD, WILD + 1, 200, 300, 400, 3, 500, 600, 590]


def test_archive_without_events(export):
    assert export("empty")[1] == []
