"""What scripts use of the command: verbs, options, JSON fields and CSV columns."""

import json
import re
import shutil

import pytest

from installations import HERE
from support.script import BCAST, RECEIVE, WORLD, Script

pytestmark = pytest.mark.unsanitized

TABLES = ["summary", "regions", "spread", "ranks", "waits", "traffic", "sizes"]
FORMS = [["info", "--locations"], ["print"], ["print", "--ids"], ["print", "--raw"],
         ["print", "--definitions"], ["verify"], ["stuck"], ["stats"]]
NEVER_SHOWN = "WORLD |RANK_GROUP |COMM_NAME "  # readers turn these kinds into OTF2's


def verbs(installation):
    listed = installation.tarc("--help").stdout.split("Verbs:")[1].split("\n\n")[0]
    return set(re.findall(r"^  (\w+) ", listed, re.M))


def options(installation, *verb):
    """Each long option, with "=" if it takes a value, and each short one with its long form."""
    found = re.findall(r"^  (?:(-.), |    )(--[\w-]+=?)", installation.tarc(*verb, "--help").stdout,
                       re.M)
    return {long for _, long in found} | {pair for pair in found if pair[0]}


def test_verbs_and_options(release, today):
    assert len(verbs(release)) == 10 and verbs(release) <= verbs(today)
    for verb in [[], *([name] for name in verbs(release))]:
        assert "--usage" in options(release, *verb)
        assert options(release, *verb) - options(today, *verb) == set(), verb


def busy(script):
    """A late sender, a counter, a task, and what verify finds."""
    first, second = script.ranks(2)
    first.enter(0, "main").enter(10, "MPI_Recv").MpiRecv(90, 1, WORLD, 7, 64).leave(91, "MPI_Recv")
    second.enter(0, "main").enter(80, "MPI_Send").MpiSend(81, 0, WORLD, 7, 64).leave(82, "MPI_Send")
    first.Metric(95, "mload", 10, 0).MpiSend(96, 1, WORLD, 8, 1).leave(99, "main")


def deadlocked(script):
    """A cycle, and a broadcast that lacks a rank of every sort."""
    threads = [script.process(rank, 6)[0] for rank in range(4)]
    script.process(4, 6, threads=())
    for rank in (0, 1):
        threads[rank].enter(1, "MPI_Recv").waits(1, RECEIVE, 1 - rank, 7)
    threads[2].enter(1, "MPI_Bcast").waits_in_collective(1, BCAST, 0)
    threads[3].enter(1, "MPI_Bcast").waits_in_collective(1, BCAST, 0).leave(2, "MPI_Bcast")
    for time in range(3, 5000):
        threads[3].call(time, "work")


@pytest.fixture(scope="module")
def archives(release, tmp_path_factory):
    directory = tmp_path_factory.mktemp("archives")
    for fill, close in (busy, True), (deadlocked, False):
        script = Script(directory / fill.__name__)
        fill(script)
        script.write(close, [release.program("tests/programs/scripted.c")], env=release.env)
    release.run(release.program("examples/serial.c"), directory / "dated", env={"TARC_JOB": "job"})
    release.run(release.program(HERE / "every_kind.c"), directory / "kinds")
    (events,) = shutil.copytree(directory / "kinds", directory / "damaged").rglob("*.events")
    content = bytearray(events.read_bytes())
    content[len(content) // 2] ^= 0xff
    events.write_bytes(content)
    return sorted(directory.iterdir())


def fields(value, path=()):
    """Every path into a value, with the type that is there."""
    yield path, type(value).__name__
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            phase = inner.get("ph", "") if isinstance(inner, dict) else ""  # Perfetto's kinds
            yield from fields(inner, (*path, phase))


def all_fields(installation, archives, scratch):
    found = set(fields(json.loads(installation.tarc("info", "--launcher", "--json", env={
        "OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 2, "TARC_JOB": "job"}).stdout),
        ("--launcher",)))
    for archive in archives:
        for form in FORMS:
            output = installation.read(*form, "--json", archive)
            for text in output.splitlines() if form[0] == "print" else [output]:
                value = json.loads(text)
                found.update(fields(value, (" ".join(form), value.get("kind", ""))))
        installation.read("convert", "--force", archive, scratch / "perfetto.json")
        found.update(fields(json.loads((scratch / "perfetto.json").read_text()), ("convert",)))
    return found


@pytest.fixture(scope="module")
def released_fields(release, archives, tmp_path_factory):
    return all_fields(release, archives, tmp_path_factory.mktemp("json"))


def not_null(found):
    return {(path, kind) for path, kind in found if kind != "NoneType"}


def test_the_archives_give_a_value_to_every_field_of_the_release(release, released_fields):
    text = "".join(path.read_text() for path in release.source.glob("tools/**/*.c")
                   if "report" not in str(path.relative_to(release.source)))
    keys = {*re.findall(r'json_put\w*\(\s*\w+, "(\w+)"', text), *re.findall(r'\\"(\w+)\\":', text),
            *re.findall(r'_COLUMN, [^,]+, "(\w+)"', text),
            *re.findall(r'\[[A-Z_]+\] = {"(\w+)"', text)}
    assert len(keys) > 100 and keys - {path[-1] for path, _ in released_fields} == set()
    assert ({path[-3:] for path, _ in released_fields}  # the verbs share the form of a problem
            - {path[-3:] for path, _ in not_null(released_fields)}) == set()
    lists = {path for path, kind in released_fields if kind == "list" and "print" not in path[0]}
    assert lists - {path[:-1] for path, _ in released_fields} == set()
    kinds = re.findall(rf"^    TARC_(?:EVENT|DEFINITION)_(?!{NEVER_SHOWN})\w+ =",
                       (release.headers / "tarc/kinds.h").read_text(), re.M)
    assert len({path[1] for path, _ in released_fields if "print" in path[0]}) == len(kinds)


def test_json_fields_keep_their_names_and_types(today, archives, released_fields, tmp_path):
    """A value may take the place of a null."""
    found = all_fields(today, archives, tmp_path)
    assert {path for path, _ in released_fields} - {path for path, _ in found} == set()
    assert not_null(released_fields) - found == set()


@pytest.mark.parametrize("choice", [[], *(["--table", name] for name in TABLES)], ids=" ".join)
def test_csv_columns_keep_their_names_and_places(release, today, archives, choice):
    old, new = (side.read("stats", "--csv", *choice, archives[0]).splitlines()[0].split(",")
                for side in (release, today))
    assert len(old) > 2 and new[:len(old)] == old
