"""Threads, child processes, tasks, counters and device streams; and the C++ layer."""

import collections
import re

from support.build import BUILD, LIBRARIES, SANITIZED, SANITIZER_FLAGS, SOURCE, built, program
from support.build import require
from support.listing import Listing
from support.process import run, tarc, tarc_json


def play(scenario, path):
    return run(program("writer/threaded"), scenario, path, cwd=path.parent).stdout


def visits(path):
    return collections.Counter(
        event.region for event in Listing(path).events if event.kind == "Enter")


def count(path, status=0):
    return tarc_json("info", path, status=status)["events"]


def test_thousands_of_threads_give_back_their_descriptors_and_buffers(path):
    early, late = ([*map(int, line.split())] for line in play("short_threads", path).splitlines())
    assert late[0] == early[0] <= 3  # the directory, the journal and the stage
    assert early[1] <= late[1] <= 4 << 20
    if not SANITIZED:  # what stays is the location's definition
        assert 0 < late[2] - early[2] < 2400 * 512
    info = tarc_json("info", path)
    assert (info["locations"], info["events"], info["complete"]) == (3200, 6400, True)


def test_events_from_a_threads_own_destructors_are_kept(path):
    play("late_destructor", path)
    assert visits(path) == {"main": 1, "body": 1, "destructor": 1}
    Listing(path).assert_whole(1)


def test_a_thread_may_end_after_the_archive_has_closed(path):
    play("outliving_thread", path)
    assert visits(path) == {"pool": 1}
    Listing(path).assert_whole(1)


def test_children_neither_write_to_nor_hold_the_parents_files(path):
    descriptors = play("children", path)
    assert descriptors.count(" 1 -> ") == 2 and path.name not in descriptors
    assert count(path) == 400000
    assert visits(path.with_name("child.tarc")) == {"child": 1}
    tarc("verify", path)


def test_exec_loses_no_event_and_passes_on_no_file(path):
    descriptors = play("replaced", path)
    assert " 1 -> " in descriptors and path.name not in descriptors
    assert count(path, status=3) == 200000


def test_the_programs_random_numbers_are_not_disturbed(path):
    play("random_numbers", path)
    assert count(path.with_name("second.tarc")) == 200000


def test_device_streams_are_written_late_and_read_in_time_order(path):
    play("device_streams", path)
    names = location_facts(path, "name")
    events = tarc_json("print", path)
    assert [names[event["location"]] for event in events[::2]] == [
        *["stream 0", "stream 1"] * 3, "thread 0"]
    assert [event["time"] - events[0]["time"] for event in events[:12]] == [*range(0, 6000, 500)]
    tarc("verify", path)


def location_facts(path, fact):
    return {location["location"]: location[fact]
            for location in tarc_json("info", "--locations", path)["location_list"]}


def task_histories(path, events):
    ranks = location_facts(path, "rank")
    histories = collections.defaultdict(list)
    for event in events:
        if event["kind"].startswith("Task"):
            histories[ranks[event["location"]], event["task"]].append(event)
    return histories


def check_stealing(path, output):
    assert sum(map(int, re.findall(r"found (\d+) primes", output))) == 80265  # below 1,024,000
    tarc("verify", path)
    info = tarc_json("info", path)
    assert (info["worlds"], info["ranks"], info["locations"], info["indexed"]) == (1, 4, 12, True)
    events = tarc_json("print", path)
    histories = task_histories(path, events)
    assert set(histories) == {(rank, task) for rank in range(4) for task in range(255)}
    for (_, task), history in histories.items():
        middle = ["TaskSuspend", "TaskResume"] if task < 127 else []
        assert [event["kind"] for event in history] == [
            "TaskCreate", "TaskResume", *middle, "TaskEnd"]
        assert history[0]["region"] == "count range"
        assert task == 0 or history[0]["parent"] == (task - 1) // 2
    assert sum(event["kind"] == "Metric" for event in events) == 4 * (255 + 127)


def test_work_stealing_example_from_a_shell_loop(path):
    loop = 'for rank in 0 1 2 3; do "$0" "$1" $rank 4 & done; wait'
    check_stealing(path, run("sh", "-c", loop, built("examples/stealing"), path).stdout)


def test_work_stealing_example_from_mpirun(mpi, path):
    check_stealing(path, mpi.run(4, built("examples/stealing"), path).stdout)


def test_cxx_guards(path, tmp_path):
    compiler = [require("c++"), "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow",
                f"-I{SOURCE}/include", f"-I{BUILD}/include"]
    run(*compiler, "-std=c++20", "-fno-exceptions", "-fsyntax-only", "-xc++", "-",
        input="#include <tarc/tarc.hpp>")
    run(*compiler, "-std=c++11", *SANITIZER_FLAGS, "-pthread", SOURCE / "tests/writer/guards.cc",
        "-o", tmp_path / "guards", f"-L{LIBRARIES}", "-ltarc")
    assert run(tmp_path / "guards", path).stdout == ""
    tarc("verify", path)
    events = tarc_json("print", path)
    assert [(event["kind"], event["region"]) for event in events
            if event["kind"] in ("Enter", "Leave")] == [
        ("Enter", "outer"), ("Enter", "inner"), ("Leave", "inner"), ("Leave", "outer"),
        ("Enter", "kernel"), ("Leave", "kernel"), ("Enter", "close")]
    parent, child = (task_histories(path, events)[0, task] for task in (2 ** 64 - 2, 2 ** 40))
    assert [event["kind"][4:] for event in parent] == "Create Resume Suspend Resume End".split()
    assert parent[2]["location"] != parent[3]["location"] == child[1]["location"]
    assert (child[0]["parent"], child[0]["region"]) == (2 ** 64 - 2, "child")

    assert "untraced: cannot create" in run(tmp_path / "guards", path).stdout
    assert tarc_json("print", path) == events
