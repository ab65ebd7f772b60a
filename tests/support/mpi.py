"""The real MPIs that configure found."""

import os

import pytest

from .build import CONFIG, program
from .process import run

FLAVOURS = ("openmpi", "mpich")

# All ranks are on this machine, and they outnumber its cores.
_SETTINGS = {
    "openmpi": {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    },
    "mpich": {"MPIR_CVAR_POLLS_BEFORE_YIELD": "1"},
}


class Mpi:
    """One MPI. `mpicc`, `mpifc` and `mpirun` are paths, and `env` is what a launch needs."""

    def __init__(self, flavour):
        self.name = flavour
        self.mpicc, self.mpifc, self.mpirun = (
            CONFIG[flavour][tool] for tool in ("mpicc", "mpifc", "mpirun"))
        if not self.mpicc and not os.environ.get("CI"):
            pytest.skip(f"configured without {flavour}")
        if not self.mpicc or not self.mpirun:
            pytest.fail(f"configure found no {flavour} with a launcher", pytrace=False)
        # Both MPIs leak, from plug-ins that are unloaded before a suppression could name them.
        self.env = {**_SETTINGS[flavour],
                    "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}

    def program(self, name):
        """This MPI's build of a program of the tests."""
        return program(f"{name}-{self.name}")

    def launcher(self, ranks):
        """The start of a command line. Run it with `env`."""
        return [self.mpirun, "-n", str(ranks)]

    def run(self, ranks, *command, env=None, **options):
        """Like process.run(), on several ranks."""
        return run(*self.launcher(ranks), *command, env={**self.env, **(env or {})}, **options)
