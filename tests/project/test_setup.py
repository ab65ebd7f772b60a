"""quickstart and configure on machines unlike this one. The package manager is a mock."""

import configparser
import os
import shutil
from pathlib import Path

import pytest

from support.build import SOURCE, require
from support.process import run

pytestmark = pytest.mark.unsanitized


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def bare(tmp_path):
    """The PATH of a machine with a shell and little else."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for tool in ("cat", "cksum", "cut", "dirname", "env", "grep", "ln", "mkdir", "realpath"):
        (directory / tool).symlink_to(require(tool))
    return directory


@pytest.fixture
def debian(bare):
    """It lacks two packages, and cannot install them."""
    script(bare / "dpkg-query", 'case "$*" in *libzstd-dev) echo not-installed;; '
                                '*valgrind) exit 1;; *) echo installed;; esac')
    script(bare / "apt-get", 'echo "apt-get $*"; exit 100')
    script(bare / "sudo", 'exec "$@"')
    return bare


def quickstart(path, verb, status=1):
    return run(SOURCE / "quickstart", verb, status=status, cwd="/",
               env={"PATH": path, "TARC_BUILD": path.parent / "build"})


def test_quickstart_names_what_is_missing_where_it_cannot_install(bare):
    message = quickstart(bare, "demo").stderr
    for need in ("program make", "library libzstd", "header mpi.h", "libjson-c-dev"):
        assert need in message
    assert "pytest" not in message


@pytest.mark.parametrize("verb, packages", [("demo", "libzstd-dev"),
                                            ("Test", "libzstd-dev valgrind")])
def test_quickstart_installs_only_what_is_missing(debian, verb, packages):
    result = quickstart(debian, verb)
    assert result.stdout.endswith(f"install -y --no-install-recommends {packages}\n")
    assert result.stderr.endswith(f"as root, run: apt-get install {packages}\n")


def test_quickstart_explains_its_usage(bare):
    assert "Usage" in quickstart(bare, "--help", status=0).stdout
    assert "Usage" in quickstart(bare, "tset", status=2).stderr


def test_quickstart_builds_elsewhere_for_a_path_with_spaces(debian, tmp_path):
    checkout = tmp_path / "my (new) checkout"
    script(checkout / "configure", 'echo "$0 in $PWD"; exit 7')
    shutil.copy(SOURCE / "quickstart", checkout)
    script(debian / "dpkg-query", "echo installed")
    for _ in range(2):
        output = run(checkout / "quickstart", "demo", status=7,
                     env={"PATH": debian, "TARC_BUILD": "", "XDG_CACHE_HOME": tmp_path / "cache"})
        assert output.stdout.startswith(f"source/configure in {tmp_path}/cache/tarc/build-")


def configure(tmp_path, *arguments, **options):
    # Through links, since configure refuses a source directory that holds a build.
    (tmp_path / "source").mkdir()
    for entry in SOURCE.iterdir():
        if entry.name != "config.status":
            (tmp_path / "source" / entry.name).symlink_to(entry)
    result = run("source/configure", "--disable-dependency-tracking", *arguments, cwd=tmp_path,
                 **options)
    found = configparser.ConfigParser(interpolation=None)
    found.read(tmp_path / "tests/build.ini")
    return found, result.stderr


def test_configure_identifies_a_clusters_plain_mpicc(mpi, tmp_path):
    module = tmp_path / "module"
    for name, real in (("mpicc", mpi.mpicc), ("mpif90", mpi.mpifc), ("mpiexec", mpi.mpirun)):
        script(module / name, f'exec {real} "$@"')
    other = "mpich" if mpi.name == "openmpi" else "openmpi"

    found, _ = configure(tmp_path, f"--without-{other}",
                         env={"PATH": f"{module}:{os.environ['PATH']}", "MPICC": ""})

    assert found["build"]["mpi_default"] == mpi.name
    assert [Path(found[mpi.name][tool]) for tool in ("mpicc", "mpifc", "mpirun")] == [
        module / "mpicc", module / "mpif90", module / "mpiexec"]
    assert found[other]["mpicc"] == ""
    assert f"tarc-mpi-{mpi.name}" in (tmp_path / "lib/mpi/tarc-mpi.pc").read_text()


def test_configure_refuses_a_wrapper_that_is_not_one(tmp_path):
    _, message = configure(tmp_path, "MPICC=true", status=1)
    assert "MPICC=true is not a working wrapper" in message
