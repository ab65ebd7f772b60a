"""A real program with MPI and OpenMP, as Debian ships it: stripped, and built for Open MPI."""

import pytest

from support.build import require
from support.mpi import Mpi
from support.process import run, tarc
from support.tracing import trace

from water_box import MDRUN, SETTINGS, write_water


@pytest.mark.unsanitized
def test_gromacs_on_two_ranks_of_two_threads(tmp_path, path):
    require(MDRUN[0])
    write_water(tmp_path, nanometres=3, steps=10)
    archive = trace(Mpi("openmpi"), 2, path, *MDRUN, env=SETTINGS, cwd=tmp_path)
    assert "Finished mdrun" in (tmp_path / "md.log").read_text()
    assert archive.matched_messages() > 0
    stats = archive.ask("stats")
    assert [(row["rank"], row["name"]) for row in stats["threads"]] == [
        (rank, name) for rank in (0, 1) for name in ("main thread", "OpenMP thread 1")]
    calls = {row["region"]: row["calls"] for row in stats["regions"]}
    kernels = [count for name, count in calls.items() if "dispatchNonbondedKernel" in name]
    assert sum(kernels) >= 4 * 11
    tarc("convert", path, tmp_path / "a.otf2")
    run(require("otf2-print"), "-Werror", "--silent", tmp_path / "a.otf2")
