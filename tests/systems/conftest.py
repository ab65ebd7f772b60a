"""What .ci/systems has installed and built, and the MPIs that tarc was not built for."""

import os
import shutil
from pathlib import Path

import pytest

from support.mpi import Mpi
from support.process import run


@pytest.fixture(scope="session")
def systems():
    if "TARC_TEST_SYSTEMS" not in os.environ:
        pytest.fail("these tests are run by .ci/systems", pytrace=False)
    return Path(os.environ["TARC_TEST_SYSTEMS"])


class Foreign(Mpi):
    """An MPI whose programs are compiled with the headers of its family, and linked with `library`,
    or for Fortran also with `bindings`."""

    def __init__(self, name, family, library, mpirun=None, bindings=None, env=None):
        super().__init__(family)
        self.name, self.family, self.library, self.bindings = name, family, library, bindings
        self.mpirun = mpirun or self.mpirun
        self.env.update(env or {})
        self.includes = [word for word in run(self.mpicc, "-show").stdout.split()
                         if word.startswith("-I")]

    def flags(self, *libraries):
        return [*self.includes, *libraries, self.library, f"-Wl,-rpath,{self.library.parent}"]


@pytest.fixture(scope="session")
def intel(systems):
    prefix = systems / "intel"
    return Foreign("intel", "mpich", prefix / "lib/libmpi.so.12", prefix / "bin/mpiexec.hydra",
                   prefix / "lib/libmpifort.so.12",
                   {"I_MPI_ROOT": prefix, "I_MPI_FABRICS": "shm", "I_MPI_HYDRA_BOOTSTRAP": "fork",
                    "I_MPI_HYDRA_IFACE": "lo", "I_MPI_PIN": "0", "I_MPI_THREAD_YIELD": "1",
                    "I_MPI_SPIN_COUNT": "1", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo",
                    "FI_PROVIDER_PATH": prefix / "lib"})


def renamed(systems, library, copy):
    shutil.copy(library, copy)
    run(systems / "rhel8/bin/patchelf", "--set-soname", copy.name, copy)
    return copy


@pytest.fixture(scope="session")
def renamed_mpich(systems):
    """Under the name that Cray's has."""
    library = run(Mpi("mpich").mpicc, "-print-file-name=libmpich.so").stdout.strip()
    return Foreign("renamed_mpich", "mpich",
                   renamed(systems, library, systems / "libmpi_gnu_91.so.12"))


@pytest.fixture(scope="session")
def renamed_open_mpi(systems):
    prefix = systems / "openmpi5"
    library = renamed(systems, prefix / "lib/libmpi.so.40", prefix / "lib/libmpi_vendor.so.3")
    return Foreign("renamed_open_mpi", "openmpi", library, prefix / "bin/mpirun",
                   env={"OMPI_MCA_btl": "self,sm", "OMPI_MCA_mca_base_component_path": os.devnull})


@pytest.fixture(scope="session", params=["intel", "renamed_mpich", "renamed_open_mpi"])
def foreign(request):
    return request.getfixturevalue(request.param)
