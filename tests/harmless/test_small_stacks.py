"""The C++ interface, the OTF2 drop-in, MPI's calls and OpenMP's constructs on a stack of 8 KiB."""

import pytest

from promises import STACK_BYTES
from support.build import BUILD, LIBRARIES, SOURCE, program
from support.process import run, tarc, tarc_json
from support.tracing import trace

pytestmark = pytest.mark.unsanitized
HERE = SOURCE / "tests/harmless"


def test_guards(builder, path):
    guards = builder.build(
        "guards_on_small_stack", "c++", [HERE / "guards_on_small_stack.cc"], "-std=c++11", "-O2",
        "-Wl,-z,now", f"-I{SOURCE}/include", f"-I{BUILD}/include", f"-L{LIBRARIES}", "-ltarc")
    used, allocations = run(guards, path).stdout.split()
    assert int(used) <= STACK_BYTES and allocations == "0"
    assert tarc_json("info", path)["events"] == 120_000


def test_otf2s_writers(tmp_path):
    used, allocations = run(program("harmless/otf2_on_small_stack"), tmp_path).stdout.split()
    assert int(used) <= STACK_BYTES and allocations == "0"
    assert tarc_json("info", tmp_path / "a.tarc")["events"] == 160_000


def test_otf2s_writers_on_a_full_disk(tmp_path):
    result = run(program("harmless/otf2_on_small_stack"), tmp_path, 70_000)
    assert int(result.stdout.split()[0]) <= STACK_BYTES
    assert "tarc: error: " in result.stderr


def test_mpi_calls(mpi, builder, path):
    calls = builder.build(f"mpi_on_small_stack-{mpi.name}", mpi.mpicc,
                          [HERE / "mpi_on_small_stack.c"], "-O1")
    archive = trace(mpi, 2, path, "env", "LD_BIND_NOW=1", calls)
    used = [tuple(map(int, line.split())) for line in archive.result.stdout.splitlines()]
    assert len(used) == 6
    assert all(traced <= untraced + STACK_BYTES for untraced, traced in used), used
    assert archive.matched_messages() == 2 * 20_050


def test_openmp_constructs(builder, path):
    constructs = builder.build("openmp_on_small_stack", "gcc", [HERE / "openmp_on_small_stack.c"],
                               "-O1", "-fopenmp")
    settings = {"LD_BIND_NOW": "1", "OMP_WAIT_POLICY": "passive"}
    untraced = int(run(constructs, env=settings).stdout)
    traced = int(tarc("run", "-o", path, "--", constructs, env=settings).stdout)
    assert traced <= untraced + STACK_BYTES
    assert tarc_json("info", path)["events"] > 100_000
