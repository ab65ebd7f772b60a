"""The examples do what they say, from the build and against an installed tarc."""

import shlex
from collections import Counter

import pytest

from support.build import CC, CONFIG, SOURCE, STAGED, built
from support.listing import Listing
from support.process import run
from support.script import Script

EXAMPLES = SOURCE / "examples"


def check_serial(archive):
    listing = Listing(archive)
    listing.assert_whole(1)
    assert [(event.kind, event.region) for event in listing.events] == [
        ("Enter", "greet"), ("Leave", "greet")] * 10


def check_heat(archive):
    listing = Listing(archive)
    listing.assert_whole(4)
    assert Counter(event.kind for event in listing.events) == {
        "Enter": 4 * 211, "Leave": 4 * 211, "MpiSend": 600, "MpiRecv": 600,
        "MpiCollectiveBegin": 40, "MpiCollectiveEnd": 40, "Metric": 40}

    # The region column of a message is its peer.
    sends, receives = ([event for event in listing.events if event.kind == kind]
                       for kind in ("MpiSend", "MpiRecv"))
    sends.sort(key=lambda event: (event.rank, int(event.region)))
    receives.sort(key=lambda event: (int(event.region), event.rank))
    for send, receive in zip(sends, receives):
        assert (send.rank, int(send.region)) == (int(receive.region), receive.rank)
        assert send.time <= receive.time


def test_serial_and_its_refusal_to_overwrite(tmp_path):
    run(built("examples/serial"), cwd=tmp_path)
    assert "serial.tarc" in run(built("examples/serial"), cwd=tmp_path, status=1).stderr
    check_serial(tmp_path / "serial.tarc")


def test_threads(tmp_path):
    assert run(built("examples/threads"), cwd=tmp_path).stdout == "17984 primes below 200000\n"
    listing = Listing(tmp_path / "threads.tarc")
    listing.assert_whole(1)
    assert Counter(listing.entered()[0]) == {"worker": 4, "search block": 200}
    assert len({event.location for event in listing.events}) == 4


def test_heat(mpi, tmp_path):
    mpi.run(4, built(f"examples/heat-{mpi.name}"), cwd=tmp_path)
    check_heat(tmp_path / "heat.tarc")


def test_read(tmp_path):
    run(built("examples/serial"), cwd=tmp_path)
    lines = run(built("examples/read"), tmp_path / "serial.tarc").stdout.splitlines()
    assert len(lines) == 10 and all(line.endswith("enters greet") for line in lines)
    assert lines[0].startswith("0.000000000 s")
    assert "absent.tarc" in run(built("examples/read"), tmp_path / "absent.tarc", status=1).stderr


@pytest.fixture(scope="module")
def installed():
    """The environment of somebody who has only the installed files."""
    (description,) = STAGED.rglob("tarc.pc")
    return {"PKG_CONFIG_PATH": description.parent, "LD_LIBRARY_PATH": description.parents[1]}


def compile_example(compiler, name, package, directory, env):
    flags = run("pkg-config", "--define-prefix", "--cflags", "--libs", package, env=env).stdout
    run(*compiler, "-Wall", "-Wextra", "-Werror", EXAMPLES / f"{name}.c", "-o", directory / name,
        *shlex.split(flags), env=env)
    return directory / name


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", [CC, [*CC, "-std=c99", "-O2"], ["c++", "-x", "c++"]],
                         ids=["default", "c99", "c++"])
def test_serial_against_an_installation(installed, compiler, tmp_path):
    serial = compile_example(compiler, "serial", "tarc", tmp_path, installed)
    run(serial, cwd=tmp_path, env=installed)
    check_serial(tmp_path / "serial.tarc")
    (command,) = STAGED.rglob("bin/tarc")
    run(command, "verify", tmp_path / "serial.tarc", env=installed)


@pytest.mark.unsanitized
def test_heat_against_an_installation(installed, mpi, tmp_path):
    if mpi.name == CONFIG["build"]["mpi_default"]:
        heat = compile_example([mpi.mpicc], "heat", "tarc-mpi", tmp_path, installed)
    else:
        heat = compile_example(CC, "heat", f"tarc-mpi-{mpi.name}", tmp_path, installed)
    mpi.run(4, heat, cwd=tmp_path, env=installed)
    check_heat(tmp_path / "heat.tarc")


def test_longest(tmp_path):
    script = Script(tmp_path / "a.tarc")
    script.ranks(2)[1].call(0, "short").enter(5, "long").leave(25, "long").call(30, "short")
    assert run(built("examples/longest"), script.write()).stdout.startswith("long ran for 20 ticks")
