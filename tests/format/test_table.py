"""The record table against the schema that libotf2 installs."""

import ctypes
import sys

import pytest

from support.build import SOURCE
from support.otf2_writer import c_type, schema

sys.path[:0] = [str(SOURCE / "lib/otf2"), str(SOURCE / "lib/schema")]
import generate  # noqa: E402
import table  # noqa: E402

TABLE = table.load()
SINCE_3_0 = {"OTF2_PARADIGM_OPENMP_TARGET", "OTF2_REGION_ROLE_CANCEL", "OTF2_REGION_ROLE_KERNEL",
             "OTF2_GROUP_TYPE_COMM_LOCATION_GROUPS"}


def installed_events(table):
    """tests/systems has a libotf2 with the rest."""
    known = {record.name for record in schema().events}
    return [record for record in generate.events(table)
            if "recent" not in record.marks or record.name in known]


def plain(name):
    return name.replace("_", "").lower()


def signature_of_ours(record):
    return [(parameter.role, parameter.type,
             "" if parameter.role == "count" else plain(parameter.name))
            for parameter in generate.parameters(record)]


def signature_of_theirs(record):
    pointers = {"const char*": ("text", "char"), "const OTF2_IdMap*": ("id_map", "OTF2_IdMap")}
    result = []
    for attribute in record.attributes:
        columns = getattr(attribute, "array_attributes", [])
        if columns:
            result.append(("count", attribute.type.c, ""))
            result += [("array", column.type.c, plain(column.name)) for column in columns]
        else:
            role = pointers.get(attribute.type.c, ("field", attribute.type.c))
            result.append((*role, plain(attribute.name)))
    return result


def theirs_but(records, class_name):
    return [record for record in records if type(record).__name__ != class_name]


@pytest.mark.parametrize("ours, theirs", [
    (installed_events, lambda: schema().events),
    (generate.global_definitions, lambda: theirs_but(schema().defs, "LocalOnlyDefRecord")),
    (generate.local_definitions, lambda: theirs_but(schema().defs, "GlobalOnlyDefRecord")),
], ids=["events", "global", "local"])
def test_kinds_have_the_same_fields_in_the_same_order(ours, theirs):
    assert ({record.name: signature_of_ours(record) for record in ours(TABLE)}
            == {record.name: signature_of_theirs(record) for record in theirs()})


def test_events_have_the_same_numbers():
    numbers = {record.name: record.number for record in installed_events(TABLE)}
    assert numbers == {record.name: record.id for record in schema().events}
    assert len(numbers) in (79, 83)


def test_ids_have_the_same_widths():
    theirs = {record.self_attr.type.c: 8 * ctypes.sizeof(c_type(record.self_attr.type))
              for record in schema().defs if record.self_attr}
    assert theirs == {generate.c_type(record.fields[0]): TABLE.spaces[record.space]
                      for record in generate.global_definitions(TABLE) if record.space}


def test_enumerations_have_the_same_values_and_widths():
    constants = {}
    for enumeration in schema().enums:
        for entry in enumeration.entries:  # a value may be a C expression of earlier ones
            if enumeration.name not in ("Boolean", "CollectiveRoot"):
                constants[entry.name] = eval(str(entry.value), {}, constants)
    used = {field.enumeration.name: field.enumeration
            for record in TABLE.records if "tarc" not in record.marks
            for field in record.fields + record.item_fields if field.enumeration}
    del used["MapMode"]  # part of OTF2_IdMap, which the schema does not describe
    assert len(used) > 35
    for name, ours in used.items():
        theirs = schema().enums[name]
        assert theirs.type.c_orig == ("uint32_t" if ours.is_flags else "uint8_t"), name
        named = {f"OTF2_{ours.prefix}_{word.upper()}": value for word, value in ours.values.items()}
        assert ({word: named[word] for word in named.keys() - (SINCE_3_0 - constants.keys())}
                == {entry.name: constants[entry.name] for entry in theirs.entries})


def test_spaces_are_numbered_as_mappings_and_reference_types():
    mappings = list(TABLE.enumerations["MappingType"].values)
    assert list(TABLE.spaces)[:len(mappings)] == mappings
    assert list(TABLE.enumerations["Type"].values)[-len(mappings):] == mappings
