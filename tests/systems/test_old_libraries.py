"""The build for glibc 2.28 and json-c 0.13, whose programs run on that glibc."""

import json
import re

import pytest

from support.build import BUILD, SOURCE, require
from support.process import run, tarc_json
from support.tracing import Trace, warnings


class OldBuild:
    def __init__(self, systems):
        self.directory = systems / "build"
        self.libraries = self.directory / ".libs"
        self.sysroot = systems / "rhel8/x86_64-conda-linux-gnu/sysroot"
        self.binaries = [self.libraries / "tarc", *self.libraries.glob("*.so")]

    def run(self, *command, env=None, **options):
        return run(*command, env={"LD_LIBRARY_PATH": self.libraries, **(env or {})}, **options)

    def tarc(self, *arguments, **options):
        return self.run(self.libraries / "tarc", *arguments, **options)


@pytest.fixture(scope="module")
def old(systems):
    return OldBuild(systems)


@pytest.fixture(scope="module")
def sorted_by_intel(old, intel, tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "a.tarc"
    result = old.tarc("run", "-o", path, "--", *intel.launcher(2),
                      old.directory / "examples/sort-mpich", env=intel.env)
    return Trace(path, result)


def test_no_binary_needs_a_later_glibc(old):
    assert len(old.binaries) > 5
    for binary in old.binaries:
        symbols = run(require("objdump"), "-T", binary).stdout
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", symbols)), binary
        assert "GLIBC_2." in symbols or "libtarc-mpi-" in binary.name  # which calls only MPI


def test_the_old_loader_finds_every_symbol(old):
    """Before 2.34, some are in libdl, librt and libpthread, which a library must then name."""
    for binary in old.binaries:
        result = old.run(old.sysroot / "lib64/ld-2.28.so", "--library-path",
                         f"{old.sysroot}/lib64:{old.libraries}", binary,
                         env={"LD_TRACE_LOADED_OBJECTS": 1, "LD_WARN": 1, "LD_BIND_NOW": 1})
        assert f"libc.so.6 => {old.sysroot}/" in result.stdout
        assert result.stderr == "" and "not found" not in result.stdout, binary


def test_the_programs_run_on_the_old_libraries(old):
    for program in old.libraries / "tarc", old.directory / "examples/sort-mpich":
        loaded = old.run(program, env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout
        assert f"libc.so.6 => {old.sysroot}/" in loaded
        assert ("libjson-c.so.4 =>" in loaded) == (program.name == "tarc")


def test_a_job_is_traced(sorted_by_intel):
    assert warnings(sorted_by_intel.result) == [] and sorted_by_intel.matched_messages() > 0


@pytest.mark.parametrize("verb", ["info", "verify", "stats", "stuck"])
def test_both_builds_give_the_same_json(old, sorted_by_intel, verb):
    path = sorted_by_intel.path
    assert json.loads(old.tarc(verb, "--json", path).stdout) == tarc_json(verb, path)


def test_an_archive_is_written_merged_and_reported(old, sorted_by_intel, tmp_path):
    old.run(old.directory / "examples/.libs/serial", cwd=tmp_path)
    inputs = tmp_path / "serial.tarc", sorted_by_intel.path
    old.tarc("merge", "-o", tmp_path / "both.tarc", *inputs)
    assert tarc_json("verify", tmp_path / "both.tarc")["events"] == sum(
        tarc_json("info", each)["events"] for each in inputs)
    old.tarc("report", "-o", tmp_path / "both.html", tmp_path / "both.tarc")
    assert "MPI_Init" in (tmp_path / "both.html").read_text()


def test_what_needs_libotf2_compiles_too(old, tmp_path):
    """There is no package of libotf2 for that glibc, to link it with."""
    (tmp_path / "otf2").symlink_to("/usr/include/otf2")
    sources = sorted((SOURCE / "lib/otf2").rglob("*.c"))
    assert len(sources) > 10
    run("gcc", f"--sysroot={old.sysroot}", "-fsyntax-only", "-std=c11", "-Wall", "-Werror",
        "-D_GNU_SOURCE", "-DHAVE_OTF2", '-DPACKAGE_VERSION=""', f"-I{tmp_path}",
        '-DOTF2_LIBRARY=""', f"-I{old.sysroot.parents[1]}/include",
        *(f"-I{tree}/{part}" for tree in (SOURCE, BUILD) for part in ("include", "lib")), *sources)
