"""The tracer among the runtimes and tools that a process may have."""

from pathlib import Path

import pytest

from support.build import CC, LIBRARIES, require
from support.process import run
from support.tracing import Trace, trace, warnings

from openmp_programs import (HERE, PASSIVE, RUNTIMES, alone, check_consistent, compiled,
                             constructs, hybrid, traced)


def private_runtime(builder, letter):
    """A copy of libgomp under another name, as a Python wheel has."""
    name = f"libgom{letter}.so.1"
    original = Path(run(require("gcc"), "-print-file-name=libgomp.so.1").stdout.strip())
    copy = builder.directory / f"{name}.{id(builder)}"
    copy.write_bytes(original.read_bytes().replace(b"libgomp.so.1", name.encode()))
    return copy.rename(builder.directory / name)


def plugin(builder, name):
    runtime = RUNTIMES[name][1] if name in RUNTIMES else private_runtime(builder, name)
    code = compiled(builder, "clang" if name == "libomp" else "gcc", "plugin.c", "-fPIC")
    return builder.build(f"openmp-plugin-{name}.so", CC, [code], "-shared", runtime,
                         f"-Wl,-rpath,{builder.directory}", sanitized=False)


@pytest.mark.parametrize("plugins", [
    ["libgomp"], ["libomp"], ["a", "b"], ["a", "+b"], ["+a", "b"], ["a", "libomp", "libgomp"],
    ["a", "-", "b"]], ids=" ".join)
def test_runtimes_that_are_loaded_late_or_privately(builder, path, plugins):
    loader = builder.build("openmp-loader", CC, [HERE / "loader.c"], "-ldl", sanitized=False)
    words = [name if name == "-" else f"{'+' * name.count('+')}{plugin(builder, name.strip('+'))}"
             for name in plugins]
    archive = traced(path, loader, *words)
    loaded = len(plugins) - plugins.count("-")
    calls = 2 * loaded - plugins.count("-")
    assert archive.result.stdout == "12\n" * calls
    check_consistent(archive)
    found = constructs(archive)
    assert found["omp parallel"] == found["omp barrier"] == found["omp critical"] == 3 * (
        loaded + calls)


@pytest.mark.parametrize("runtime", ["libomp", "gcc on libomp"])
@pytest.mark.parametrize("how", ["listed", "preloaded"])
def test_a_users_ompt_tool_keeps_working(builder, path, runtime, how):
    tool = builder.build("openmp-tool.so", require("clang"), [HERE / "own_tool.c"], "-shared",
                         "-fPIC", sanitized=False)
    variable = "OMP_TOOL_LIBRARIES" if how == "listed" else "LD_PRELOAD"
    result = traced(path, alone(builder, runtime), "known", env={variable: tool}).result
    assert result.stdout == "10 regions\n"
    (warning,) = warnings(result)
    assert "OpenMP is not recorded" in warning and not path.exists()


@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_switched_off(builder, mpi, path, runtime):
    off = {"options": ["--no-openmp"], "env": PASSIVE} if runtime == "libgomp" else {
        "env": {**PASSIVE, "TARC_OPENMP": "Off"}}
    archive = trace(mpi, 1, path, hybrid(builder, runtime, mpi), "early", **off)
    assert set(archive.calls()) == {"MPI_Init_thread", "MPI_Comm_rank", "MPI_Finalize"}
    assert len(archive.info["location_list"]) == 1 and warnings(archive.result) == []


def test_a_bad_switch_costs_one_warning(builder, path):
    archive = traced(path, alone(builder, "libgomp"), "vary", env={"TARC_OPENMP": "perhaps"})
    (warning,) = warnings(archive.result)
    assert "TARC_OPENMP is 'perhaps'" in warning and constructs(archive)["omp parallel"] == 30


def test_a_program_that_is_linked_with_the_tracer(builder, path):
    program = builder.build(
        "openmp-linked", CC, [compiled(builder, "g++", "objects.cc")], f"-L{LIBRARIES}",
        f"-Wl,-rpath-link,{LIBRARIES}", "-Wl,--as-needed", "-ltarc-pmpi", "-lgomp", "-lstdc++")
    assert run(program, env=PASSIVE).stderr == ""
    run(program, env={**PASSIVE, "TARC_OUTPUT": path})
    assert constructs(Trace(path))["omp task"] == 200
