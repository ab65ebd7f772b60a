"""What is recorded of OpenMP's constructs, under each runtime."""

import json
import re
from collections import Counter

import pytest

from support.build import CC, require
from support.process import tarc
from support.tracing import Trace, fields, trace, warnings

from openmp_programs import (HERE, PASSIVE, RUNTIMES, alone, as_otf2, check_consistent, compiled,
                             constructs, hybrid, linked, records, traced)

each_runtime = pytest.mark.parametrize("runtime", RUNTIMES)
both_compilers = pytest.mark.parametrize("runtime", ["libgomp", "libomp"])

# Five rounds of two regions of three threads. fibonacci(7) makes 41 calls.
KNOWN = Counter({
    "omp parallel": 30, "omp implicit barrier": 30, "omp idle": 20, "omp barrier": 45,
    "omp critical": 50, "omp critical section": 50, "omp_set_lock": 15, "omp_set_nest_lock": 15,
    "omp task": 200, "omp taskwait": 100})
KNOWN_RECORDS = Counter({
    "ThreadFork": 10, "ThreadJoin": 10, "ThreadTeamBegin": 30, "ThreadTeamEnd": 30,
    "ThreadAcquireLock": 80, "ThreadReleaseLock": 80,
    "ThreadTaskCreate": 200, "ThreadTaskSwitch": 400, "ThreadTaskComplete": 200})


def times(factor, counts):
    return {name: factor * count for name, count in counts.items()}


def thread_names(archive):
    return sorted(row["name"] for row in archive.ask("stats")["threads"])


@each_runtime
def test_counts_are_exact(builder, path, runtime):
    archive = traced(path, alone(builder, runtime), "known")
    check_consistent(archive)
    assert (constructs(archive), records(archive)) == (KNOWN, KNOWN_RECORDS)
    assert thread_names(archive) == ["OpenMP thread 1", "OpenMP thread 2", "main thread"]
    assert warnings(archive.result) == []


@both_compilers
@pytest.mark.parametrize("part, rounds", [("known", 1), ("early", 2)])
def test_counts_are_exact_on_each_rank(builder, mpi, path, runtime, part, rounds):
    archive = trace(mpi, 2, path, hybrid(builder, runtime, mpi), part, env=PASSIVE)
    check_consistent(archive)
    assert constructs(archive) == times(2 * rounds, KNOWN)
    assert records(archive) == times(2 * rounds, KNOWN_RECORDS)
    assert sorted(row["rank"] for row in archive.ask("stats")["threads"]) == [0, 0, 0, 1, 1, 1]
    _, text = as_otf2(archive)
    teams = re.findall(r'COMM_GROUP, Paradigm: "OpenMP".*', text)
    members = [re.findall(r'\("(.*?)" <(\d+)>\)', team) for team in teams]
    assert [[name for name, _ in team] for team in members] == 2 * [
        ["main thread", "OpenMP thread 1", "OpenMP thread 2"]]
    assert len({location for team in members for _, location in team}) == 6


PARTS = {
    "combined": ({"omp parallel": 18, "omp ordered": 8}, 0, 3),
    "depend": ({"omp task": 10, "omp taskwait": 1}, 10, 3),
    "loop_of_tasks": ({"omp task": 15, "omp taskgroup": 3}, 15, 3),
    "copy_data": ({"omp task": 7}, 7, 3),
    "reduce_in_tasks": ({"omp parallel": 3, "omp task": 3}, 3, 3),
    "detach": ({"omp task": 2}, 2, 3),
    "untied": ({"omp task": 600, "omp taskwait": 300}, 600, 3),
    "nest": ({"omp parallel": 33, "omp implicit barrier": 32, "omp task": 23}, 23, 4),
    "vary": ({"omp parallel": 30, "omp implicit barrier": 27}, 0, 4),
    "cancel": ({"omp parallel": 6, "omp implicit barrier": 6, "omp task": 1}, 1, 3),
    "from_threads": ({"omp parallel": 6, "omp barrier": 18, "omp critical": 20}, 0, 6),
    "keep_errno": ({"omp critical section": 1}, 0, 1),
    "exit_inside": ({"omp parallel": 3, "omp critical section": 1}, 1, 3),
}


# libomp 14 itself crashes on gcc's copy of an undeferred task's data, and ignores its `detach`.
@pytest.mark.parametrize("runtime, part", [
    (runtime, part) for runtime in RUNTIMES for part in PARTS
    if runtime != "gcc on libomp" or part not in ("copy_data", "detach")])
def test_other_constructs(builder, path, runtime, part):
    calls, tasks, threads = PARTS[part]
    # libgomp leaks the dependences of cancelled tasks.
    env = {"LSAN_OPTIONS": "detect_leaks=0"} if part == "cancel" else {}
    archive = traced(path, alone(builder, runtime), part, env=env)
    check_consistent(archive)
    found = constructs(archive)
    assert {name: found[name] for name in calls} == calls
    assert records(archive)["ThreadTaskComplete"] == tasks
    assert len(thread_names(archive)) == threads


@both_compilers
def test_each_member_leaves_its_team_at_that_teams_join(builder, path, runtime):
    archive = traced(path, alone(builder, runtime), "vary")
    joins = [event["time"] for event in archive.of("ThreadJoin")]
    ends = Counter(event["time"] for event in archive.of("ThreadTeamEnd"))
    assert ends == dict(zip(joins, 3 * [4, 3, 2, 1]))


@each_runtime
def test_constructs_are_named_by_their_place(builder, path, runtime):
    lines = (HERE / "constructs.c").read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(lines) if text.endswith("/* synchronise */"))
    archive = traced(path, alone(builder, runtime), "known")
    calls = dict(fields(archive.ask("stats")["regions"], "region", "calls"))
    assert calls[f"omp parallel in synchronise at constructs.c:{line}"] == 15
    assert [count for name, count in calls.items() if name.startswith("omp task in fibonacci")] == [
        100, 100]


@each_runtime
def test_cxx_objects_are_copied_once(builder, path, runtime):
    objects = compiled(builder, {"gcc": "g++", "clang": "clang++"}[RUNTIMES[runtime][0]],
                       "objects.cc")
    archive = traced(path, linked(builder, "objects", runtime, require("g++"), objects))
    check_consistent(archive)
    assert constructs(archive)["omp task"] == 200
    assert any(row["region"].startswith("omp parallel in solver::spawn")
               for row in archive.ask("stats")["regions"])


@pytest.mark.parametrize("runtime", ["libgomp", "gcc on libomp"])
def test_fortran(builder, path, runtime):
    program = compiled(builder, "gfortran", "constructs.f90")
    archive = traced(path, linked(builder, "fortran", runtime, require("gfortran"), program))
    check_consistent(archive)
    assert constructs(archive) == {
        "omp parallel": 6, "omp implicit barrier": 6, "omp idle": 4, "omp barrier": 6,
        "omp task": 8, "omp critical": 8, "omp critical section": 8, "omp_set_lock": 6,
        "omp_set_nest_lock": 6}
    assert records(archive)["ThreadAcquireLock"] == 20


def test_programs_of_old_compilers(builder, path):
    archive = traced(path, linked(builder, "old", "libgomp", CC,
                                  compiled(builder, "gcc", "old_interface.c")))
    check_consistent(archive)
    assert constructs(archive) == {"omp parallel": 6, "omp implicit barrier": 6, "omp idle": 4,
                                   "omp_set_nest_lock": 6}


@both_compilers
def test_instrumented_functions_nest_with_constructs(builder, path, runtime):
    archive = traced(path, alone(builder, runtime, "-finstrument-functions"), "known", "untied",
                     "exit_inside")
    check_consistent(archive)
    found = constructs(archive)
    assert (found["fibonacci"], found["omp task"], found["exit_now"]) == (205, 801, 1)
    assert len(thread_names(archive)) == 3


@both_compilers
def test_a_killed_program_keeps_its_events(builder, path, runtime):
    traced(path, alone(builder, runtime), "die_inside", status=137)
    found = constructs(Trace(path, status=3))
    assert (found["omp task"], found["omp barrier"], found["omp parallel"]) == (201, 45, 33)


@both_compilers
def test_filters(builder, path, runtime):
    archive = traced(path, alone(builder, runtime), "known",
                     options=["--exclude", "omp task*,*BARRIER,omp idle"])
    check_consistent(archive)
    assert constructs(archive) == {name: count for name, count in KNOWN.items()
                                   if not re.search("task|barrier|idle", name)}
    assert records(archive) == {kind: count for kind, count in KNOWN_RECORDS.items()
                                if "Task" not in kind}


def test_a_pause_that_begins_or_ends_inside_a_region(builder, mpi, path):
    archive = trace(mpi, 1, path, hybrid(builder, "libgomp", mpi), "pause", env=PASSIVE)
    check_consistent(archive)
    assert constructs(archive)["omp parallel"] == records(archive)["ThreadTeamEnd"] == 2
    assert constructs(archive)["omp task"] == 0


@both_compilers
def test_conversion_export_report_and_cuts(builder, path, tmp_path, runtime):
    archive = traced(path, alone(builder, runtime), "known", "nest", "untied")
    wanted = constructs(archive)
    anchor, _ = as_otf2(archive)
    tarc("convert", anchor, tmp_path / "back.tarc")
    back = Trace(tmp_path / "back.tarc")
    check_consistent(back)
    assert (constructs(back), records(back)) == (wanted, records(archive))

    tarc("convert", path, tmp_path / "a.json")
    exported = json.loads((tmp_path / "a.json").read_text())["traceEvents"]
    slices = Counter(event["name"].split(" in ")[0] for event in exported
                     if event["ph"] in "BX")
    assert slices["omp critical section"] == 50 and slices["omp task"] >= wanted["omp task"]

    tarc("report", "-o", tmp_path / "a.html", path)
    assert "OpenMP thread 2" in (tmp_path / "a.html").read_text()

    starts = [event["seconds"] for event in archive.ask("print")
              if event["kind"] == "ThreadTaskCreate"]
    tarc("merge", "-o", tmp_path / "cut.tarc", "--from", f"{starts[50]:.9f}s", "--to",
         f"{starts[-50]:.9f}s", path)
    cut = Trace(tmp_path / "cut.tarc")
    assert cut.matched_messages() == 0 and 0 < constructs(cut)["omp task"] < wanted["omp task"]
    as_otf2(cut)
