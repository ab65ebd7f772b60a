"""libtarc's writing calls on a small stack, beside a program's allocator, and in a handler."""

import pytest

from promises import STACK_BYTES
from support.build import program
from support.process import run, tarc_json


def call(scenario, path, **settings):
    *numbers, result = run(program("harmless/library_calls"), scenario, path,
                           env=settings).stdout.strip().split(" ", 2 + (scenario != "signals"))
    return (*map(int, numbers), result)


@pytest.mark.unsanitized
@pytest.mark.parametrize("settings", [
    {}, {"TARC_FILES": "process", "TARC_DURABLE": "1"}, {"TARC_KEEP_LAST": "1G"},
    {"TARC_STAGE": "memory", "TARC_PRECISION": "1us"}, {"TARC_HELPER": "1", "TARC_SYNC": "1ms"}],
    ids=str)
def test_they_need_little_stack_and_never_the_programs_allocator(path, settings):
    stack, while_recording, in_all, result = call("record", path, **settings)
    assert result == "success" and stack <= STACK_BYTES
    assert while_recording == 0
    assert (in_all > 0) == ("TARC_HELPER" in settings)  # the C library's, for a new thread
    assert tarc_json("info", path)["events"] == 140_000


@pytest.mark.unsanitized
def test_nor_when_they_fail(path):
    stack, while_recording, _, result = call("full_disk", path)
    assert (result, while_recording) == ("no space", 0) and stack <= STACK_BYTES
    stack, while_recording, _, result = call("record", path)
    assert (result, while_recording) == ("already exists", 0) and stack <= STACK_BYTES


def test_a_handler_is_refused_where_it_would_wait_for_its_own_thread(path):
    calls, refused, result = call("signals", path, TARC_BUFFER="4K")
    assert result == "success" and refused > 0
    report = tarc_json("verify", path)
    assert (report["events"], report["complete"], report["damaged"]) == (2 * calls, True, False)
