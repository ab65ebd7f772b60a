"""Debian's EZTrace, unchanged, through the drop-in."""

import collections
import re
from pathlib import Path

import pytest

from support.build import require, tarc_path
from support.mpi import Mpi
from support.process import run, tarc, tarc_json

pytestmark = pytest.mark.unsanitized

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def counts(anchor):
    """How many events each location has of each kind and, for Enter and Leave, of each region."""
    output = run(require("otf2-print"), anchor).stdout
    events = re.findall(r'^([A-Z_]+) +(\d+) +\d+ *(Region: "[^"]*")?', output, re.M)
    return collections.Counter(events)


def size(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def test_lammps_gives_the_same_events_in_a_ninth_of_the_space(tmp_path):
    mpi = Mpi("openmpi")
    (tmp_path / "in").write_text(re.sub(r"(?m)^run.*", "run 1500", MELT.read_text()))
    job = [*mpi.launcher(4), require("eztrace"), "-t", "openmpi",
           require("lmp"), "-in", "in", "-log", "none", "-screen", "none"]
    run(tarc_path(), "run", "--otf2", "-o", "melt.tarc", "--", *job, env=mpi.env, cwd=tmp_path)
    assert not list(tmp_path.rglob("*.otf2"))
    run(*job, env=mpi.env, cwd=tmp_path)

    expected = counts(tmp_path / "lmp_trace/eztrace_log.otf2")
    info = tarc_json("info", tmp_path / "melt.tarc")
    assert (info["ranks"], info["worlds"], info["complete"]) == (4, 1, True)
    assert info["events"] == sum(expected.values()) > 390000
    tarc("convert", tmp_path / "melt.tarc", tmp_path / "converted/traces.otf2")
    assert counts(tmp_path / "converted/traces.otf2") == expected
    assert size(tmp_path / "lmp_trace") >= 9 * size(tmp_path / "melt.tarc")
