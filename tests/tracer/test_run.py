"""tarc run: its archive, its command, and launchers around it and inside it."""

import re
import shutil
import signal
import subprocess

import pytest

from support.build import LIBRARIES, tarc_path
from support.process import run
from support.tracing import Trace, trace, warnings

only_open_mpi = pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)


def snapshot(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_it_ends_with_one_line_and_refuses_to_overwrite(mpi, builder, tmp_path):
    path, command = tmp_path / "new dir/é.tarc", [builder.scenarios(mpi), "ring"]
    archive = trace(mpi, 2, f"{path}/", *command)
    assert archive.result.stdout == "ring ended\n"
    assert re.fullmatch(rf"tarc run: {path}/: {archive.info['events']} events from 2 ranks, "
                        r"[\d.]+ Ki?B\n", archive.result.stderr)
    before = snapshot(path)
    refused = trace(mpi, 2, path, *command, status=1).result
    assert refused.stdout == "" and "--force" in refused.stderr and snapshot(path) == before
    assert trace(mpi, 1, path, *command, options=["--force"]).info["ranks"] == 1


def test_force_removes_only_an_archive(tarc, tmp_path):
    (tmp_path / "results").write_text("precious")
    for path in tmp_path, tmp_path / "results":
        assert tarc("run", "--force", "-o", path, "echo", "started", status=1).stdout == ""
    assert (tmp_path / "results").read_text() == "precious"


@pytest.mark.parametrize("options", [[], ["--independent"]])
def test_one_tarc_run_for_each_rank(mpi, builder, tmp_path, options):
    path = tmp_path / "a.tarc"

    def launch(ranks, *more, **run_options):
        return mpi.run(ranks, tarc_path(), "run", "-o", path, *options, *more, "--",
                       builder.scenarios(mpi), "ring", **run_options)

    assert len(launch(3).stderr.splitlines()) == 1
    assert Trace(path).matched_messages() == 9 and Trace(path).info["worlds"] == 1
    before = snapshot(path)
    refused = launch(3, status=None)
    assert refused.returncode != 0 and "already exists" in refused.stderr
    assert "ended" not in refused.stdout and snapshot(path) == before
    launch(2, "--force")
    assert Trace(path).matched_messages() == 6


@only_open_mpi
def test_workers_are_traced_when_each_rank_has_its_own_tarc_run(mpi, builder, tmp_path):
    mpi.run(2, tarc_path(), "run", "-o", tmp_path / "a.tarc", builder.scenarios(mpi), "spawn")
    assert Trace(tmp_path / "a.tarc").matched_messages() == 24


@pytest.mark.parametrize("options", [[], ["--independent"]])
def test_two_launches_of_one_command_are_two_worlds(tarc, mpi, builder, tmp_path, options):
    tarc("run", "-o", tmp_path / "a.tarc", *options, "--", "sh", "-c", 'cd / && "$@" && "$@"', "sh",
         *mpi.launcher(2), builder.scenarios(mpi), "ring", env=mpi.env)
    archive = Trace(tmp_path / "a.tarc")
    assert archive.info["worlds"] == 2 and archive.matched_messages() == 12


@pytest.mark.parametrize("option", ["--independent", "--deadline=0.3s"])
def test_a_partly_traced_job(mpi, builder, tmp_path, option):
    command = [builder.scenarios(mpi), "ring"]
    result = mpi.run(1, *command, ":", "-n", "2", tarc_path(), "run", option,
                     "-o", tmp_path / "a.tarc", "--", *command)
    # Without the flag, MPI may remark on the tracer's unanswered messages.
    assert "ring ended\n" in result.stdout and ("dead" in option or result.stdout.count("\n") == 1)
    assert ["--independent" in line for line in warnings(result)] == [True] * ("dead" in option)
    archive = Trace(tmp_path / "a.tarc", status=3)
    assert [event["rank"] for event in archive.of("MpiIsend")].count(1) == 3
    assert archive.info["ranks"] == 2 and archive.ask("verify")["messages"] == 3


@only_open_mpi
@pytest.mark.parametrize("own_option, own_list", [
    ([], {}), (["-x", "HOME"], {}), ([], {"OMPI_MCA_mca_base_env_list": "HOME"})])
def test_settings_reach_ranks_on_other_hosts(mpi, builder, tmp_path, own_option, own_list):
    """The remote shell is a script that, like ssh, starts with an empty environment."""
    shell = tmp_path / "remote-shell"
    shell.write_text(f'#!/bin/sh\nshift\necho used > "{tmp_path}/used"\n'
                     f'exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="{tmp_path}" sh -c "$*"\n')
    shell.chmod(0o755)
    archive = trace(mpi, 2, tmp_path / "n=2 é.tarc", "--mca", "plm_rsh_agent", shell, *own_option,
                    "--host", "127.0.0.2:2", builder.scenarios(mpi), "ring",
                    options=["--exclude", "MPI_Irecv"],
                    env={"OMPI_MCA_oob_tcp_if_include": "lo", **own_list})
    assert (tmp_path / "used").exists()
    assert archive.matched_messages() == 6 and "MPI_Irecv" not in archive.calls()


@pytest.mark.parametrize("directory", ["lib64", "my prefix/lib"])
def test_the_libraries_are_found_wherever_they_are(mpi, builder, tmp_path, directory):
    moved = tmp_path / directory
    moved.mkdir(parents=True)
    for library in LIBRARIES.glob("libtarc*.so*"):
        shutil.copy(library, moved, follow_symlinks=False)
    archive = trace(mpi, 1, tmp_path / "a.tarc", "sh", "-c", 'cat /proc/$$/maps && exec "$0" ring',
                    builder.scenarios(mpi), env={"LD_LIBRARY_PATH": moved})
    assert f"{moved}/libtarc-pmpi.so" in archive.result.stdout and archive.matched_messages() == 3


def test_a_command_without_mpi_keeps_its_status_and_leaves_no_archive(tarc, tmp_path):
    path = tmp_path / "a.tarc"
    result = tarc("run", "-o", path, "sh", "-c", 'cat; echo "$1"', "sh", "--force", input="in ")
    assert result.stdout == "in --force\n"
    assert "nothing was traced: no process had an event" in result.stderr
    assert "failed" in tarc("run", "-o", path, "sh", "-c", "exit 42", status=42).stderr
    tarc("run", "-o", path, "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)
    assert not path.exists()


@pytest.mark.parametrize("command, status, cause", [
    ("no-such-command", 127, "command not found"), ("./absent", 127, "No such file"),
    ("./text", 126, "Permission denied"), ("text", 126, "Permission denied"),
    ("/", 126, "Is a directory"), ("./script", 127, "No such file")])
def test_a_command_that_cannot_run(tarc, tmp_path, command, status, cause):
    (tmp_path / "text").touch()
    (tmp_path / "script").write_text("#!/no/such/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    result = tarc("run", "-o", "a.tarc", command, status=status, cwd=tmp_path,
                  env={"PATH": f"/bin:{tmp_path}"})
    assert cause in result.stderr and not (tmp_path / "a.tarc").exists()


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_signals_are_passed_on(tmp_path, name):
    script = f"trap 'exit 7' {name}; echo ready; for _ in $(seq 600); do sleep 0.1; done"
    command = [tarc_path(), "run", "-o", tmp_path / "a.tarc", "sh", "-c", script]
    number = getattr(signal, f"SIG{name}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
        assert process.wait() == 7


@pytest.mark.parametrize("arguments, cause", [
    (["true"], "which archive"), (["-o", "a"], "which command"), (["-o", "", "true"], "archive"),
    (["-o", "a", "--clock", "wall", "true"], "cycles or monotonic"),
    (["-o", "a", "--deadline", "soon", "true"], "--deadline")])
def test_wrong_usage(tmp_path, arguments, cause):
    assert cause in run(tarc_path(), "run", *arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
