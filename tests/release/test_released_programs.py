"""Programs that were compiled against the release run on today's libraries, with its settings."""

import json
import re
from collections import Counter

import pytest

from support.build import require
from support.process import run

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tarc"


def events(today, path):
    """Of an archive that must be whole."""
    return [json.loads(line) for line in today.tarc("print", "--json", path).stdout.splitlines()]


def entered(today, path):
    return Counter(event["region"] for event in events(today, path) if event["kind"] == "Enter")


def test_a_run_on_other_libraries_is_noticed(release, today, path):
    with pytest.raises(AssertionError):
        today.run(release.program("examples/serial.c"), path, env=release.env)


def test_serial_and_read(release, today, path):
    serial = release.program("examples/serial.c")
    assert "tarc_write_region_slowly" in run(require("nm"), serial).stdout  # so Enter is inlined
    today.run(serial, path)
    assert [event["kind"] for event in events(today, path)] == ["Enter", "Leave"] * 10
    lines = today.run(release.program("examples/read.c"), path).stdout.splitlines()
    assert len(lines) == 10 and all(line.endswith("enters greet") for line in lines)


def test_threads(release, today, path):
    assert today.run(release.program("examples/threads.c"), path).stdout.startswith("17984 primes")
    assert entered(today, path) == {"worker": 4, "search block": 200}


def test_stealing(release, today, path):
    today.run("sh", "-c", '"$0" "$1" 0 2 & "$0" "$1" 1 2 && wait $!',
              release.program("examples/stealing.c"), path)
    kinds = Counter(event["kind"] for event in events(today, path))
    assert kinds["TaskCreate"] == kinds["TaskEnd"] > 2
    assert kinds["TaskResume"] == kinds["TaskEnd"] + kinds["TaskSuspend"]


def test_cxx_guards(release, today, path):
    today.run(release.program("tests/runtime/guards.cc", compiler=[require("c++")]), path)
    assert entered(today, path) == {"outer": 1, "inner": 1, "kernel": 1, "close": 1}


def test_heat(release, today, mpi, path):
    heat = release.program("examples/heat.c", f"tarc-mpi-{mpi.name}", [mpi.mpicc])
    today.run(heat, path, mpi=mpi)
    assert Counter(event["kind"] for event in events(today, path)) == {
        "Enter": 2 * 211, "Leave": 2 * 211, "MpiSend": 200, "MpiRecv": 200,
        "MpiCollectiveBegin": 20, "MpiCollectiveEnd": 20, "Metric": 20}


def test_sort(release, today, mpi, tmp_path):
    sort = release.program("examples/sort.c", None, [mpi.mpicc])
    for name, tracer in ("old.tarc", release), ("new.tarc", today):
        tracer.tarc("run", "-o", tmp_path / name, "--", *mpi.launcher(2), sort, env=mpi.env)
    before = entered(today, tmp_path / "old.tarc")
    assert before["MPI_Init"] == 2 and entered(today, tmp_path / "new.tarc") == before


WARNED_OF = ["TARC_CLOCK", "TARC_DEADLINE", "TARC_INDEPENDENT"]
REFUSED = ["TARC_BUFFER", "TARC_DURABLE", "TARC_HELPER", "TARC_MEMORY", "TARC_PRECISION",
           "TARC_SYNC"]
OBEYED = ["TARC_EXCLUDE", "TARC_INCLUDE", "TARC_JOB", "TARC_OTF2_OUTPUT", "TARC_OUTPUT",
          "TARC_STAGE"]


def test_these_tests_set_every_variable_of_the_release(release):
    sources = [*release.source.glob("lib/**/*.c"), *release.source.glob("tools/**/*.c")]
    text = "".join(source.read_text() for source in sources)
    assert {*WARNED_OF, *REFUSED, *OBEYED} == set(re.findall(r'"(TARC_(?!MAX_)\w+)"', text))


def test_own_regions_and_the_tracers_variables(release, today, mpi, path):
    program = release.program("tests/traced/own_code.cc", "tarc-pmpi",
                              [mpi.mpicc, "-Wl,--no-as-needed", "-lstdc++"])
    result = today.run(program, mpi=mpi, env={
        "TARC_OUTPUT": path, "TARC_EXCLUDE": "MPI_*", "TARC_INCLUDE": "MPI_Barrier",
        **dict.fromkeys(WARNED_OF, "nonsense")})
    assert [name for name in WARNED_OF if name not in result.stderr] == []
    assert entered(today, path) == dict.fromkeys(
        ["set-up", "background", "sleep", "never left", "MPI_Barrier"], 2)
    assert sum(event["kind"] == "Metric" for event in events(today, path)) == 2


@pytest.mark.parametrize("variable", REFUSED)
def test_the_writers_variables_are_read(release, today, path, variable):
    serial = release.program("examples/serial.c")
    assert variable in today.run(serial, path, env={variable: "nonsense"}, status=1).stderr


def test_job_and_stage(release, today, path, tmp_path):
    stage = tmp_path / "node"
    stage.mkdir()
    today.run(release.program("tests/programs/scripted.c"), path, env={"TARC_STAGE": stage},
              input="open 0 1 world 1 0\non 0 0\nEnter 1 rmain\n")
    assert list(stage.iterdir())
    today.run(release.program("examples/serial.c"), tmp_path / "b.tarc", env={"TARC_JOB": "mine"})
    assert json.loads(today.read("info", "--json", tmp_path / "b.tarc"))["job"] == "mine"


def test_a_program_that_was_linked_with_the_drop_in(release, today, path, tmp_path):
    program = release.program("tests/programs/otf2_locality.c", "tarc-otf2")
    today.run(program, tmp_path / "unused", 0, 0, 1, env={"TARC_OTF2_OUTPUT": path})
    assert entered(today, path) == {f"task {number}": 8 for number in range(5)}
