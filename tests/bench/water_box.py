"""An input for GROMACS: a cube of water, from the files that come with it."""

import re
from pathlib import Path

from mpi_overhead import output_of

MDRUN = ["gmx_mpi", "-quiet", "mdrun", "-s", "water.tpr", "-ntomp", "2", "-pin", "off",
         "-reprod", "-noconfout"]

# Its two ranks have two threads each, whatever the machine.
SETTINGS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive",
            "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_mpi_yield_when_idle": "1"}


def write_water(directory: Path, nanometres: float = 4, steps: int = 800) -> None:
    output_of(["gmx", "-quiet", "solvate", "-cs", "spc216.gro", "-box", str(nanometres), "-o",
               "water.gro"], str(directory))
    molecules = len(re.findall(r"SOL +OW", (directory / "water.gro").read_text()))
    (directory / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        f"[ system ]\nwater\n[ molecules ]\nSOL {molecules}\n")
    (directory / "grompp.mdp").write_text(
        f"nsteps = {steps}\ndt = 0.001\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n"
        "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\nld-seed = 1\n")
    output_of(["gmx", "-quiet", "grompp", "-c", "water.gro", "-o", "water.tpr"], str(directory))
