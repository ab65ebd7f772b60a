"""What `tarc run` says at its end, and how it keeps one run from another."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.build import CC, program, tarc_path
from support.localities import FINE, names_in
from support.process import TIMEOUT, run, tarc, tarc_json


def reason(path, *command, options=(), **run_options):
    last = tarc("run", "-o", path, *options, "--", *command, **run_options).stderr.splitlines()[-1]
    assert last.startswith("tarc run: nothing was traced: ") and not path.exists()
    return last


@pytest.mark.parametrize("options", [[], ["--independent"]])
def test_an_archive_that_could_not_be_opened(mpi, builder, path, options):
    said = reason(path, *mpi.launcher(2), builder.scenarios(mpi), "ring", options=options,
                  env={**mpi.env, "TARC_STAGE": "/dev/null/stages"})
    assert "/dev/null/stages" in said and "Not a directory" in said and "static" not in said


def test_a_limit_on_the_size_of_files(path, tmp_path):
    said = reason(path, "sh", "-c", 'ulimit -f 0 && exec "$@"', "sh", program("otf2/otf2_locality"),
                  tmp_path / "otf2", 0, 0, 1, options=["--otf2"], status=None)
    assert "ulimit -f" in said


def test_mpi_that_is_called_through_its_handle(mpi, builder, path):
    libraries = run("ldd", builder.scenarios(mpi)).stdout
    library = re.search(r"libmpi(ch)?\.so\S* => (\S+)", libraries)[2]
    unseen = builder.build("unseen", CC, ["unseen_mpi.c"], "-ldl")
    said = reason(path, *mpi.launcher(2), unseen, library, env=mpi.env)
    assert "unseen started MPI" in said and "dlopen" in said and "static" not in said


def test_a_program_that_never_starts_its_mpi(mpi, builder, path):
    idle = builder.build(f"idle-{mpi.name}", mpi.mpicc, ["unseen_mpi.c"], "-Wl,--no-as-needed",
                         "-ldl")
    said = reason(path, *mpi.launcher(2), idle, env=mpi.env)
    assert "without calling MPI_Init" in said and "static" not in said


def test_a_launcher_whose_ranks_have_no_mpi(mpi, path):
    assert "runs no MPI program" in reason(path, *mpi.launcher(2), "true", env=mpi.env)


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_a_launcher_that_holds_the_environment_back(mpi, builder, path):
    said = reason(path, *mpi.launcher(2), "-genv", "LD_PRELOAD", "", builder.scenarios(mpi), "ring",
                  env=mpi.env)
    assert "not passed on" in said and "static" not in said


def test_a_program_that_is_linked_statically(mpi, builder, path):
    alone = builder.build("static", CC, ["unseen_mpi.c"], "-static", "-ldl", sanitized=False)
    assert f"{alone} is linked statically" in reason(path, *mpi.launcher(2), alone, env=mpi.env)


def test_a_program_that_a_script_does_not_find(path):
    said = reason(path, "sh", "-c", "no-such-program", status=127)
    assert "not found" in said and "static" not in said


def task(rank, size, path, name, *options, flags=()):
    """The command of a task in one and the same step of Slurm's."""
    return ["env", "SLURM_JOB_ID=7", "SLURM_STEP_ID=0", f"SLURM_PROCID={rank}",
            f"SLURM_STEP_NUM_TASKS={size}", tarc_path(), "run", "-o", path, *options, "--",
            program("support/locality"), path, name, "join", *flags]


@pytest.fixture
def held():
    """held(command, line) starts it and waits for that line. It ends when its input does."""
    started = []

    def start(command, line="open\t0\t\n"):
        started.append(subprocess.Popen(command, text=True, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        assert started[-1].stdout.readline() == line
        return started[-1]
    yield start
    for process in started:
        if process.returncode is None:
            process.communicate("", TIMEOUT)


def test_the_last_rank_to_end_counts_them_all(path, held):
    slow = held(task(2, 3, path, "2", flags=["hold"]))
    assert [run(*task(rank, 3, path, rank)).stderr for rank in (0, 1)] == ["", ""]
    assert re.fullmatch(r".*: 12 events from 3 ranks, [\d.]+ Ki?B\n",
                        slow.communicate("", TIMEOUT)[1])
    assert sorted(os.listdir(path)) == ["anchor", "index", "parts"]


def test_ranks_that_start_after_others_have_ended(path):
    assert "ended on 1 of 2 ranks, and others may still run" in run(*task(1, 2, path, "1")).stderr
    last = run(*task(0, 2, path, "0")).stderr
    assert "from 2 ranks" in last and "others" not in last
    assert names_in(path) == ["0", "1"] and tarc_json("info", path)["indexed"]


@pytest.mark.parametrize("ranks", [[0], [0, 1]])
def test_a_second_run_in_one_job_step(path, ranks):
    """Rank 0 alone is the shell of `srun -n 2 --pty bash`."""
    for rank in ranks:
        run(*task(rank, 2, path, "first"))
    for rank in ranks:
        refused = run(*task(rank, 2, path, "second"), status=1)
        assert "already exists" in refused.stderr and refused.stdout == ""
    assert names_in(path) == ["first"] * len(ranks)
    for rank in ranks:
        run(*task(rank, 2, path, "third", "--force"))
    assert names_in(path) == ["third"] * len(ranks)


def test_force_waits_for_the_other_ranks_to_end_the_previous_command(path, held):
    slow = held(task(1, 2, path, "first", flags=["hold"]))
    run(*task(0, 2, path, "first"))
    with subprocess.Popen(task(0, 2, path, "second", "--force"),
                          stdout=subprocess.DEVNULL) as second:
        assert "8 events from 2 ranks" in slow.communicate("", TIMEOUT)[1]
        run(*task(1, 2, path, "second", "--force"))
        assert second.wait(TIMEOUT) == 0
    assert names_in(path) == ["second"] * 2


def test_force_waits_for_a_rank_that_is_late_for_the_previous_command(path):
    for rank in (0, 1):
        run(*task(rank, 3, path, "first"))
    with subprocess.Popen(task(0, 3, path, "second", "--force"),
                          stdout=subprocess.DEVNULL) as second:
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(0.5)
        assert "12 events from 3 ranks" in run(*task(2, 3, path, "first")).stderr
        assert second.wait(TIMEOUT) == 0
    assert names_in(path) == ["second"]


@pytest.mark.parametrize("name_is_taken", [False, True])
@pytest.mark.parametrize("ranks", [1, 2])
def test_an_archive_that_is_moved_meanwhile(path, held, ranks, name_is_taken):
    tasks = [held(task(rank, ranks, path, str(rank), flags=["hold"])) for rank in range(ranks)]
    moved = path.parent / "else where/moved.tarc"
    moved.parent.mkdir()
    path.rename(moved)
    if name_is_taken:
        run(program("support/locality"), path, "other")
        (path / "index").unlink()
    said = "".join(each.communicate("", TIMEOUT)[1] for each in tasks)
    assert re.fullmatch(re.escape(f"tarc run: {moved} (moved from {path}): {4 * ranks} events") +
                        r" from \d ranks?, [\d.]+ (Ki)?B\n", said)
    assert sorted(os.listdir(moved)) == ["anchor", "index", "parts"]
    assert path.exists() == name_is_taken and not (path / "index").exists()


def test_an_empty_archive_is_removed_where_it_is_now(path):
    assert "no MPI program" in reason(path, "mv", path, path.with_name("moved.tarc"))
    assert not path.with_name("moved.tarc").exists()


@pytest.mark.parametrize("successor, said", [
    ("true", "was deleted"), ('mv "$1.other" "$1"', "was deleted"),
    ('"$0" "$1" again join', "4 events from 1 rank")])
def test_an_archive_that_is_deleted_meanwhile(path, successor, said):
    run(program("support/locality"), f"{path}.other", "other")
    (line,) = tarc("run", "-o", path, "sh", "-c", f'rm -r "$1"; {successor}',
                   program("support/locality"), path).stderr.splitlines()
    assert said in line and str(path) in line


def test_the_watch_for_a_hang_follows_the_archive(path):
    log = path.with_name("log")
    script = 'mv "$0" "$0.moved"; until grep -q "yet" "$1"; do sleep 0.05; done'
    run("sh", "-c", 'exec "$@" 2>"$0"', log, tarc_path(), "run", "-o", path, "--hang-after",
        "500ms", "sh", "-c", script, path, log)
    assert "no process has opened the archive yet" in log.read_text()


def replacements(path):
    other = path.with_name("other.tarc")
    run(program("support/locality"), other, "other")
    return [["run", "--force", "-o", path, "true"], ["merge", "--force", "-o", path, other],
            ["recover", "--force", "-o", path, other],
            ["convert", "--force", "--from", "1ns", other, path]]


def test_force_spares_an_archive_that_a_process_writes(path, locality):
    writer = locality(path, "live", "hold")
    assert writer.result("open") == FINE
    commands = replacements(path)
    for command in commands:
        assert f"process {writer.process.pid} on" in tarc(*command, status=1).stderr
    assert writer.finish() == FINE and names_in(path) == ["live"]
    tarc(*commands[1])
    assert names_in(path) == ["other"]


def test_force_spares_a_run_that_has_opened_nothing_yet(path, held):
    script = f'echo waiting; cat; {shlex.quote(str(program("support/locality")))} "$0" late join'
    waiting = held([tarc_path(), "run", "-o", path, "sh", "-c", script, path], "waiting\n")
    for command in replacements(path):
        assert "still running" in tarc(*command, status=1).stderr
    waiting.communicate("", TIMEOUT)
    assert names_in(path) == ["late"]


def test_force_spares_a_run_of_the_same_rank_and_step(path, held):
    first = held(task(0, 2, path, "first", flags=["hold"]))
    assert "still running" in run(*task(0, 2, path, "second", "--force"), status=1).stderr
    first.communicate("", TIMEOUT)
    assert names_in(path) == ["first"]


@pytest.mark.parametrize("fault, status", [("interpreter", 127), ("loader", 127), ("busy", 126)])
def test_force_spares_an_archive_if_the_command_cannot_start(path, tmp_path, fault, status):
    run(program("support/locality"), path, "old")
    command, binary = tmp_path / "command", Path("/bin/true").read_bytes()
    command.write_bytes({"interpreter": b"#!/no/such/interpreter\n", "busy": binary,
                         "loader": binary.replace(b"/ld-linux", b"/no-linux", 1)}[fault])
    command.chmod(0o755)
    with command.open("ab" if fault == "busy" else "rb"):
        assert "cannot run" in tarc("run", "--force", "-o", path, command, status=status).stderr
    assert names_in(path) == ["old"]


def test_force_runs_the_command_once(path):
    run(program("support/locality"), path, "old")
    assert tarc("run", "--force", "-o", path, "echo", "once").stdout == "once\n"


def test_force_replaces_a_run_that_was_killed(path):
    tarc("run", "-o", path, "sh", "-c", '"$0" "$1" killed join die; kill -KILL $PPID',
         program("support/locality"), path, status=-9)
    tarc("run", "--force", "-o", path, program("support/locality"), path, "next", "join")
    assert names_in(path) == ["next"]


@pytest.mark.parametrize("given, kept", [
    ("-n 2 --export=NONE", []), ("--export NIL -l", []), ("-lJ env --exp=A,B=1", ["A", "B=1"]),
    ("--nodes 2 --label --export=A", ["A"]), ("-n1 true : --export=none", [])])
def test_what_srun_is_told_to_export(path, tmp_path, given, kept):
    srun = tmp_path / "srun"
    srun.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    srun.chmod(0o755)
    words = tarc("run", "-o", path, srun, *given.split(), "true", "--export=NONE").stdout.split()
    assert words[-2:] == ["true", "--export=NONE"]
    (listed,) = (word.removeprefix("--export=").split(",") for word in words if "TARC_" in word)
    names = {item.partition("=")[0] for item in listed}
    assert {"LD_PRELOAD", "TARC_OUTPUT", "TARC_JOB"} <= names
    assert [item for item in listed if not item.startswith(("TARC_", "LD_", "ASAN_"))] == kept
