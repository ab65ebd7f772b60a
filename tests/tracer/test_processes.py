"""Processes that are no rank of an MPI job, or not yet."""

import os
import re
import shlex
import signal
import sys

import pytest

from support.build import CC, program, tarc_path
from support.process import run, tarc
from support.tracing import Trace, fields, trace, warnings


@pytest.fixture
def steps(builder):
    return builder.build("steps", CC, ["steps.c"], "-ldl")


@pytest.fixture
def mpi_steps(builder, mpi):
    return builder.build(f"steps-{mpi.name}", mpi.mpicc, ["steps.c"], "-DWITH_MPI", "-ldl")


def traced(path, *command, options=(), incomplete=False, **run_options):
    return Trace(path, tarc("run", "-o", path, *options, "--", *command, **run_options),
                 status=3 if incomplete else 0)


def last_line(archive):
    """Without the path and the size."""
    line = archive.result.stderr.splitlines()[-1].removeprefix(f"tarc run: {archive.path}: ")
    return re.sub(r", [\d.]+ (Ki|Mi)?B", "", line)


def calls(archive):
    return {row["region"]: row["calls"] for row in archive.ask("stats")["regions"]}


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_instrumented_program_without_mpi(path, by_hand):
    serial = program("tracer/serial")
    archive = (Trace(path, run(serial, env={"TARC_OUTPUT": path})) if by_hand
               else traced(path, serial))
    assert fields(archive.events, "kind", "in") == [
        ("Enter", None), ("Enter", "main"), ("Metric", "work"), ("Leave", "main"), ("Leave", None)]
    assert archive.matched_messages() == 0 and archive.info["indexed"]
    assert archive.result.stdout == "serial ended\n" and warnings(archive.result) == []
    assert by_hand or last_line(archive) == "5 events from 1 process"


@pytest.mark.parametrize("ending, status", [("kill", 137), ("_exit", 0)])
def test_a_sudden_end_loses_nothing(path, steps, ending, status):
    archive = traced(path, steps, "+outer", "thread", 3, "visit", 5, ending, status=status,
                     incomplete=True)
    assert archive.calls() == {"outer": 1, "busy": 8}
    assert last_line(archive).startswith(
        "17 events from 1 process; 1 process ended by exec, _exit or a signal (incomplete")


def test_each_side_of_an_exec_is_a_world(path, steps):
    archive = traced(path, steps, "visit", 1, "exec", steps, "+second", incomplete=True)
    assert fields(archive.of("Enter"), "world", "region") == [(0, "busy"), (1, "second")]
    assert "from 2 processes; 1 process ended by exec" in last_line(archive)


@pytest.mark.parametrize("before, worlds", [([], 2), (["+first"], 1)])
def test_a_forked_child_is_traced_unless_its_parent_already_is(path, steps, before, worlds):
    archive = traced(path, steps, *before, "fork", "visit", 2)
    assert archive.matched_messages() == 0 and warnings(archive.result) == []
    assert archive.info["worlds"] == worlds and archive.calls()["busy"] == 2 * worlds


def test_what_a_rank_holds_at_a_fork_is_not_the_childs(mpi, path, mpi_steps):
    archive = trace(mpi, 1, path, mpi_steps, "+first", "fork", "visit", 1)
    assert archive.matched_messages() == 0 and archive.calls() == {"first": 1, "busy": 2}


def test_a_process_that_outlives_the_command(path, steps):
    script = '"$0" +waiting pause >/dev/null 2>&1 & echo $!; ' \
        'until "$2" print "$1" 2>&1 | grep -q waiting; do sleep 0.05; done'
    archive = traced(path, "sh", "-c", script, steps, path, tarc_path(), incomplete=True)
    os.kill(int(archive.result.stdout), signal.SIGKILL)
    assert "1 event from 1 process; 1 process still running" in last_line(archive)


def test_mpi_that_is_out_of_sight_is_named_though_regions_were_traced(mpi, path, mpi_steps):
    archive = trace(mpi, 1, path, mpi_steps, "visit", 1, "hidden")
    assert "no MPI call was traced: " in archive.result.stderr
    assert last_line(archive) == "2 events from 1 process"


def test_exit_leaves_the_open_regions(path, steps):
    archive = traced(path, steps, "thread", 1, "+outer", "+inner", "exit")
    assert archive.matched_messages() == 0 and len(archive.events) == 6
    assert [place["name"] for place in archive.info["location_list"]] == ["thread 1", "main thread"]


def test_a_process_without_an_event_leaves_nothing(path, steps):
    said = tarc("run", "-o", path, "--exclude", "busy", steps, "-unknown", "visit", 2).stderr
    assert "nothing was traced: no process had an event" in said and not path.exists()


def test_an_archive_that_cannot_be_opened_costs_one_warning(path, steps):
    result = tarc("run", "-o", path, steps, "visit", 2, env={"TARC_STAGE": "/dev/null/stages"})
    assert len(warnings(result)) == 1 and not path.exists()
    assert re.search("nothing was traced: .*/dev/null/stages", result.stderr.splitlines()[-1])


def test_the_programs_of_a_script_come_after_its_mpi_job(mpi, path, steps, mpi_steps):
    job = shlex.join(map(str, [*mpi.launcher(2), mpi_steps, "init", "ring", "finalize"]))
    archive = traced(path, "sh", "-c", f'"$0" +before; true; {job}; "$0" +after', steps,
                     env=mpi.env)
    assert fields(archive.info["commands"], "world", "auxiliary", "ranks", "arguments") == [
        (0, False, 2, ["init", "ring", "finalize"]), (1, True, 1, ["+before"]),
        (2, True, 1, ["+after"])]
    assert archive.matched_messages() == 2 and archive.info["indexed"]
    assert last_line(archive).endswith("from 2 ranks and 2 other processes")
    before, after = (archive.of("Enter", region=name)[0]["seconds"] for name in ("before", "after"))
    assert all(before < event["seconds"] < after for event in archive.events if event["world"] == 0)


def test_a_launcher_makes_no_ranks_of_programs_without_mpi(mpi, path, steps):
    archive = trace(mpi, 1, path, steps, "stop", ":", "-n", 2, steps, "visit", 1, "stop")
    assert archive.info["complete"] and last_line(archive) == "4 events from 2 processes"


@pytest.mark.parametrize("visits", [3, 40000])
def test_what_a_rank_records_before_mpi_init_is_kept(mpi, path, mpi_steps, visits):
    """The many visits are more than it holds, and only one of the two ranks makes them."""
    rest = ["thread", 2, "count", "init", "ring", "-setup", "finalize"]
    archive = trace(mpi, 1, path, mpi_steps, "+setup", *rest,
                    ":", "-n", 1, mpi_steps, "+setup", "visit", visits, *rest)
    assert archive.matched_messages() == 2 and warnings(archive.result) == []
    assert calls(archive).items() >= {"setup": 2, "busy": visits + 4, "MPI_Init": 2}.items()
    assert fields(archive.info["location_list"], "world", "rank", "name") == [
        (0, rank, name) for rank in (0, 1) for name in ("main thread", "thread 1")]
    assert len(archive.ask("print", "--kind", "Metric")) == 2
    assert last_line(archive).endswith("from 2 ranks")
    assert re.search(r"^command, rank 1 .*visit", tarc("info", path).stdout, re.MULTILINE)


@pytest.mark.parametrize("launched", [False, True])
def test_a_program_that_has_mpi_and_never_starts_it(mpi, path, mpi_steps, launched):
    launcher = mpi.launcher(2) if launched else []
    archive = traced(path, *launcher, mpi_steps, "+outer", "thread", 2, "count", env=mpi.env)
    assert archive.matched_messages() == 0 and warnings(archive.result) == []
    assert last_line(archive) == ("14 events from 2 processes" if launched
                                  else "7 events from 1 process")


def test_such_a_program_is_safe_from_kills_without_a_launcher(mpi, path, mpi_steps):
    assert traced(path, mpi_steps, "visit", 2, "kill", status=137,
                  incomplete=True).calls() == {"busy": 2}


LATE = """
import ctypes
tracer = ctypes.CDLL(None)
tracer.tarc_app_enter(b"script")
from mpi4py import MPI
world = MPI.COMM_WORLD
world.sendrecv(None, 1 - world.rank)
tracer.tarc_app_leave(b"script")
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
@pytest.mark.parametrize("options", [[], ["--independent"]])
def test_python_that_records_before_it_loads_mpi(mpi, path, options):
    archive = trace(mpi, 2, path, sys.executable, "-c", LATE, options=options)
    assert archive.matched_messages() == 2 and last_line(archive).endswith("from 2 ranks")
    assert fields(archive.of("Enter", region="MPI_Init_thread"), "in") == [("script",)] * 2
    assert archive.info["worlds"] == 1 and archive.info["locations"] == 2


def test_arguments_stay_as_they_were_given(path, steps):
    given = ["+a", "stop", "", "two words", "it's", "\\", "$(x)\n\x1b[31m", "...", "é"]
    (command,) = traced(path, steps, *given).info["commands"]
    assert command["arguments"] == given and not command["has_more_arguments"]
    assert os.path.samefile(command["executable"], steps)
    (line,) = re.findall(r"^command +(.*)", tarc("info", path).stdout, re.MULTILINE)
    assert line.endswith(r"""steps +a stop '' 'two words' 'it'\''s' '\' '$(x)\x0a\x1b[31m' """
                         "'...' 'é'")


def test_very_long_arguments_are_cut(path, steps):
    (command,) = traced(path, steps, "+a", "stop", "x" * 5000, "y").info["commands"]
    assert command["arguments"] == ["+a", "stop"] and command["has_more_arguments"]


@pytest.fixture
def sessions(builder, mpi):
    return builder.build("sessions", mpi.mpicc, ["sessions.c"])


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
@pytest.mark.parametrize("plan, rings", [
    ("open ring close", 1), ("open open ring close ring close", 2),
    ("open ring init world ring close finalize", 3), ("init open ring close world finalize", 2)])
def test_a_program_with_sessions(mpi, path, sessions, plan, rings):
    archive = trace(mpi, 3, path, sessions, *plan.split())
    assert archive.matched_messages() == 3 * rings and warnings(archive.result) == []
    assert archive.info["worlds"] == 1 and last_line(archive).endswith("from 3 ranks")
    for rank in range(3):
        assert archive.calls(rank=rank).items() >= {
            "MPI_Session_init": plan.count("open"), "MPI_Session_finalize": plan.count("close"),
            "MPI_Barrier": rings}.items()


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_a_program_with_sessions_that_is_killed(mpi, path, sessions):
    archive = traced(path, sessions, "open", "ring", "kill", status=137, incomplete=True,
                     env=mpi.env)
    assert len(archive.of("MpiSend", "MpiIrecv")) == 2
