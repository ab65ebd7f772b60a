"""Reads records.table, whose head explains its notation, for the generators and the tests."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Optional

PLAIN_TYPES = ("u32", "u64", "i64", "f64", "time", "value", "number", "member", "scope")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


@dataclass
class Enumeration:
    name: str
    prefix: str
    is_flags: bool
    values: dict[str, int]


@dataclass
class Field:
    name: str
    type: str  # one of PLAIN_TYPES, "reference", "enum" or "flags"
    space: Optional[str] = None
    enumeration: Optional[Enumeration] = None


@dataclass
class Record:
    is_event: bool
    number: int
    name: str
    fields: list[Field] = field(default_factory=list)
    item_fields: list[Field] = field(default_factory=list)
    list_position: int = 0  # how many fields the table names before the list
    max_items: Optional[int] = None
    text: Optional[str] = None
    marks: set[str] = field(default_factory=set)

    @property
    def snake_name(self) -> str:
        return snake_case(self.name)

    @property
    def constant(self) -> str:
        return f"TARC_{'EVENT' if self.is_event else 'DEFINITION'}_{self.snake_name.upper()}"

    @property
    def space(self) -> Optional[str]:
        """The space of the ids that it defines."""
        return self.fields[0].space if self.fields and self.fields[0].name == "self" else None


@dataclass
class Table:
    spaces: dict[str, int] = field(default_factory=dict)  # name: bits
    enumerations: dict[str, Enumeration] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @property
    def events(self) -> list[Record]:
        return [record for record in self.records if record.is_event]

    @property
    def definitions(self) -> list[Record]:
        return [record for record in self.records if not record.is_event]


def as_bits(field: Field, value: str) -> str:
    """A C expression for the 64 bits that hold a field's `value`."""
    forms = {"f64": f"tarc_double_to_bits({value})", "i64": f"(uint64_t){value}"}
    return forms.get(field.type, value)


def general_form(record: Record, values: Iterable[str], location: str = "0") -> list[str]:
    """C statements that make `record` of its fields' bits and of a function's other parameters."""
    count, items = ("item_count", "items") if record.item_fields else ("0", "NULL")
    common = f"{record.constant}, {count}, fields, {items}"
    return [f"const uint64_t fields[] = {{{', '.join(values) or '0'}}};",
            f"tarc_event record = {{time, {location}, {common}, NULL, 0}};" if record.is_event
            else f"tarc_definition record = {{{common}, {record.text or 'NULL'}}};"]


def _enumeration(words: list[str]) -> Enumeration:
    values = {}
    for position, word in enumerate(words[3:]):
        name, _, number = word.partition("=")
        values[name] = int(number) if number else position
    return Enumeration(words[1], words[2], words[0] == "flags", values)


def _field(table: Table, word: str) -> Field:
    name, type_name = word.split(":")
    if type_name in PLAIN_TYPES:
        return Field(name, type_name)
    if type_name[0] == "@" and type_name[1:] in table.spaces:
        return Field(name, "reference", space=type_name[1:])
    enumeration = table.enumerations[type_name]
    return Field(name, "flags" if enumeration.is_flags else "enum", enumeration=enumeration)


def _record(table: Table, words: list[str]) -> Record:
    record = Record(words[0] == "event", int(words[1]), words[2])
    target = record.fields
    for word in words[3:]:
        if word.startswith("+"):
            record.marks.add(word[1:])
        elif word.startswith("["):
            record.list_position = len(record.fields)
            record.max_items = None if word == "[*" else int(word[1:])
            target = record.item_fields
        elif word.endswith(":text"):
            record.text = word.split(":")[0]
        else:
            target.append(_field(table, word.rstrip("]")))
            if word.endswith("]"):
                target = record.fields
    return record


def load(path: Path = Path(__file__).with_name("records.table")) -> Table:
    table = Table()
    text = re.sub(r"^#.*", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for line in re.sub(r"\n +", " ", text).splitlines():
        words = line.split()
        if not words:
            continue
        if words[0] == "space":
            table.spaces[words[1]] = int(words[2])
        elif words[0] in ("enum", "flags"):
            table.enumerations[words[1]] = _enumeration(words)
        elif words[0] in ("event", "definition"):
            table.records.append(_record(table, words))
        else:
            raise ValueError(f"{path}: cannot read the line '{line}'")
    return table
