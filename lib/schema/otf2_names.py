"""The record table's kinds as OTF2 spells them in C, for the generators of OTF2 glue."""

from dataclasses import dataclass
from typing import Optional

from table import Field, Record, Table

PLAIN_C_TYPES = {"u32": "uint32_t", "u64": "uint64_t", "i64": "int64_t", "f64": "double",
                 "time": "OTF2_TimeStamp", "value": "OTF2_AttributeValue",
                 "number": "OTF2_MetricValue", "member": "uint64_t", "scope": "uint64_t"}


@dataclass
class Parameter:
    """One C parameter of a record's OTF2 writer function, which its reader callback has too."""

    role: str  # "field", "count", "array", "text" or "id_map"
    type: str  # of an array: the type of one element
    name: str
    field: Optional[Field] = None
    index: int = 0  # a field's place in Record.fields; an array's in Record.item_fields

    @property
    def declaration(self) -> str:
        if self.role in ("field", "count"):
            return f"{self.type} {self.name}"
        return f"const {self.type} *{self.name}"


def c_type(field: Field) -> str:
    if field.space:
        return f"OTF2_{field.space.title().replace('_', '')}Ref"
    if field.enumeration:
        return f"OTF2_{field.enumeration.name}"
    return PLAIN_C_TYPES[field.type]


def parameters(record: Record) -> list[Parameter]:
    """What follows the writer and, for an event, the attribute list and the time."""
    result = [Parameter("field", c_type(field), field.name, field, index)
              for index, field in enumerate(record.fields)]
    if record.name == "MappingTable":  # OTF2 keeps the mode and the pairs in one object
        return [result[0], Parameter("id_map", "OTF2_IdMap", "id_map")]
    if record.item_fields:
        count_type = "uint8_t" if record.max_items == 255 else "uint32_t"
        arrays = [Parameter("array", c_type(field), field.name, field, index)
                  for index, field in enumerate(record.item_fields)]
        position = record.list_position
        result[position:position] = [Parameter("count", count_type, "item_count"), *arrays]
    if record.text:
        result.append(Parameter("text", "char", record.text))
    return result


def events(table: Table) -> list[Record]:
    """Each has OTF2_EvtWriter_NAME and OTF2_EvtReaderCallbacks_SetNAMECallback."""
    return [record for record in table.events if "tarc" not in record.marks]


def global_definitions(table: Table) -> list[Record]:
    """Each has OTF2_GlobalDefWriter_WriteNAME and OTF2_GlobalDefReaderCallbacks_SetNAMECallback."""
    return [record for record in table.definitions if not record.marks & {"tarc", "local"}]


def local_definitions(table: Table) -> list[Record]:
    """Each has OTF2_DefWriter_WriteNAME and OTF2_DefReaderCallbacks_SetNAMECallback."""
    return [record for record in table.definitions if not record.marks & {"tarc", "global"}]
