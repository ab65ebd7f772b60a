"""One program that calls every writer function, made from OTF2's headers and not from our table."""

import collections
import itertools
import re

from support.build import CC, SANITIZER_FLAGS, SOURCE, require
from support.process import run

from drop_in import (LIBRARY, SINCE_3_0, otf2_flags, preloaded, printed, printed_after_conversion,
                     unstray, with_system_program)

HANDLES = {"EvtWriter": "events", "DefWriter": "local", "GlobalDefWriter": "global"}
ROUNDS = 3

MAIN = """
#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#include "otf2_common.h"
int main(int argc, char **argv)
{
    OTF2_Archive *archive = open_serial(argv[1], "traces");
    define_serial(archive, 1, "work");
    OTF2_GlobalDefWriter *global = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, 0);
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    OTF2_IdMap *map = OTF2_IdMap_CreateFromUint32Array(4, (uint32_t[]){3, 1, 2, 0}, false);
    %s
    OTF2_IdMap_Free(map);
    OK(OTF2_AttributeList_Delete(list));
    OK(OTF2_Archive_Close(archive));
}
"""


def prototypes():
    """(owner, name, parameters after the handle), each parameter a pair of type and name."""
    text = run(*CC, "-E", "-P", *otf2_flags("--cflags"), "-", input="#include <otf2/otf2.h>").stdout
    pattern = r"\bOTF2_(EvtWriter|DefWriter|GlobalDefWriter|AttributeList)_(\w+)\s*\((.*?)\)"
    for owner, name, parameters in re.findall(pattern, text, re.S):
        yield owner, name, [re.fullmatch(r"(.*?) ?(\w+)", " ".join(parameter.split())).groups()
                            for parameter in parameters.split(",")[1:]]


def value(c_type, name, place, turn, defined):
    """Neighbours differ, so that a swap shows; wide types get values that need their width."""
    number = 1 + (place + turn) % 5
    if c_type.endswith("Ref"):  # otf2-print crashes on some references that lead nowhere
        return str(number % defined[c_type]) if defined[c_type] else f"({c_type})-1"
    if c_type == "const char*":
        return f'"text {number} é"'
    if c_type.endswith("*"):
        element = c_type.removeprefix("const ").removesuffix("*")
        items = ", ".join(value(element, "", place + 1 + item, turn, defined) for item in (0, 1))
        return f"({element}[]){{{items}}}"
    if c_type.endswith("ParadigmProperty"):  # for an unknown one it shows stray memory
        return "0"
    if name.startswith("numberOf") and name not in ("numberOfEvents", "numberOfRequestedThreads"):
        return str(turn)
    return {"OTF2_Type": ["OTF2_TYPE_UINT64", "OTF2_TYPE_INT16", "OTF2_TYPE_DOUBLE"][turn],
            "OTF2_AttributeValue": f"(OTF2_AttributeValue){{.float64 = -{number}.123}}",
            "OTF2_MetricValue": f"(OTF2_MetricValue){{.floating_point = {number}.5}}",
            "OTF2_TimeStamp": f"{number + 10 * turn}", "uint64_t": f"{number << 40}u",
            "int64_t": f"-{number << 40}", "uint32_t": f"{number << 29}u", "double": f"{number}.25",
            "float": f"{number}.5f", "int8_t": f"-{number}", "int16_t": f"-{number << 8}",
            "int32_t": f"-{number << 24}"}.get(c_type, str(number))


def statements():
    functions, times = list(prototypes()), itertools.count(1000, 7)
    adders = itertools.cycle((name, parameters[1]) for owner, name, parameters in functions
                             if owner == "AttributeList" and re.match("Add(?!Attribute$)", name))
    defined = collections.Counter(f"OTF2_{space}Ref" for space in (
        "String", "String", "SystemTreeNode", "LocationGroup", "Location", "Region"))
    for turn, (owner, name, parameters) in itertools.product(range(ROUNDS), functions):
        types = {parameter: c_type for c_type, parameter in parameters}
        given = {"attributeList": "list" if turn else "NULL", "idMap": "map",
                 "self": str(defined[types.get("self")])}
        if "attributeList" in types:
            given["time"] = str(next(times))
            for number in range(turn):
                adder, parameter = next(adders)
                content = value(*parameter, 0, turn, defined)
                yield f"OK(OTF2_AttributeList_{adder}(list, {number}, {content}));"
        elif not name.startswith("Write") or (name in ("WriteClockProperties", "WriteLocation")
                                              and owner == "GlobalDefWriter"):
            continue  # define_serial() calls those two
        arguments = [given.get(parameter[1]) or value(*parameter, place, turn, defined)
                     for place, parameter in enumerate(parameters)]
        yield f"OK(OTF2_{owner}_{name}({', '.join([HANDLES[owner], *arguments])}));"
        if owner == "GlobalDefWriter" and "self" in types:
            defined[types["self"]] += 1


def test_otf2_print_shows_the_same_through_the_drop_in(tmp_path):
    source, writer = tmp_path / "writer.c", tmp_path / "writer"
    source.write_text(MAIN % "\n".join(statements()))
    run(*CC, *SANITIZER_FLAGS, f"-I{SOURCE}/tests/support", *otf2_flags("--cflags"), source,
        "-o", writer, *otf2_flags("--libs"))
    used = set(run(require("nm"), "-u", writer).stdout.split())
    wanted = set(re.findall(r"OTF2_(?:\w*DefWriter_Write|EvtWriter_(?![GS]et|\w*Rewind))\w+",
                            run(require("nm"), "-D", LIBRARY).stdout))
    assert len(wanted) == 83 + 38 + 36 and all(re.search(SINCE_3_0, name) for name in wanted - used)

    run(writer, tmp_path / "real")
    preloaded(writer, tmp_path)
    expected = printed(tmp_path / "real/traces.otf2")
    assert sum(line.startswith("COMM_DESTROY") for line in expected) == ROUNDS
    assert printed_after_conversion(tmp_path / "traces.tarc") == expected
    # The clock offsets lead below zero, where libotf2 wraps round and tarc stops.
    for options in ["-M", "-C"], ["-G"], ["--no-local-defs"]:
        command = require("otf2-print"), *options
        assert (unstray(with_system_program(*command, tmp_path / "traces.otf2").stdout)
                == unstray(run(*command, tmp_path / "real/traces.otf2").stdout))
    for name in "traces.def", "traces/0.def", "traces/0.evt":  # it prints no local definitions
        converted, real = (tmp_path / side / name for side in ("converted", "real"))
        assert converted.read_bytes() == real.read_bytes()
