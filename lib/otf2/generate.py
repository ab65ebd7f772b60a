"""Prints the C that differs from one OTF2 record to the next: the drop-in's records.c, with each
writer function, or conversion's kinds.c, with libotf2's reader callbacks and calls of its writers.
"""

import sys
from typing import Iterable, Iterator, NamedTuple

from table import Field, Record, Table, as_bits, general_form, load

PLAIN_C_TYPES = {"u32": "uint32_t", "u64": "uint64_t", "i64": "int64_t", "f64": "double",
                 "time": "OTF2_TimeStamp", "value": "OTF2_AttributeValue",
                 "number": "OTF2_MetricValue", "member": "uint64_t", "scope": "uint64_t"}
SNAPSHOT_EVENTS = """MeasurementOnOff Enter MpiSend MpiIsend MpiIsendComplete MpiRecv
    MpiIrecvRequest MpiIrecv MpiCollectiveBegin MpiCollectiveEnd OmpFork OmpAcquireLock
    OmpTaskCreate OmpTaskSwitch Metric ParameterString ParameterInt ParameterUnsignedInt""".split()
# An attribute can hold any of OTF2's enumerations, also these, which no record uses.
OTHER_ENUMERATIONS = """Boolean FileType FileSubstrate ThumbnailType MetricValueProperty
    MetricTiming CollectiveRoot TaskGenerationNumber""".split()
TARC_ENUMERATIONS = ("CodeUse", "MapMode", "WaitReason")

# Older headers do not declare all that the drop-in has.
EXPORTED = "#pragma GCC visibility push(default)"
# For the rare cases of a busy function, whose usual case then needs no stack frame.
APART = "__attribute__((noinline)) static OTF2_ErrorCode"
LIST, TIME = "OTF2_AttributeList *list", "OTF2_TimeStamp time"


class Parameter(NamedTuple):
    """One C parameter of a record's OTF2 writer function, which its reader callback has too."""

    role: str  # "field", "count", "array", "text" or "id_map"
    type: str  # of an array: the type of one element
    name: str


def c_type(field: Field) -> str:
    if field.space:
        return f"OTF2_{field.space.title().replace('_', '')}Ref"
    return f"OTF2_{field.enumeration.name}" if field.enumeration else PLAIN_C_TYPES[field.type]


def parameters(record: Record) -> list[Parameter]:
    """What follows the writer and, for an event, the attribute list and the time."""
    result = [Parameter("field", c_type(field), field.name) for field in record.fields]
    if record.name == "MappingTable":  # OTF2 keeps the mode and the pairs in one object
        return [result[0], Parameter("id_map", "OTF2_IdMap", "id_map")]
    if record.item_fields:
        count = Parameter("count", "uint8_t" if record.max_items == 255 else "uint32_t",
                          "item_count")
        arrays = [Parameter("array", c_type(field), field.name) for field in record.item_fields]
        result[record.list_position:record.list_position] = [count, *arrays]
    return result + ([Parameter("text", "char", record.text)] if record.text else [])


def events(table: Table) -> list[Record]:
    return [record for record in table.events if "tarc" not in record.marks]


def global_definitions(table: Table) -> list[Record]:
    return [record for record in table.definitions if not record.marks & {"tarc", "local"}]


def local_definitions(table: Table) -> list[Record]:
    return [record for record in table.definitions if not record.marks & {"tarc", "global"}]


def declarations(record: Record) -> list[str]:
    return [f"{kind} {name}" if role in ("field", "count") else f"const {kind} *{name}"
            for role, kind, name in parameters(record)]


def names(declared: list[str]) -> str:
    return ", ".join(declaration.split()[-1].lstrip("*") for declaration in declared)


def function(name: str, declared: list[str], *body: str, result: str = "OTF2_ErrorCode") -> str:
    head = f"{result} {name}({', '.join(declared)})"
    return "\n".join(("", head, "{", *(f"    {line}" for line in body), "}"))


def to_bits(fields: list[Field], subscript: str = "") -> Iterator[str]:
    """For each parameter, a C expression for the 64 bits that tarc stores."""
    for index, field in enumerate(fields):
        value = field.name + subscript
        forms = {"value": f"otf2_value_bits({fields[index - 1].name}{subscript}, {value})",
                 "number": f"{value}.unsigned_int"}
        yield forms.get(field.type, as_bits(field, value))


def from_bits(field: Field, bits: str) -> str:
    return {"f64": f"tarc_bits_to_double({bits})", "value": f"otf2_value({bits})",
            "number": f"(OTF2_MetricValue){{.unsigned_int = {bits}}}",
            }.get(field.type, f"({c_type(field)}){bits}")


def with_arrays(record: Record, arrays: dict[str, str], width: int, no_memory: str,
                statements: Iterable[str], call: str) -> Iterator[str]:
    """Returns the result of `call`. The arrays, by name and type, have `width` places an item."""
    for name, kind in arrays.items():
        if record.max_items:
            yield f"{kind} {name}[(item_count + 1) * {width}];"
        else:
            yield f"{kind} *{name} = calloc((size_t)item_count + 1, {width} * sizeof({kind}));"
            yield f"if (!{name}) return {no_memory};"
    yield from statements
    yield f"__auto_type result = {call};"
    yield from (f"free({name});" for name in arrays if not record.max_items)
    yield "return result;"


def into_tarc(record: Record, call: str, no_memory: str, location: str = "0") -> Iterator[str]:
    """Statements that put OTF2's parameters into `record`, and return the result of `call`."""
    width = len(record.item_fields)
    packing = [f"for (size_t i = 0; i < item_count; i++) items[i * {width} + {index}] = {bits};"
               for index, bits in enumerate(to_bits(record.item_fields, "[i]"))]
    return with_arrays(record, {"items": "uint64_t"} if width else {}, width, no_memory,
                       packing + general_form(record, to_bits(record.fields), location), call)


def into_otf2(record: Record, call: str) -> Iterator[str]:
    """The reverse. `call` is left open for the parameters."""
    values = {"item_count": "item_count", str(record.text): "record->text"}
    for index, field in enumerate(record.fields):
        values[field.name] = from_bits(field, f"record->fields[{index}]")
    call += "".join(f", {values.get(name, name)}" for _, _, name in parameters(record)) + ")"
    width = len(record.item_fields)
    # The compiler would warn that an empty array is passed on unset.
    unpacking = [f"{field.name}[0] = ({c_type(field)}){{0}}; "
                 f"for (size_t i = 0; i < item_count; i++) {field.name}[i] = "
                 f"{from_bits(field, f'record->items[i * {width} + {index}]')};"
                 for index, field in enumerate(record.item_fields)]
    return with_arrays(record, {field.name: c_type(field) for field in record.item_fields}, 1,
                       "OTF2_ERROR_MEM_ALLOC_FAILED", unpacking, call)


def written(record: Record, write: str) -> Iterator[str]:
    if record.text:
        yield f"if (!{record.text}) return FAIL_NULL();"
    if missing := " || ".join(f"!{field.name}" for field in record.item_fields):
        yield f"if (item_count > 0 && ({missing})) return FAIL_NULL();"
    yield from into_tarc(record, write, "FAIL_MEMORY()")


def event_writer(record: Record) -> Iterator[str]:
    name = f"OTF2_EvtWriter_{record.name}"
    declared = ["OTF2_EvtWriter *writer", LIST, TIME, *declarations(record)]
    body = [f"if (!is_ours(writer)) return WRITE_REAL({name}, {names(declared)});",
            *written(record, "write_event(writer, list, &record, CALLER)")]
    if record.name in ("Enter", "Leave"):
        general = f"{record.snake_name}_in_general"
        yield function(general, declared, *body, result=APART)
        body = [f"if (!is_direct(writer, list)) return {general}({names(declared)});",
                "if (list && list->count > 0)",
                f"    return write_region_with(writer, list, time, region, {record.constant});",
                f"return write_region(writer, {record.constant}, time, region);"]
    yield function(name, declared, *body)


def definition_writer(record: Record, writer: str, scope: str) -> str:
    name = f"OTF2_{writer}_Write{record.name}"
    declared = [f"OTF2_{writer} *writer", *declarations(record)]
    return function(name, declared, f"FORWARD_FOREIGN({name}, {names(declared)});",
                    *written(record, f"write_{scope}_definition(writer, &record)"))


def snapshot_writer(kind: str, *own: str) -> str:
    """Only the real library has snapshot writers, but the list may be one of ours."""
    name, declared = f"OTF2_SnapWriter_{kind}", ["OTF2_SnapWriter *writer", LIST, TIME, *own]
    return function(name, declared, f"return WRITE_REAL({name}, {names(declared)});")


def attribute_accessors(table: Table, type_name: str) -> Iterator[str]:
    suffix = type_name.title().replace("_", "")
    if type_name in table.spaces:
        suffix += "Ref"
        kind, member = f"OTF2_{suffix}", suffix[0].lower() + suffix[1:]
    else:
        floats = {"float": ("float", "float32"), "double": ("double", "float64")}
        kind, member = floats.get(type_name, (f"{type_name}_t", type_name))
    constant = f"OTF2_TYPE_{type_name.upper()}"
    add, get = f"OTF2_AttributeList_Add{suffix}", f"OTF2_AttributeList_Get{suffix}"
    declared = [LIST, "OTF2_AttributeRef id", f"{kind} value"]
    yield function(f"add_real_{type_name}", declared,
                   f"return CALL_REAL({add}, list, id, value);", result=APART)
    yield function(add, declared,
                   f"if (!is_ours(list)) return add_real_{type_name}(list, id, value);",
                   f"return add_attribute(list, id, {constant}, "
                   f"(OTF2_AttributeValue){{.{member} = value}});")
    yield function(get, [f"const {LIST}", "OTF2_AttributeRef id", f"{kind} *value"],
                   f"FORWARD_FOREIGN({get}, list, id, value);",
                   f"return get_attribute(list, id, {constant}, value, sizeof *value);")


def enumeration_accessors(name: str) -> Iterator[str]:
    constant = f"(sizeof(OTF2_{name}) == 1 ? OTF2_TYPE_UINT8 : OTF2_TYPE_UINT32)"
    yield function(f"OTF2_AttributeValue_Set{name}",
                   [f"OTF2_{name} number", "OTF2_Type *type", "OTF2_AttributeValue *value"],
                   "if (!value) return FAIL_NULL();", "value->uint64 = number;",
                   f"return GIVE(type, {constant});")
    yield function(f"OTF2_AttributeValue_Get{name}",
                   ["OTF2_Type type", "OTF2_AttributeValue value", f"OTF2_{name} *number"],
                   f"if (type != {constant})",
                   f'    return FAIL(OTF2_ERROR_INVALID_ATTRIBUTE_TYPE, "not an OTF2_{name}");',
                   f"return GIVE(number, (OTF2_{name})otf2_value_bits(type, value));")


def estimates(table: Table) -> Iterator[str]:
    own = "OTF2_EventSizeEstimator *estimator"
    for space in table.enumerations["MappingType"].values:
        name = f"OTF2_EventSizeEstimator_SetNumberOf{space.title().replace('_', '')}Definitions"
        yield function(name, [own, f"uint{table.spaces[space]}_t count"],
                       f"FORWARD_FOREIGN({name}, estimator, count);",
                       f"return estimator_set_count(estimator, TARC_SPACE_{space.upper()}, count);")
    for record in events(table):
        name = f"OTF2_EventSizeEstimator_GetSizeOf{record.name}Event"
        counts = [f"{kind} count" for role, kind, _ in parameters(record) if role == "count"]
        count = "count" if counts else "0"
        # These hold for any count of definitions, if an older libotf2 keeps those.
        most = [f"if (!is_ours(estimator) && !REAL({name}, CALLER))",
                f"    return estimate_event(NULL, {record.constant}, 0);"]
        yield function(name, [own, *counts], *most * ("recent" in record.marks),
                       "if (!is_ours(estimator))",
                       f"    return CALL_REAL_OR(0, {name}, {names([own, *counts])});",
                       f"return estimate_event(estimator, {record.constant}, {count});",
                       result="size_t")


def drop_in(table: Table) -> Iterator[str]:
    yield from ('#include "definitions.h"', '#include "estimator.h"', '#include "events.h"')
    yield from (EXPORTED, "typedef uint32_t OTF2_TaskGenerationNumber;")
    for record in events(table):
        yield from event_writer(record)
        if record.name in SNAPSHOT_EVENTS:
            yield snapshot_writer(record.name, "OTF2_TimeStamp event_time", *declarations(record))
    for kind in ("SnapshotStart", "SnapshotEnd"):
        yield snapshot_writer(kind, "uint64_t number")
    for record in global_definitions(table):
        yield definition_writer(record, "GlobalDefWriter", "global")
    for record in local_definitions(table):
        if record.name != "MappingTable":  # in definitions.c
            yield definition_writer(record, "DefWriter", "local")
    for type_name in table.enumerations["Type"].values:
        if type_name != "none":
            yield from attribute_accessors(table, type_name)
    for name in [*table.enumerations, *OTHER_ENUMERATIONS]:
        if name not in TARC_ENUMERATIONS:
            yield from enumeration_accessors(name)
    yield from estimates(table)


def reader_callback(record: Record) -> str:
    leading, call = ["void *sink"], "sink_definition(sink, &record)"
    if record.is_event:
        leading = ["OTF2_LocationRef location", TIME, "uint64_t position", *leading, LIST]
        call = "((void)position, sink_event(sink, &record, list))"
    return function(f"on_{record.snake_name}", leading + declarations(record),
                    *into_tarc(record, call, "sink_lacks_memory(sink)", "location"),
                    result="static OTF2_CallbackCode")


def reader_callbacks(name: str, reader: str, records: list[Record], unknown: str) -> str:
    def setting(record: Record) -> str:
        setter = f"{kind}_Set{record.name}Callback"
        return f"if ({setter}) " * ("recent" in record.marks) + (
            f"{setter}(all, on_{record.snake_name});")

    kind = f"OTF2_{reader}Callbacks"
    return function(name, ["void"], f"{kind} *all = {kind}_New();", "if (!all) return NULL;",
                    *map(setting, records),
                    f"{kind}_SetUnknownCallback(all, {unknown});", "return all;",
                    result=f"{kind} *")


def writer_switch(name: str, declared: list[str], call: str, records: list[Record]) -> str:
    body = ["const uint32_t item_count = record->item_count;", "switch (record->kind) {"]
    for record in records:
        case = (["return write_mapping_table(writer, record);"] if record.name == "MappingTable"
                else into_otf2(record, call.format(record.name)))
        body += [f"case {record.constant}: {{", *(f"    {line}" for line in case), "}"]
    return function(name, declared, *body, "default: return OTF2_ERROR_INVALID_RECORD;", "}")


def optional_functions(records: list[Record]) -> Iterator[str]:
    """They are null in an older libotf2."""
    weak = '__attribute__((weak, visibility("default"))) OTF2_ErrorCode'
    for record in records:
        declared = ", ".join(["OTF2_EvtWriter *writer", LIST, TIME, *declarations(record)])
        yield f"{weak} OTF2_EvtWriter_{record.name}({declared});"
        yield (f"{weak} OTF2_EvtReaderCallbacks_Set{record.name}Callback("
               f"OTF2_EvtReaderCallbacks *all, __typeof__(on_{record.snake_name}) *callback);")
    yield function("otf2_can_write", ["uint32_t kind"],
                   *(f"if (kind == {record.constant}) return OTF2_EvtWriter_{record.name} != NULL;"
                     for record in records), "return true;", result="bool")


def conversion(table: Table) -> Iterator[str]:
    yield from ('#include "otf2/convert/records.h"', "#include <stdlib.h>")
    yield "/* Old traces hold kinds that OTF2 has superseded. */"
    yield '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"'
    shared, local = global_definitions(table), local_definitions(table)
    for record in table.records:
        if "tarc" not in record.marks and record.name != "MappingTable":  # in records.c
            yield reader_callback(record)
    yield from optional_functions([record for record in table.events if "recent" in record.marks])
    yield reader_callbacks("otf2_event_callbacks", "EvtReader", events(table), "on_unknown_event")
    yield reader_callbacks("otf2_global_callbacks", "GlobalDefReader", shared, "on_unknown")
    yield reader_callbacks("otf2_local_callbacks", "DefReader", local, "on_unknown")
    event, definition = "const tarc_event *record", "const tarc_definition *record"
    yield writer_switch("otf2_write_event", ["OTF2_EvtWriter *writer", LIST, event],
                        "OTF2_EvtWriter_{}(writer, list, record->time", events(table))
    yield writer_switch("otf2_write_global", ["OTF2_GlobalDefWriter *writer", definition],
                        "OTF2_GlobalDefWriter_Write{}(writer", shared)
    yield writer_switch("otf2_write_local", ["OTF2_DefWriter *writer", definition],
                        "OTF2_DefWriter_Write{}(writer", local)


if __name__ == "__main__":
    print("/* Generated from lib/schema/records.table. */",
          *{"records.c": drop_in, "kinds.c": conversion}[sys.argv[1]](load()), sep="\n")
