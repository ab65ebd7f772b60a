"""Prints one of kinds.h, records.h and descriptors.c, made from the record table."""

import sys
from typing import Callable, Iterator, Optional

from table import Field, Record, Table, as_bits, general_form, load, snake_case

NOTICE = "/* Generated from lib/schema/records.table. */"
KIND_FLAGS = {"identity": "IDENTITY", "local": "LOCAL", "global": "GLOBAL", "tarc": "NOT_OTF2",
              "required": "REQUIRED"}


def space_constant(space: Optional[str]) -> str:
    return f"TARC_SPACE_{(space or 'none').upper()}"


def c_type(table: Table, field: Field) -> str:
    if field.space:
        return {8: "uint8_t", 32: "tarc_id", 64: "uint64_t"}[table.spaces[field.space]]
    return {"u32": "uint32_t", "i64": "int64_t", "f64": "double", "enum": "uint8_t",
            "flags": "uint32_t"}.get(field.type, "uint64_t")


def kinds_header(table: Table) -> Iterator[str]:
    yield from ("#ifndef TARC_KINDS_H", "#define TARC_KINDS_H", "", "enum {")
    yield from (f"    {record.constant} = {record.number}," for record in table.records)
    yield from ("};", "", "typedef enum tarc_space {")
    yield from (f"    {space_constant(space)}," for space in table.spaces)
    yield from ("    TARC_SPACE_NONE = 255", "} tarc_space;")
    for enumeration in table.enumerations.values():
        name = f"tarc_{snake_case(enumeration.name)}"
        yield f"\ntypedef enum {name} {{"
        for value, number in enumeration.values.items():
            yield f"    TARC_{enumeration.prefix}_{value.upper()} = {number},"
        yield f"}} {name};"
    yield "\n#endif"


def parameters(table: Table, record: Record, fields: list[Field]) -> str:
    result = [f"{c_type(table, field)} {field.name}" for field in fields]
    if record.item_fields:
        names = ", ".join(field.name for field in record.item_fields)
        result += [f"const uint64_t *items /* each: {names} */", "uint32_t item_count"]
    if record.text:
        result.append(f"const char *{record.text}")
    return "".join(f",\n    {parameter}" for parameter in result)


def packed(record: Record, own_id: str) -> Iterator[str]:
    """Statements that put a function's parameters into `record`."""
    values = (own_id if field.name == "self" else as_bits(field, field.name)
              for field in record.fields)
    return (f"    {statement}" for statement in general_form(record, values))


def function(head: str, *body: str) -> str:
    return "\n".join((f"\nstatic inline {head}", "{", *body, "}"))


def event_writer(table: Table, record: Record) -> Iterator[str]:
    if record.name in ("Enter", "Leave"):
        body = [f"    return tarc_{record.snake_name}_at(writer, time, region);"]
    else:
        body = [*packed(record, ""), "    return tarc_write(writer, &record);"]
    yield function(f"tarc_status tarc_write_{record.snake_name}(tarc_writer *writer, uint64_t time"
                   f"{parameters(table, record, record.fields)})", *body)


def definition_writers(table: Table, record: Record) -> Iterator[str]:
    name, everything = record.snake_name, parameters(table, record, record.fields)
    if "local" in record.marks:
        yield function(f"tarc_status tarc_declare_{name}(tarc_archive *archive, uint64_t location"
                       f"{everything})", *packed(record, "self"),
                       "    return tarc_declare_local(archive, location, &record);")
        return
    if "tarc" not in record.marks:
        yield function(f"tarc_status tarc_declare_{name}(tarc_archive *archive{everything})",
                       *packed(record, "self"), "    return tarc_declare(archive, &record);")
    if record.space is None:
        yield function(f"tarc_status tarc_define_{name}(tarc_archive *archive{everything})",
                       *packed(record, "0"),
                       "    return tarc_define(archive, &record, NULL, NULL);")
        return
    keyed = "identity" in record.marks
    id_type = c_type(table, record.fields[0])
    yield function(f"{id_type} tarc_define_{name}(tarc_archive *archive"
                   f"{', const tarc_key *key' if keyed else ''}"
                   f"{parameters(table, record, record.fields[1:])})",
                   *packed(record, "0"), "    uint64_t id;",
                   f"    tarc_define(archive, &record, {'key' if keyed else 'NULL'}, &id);",
                   f"    return ({id_type})id;")


def accessor(table: Table, record: Record) -> Iterator[str]:
    if not record.fields:
        return
    struct = f"tarc_{record.snake_name}_fields"
    yield f"\ntypedef struct {struct} {{"
    yield from (f"    {c_type(table, field)} {field.name};" for field in record.fields)
    yield f"}} {struct};"
    values = [f"tarc_bits_to_double(record->fields[{index}])" if field.type == "f64"
              else f"({c_type(table, field)})record->fields[{index}]"
              for index, field in enumerate(record.fields)]
    general = "tarc_event" if record.is_event else "tarc_definition"
    yield function(f"{struct} tarc_as_{record.snake_name}(const {general} *record)",
                   f"    const {struct} fields = {{{', '.join(values)}}};", "    return fields;")


def records_header(table: Table) -> Iterator[str]:
    yield "/* For each kind: tarc_write_KIND, or tarc_define_KIND and tarc_declare_KIND, to store"
    yield " * one, and tarc_as_KIND to take one of that kind apart. */"
    yield from ("#ifndef TARC_RECORDS_H", "#define TARC_RECORDS_H", "")
    yield from ("#include <tarc/define.h>", "#include <tarc/writer.h>")
    for record in table.records:
        yield from (event_writer if record.is_event else definition_writers)(table, record)
        yield from accessor(table, record)
    yield "\n#endif"


def descriptor(record: Record) -> Iterator[str]:
    yield f"\nstatic const tarc_field fields_{record.number}[] = {{"
    for field in record.fields + record.item_fields:
        names = f"names_{field.enumeration.name}" if field.enumeration else "NULL"
        yield (f'    {{"{field.name}", TARC_FIELD_{field.type.upper()}, '
               f"{space_constant(field.space)}, {names}}},")
    yield "    {0}};"
    flags = [KIND_FLAGS[mark] for mark in sorted(record.marks - {"recent"})]
    flags += ["EVENT"] * record.is_event + ["TEXT"] * bool(record.text)
    limit = "TARC_MAX_EVENT_VALUES" if record.is_event else "TARC_MAX_DEFINITION_VALUES"
    width, count = len(record.item_fields), len(record.fields)
    most = (record.max_items or f"({limit} - {count}) / {width}") if width else 0
    yield (f'static const tarc_kind kind_{record.number} = {{"{record.name}", {record.number}, '
           f"{' | '.join('TARC_KIND_' + flag for flag in flags) or 0}, "
           f"{space_constant(record.space)}, {count}, {width}, {most}, fields_{record.number}}};")


def descriptors_source(table: Table) -> Iterator[str]:
    yield '#include "schema/descriptors.h"\n'
    yield f'_Static_assert(SPACE_COUNT == {len(table.spaces)}, "the table has other spaces");\n'
    yield "const space_descriptor space_descriptors[SPACE_COUNT] = {"
    yield from (f'    {{"{name}", UINT{bits}_MAX}},' for name, bits in table.spaces.items())
    yield "};\n"
    for enumeration in table.enumerations.values():
        values = "".join(f'{{"{name}", {number}}}, ' for name, number in enumeration.values.items())
        yield f"static const tarc_enumerator names_{enumeration.name}[] = {{{values}{{0}}}};"
    for record in table.records:
        yield from descriptor(record)
    yield "\nconst tarc_kind *const builtin_kinds[TARC_KIND_LIMIT] = {"
    yield from (f"    [{record.number}] = &kind_{record.number}," for record in table.records)
    yield "};"


OUTPUTS: dict[str, Callable[[Table], Iterator[str]]] = {
    "kinds.h": kinds_header, "records.h": records_header, "descriptors.c": descriptors_source}

if __name__ == "__main__":
    print(NOTICE, *OUTPUTS[sys.argv[1]](load()), sep="\n")
