"""Requests that end in unusual places, never, or among very many; and roots between groups."""

import re

import pytest

from support.process import run, tarc
from support.tracing import ANY, fields, warnings


def test_what_callbacks_and_pmpi_calls_do_leaves_later_messages_matched(scenario):
    trace = scenario(2, "callbacks")
    assert trace.matched_messages() == 43
    inside = trace.of("MpiRequestCancelled", "MpiIrecv", "MpiSend", **{"in": "MPI_Comm_free"})
    assert fields(inside, "kind") == [("MpiRequestCancelled",), ("MpiIrecv",), *[("MpiSend",)] * 2]
    assert trace.calls(rank=0)["MPI_Wait"] == 10


@pytest.mark.unsanitized
def test_sends_that_are_never_waited_for_take_bounded_memory(scenario):
    trace = scenario(2, "unwaited_sends")
    growth = [int(size) for size in re.findall(r"grew by (\d+) KiB", trace.result.stdout)]
    assert len(growth) == 2 and max(growth) < 4000
    assert trace.matched_messages() == 20


@pytest.mark.parametrize("how", ["Waitany", "Testany", "Waitsome", "Testsome"])
def test_many_requests_that_end_one_at_a_time(scenario, how):
    trace = scenario(1, "one_at_a_time", how, 100)
    assert trace.matched_messages() == 100
    begun = trace.of("MpiIrecvRequest")
    assert fields(trace.of("MpiIrecv"), "msg_tag", "request_id") == [
        (tag, event["request_id"]) for tag, event in enumerate(begun)]
    if how.startswith("Wait"):
        assert len(trace.of("WaitsFor", **{"in": f"MPI_{how}"})) == sum(
            min(left, 64) for left in range(1, 101))


def test_threads_that_get_each_others_handles(scenario):
    trace = scenario(1, "threads_with_many")
    assert trace.matched_messages() == 3000
    begun, ended = (fields(trace.of(kind), "location", "request_id")
                    for kind in ("MpiIrecvRequest", "MpiIrecv"))
    assert sorted(begun) == sorted(ended)


def test_the_root_of_a_collective_between_two_groups(scenario, tmp_path):
    trace = scenario(3, "roots_between_groups")
    for rank, root in enumerate([ANY - 2, ANY - 1, 1]):
        ends = trace.of("MpiCollectiveEnd", "NonBlockingCollectiveComplete", rank=rank)
        assert fields(ends[2:], "collective_op", "root") == [
            ("bcast", root), ("gather", root), ("reduce", root), ("barrier", ANY)]
    assert trace.matched_messages() == 0 and warnings(trace.result) == []
    tarc("convert", trace.path, tmp_path / "otf2/traces.otf2")
    printed = run("otf2-print", "-Werror", tmp_path / "otf2/traces.otf2").stdout
    assert printed.count("Root: SELF") == printed.count("Root: THIS_GROUP") == 3
