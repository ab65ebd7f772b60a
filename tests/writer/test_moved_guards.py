"""A C++ guard that ends on another thread records there, and leaves the first one's writer be."""

import pytest

from support.build import BUILD, LIBRARIES, SANITIZER_FLAGS, SOURCE, require
from support.process import run, tarc_json


@pytest.fixture(scope="module")
def moved_guards(tmp_path_factory):
    """Optimised, so that the compiler keeps what it may across a switch of threads."""
    program = tmp_path_factory.mktemp("guards") / "moved_guards"
    run(require("c++"), "-std=c++11", "-O2", "-Wall", "-Wextra", "-Werror", *SANITIZER_FLAGS,
        "-pthread", f"-I{SOURCE}/include", f"-I{BUILD}/include", "-o", program,
        SOURCE / "tests/writer/moved_guards.cc", f"-L{LIBRARIES}", "-ltarc")
    return program


def by_location(path):
    """For each location that has events, their kinds with the task or else the region."""
    found = {}
    for event in tarc_json("print", path):
        found.setdefault(event["location"], []).append(
            (event["kind"], event.get("task", event.get("region"))))
    return [found[location] for location in sorted(found)]


def test_no_event_is_lost_while_the_first_thread_records_on(moved_guards, tmp_path):
    run(moved_guards, "race", tmp_path / "a.tarc")
    report = tarc_json("verify", tmp_path / "a.tarc")
    assert (report["events"], report["complete"], report["damaged"]) == (4_000_000, True, False)
    locations = tarc_json("info", "--locations", tmp_path / "a.tarc")["location_list"]
    assert [location["events"] for location in locations] == [3_000_000, 1_000_000]


@pytest.mark.parametrize("scenario, expected", [
    ("first_thread_ended", [[("Enter", "by archive"), ("Enter", "by writer")],
                            [("Leave", "by writer"), ("Leave", "by archive")]]),
    ("switched", [[("TaskResume", 1), ("TaskResume", 2), ("Enter", "waits")],
                  [("TaskCreate", 3), ("TaskSuspend", 2), ("Leave", "waits"), ("TaskEnd", 1)]]),
    ("lent", [[("Enter", "borrowed"), ("Leave", "borrowed")],
              [("Enter", "kernel"), ("Leave", "kernel")]])])
def test_where_the_events_go(moved_guards, tmp_path, scenario, expected):
    run(moved_guards, scenario, tmp_path / "a.tarc")
    assert by_location(tmp_path / "a.tarc") == expected


def test_a_guard_records_nothing_after_close(moved_guards, tmp_path):
    run(moved_guards, "after_close", tmp_path / "a")
    assert by_location(tmp_path / "a.earlier") == [[("Enter", "here"), ("Enter", "moved")]]
    assert tarc_json("info", tmp_path / "a.later")["locations"] == 0
