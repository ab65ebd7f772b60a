"""The release and today's build, each as an installation."""

import fcntl
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from support.build import BUILD, CC, SOURCE, require
from support.process import run

COMMIT = "74284fc3dfd87f06beea3217a294d53b12e33db7"
HERE = Path(__file__).parent
CACHE = BUILD / "released"


class Installation:
    def __init__(self, root):
        (self.command,) = root.rglob("bin/tarc")
        (description,) = root.rglob("tarc.pc")
        self.prefix, self.libraries = self.command.parents[1], description.parents[1]
        self.headers = self.prefix / "include"
        self.env = {"LD_LIBRARY_PATH": self.libraries, "PKG_CONFIG_PATH": description.parent}

    def run(self, *command, env=None, mpi=None, ranks=2, **options):
        """Runs a program on these libraries, and sees that the loader took no others of tarc's."""
        with tempfile.TemporaryDirectory() as logs:
            env = {**self.env, "LD_BIND_NOW": 1, "LD_DEBUG": "libs",
                   "LD_DEBUG_OUTPUT": f"{logs}/loader", **(env or {})}
            result = (mpi.run(ranks, *command, env=env, **options) if mpi
                      else run(*command, env=env, **options))
            log = "".join(path.read_text() for path in Path(logs).iterdir())
        loaded = re.findall(r"calling init: (.*/libtarc[^/\n]*)\n", log)
        assert {Path(path).resolve().parent for path in loaded} == {self.libraries.resolve()}
        return result

    def tarc(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)

    def read(self, *arguments):
        """The output of a verb, on an archive that need not be whole."""
        result = self.tarc(*arguments, status=None)
        assert result.returncode in (0, 3), result.stderr
        return result.stdout

    def flags(self, package):
        return shlex.split(run("pkg-config", "--cflags", "--libs", package, env=self.env).stdout)


class Release(Installation):
    def __init__(self):
        build_once()
        super().__init__(CACHE / "prefix")
        self.source = CACHE / "source"

    def program(self, source, package="tarc", compiler=CC):
        """Compiled against the release. Optimised, so that it holds the release's inline code."""
        source = self.source / source
        kept = CACHE / f"{source.stem}-{Path(compiler[0]).name}-{source.stat().st_mtime_ns}"
        if not kept.exists():
            made = f"{kept}.{os.getpid()}"
            run(*compiler, "-O2", "-D_GNU_SOURCE", "-pthread", source, "-o", made,
                *(self.flags(package) if package else []), env=self.env)
            os.rename(made, kept)
        return kept


def has_history():
    if not (SOURCE / ".git").exists():
        return False
    found = run(require("git"), "-C", SOURCE, "rev-parse", "-q", "--verify", f"{COMMIT}^{{commit}}",
                status=None)
    assert found.returncode in (0, 1), found.stderr
    return found.returncode == 0


def build_once():
    """Configured like today's build, and kept until that or the recipe changes."""
    if not has_history():
        pytest.skip(f"no git history to take the release {COMMIT[:7]} from")
    options = run(BUILD / "config.status", "--config").stdout
    recipe, done = COMMIT + options + (HERE / "build").read_text(), CACHE / "recipe"
    with open(BUILD / "tests/build.ini", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != recipe:
            shutil.rmtree(CACHE, ignore_errors=True)
            run(HERE / "build", COMMIT, CACHE, *shlex.split(options), timeout=1200)
            done.write_text(recipe)
