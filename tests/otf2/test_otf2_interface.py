"""The drop-in answers as libotf2 does, and gets on with it in one process."""

import ctypes
import errno
import re
import shutil
import sys
from fnmatch import fnmatch

import pytest

from support.build import BUILD, CC, SANITIZER_FLAGS, SOURCE, STAGED, program, require, tarc_path
from support.process import run, tarc_json

from drop_in import LIBRARY, SINCE_3_0, otf2_flags, preloaded, printed, printed_after_conversion

ESTIMATING = """
#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#include "otf2_common.h"
#include <otf2/OTF2_EventSizeEstimator.h>
int main(void)
{
    static const uint32_t counts[] = {1, 2, 256, 257, 29123, 29124, 70000, 1800000, 1 << 25};
    OTF2_EventSizeEstimator *estimator = OTF2_EventSizeEstimator_New();
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (uint8_t turn = 0, items = 0; turn < 28; turn++, items += 7) {
        if (turn > 0) { %s }
        %s
        SHOW_NUMBER(OTF2_EventSizeEstimator_GetDefChunkSize(estimator));
        SHOW_NUMBER(OTF2_EventSizeEstimator_GetSizeOfTimestamp(estimator));
        SHOW_NUMBER(OTF2_EventSizeEstimator_GetSizeOfAttributeList(estimator, list));
        OK(OTF2_AttributeList_AddAttribute(list, turn, turn + 1, (OTF2_AttributeValue){0}));
    }
    OK(OTF2_AttributeList_Delete(list));
    OK(OTF2_EventSizeEstimator_Delete(estimator));
}
"""


def real_library():
    listing = run(require("ldd"), program("otf2/otf2_transcript")).stdout
    return re.search(r"=> (\S*lib(?:otf2|open-trace-format2)\S*)", listing)[1]


def exports(library):
    listing = run(require("nm"), "-D", "--defined-only", library).stdout
    return {line.split()[-1] for line in listing.splitlines()}


def errno_numbers(text):
    """By an accident of its macros, libotf2 gives a system error's number as its name."""
    return re.sub(r"(?m)^E[A-Z0-9]+(?=:)", lambda name: str(getattr(errno, name[0])), text)


def declared_functions():
    """Those of the headers for MPI and for locks are static, and call the others."""
    text = run(*CC, "-E", "-P", *otf2_flags("--cflags"), "-", input=(
        "#include <otf2/otf2.h>\n#include <otf2/OTF2_EventSizeEstimator.h>")).stdout
    return set(re.findall(r"\b(OTF2_\w+)\s*\((?!\s*\*)", text))


def test_exports_every_function_of_otf2s_headers_unversioned_and_nothing_else():
    declared = declared_functions()
    assert len(declared) > 900 and declared <= exports(real_library())
    assert declared <= exports(LIBRARY)
    assert [name for name in exports(LIBRARY) - declared if not re.search(SINCE_3_0, name)] == []
    needed = [line.split()[0] for line in run(require("ldd"), LIBRARY).stdout.splitlines()]
    assert "libtarc.so.0" in needed and not re.search("otf2|trace-format", " ".join(needed))


def test_the_manual_lists_every_function_that_is_refused():
    objects = BUILD.glob("lib/otf2/*/.libs/*unsupported.o")
    refused = re.findall(r" T (OTF2_\w+)", run(require("nm"), *objects).stdout)
    manual = (SOURCE / "doc/otf2.md").read_text().partition("## What is not supported")[2]
    patterns = re.findall(r"`(OTF2_[\w*]+)`", manual.partition("\n## ")[0])
    assert len(refused) > 30
    assert [name for name in refused if not any(fnmatch(name, one) for one in patterns)] == []


def test_the_size_estimator_answers_as_libotf2s_does_in_a_program_without_it(tmp_path):
    counts = sorted(name for name in declared_functions() if "Estimator_SetNumberOf" in name)
    sizes = sorted(name for name in declared_functions() if re.search("GetSizeOf.+Event$", name))
    calls = [f"{name}(estimator{', items' * bool(re.search('Metric|ProgramBegin', name))})"
             for name in sizes]
    source = tmp_path / "estimate.c"
    source.write_text(ESTIMATING % (
        "".join(f"OK({name}(estimator, counts[(turn + {place}) % COUNT(counts)]));"
                for place, name in enumerate(counts)),
        "".join(f"SHOW_NUMBER({call});" for call in calls)))
    run(*CC, *SANITIZER_FLAGS, f"-I{SOURCE}/tests/support", *otf2_flags("--cflags"), "-c", source,
        "-o", tmp_path / "estimate.o")
    answers = []
    for libraries in otf2_flags("--libs"), [LIBRARY, f"-Wl,-rpath-link,{LIBRARY.parent}"]:
        run(*CC, *SANITIZER_FLAGS, tmp_path / "estimate.o", "-o", tmp_path / "estimate", *libraries)
        answers.append(run(tmp_path / "estimate").stdout.splitlines())
    assert len(sizes) >= 79 and answers[0] == answers[1]


def test_a_program_built_against_the_installed_otf2_root_needs_no_libotf2(tmp_path):
    (root,) = STAGED.rglob("tarc/otf2")
    libraries = root.parents[1]
    assert run(root / "bin/otf2-config", "--libs").stdout == "-lotf2\n"
    interface = run(root / "bin/otf2-config", "--interface-version").stdout
    assert interface == real_library().rpartition(".")[2] + ":0:0\n"
    assert "posix" in run(root / "bin/otf2-config", "--features=substrates").stdout.split()
    run(*CC, *SANITIZER_FLAGS, "-D_GNU_SOURCE", "-pthread", f"-I{root}/include",
        SOURCE / "tests/otf2/otf2_locality.c", "-o", tmp_path / "relinked",
        f"-L{root}/lib", "-lotf2", f"-Wl,-rpath,{root}/lib", f"-Wl,-rpath-link,{libraries}")
    installed = {"LD_LIBRARY_PATH": libraries}
    linked = run(require("ldd"), tmp_path / "relinked", env=installed).stdout
    assert re.findall(r"(?m)^\s*(\S*(?:otf2|trace-format)\S*)", linked) == [LIBRARY.name]
    run(tmp_path / "relinked", tmp_path / "out", 0, 0, 1, env=installed)
    assert tarc_json("info", tmp_path / "out/tasks.tarc")["events"] == 80


@pytest.mark.parametrize("scenario", ["attributes", "id_maps", "errors"])
def test_helpers_answer_as_libotf2_does(scenario):
    command = program("otf2/otf2_transcript"), scenario, "unused"
    answers = preloaded(*command).stdout
    assert errno_numbers(answers).splitlines() == run(*command).stdout.splitlines()


@pytest.mark.parametrize("scenario", ["properties", "rewinds", "late_identity"])
def test_archive_answers_and_holds_what_libotf2s_does(scenario, tmp_path):
    expected = run(program("otf2/otf2_transcript"), scenario, tmp_path / "real").stdout
    answers = preloaded(program("otf2/otf2_transcript"), scenario, tmp_path).stdout
    assert answers.splitlines() == expected.splitlines()
    assert printed_after_conversion(tmp_path / "traces.tarc") == printed(
        tmp_path / "real/traces.otf2")


@pytest.mark.unsanitized
def test_enumerations_go_into_attribute_values_and_back():
    def answers(library, name):
        kind, value, number = ctypes.c_uint8(), ctypes.c_uint64(), ctypes.c_uint32()
        codes = [library[f"OTF2_AttributeValue_Set{name}"](
            7, ctypes.byref(kind), ctypes.byref(value))]
        for given in kind, ctypes.c_uint8(4):
            codes.append(library[f"OTF2_AttributeValue_Get{name}"](
                given, value, ctypes.byref(number)))
        return codes, kind.value, value.value, number.value

    names = re.findall(r"OTF2_AttributeValue_Set(\w+)", " ".join(declared_functions()))
    ours, real = ctypes.CDLL(LIBRARY), ctypes.CDLL(real_library())
    assert len(names) >= 46
    assert {name: answers(ours, name) for name in names} == {
        name: answers(real, name) for name in names}


@pytest.fixture
def real_archive(tmp_path):
    """An OTF2 archive with attributes and mapping tables."""
    run(program("otf2/otf2_locality"), tmp_path / "real", 2, 0, 1)
    return tmp_path / "real/tasks.otf2"


@pytest.mark.unsanitized
def test_otf2_print_works_preloaded(real_archive):
    command = require("otf2-print"), "-A", "-M", real_archive
    expected = run(*command).stdout
    assert "MAPPING_TABLE" in expected and "ADDITIONAL ATTRIBUTES" in expected
    assert preloaded(*command).stdout == expected


@pytest.mark.unsanitized
def test_conversion_writes_otf2_in_a_preloaded_shell(real_archive, tmp_path):
    preloaded(tarc_path(), "convert", real_archive, tmp_path / "a.tarc")
    preloaded(tarc_path(), "convert", tmp_path / "a.tarc", tmp_path / "back/traces.otf2")
    assert printed(tmp_path / "back/traces.otf2") == printed(real_archive)


@pytest.mark.unsanitized
def test_tools_that_add_to_an_otf2_archive_work_preloaded(real_archive, tmp_path):
    copy = shutil.copytree(real_archive.parent, tmp_path / "copy") / real_archive.name
    for start, anchor in (run, real_archive), (preloaded, copy):
        start(require("otf2-snapshots"), "-p", "150", anchor)
        start(require("otf2-marker"), "--add-def", "group", "category", "LOW", anchor)
    snapshots = [anchor.with_name("tasks").joinpath("1.snap").read_bytes()
                 for anchor in (copy, real_archive)]
    assert snapshots[0] == snapshots[1] and len(snapshots[0]) > 20  # an empty file has 20
    assert printed(copy) == printed(real_archive)
    assert "category" in run(require("otf2-marker"), copy).stdout


@pytest.mark.unsanitized
def test_python_reads_with_its_private_copy_of_libotf2(real_archive):
    script = ("import otf2, sys\n"
              "with otf2.reader.open(sys.argv[1]) as trace:\n"
              "    for location, event in trace.events:\n"
              "        print(event.time, event.region.name, list(event.attributes.values()))")
    expected = run(sys.executable, "-c", script, real_archive).stdout
    assert expected.count("task") == 80
    assert preloaded(sys.executable, "-c", script, real_archive).stdout == expected


def test_filter_hands_the_readers_lists_and_maps_to_a_writer(real_archive, tmp_path):
    run(program("otf2/otf2_filter"), real_archive, tmp_path / "expected")
    preloaded(program("otf2/otf2_filter"), real_archive, tmp_path)
    assert tarc_json("info", tmp_path / "traces.tarc")["events"] == 20
    assert printed_after_conversion(tmp_path / "traces.tarc") == printed(
        tmp_path / "expected/traces.otf2")
