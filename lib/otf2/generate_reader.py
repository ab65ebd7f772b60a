"""Prints records.c of the drop-in's reading side: for each record, the functions that set its
callbacks and the one that calls them."""

from typing import Iterator

from generate import (EXPORTED, LIST, SNAPSHOT_EVENTS, TIME, declarations, events, function,
                      global_definitions, into_otf2, local_definitions, names)
from table import Record, Table, load

LOCATION, DATA = "OTF2_LocationRef location", "void *data"
LEADING = {"EvtReader": [LOCATION, TIME, "uint64_t position", DATA, LIST],
           "GlobalEvtReader": [LOCATION, TIME, DATA, LIST], "DefReader": [DATA],
           "GlobalDefReader": [DATA]}
SNAPSHOT_READERS = ("SnapReader", "GlobalSnapReader")


def callback_type(reader: str, record: Record) -> str:
    """Spelled out, so that the compiler checks the table against OTF2's headers."""
    declared = ", ".join(LEADING[reader] + declarations(record))
    return f"__typeof__(OTF2_CallbackCode (*)({declared}))"


def setter(reader: str, kind: str, slot: str, callback: str = "", recent: bool = False) -> str:
    name = f"OTF2_{reader}Callbacks_Set{kind}Callback"
    callback = callback or f"OTF2_{reader}Callback_{kind}"
    return function(name, [f"OTF2_{reader}Callbacks *all", f"{callback} callback"],
                    f"callbacks_set(all, {slot}, (any_callback)callback);",
                    *[f"if (all && !REAL({name}, CALLER)) return OTF2_SUCCESS;"] * recent,
                    f"return is_ours(all) ? OTF2_SUCCESS : CALL_REAL({name}, all, callback);")


def life_cycle(reader: str) -> Iterator[str]:
    kind = f"OTF2_{reader}Callbacks"
    yield function(f"{kind}_New", ["void"], "load_real();",
                   f"__auto_type create = REAL({kind}_New, CALLER);",
                   "return callbacks_new(create ? create() : NULL);", result=f"{kind} *")
    for action in "Delete", "Clear":
        yield function(f"{kind}_{action}", [f"{kind} *all"], "bool is_real = all && !is_ours(all);",
                       f"callbacks_{action.lower()}(all);",
                       f"if (is_real) CALL_REAL_OR((void)0, {kind}_{action}, all);", result="void")
    yield setter(reader, "Unknown", "UNKNOWN_SLOT")


def deliverer(record: Record) -> Iterator[str]:
    def call(reader: str) -> str:
        arguments = names(LEADING[reader] + declarations(record))
        return f"(({callback_type(reader, record)})callback)({arguments})"

    if record.is_event:
        leading = LEADING["EvtReader"]
        given = "record->location, record->time, position, data, list"
        result = f"position ? {call('EvtReader')} : {call('GlobalEvtReader')}"
        declared = ["const tarc_event *record", "uint64_t position", DATA, LIST]
    else:
        leading, given, result = [DATA], "data", call("DefReader")
        declared = ["const tarc_definition *record", DATA]
    name = record.snake_name
    yield function(f"call_{name}", ["any_callback callback", *leading, *declarations(record)],
                   f"return after_callback({result});", result="static inline OTF2_ErrorCode")
    count = ["const uint32_t item_count = record->item_count;"] if record.item_fields else []
    yield function(f"deliver_{name}", ["any_callback callback", *declared], *count,
                   *into_otf2(record, f"call_{name}(callback, {given}"),
                   result="static OTF2_ErrorCode")


def deliverers(kind: str, records: list[Record]) -> Iterator[str]:
    for record in records:
        yield f'_Static_assert(SLOT_OF({record.constant}) < UNKNOWN_SLOT, "it has a slot");'
        yield from deliverer(record)
    yield f"\n{kind}_deliverer *const {kind}_deliverers[TARC_KIND_LIMIT] = {{"
    yield from (f"    [{record.constant}] = deliver_{record.snake_name}," for record in records)
    yield "};"


def reading_side(table: Table) -> Iterator[str]:
    yield from ('#include "otf2/reader/deliverers.h"', EXPORTED)
    for reader, records in (("EvtReader", events(table)), ("GlobalEvtReader", events(table)),
                            ("DefReader", local_definitions(table)),
                            ("GlobalDefReader", global_definitions(table))):
        yield from life_cycle(reader)
        for record in records:
            yield setter(reader, record.name, f"SLOT_OF({record.constant})",
                         callback_type(reader, record), "recent" in record.marks)
    for reader in SNAPSHOT_READERS:  # a tarc archive has no snapshots, so they are never called
        yield from life_cycle(reader)
        for kind in *SNAPSHOT_EVENTS, "SnapshotStart", "SnapshotEnd":
            yield setter(reader, kind, "UNKNOWN_SLOT")
    yield from life_cycle("MarkerReader")
    yield setter("MarkerReader", "DefMarker", "SLOT_OF(TARC_DEFINITION_MARKER_KIND)")
    yield setter("MarkerReader", "Marker", "SLOT_OF(TARC_DEFINITION_MARKER)")
    yield "#pragma GCC visibility pop"
    yield from deliverers("event", events(table))
    yield from deliverers("definition", [
        record for record in table.definitions  # a MappingTable's is in definitions.c
        if "tarc" not in record.marks and record.name != "MappingTable"])


if __name__ == "__main__":
    print("/* Generated from lib/schema/records.table. */", *reading_side(load()), sep="\n")
