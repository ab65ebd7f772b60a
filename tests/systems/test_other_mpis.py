"""The hooks of a family serve any library of it, and no other."""

import re
from collections import Counter
from pathlib import Path

import pytest

from support.build import CC
from support.mpi import Mpi
from support.tracing import SCENARIOS, trace, warnings

HERE = Path(__file__).parent
FACTS = ("rank", "kind", "in", "region", "receiver", "sender", "communicator", "msg_tag",
         "msg_length", "collective_op", "root", "size_sent", "size_received")


def story(archive):
    """Which sends are complete at once, and so are not waited for, is each MPI's own affair."""
    return [[event.get(fact) for fact in FACTS] for rank in range(2)
            for event in archive.events if event["rank"] == rank
            and not (event["kind"] == "WaitsFor" and event["reason"] == "send")]


@pytest.fixture(scope="module")
def expected(builder, tmp_path_factory):
    """The story of bindings.c under an MPI that tarc was built for."""
    mpi = Mpi("mpich")
    program = builder.build("bindings-mpich", mpi.mpicc, ["bindings.c"])
    return story(trace(mpi, 2, tmp_path_factory.mktemp("expected") / "a.tarc", program))


def test_a_program_is_traced_and_no_second_mpi_is_loaded(foreign, builder, tmp_path, expected):
    program = builder.build(f"bindings-{foreign.name}", CC, ["bindings.c"], *foreign.flags())
    archive = trace(foreign, 2, tmp_path / "a.tarc", "env", "LD_DEBUG=libs",
                    f"LD_DEBUG_OUTPUT={tmp_path}/loaded", program)
    assert warnings(archive.result) == [] and archive.matched_messages() == 12
    assert story(archive) == expected
    loaded = "".join(log.read_text() for log in tmp_path.glob("loaded.*"))
    assert re.findall(r"calling init: \S*/(libmpi(?!_ze_hooks)[^/\s]*)$", loaded, re.M) == [
        foreign.library.name] * 2


def test_an_mpi_that_a_plug_in_has_loaded_stays_local(foreign, builder, path, expected):
    library = builder.library(f"bindings-{foreign.name}.so", CC, "bindings.c", *foreign.flags())
    program = builder.build("plug_in", CC, [HERE / "plug_in.c"], "-ldl")
    assert story(trace(foreign, 2, path, program, library)) == expected


def test_fortran_under_intel_mpi(intel, builder, path, expected):
    program = builder.build("bindings-fortran-intel", "gfortran", ["bindings.F90"], "-w",
                            "-fallow-argument-mismatch", *intel.flags(intel.bindings))
    assert story(trace(intel, 2, path, program)) == expected


@pytest.mark.parametrize("name, ranks", [("messages", 2), ("collectives", 3), ("communicators", 4),
                                         ("windows", 2), ("files", 2)])
def test_intel_mpi_gives_the_records_that_mpich_does(intel, builder, tmp_path, name, ranks):
    def records(mpi, program):
        archive = trace(mpi, ranks, tmp_path / f"{mpi.name}.tarc", program, name,
                        tmp_path / f"{mpi.name}.data")
        assert warnings(archive.result) == []
        unpolled = [event for event in archive.events if event["kind"] not in (
            "Enter", "Leave", "WaitsFor", "MpiRequestTest")]
        return archive.matched_messages(), Counter(
            tuple(event.get(fact) for fact in FACTS) for event in unpolled)

    mpich = Mpi("mpich")
    assert (records(intel, builder.build("scenarios-intel", CC, SCENARIOS, *intel.flags()))
            == records(mpich, builder.scenarios(mpich)))


def test_the_standard_interface_runs_untraced(intel, builder, path):
    library = intel.library.with_name("libmpi_abi.so.1")
    program = builder.build("standard_abi", CC, [HERE / "standard_abi.c"], library,
                            f"-Wl,-rpath,{library.parent}")
    result = trace(intel, 2, path, program).result
    (warning,) = warnings(result)
    assert result.stdout == "2 ranks\n" * 2 and not path.exists()
    assert "(Intel(R) MPI Library" in warning and "neither Open MPI's binary interface" in warning


def test_the_members_of_open_mpi_5s_groups_can_be_read(renamed_open_mpi, builder):
    program = builder.process_names("process_names-5", CC, *renamed_open_mpi.flags())
    assert renamed_open_mpi.run(4, program).stdout == "4 names\n"
