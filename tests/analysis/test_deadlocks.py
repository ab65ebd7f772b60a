"""tarc stuck and tarc run --hang-after, on real MPI jobs that hang."""

import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from support import build
from support.process import run, tarc, tarc_json

from stuck import cycles, expand

PATIENCE = 60


@pytest.fixture(scope="session")
def deadlock(mpi, tmp_path_factory):
    """deadlock("c") or deadlock("f90") is the program, built as a user would."""
    directory = tmp_path_factory.mktemp("deadlock")

    def program(language):
        path = directory / language
        if not path.exists():
            run(mpi.mpicc if language == "c" else mpi.mpifc, "-o", path,
                build.SOURCE / f"tests/analysis/deadlock.{language}")
        return path
    return program


@contextlib.contextmanager
def job(mpi, archive, ranks, *command, options=(), env=()):
    """A traced job in the background. Gives the file that has its standard error."""
    log = archive.with_suffix(".log")
    with open(log, "w") as errors, subprocess.Popen(
            [build.tarc_path(), "run", "-o", archive, *options, "--", *mpi.launcher(ranks),
             *command], env={**os.environ, **mpi.env, **dict(env)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=errors) as process:
        try:
            yield log
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def report_when(archive, key, values):
    """What tarc stuck says once the ranks' `key` has these values."""
    def reached():
        report = json.loads(tarc("stuck", "--json", archive, status=None).stdout or "{}")
        return [thread[key] for thread in report.get("threads", ())] == values and report
    return until(reached)


def blocked(archive, calls):
    """A call is entered a moment before it says what it waits for."""
    report_when(archive, "call", calls)
    return report_when(archive, "state", ["waiting" if call else "running" for call in calls])


@pytest.mark.parametrize("language, how, ranks, call, cycle", [
    ("c", "receive", 2, "MPI_Recv", [0, 1]),
    ("c", "send", 4, "MPI_Ssend", [0, 1, 2, 3]),
    ("f90", "receive", 2, "MPI_Recv", [0, 1]),
    ("f90", "receive", 4, "MPI_Recv", [0, 3, 2, 1]),
])
def test_cycle_while_running_and_after_sigkill(mpi, deadlock, tmp_path, language, how, ranks, call,
                                               cycle):
    archive, pids = tmp_path / "a.tarc", tmp_path / "pids"
    with job(mpi, archive, ranks, "sh", "-c", 'echo $$ >>"$0"; exec "$@"', pids,
             deadlock(language), how):
        live = blocked(archive, [call] * ranks)
        for pid in pids.read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
    dead = report_when(archive, "process", ["gone"] * ranks)
    assert cycles(live) == cycles(dead) == [cycle]
    assert {thread["until"] for thread in live["threads"]} == {"now"}
    assert {thread["until"] for thread in dead["threads"]} == {"last_event"}
    text = tarc("stuck", archive, status=3).stdout
    direction = "to" if how == "send" else "from"
    for rank, peer in zip(cycle, cycle[1:] + cycle[:1]):
        assert f"rank {rank}: in {call} {direction} {peer}, tag 7, on MPI_COMM_WORLD\n" in text


@pytest.mark.parametrize("how, call, number", [
    ("barrier", "MPI_Barrier", 2), ("fence", "MPI_Win_fence", 3), ("file", "MPI_File_set_view", 3)])
def test_rank_absent_from_a_collective(mpi, deadlock, tmp_path, how, call, number):
    archive = tmp_path / "a.tarc"

    def in_last_collective():
        report = blocked(archive, [call, None, call])
        return [(each["ordinal"], expand(each["waiting"]), expand(each["missing"]))
                for each in report["collectives"]] == [(number - 1, [0, 2], [1])]

    with job(mpi, archive, 3, deadlock("c"), how, tmp_path / "data"):
        until(in_last_collective)
    report_when(archive, "process", ["gone"] * 3)
    text = tarc("stuck", archive, status=3).stdout
    assert f"ranks 0,2: in {call} as collective {number} on MPI_COMM_WORLD\n" in text
    assert f"missing from collective {number} ({call}) on MPI_COMM_WORLD: rank 1\n" in text


@pytest.mark.parametrize("how, state, cause", [
    ("receive", "rank 0: in MPI_Recv from 1, tag 7", "\nwait cycle: rank 0 -> rank 1 -> rank 0"),
    ("poll", "rank 0: polling with MPI_Test from 1, tag 7", "possible wait cycle: rank 0 -> "),
])
def test_run_reports_a_hang(mpi, deadlock, tmp_path, how, state, cause):
    archive = tmp_path / "a.tarc"
    with job(mpi, archive, 2, deadlock("c"), how, options=["--hang-after", "400ms"]) as log:
        until(lambda: cause in log.read_text())
        assert {each["process"] for each in tarc_json("stuck", archive, status=3)["threads"]} == {
            "alive"}
    assert state in log.read_text().split("no rank has made progress")[-1]
    assert log.read_text().count(cause) == 1


def test_polling_that_gets_somewhere_is_no_hang(mpi, deadlock, tmp_path):
    result = tarc("run", "-o", tmp_path / "a.tarc", "--hang-after", "1s", "--", *mpi.launcher(2),
                  deadlock("c"), "slow", env=mpi.env)
    assert "polling with" not in result.stderr
    assert tarc_json("verify", tmp_path / "a.tarc")["messages"] == 32


@pytest.mark.parametrize("how, state, cause", [
    ("receive", "rank 0: in MPI_Recv from 1, tag 7", "\nwait cycle: rank 0 -> rank 1 -> rank 0"),
    ("poll", "rank 0: polling with MPI_Test from 1, tag 7", "possible wait cycle: rank 0 -> "),
])
def test_a_hang_after_a_run_that_is_longer_than_its_tail(mpi, deadlock, tmp_path, how, state,
                                                         cause):
    archive = tmp_path / "a.tarc"
    # On a busy machine, polls that yield would take minutes to fill the tail.
    env = {"ROUNDS_BEFORE": "8000"} if how == "receive" else {
        "ROUNDS_BEFORE": "100", "OMPI_MCA_mpi_yield_when_idle": "0"}
    with job(mpi, archive, 2, deadlock("c"), how, env=env,
             options=["--keep-last", "64K", "--hang-after", "500ms"]) as log:
        until(lambda: cause in log.read_text())
        if how == "poll":
            until(lambda: tarc_json("verify", archive, status=3)["messages"] == 0)
    assert state in log.read_text().split("no rank has made progress")[-1]
    report_when(archive, "process", ["gone"] * 2)
    text = tarc("stuck", archive, status=3).stdout
    assert state in text and cause in text and "the beginning of the run was dropped" in text
    assert sum(file.stat().st_size for file in archive.rglob("*.segment")) <= 2 * 65536
    found = tarc_json("verify", archive, status=3)
    assert found["unmatched_sends"] == found["unmatched_receives"] == 0
    assert found["reversed_messages"] == found["unmatched_leaves"] == 0
    assert found["messages"] > 100 if how == "receive" else found["messages"] == 0


def test_hang_before_mpi_starts(tmp_path):
    log = tmp_path / "log"
    with open(log, "w") as errors:
        tarc("run", "-o", tmp_path / "a.tarc", "--hang-after", "50ms", "--", "sh", "-c",
             'until grep -q "no process has opened" "$0"; do sleep 0.05; done; exit 5', log,
             stderr=errors, status=5)
    assert log.read_text().count("no rank has made progress") == 1


def test_hang_after_needs_a_time():
    for value in ("0", "60", "soon"):
        assert "--hang-after" in tarc("run", "--hang-after", value, "true", status=2).stderr
