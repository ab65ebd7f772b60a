"""Prints the drop-in's function for each record and for each type of attribute."""

from typing import Iterator

import otf2_names
from otf2_names import Parameter
from table import Field, Record, Table, load

SNAPSHOT_EVENTS = """MeasurementOnOff Enter MpiSend MpiIsend MpiIsendComplete MpiRecv
    MpiIrecvRequest MpiIrecv MpiCollectiveBegin MpiCollectiveEnd OmpFork OmpAcquireLock
    OmpTaskCreate OmpTaskSwitch Metric ParameterString ParameterInt ParameterUnsignedInt""".split()
# An attribute can hold any of OTF2's enumerations, also these, which no record uses.
OTHER_ENUMERATIONS = """Boolean FileType FileSubstrate ThumbnailType MetricValueProperty
    MetricTiming CollectiveRoot""".split()
TARC_ENUMERATIONS = ("MapMode", "WaitReason")

# For the rare cases of a busy function, whose usual case then needs no stack frame.
APART = "__attribute__((noinline)) static OTF2_ErrorCode"

LIST = Parameter("field", "OTF2_AttributeList *", "list")
TIME = Parameter("field", "OTF2_TimeStamp", "time")


def function(name: str, parameters: list[Parameter], *body: str,
             result: str = "OTF2_ErrorCode") -> str:
    head = f"{result} {name}({', '.join(parameter.declaration for parameter in parameters)})"
    return "\n".join(("", head, "{", *(f"    {line}" for line in body), "}"))


def plain(c_type: str, name: str) -> Parameter:
    return Parameter("field", c_type, name)


def names(parameters: list[Parameter]) -> str:
    return ", ".join(parameter.name for parameter in parameters)


def bits(fields: list[Field], index: int, subscript: str = "") -> str:
    """A C expression for the 64 bits that tarc stores for a field."""
    value = fields[index].name + subscript
    if fields[index].type == "value":
        return f"value_bits({fields[index - 1].name}{subscript}, {value})"
    forms = {"f64": "tarc_double_to_bits({})", "i64": "(uint64_t){}", "number": "{}.unsigned_int"}
    return forms.get(fields[index].type, "{}").format(value)


def packed_items(record: Record) -> Iterator[str]:
    width = len(record.item_fields)
    if record.max_items:
        yield f"uint64_t items[{record.max_items} * {width}];"
    else:
        yield f"uint64_t *items = reallocarray(NULL, (size_t)item_count + 1, {width} * 8);"
        yield "if (!items) return FAIL_MEMORY();"
    for index in range(width):
        yield (f"for (size_t i = 0; i < item_count; i++) items[i * {width} + {index}] = "
               f"{bits(record.item_fields, index, '[i]')};")


def written(record: Record, write: str) -> Iterator[str]:
    """Statements that put the parameters into `record` and return the result of `write`."""
    values = ", ".join(bits(record.fields, index) for index in range(len(record.fields)))
    missing = " || ".join(f"!{field.name}" for field in record.item_fields)
    if record.text:
        yield f"if (!{record.text}) return FAIL_NULL();"
    if record.item_fields:
        yield f"if (item_count > 0 && ({missing})) return FAIL_NULL();"
        yield from packed_items(record)
    yield f"const uint64_t fields[] = {{{values or 0}}};"
    count, items = ("item_count", "items") if record.item_fields else ("0", "NULL")
    common = f"{record.constant}, {count}, fields, {items}"
    if record.is_event:
        yield f"tarc_event record = {{time, 0, {common}, NULL, 0}};"
    else:
        yield f"const tarc_definition record = {{{common}, {record.text or 'NULL'}}};"
    yield f"OTF2_ErrorCode result = {write};"
    if record.item_fields and not record.max_items:
        yield "free(items);"
    yield "return result;"


def event_writer(record: Record) -> Iterator[str]:
    name = f"OTF2_EvtWriter_{record.name}"
    parameters = [plain("OTF2_EvtWriter *", "writer"), LIST, TIME, *otf2_names.parameters(record)]
    body = [f"if (!is_ours(writer)) return WRITE_REAL({name}, {names(parameters)});",
            *written(record, "write_event(writer, list, &record, CALLER)")]
    if record.name in ("Enter", "Leave"):
        general = f"{record.snake_name}_in_general"
        yield function(general, parameters, *body, result=APART)
        body = [f"if (!is_direct(writer, list)) return {general}({names(parameters)});",
                "if (list && list->count > 0)",
                f"    return write_region_with(writer, list, time, region, {record.constant});",
                f"return write_region(writer, {record.constant}, time, region);"]
    yield function(name, parameters, *body)


def definition_writer(record: Record, writer: str, scope: str) -> str:
    name = f"OTF2_{writer}_Write{record.name}"
    parameters = [plain(f"OTF2_{writer} *", "writer"), *otf2_names.parameters(record)]
    return function(name, parameters,
                    f"if (!is_ours(writer)) return CALL_REAL({name}, {names(parameters)});",
                    *written(record, f"write_{scope}_definition(writer, &record)"))


def snapshot_writer(kind: str, own: list[Parameter]) -> str:
    """Only the real library has snapshot writers, but the list may be one of ours."""
    name = f"OTF2_SnapWriter_{kind}"
    parameters = [plain("OTF2_SnapWriter *", "writer"), LIST, TIME, *own]
    return function(name, parameters, f"return WRITE_REAL({name}, {names(parameters)});")


def attribute_accessors(table: Table, type_name: str) -> Iterator[str]:
    suffix = type_name.title().replace("_", "")
    if type_name in table.spaces:
        suffix += "Ref"
        c_type, member = f"OTF2_{suffix}", suffix[0].lower() + suffix[1:]
    else:
        floats = {"float": ("float", "float32"), "double": ("double", "float64")}
        c_type, member = floats.get(type_name, (f"{type_name}_t", type_name))
    constant, identifier = f"OTF2_TYPE_{type_name.upper()}", plain("OTF2_AttributeRef", "id")
    add, get = f"OTF2_AttributeList_Add{suffix}", f"OTF2_AttributeList_Get{suffix}"
    parameters = [LIST, identifier, plain(c_type, "value")]
    yield function(f"add_real_{type_name}", parameters,
                   f"return CALL_REAL({add}, list, id, value);", result=APART)
    yield function(add, parameters,
                   f"if (!is_ours(list)) return add_real_{type_name}(list, id, value);",
                   f"return add_attribute(list, id, {constant}, "
                   f"(OTF2_AttributeValue){{.{member} = value}});")
    yield function(get, [plain(f"const {LIST.type}", "list"), identifier,
                         plain(f"{c_type} *", "value")],
                   f"if (!is_ours(list)) return CALL_REAL({get}, list, id, value);",
                   f"return get_attribute(list, id, {constant}, value, sizeof *value);")


def enumeration_accessors(name: str) -> Iterator[str]:
    constant = f"(sizeof(OTF2_{name}) == 1 ? OTF2_TYPE_UINT8 : OTF2_TYPE_UINT32)"
    yield function(f"OTF2_AttributeValue_Set{name}",
                   [plain(f"OTF2_{name}", "number"), plain("OTF2_Type *", "type"),
                    plain("OTF2_AttributeValue *", "value")],
                   "if (!value) return FAIL_NULL();", "value->uint64 = number;",
                   f"return GIVE(type, {constant});")
    yield function(f"OTF2_AttributeValue_Get{name}",
                   [plain("OTF2_Type", "type"), plain("OTF2_AttributeValue", "value"),
                    plain(f"OTF2_{name} *", "number")],
                   f"if (type != {constant})",
                   f'    return FAIL(OTF2_ERROR_INVALID_ATTRIBUTE_TYPE, "not an OTF2_{name}");',
                   f"return GIVE(number, (OTF2_{name})value_bits(type, value));")


def source(table: Table) -> Iterator[str]:
    yield "/* Generated from lib/schema/records.table. */"
    yield from ('#include "definitions.h"', '#include "events.h"')
    for record in otf2_names.events(table):
        yield from event_writer(record)
        if record.name in SNAPSHOT_EVENTS:
            yield snapshot_writer(record.name, [plain("OTF2_TimeStamp", "event_time"),
                                                *otf2_names.parameters(record)])
    for kind in ("SnapshotStart", "SnapshotEnd"):
        yield snapshot_writer(kind, [plain("uint64_t", "number")])
    for record in otf2_names.global_definitions(table):
        yield definition_writer(record, "GlobalDefWriter", "global")
    for record in otf2_names.local_definitions(table):
        if record.name != "MappingTable":  # in definitions.c
            yield definition_writer(record, "DefWriter", "local")
    for type_name in table.enumerations["Type"].values:
        if type_name != "none":
            yield from attribute_accessors(table, type_name)
    for name in [*table.enumerations, *OTHER_ENUMERATIONS]:
        if name not in TARC_ENUMERATIONS:
            yield from enumeration_accessors(name)


if __name__ == "__main__":
    print(*source(load()), sep="\n")
