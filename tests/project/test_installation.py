"""What is installed beside the libraries: CMake's package, man pages and bash completion."""

import re
import shlex

import pytest

from support.build import CC, CONFIG, SOURCE, STAGED, require, tarc_path
from support.listing import Listing
from support.process import run, tarc, tarc_json

pytestmark = pytest.mark.unsanitized

# An installed program must find its libraries by itself.
NO_LIBRARY_PATH = {"LD_LIBRARY_PATH": ""}


def installed(pattern):
    (path,) = STAGED.rglob(pattern)
    return path


def verbs():
    return re.findall(r"^  (\w+) ", tarc("--help").stdout.split("Verbs:")[1].split("\n\n")[0], re.M)


def options(*verb):
    return sorted(re.findall(r"^  (?:-., |    )(--[\w-]+=?)", tarc(*verb, "--help").stdout, re.M))


def cmake(directory, *lines, status=0):
    (directory / "CMakeLists.txt").write_text(
        "\n".join(["cmake_minimum_required(VERSION 3.13)", *lines, ""]))
    return run(require("cmake"), "-S", directory, "-B", directory / "out", status=status,
               env={"CC": shlex.join(CC), "CMAKE_PREFIX_PATH": installed("bin/tarc").parents[1]})


def test_outside_programs_build_with_cmake(mpi, tmp_path):
    target = "mpi" if mpi.name == CONFIG["build"]["mpi_default"] else f"mpi-{mpi.name}"
    cmake(tmp_path, "project(outside C)", "find_package(tarc 0.1 REQUIRED)",
          f"find_package(tarc REQUIRED COMPONENTS {target} analysis merge pmpi)",
          *(f'add_executable({name} "{SOURCE}/examples/{name}.c")\n'
            f"target_link_libraries({name} PRIVATE tarc::{library})"
            for name, library in (("serial", "tarc"), ("heat", target))))
    run("cmake", "--build", tmp_path / "out")
    run(tmp_path / "out/serial", cwd=tmp_path, env=NO_LIBRARY_PATH)
    Listing(tmp_path / "serial.tarc").assert_whole(1)
    mpi.run(2, tmp_path / "out/heat", cwd=tmp_path, env=NO_LIBRARY_PATH)
    assert tarc_json("info", tmp_path / "heat.tarc")["ranks"] == 2


@pytest.mark.parametrize("demand, message", [
    ("99", "requested version"), ("COMPONENTS fortran", "no component 'fortran'")])
def test_cmake_says_what_this_tarc_lacks(tmp_path, demand, message):
    result = cmake(tmp_path, "project(outside NONE)", f"find_package(tarc {demand} REQUIRED)",
                   status=1)
    assert message in " ".join(result.stderr.split())


def test_the_back_end_of_another_mpi_does_not_link(mpi, tmp_path):
    other = "mpich" if mpi.name == "openmpi" else "openmpi"
    if not CONFIG[other]["mpicc"]:
        pytest.skip(f"configured without {other}")
    result = run(mpi.mpicc, SOURCE / "examples/heat.c", "-o", tmp_path / "heat",
                 f"-I{installed('bin/tarc').parents[1]}/include",
                 installed(f"libtarc-mpi-{other}.so"), installed("libtarc.so"), status=1)
    assert f"tarc_mpi_collective_{mpi.name}" in result.stderr


def test_man_pages_say_all_that_the_help_says():
    assert len(verbs()) >= 6
    for verb in [[], *([name] for name in verbs())]:
        page = installed(f"man1/{'-'.join(['tarc', *verb])}.1")
        shown = run(require("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", page)
        assert shown.stderr == ""
        assert {"NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXAMPLES"} <= set(
            shown.stdout.splitlines())
        text = " ".join(shown.stdout.split())
        for line in tarc(*verb, "--help").stdout.splitlines():
            if not re.match("Mandatory or optional|for any corresponding|Verbs:|Examples:", line):
                assert " ".join(re.sub("^(Usage|  or):|:$", "", line).split()) in text


def test_a_sentence_of_two_lines_stays_in_one_section():
    shown = run(require("groff"), "-man", "-Tascii", "-P-cbou", installed("man1/tarc.1")).stdout
    assert "the archive is unfinished or damaged." in " ".join(shown.split())


def test_the_manual_is_installed_with_all_that_the_readme_links_to():
    readme = installed("doc/tarc/README.md")
    links = re.findall(r"\]\(([^)#]+)", readme.read_text())
    assert "doc/interface.md" in links
    assert [link for link in links if not (readme.parent / link).exists()] == []


def complete(*words):
    script = ('source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); '
              '_tarc "$1" "${!#}"; printf "%s\\n" "${COMPREPLY[@]}"')
    result = run("bash", "-c", script, "bash", installed("completions/tarc"), tarc_path(), *words)
    assert result.stderr == ""
    return sorted(set(result.stdout.split()))


def test_completion_knows_every_verb_and_option():
    assert complete("") == complete("help", "") == sorted(verbs())
    assert complete("--") == options() == ["--help", "--usage", "--version"]
    for verb in verbs():
        assert complete(verb, "--") == options(verb)


@pytest.mark.parametrize("line, offered", [
    ("ver", ["verify"]), ("print --def", ["--definitions"]), ("print --ra", ["--rank=", "--raw"]),
    ("info ver", []), ("run -o a --hang", ["--hang-after="]), ("run -o sha256su", []),
    ("run --output = sha256su", []), ("run --output sha256su", []),
    ("run --force sha256su", ["sha256sum"]), ("run --output = a -- sha256su", ["sha256sum"]),
    ("run -o a sha256su", ["sha256sum"]), ("run -o a mpirun --hang", [])])
def test_completion(line, offered):
    assert complete(*line.split()) == offered
