"""The real OTF2 3.2, as its makers' Python package has it."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from support.build import CC, LIBRARIES, SOURCE, STAGED, require
from support.process import run, tarc, tarc_json

sys.path[:0] = [str(SOURCE / "lib/otf2"), str(SOURCE / "lib/schema")]
import table  # noqa: E402

DROP_IN = LIBRARIES / "libtarc-otf2.so.0"
FILES = ("traces.def", "traces/10.evt", "traces/11.evt")

LIST_EVENTS = """
import json, otf2, sys
with otf2.reader.open(sys.argv[1]) as trace:
    print(json.dumps([[type(event).__name__, event.time, len(event.attributes or {}),
                       *(value for value in vars(event).values() if isinstance(value, int))]
                      for _, event in trace.events]))
"""

LIST_CONSTANTS = """
import _otf2, json
print(json.dumps({name: value.value for name, value in vars(_otf2).items()
                  if name.isupper() and isinstance(getattr(value, "value", None), int)}))
"""

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def library(systems):
    return next(systems.glob("otf2/_otf2/_otf2*.so"))


@pytest.fixture(scope="module")
def writers(library, tmp_path_factory):
    """One program, linked with that library and with the drop-in."""
    made = tmp_path_factory.mktemp("writers")
    flags = shlex.split(run(require("pkg-config"), "--cflags", "otf2").stdout)
    for name, linked in ("real", library), ("relinked", DROP_IN):
        run(*CC, *flags, "-o", made / name, Path(__file__).with_name("otf2_3_2.c"), linked,
            f"-Wl,-rpath-link,{LIBRARIES}")
    return made


def python(systems, code, *arguments, first=()):
    path = ":".join(map(str, [*first, systems / "otf2"]))
    return json.loads(run(sys.executable, "-c", code, *arguments, env={"PYTHONPATH": path}).stdout)


def contents(directory):
    return {name: Path(directory, name).read_bytes() for name in FILES}


def assert_all_matched(archive):
    assert tarc("verify", archive).stdout.endswith(
        "512 events on 2 locations, 128 messages matched, no findings\n")


@pytest.mark.parametrize("own_library", [True, False])
def test_conversion_gives_back_the_same_bytes(writers, library, own_library):
    run(writers / "real", "real")
    env = {} if own_library else {"LD_PRELOAD": library}
    assert "OTF2" not in tarc("convert", "real/traces.otf2", "a.tarc", env=env).stderr
    assert_all_matched("a.tarc")
    assert [(each["region_role"], each["paradigm"]) for each in tarc_json(
        "print", "--definitions", "--kind=Region", "a.tarc")] == [
        ("cancel", "openmp_target"), ("kernel", "openmp_target")]
    tarc("convert", "a.tarc", "back/traces.otf2", env=env)
    assert contents("back") == contents("real")


@pytest.mark.parametrize("program, env", [("real", {"LD_PRELOAD": DROP_IN}), ("relinked", {})])
def test_the_drop_in_writes_it(writers, program, env):
    sizes = run(writers / "real", "real").stdout
    result = run(writers / program, "ours", env=env)
    assert (result.stdout, result.stderr) == (sizes, "")
    assert_all_matched("ours/traces.tarc")
    tarc("convert", "ours/traces.tarc", "back/traces.otf2")
    assert contents("back") == contents("real")


def test_its_reader_gets_the_same_from_a_conversion_and_from_the_drop_in(systems, writers):
    run(writers / "real", "real")
    tarc("convert", "real/traces.otf2", "a.tarc")
    tarc("convert", "--unify", "a.tarc", "unified.otf2")
    events = python(systems, LIST_EVENTS, "unified.otf2")
    assert [event[0] for event in events[-6:]] == [
        "MpiProbe", "MpiProbe", "MpiMrecv", "MpiProbe", "MpiImrecvRequest", "MpiImrecv"]
    assert len(events) == 512 and events[-4][-2:] == [2**63 - 1, 1]
    shim = next(STAGED.parent.glob(f"{STAGED.name}/**/tarc/otf2/python"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TARC_OTF2_UNIFY", "1")
        assert python(systems, LIST_EVENTS, "a.tarc/traces.otf2", first=[shim]) == events


def test_the_drop_in_has_every_function(library):
    def exports(path):
        return set(re.findall(r" T (OTF2_\w+)", run(require("nm"), "-D", path).stdout))
    bindings = "".join(module.read_text() for module in library.parent.glob("*.py"))
    public = exports(library) & set(re.findall(r"OTF2_\w+", bindings))
    assert len(public) > 700 and public <= exports(DROP_IN) <= exports(library)


def test_the_table_has_every_value_of_its_enumerations(systems):
    theirs = python(systems, LIST_CONSTANTS)
    for name in "Paradigm", "RegionRole", "GroupType", "LocationType", "CollectiveOp":
        ours = table.load().enumerations[name]
        assert {f"{ours.prefix}_{word.upper()}": value for word, value in ours.values.items()} == {
            word: value for word, value in theirs.items()
            if re.match(f"{ours.prefix}_(?!CLASS_|PROPERTY_)", word)}
