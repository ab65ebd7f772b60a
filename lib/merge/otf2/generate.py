"""Prints kinds.c: for each kind, libotf2's reader callback and a call of its typed writer."""

from typing import Iterator

import otf2_names
from otf2_names import Parameter
from table import Record, Table, load, snake_case

HEAD = """/* Generated from lib/schema/records.table. */
#include "merge/otf2/records.h"

#include <stdlib.h>

/* Old traces hold kinds that OTF2 has superseded. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
"""
EVENT_HEAD = ("OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *sink, "
              "OTF2_AttributeList *attributes")


def to_bits(parameter: Parameter, value: str, value_before: str) -> str:
    assert parameter.field
    return {"f64": f"tarc_double_to_bits({value})", "i64": f"(uint64_t){value}",
            "value": f"otf2_value_bits({value_before}, {value})",
            "number": f"{value}.unsigned_int"}.get(parameter.field.type, value)


def from_bits(parameter: Parameter, values: str) -> str:
    assert parameter.field
    bits = f"{values}[{parameter.index}]"
    return {"f64": f"tarc_bits_to_double({bits})", "value": f"otf2_value({bits})",
            "number": f"(OTF2_MetricValue){{.unsigned_int = {bits}}}",
            }.get(parameter.field.type, f"({parameter.type}){bits}")


def with_role(record: Record, role: str) -> list[Parameter]:
    return [parameter for parameter in otf2_names.parameters(record) if parameter.role == role]


def all_to_bits(parameters: list[Parameter], suffix: str) -> list[str]:
    return [to_bits(parameter, parameter.name + suffix, parameters[index - 1].name + suffix)
            for index, parameter in enumerate(parameters)]


def callback(record: Record) -> Iterator[str]:
    declarations = [parameter.declaration for parameter in otf2_names.parameters(record)]
    head = ", ".join([EVENT_HEAD if record.is_event else "void *sink", *declarations])
    yield f"\nstatic OTF2_CallbackCode on_{record.snake_name}({head})\n{{"
    fields = all_to_bits(with_role(record, "field"), "")
    yield f"    const uint64_t fields[] = {{{', '.join(fields) or '0'}}};"
    items = all_to_bits(with_role(record, "array"), "[i]")
    if items:
        yield f"    uint64_t *items = sink_items(sink, (size_t)item_count * {len(items)});"
        yield "    if (!items)\n        return OTF2_CALLBACK_INTERRUPT;"
        yield "    for (size_t i = 0; i < item_count; i++) {"
        yield from (f"        items[i * {len(items)} + {index}] = {bits};"
                    for index, bits in enumerate(items))
        yield "    }"
    values = f"{record.constant}, {'item_count, fields, items' if items else '0, fields, NULL'}"
    if record.is_event:
        yield "    (void)position;"
        yield f"    tarc_event record = {{time, location, {values}, NULL, 0}};"
        yield "    return sink_event(sink, &record, attributes);\n}"
    else:
        yield f"    tarc_definition record = {{{values}, {record.text or 'NULL'}}};"
        yield "    return sink_definition(sink, &record);\n}"


def registration(reader: str, records: list[Record]) -> Iterator[str]:
    callbacks = f"OTF2_{reader}Callbacks"
    yield f"\nvoid otf2_set_{snake_case(reader)}_callbacks({callbacks} *callbacks)\n{{"
    yield from (f"    {callbacks}_Set{record.name}Callback(callbacks, on_{record.snake_name});"
                for record in records)
    yield "}"


def writer_case(record: Record, function: str, leading: str) -> Iterator[str]:
    arguments = "".join(
        ", " + (from_bits(parameter, "record->fields") if parameter.role == "field"
                else f"({parameter.type})record->item_count" if parameter.role == "count"
                else "record->text" if parameter.role == "text" else parameter.name)
        for parameter in otf2_names.parameters(record))
    call = f"{function}{record.name}({leading}{arguments})"
    arrays = with_role(record, "array")
    if not arrays:
        yield f"    case {record.constant}:\n        return {call};"
        return
    yield f"    case {record.constant}: {{"
    for array in arrays:
        if record.max_items:
            yield f"        {array.type} {array.name}[{record.max_items}];"
            yield f"        {array.name}[0] = ({array.type}){{0}};"
        else:
            yield (f"        {array.type} *{array.name} = "
                   f"calloc(record->item_count + 1, sizeof({array.type}));")
            yield f"        if (!{array.name})\n            return OTF2_ERROR_MEM_ALLOC_FAILED;"
    yield "        for (size_t i = 0; i < record->item_count; i++) {"
    yield f"            const uint64_t *item = record->items + i * {len(arrays)};"
    yield from (f"            {array.name}[i] = {from_bits(array, 'item')};" for array in arrays)
    yield f"        }}\n        OTF2_ErrorCode code = {call};"
    yield from (f"        free({array.name});" for array in arrays if not record.max_items)
    yield "        return code;\n    }"


def writer(head: str, function: str, leading: str, records: list[Record]) -> Iterator[str]:
    yield f"\nOTF2_ErrorCode {head}\n{{\n    switch (record->kind) {{"
    for record in records:
        yield from writer_case(record, function, leading)
    yield "    default:\n        return OTF2_ERROR_INVALID_RECORD;\n    }\n}"


def source(table: Table) -> Iterator[str]:
    events, shared = otf2_names.events(table), otf2_names.global_definitions(table)
    local = [record for record in otf2_names.local_definitions(table)
             if not with_role(record, "id_map")]  # records.c has MappingTable
    for record in events + shared + [record for record in local if record not in shared]:
        yield from callback(record)
    yield from registration("EvtReader", events)
    yield from registration("GlobalDefReader", shared)
    yield from registration("DefReader", local)
    yield from writer("otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes, "
                      "const tarc_event *record)",
                      "OTF2_EvtWriter_", "writer, attributes, record->time", events)
    yield from writer("otf2_write_global(OTF2_GlobalDefWriter *writer, "
                      "const tarc_definition *record)",
                      "OTF2_GlobalDefWriter_Write", "writer", shared)
    yield from writer("otf2_write_plain_local(OTF2_DefWriter *writer, "
                      "const tarc_definition *record)", "OTF2_DefWriter_Write", "writer", local)


if __name__ == "__main__":
    print(HEAD, *source(load()), sep="\n")
