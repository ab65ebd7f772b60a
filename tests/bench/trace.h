/* A trace as a flat file, which `flatten` writes and a benchmark maps and replays.
 *
 * It is a series of records: the global definitions, then for each location a mark, its events and
 * its local definitions. Two archives hold the same raw records if their flat files are equal. */
#ifndef BENCH_TRACE_H
#define BENCH_TRACE_H

#include <tarc/tarc.h>

/* Kinds beside the record table's. Enter and Leave without attributes are only a head. */
enum { FLAT_LOCATION = 1, FLAT_ENTER, FLAT_LEAVE };

/* A head, then fields, items, and attributes or text. */
typedef struct flat_record {
    uint16_t kind, attribute_count;
    uint32_t operand; /* a region, or an item count */
    uint64_t number;  /* a time, a location, or the words of a definition's text */
    uint64_t values[];
} flat_record;

typedef struct flat_range {
    const flat_record *begin, *end;
} flat_range;

typedef struct flat_location {
    uint64_t id, event_count;
    uint64_t last_time;
    flat_range events, definitions;
} flat_location;

typedef struct flat_trace {
    flat_range definitions;
    flat_location *locations;
    size_t location_count;
    uint64_t event_count, ticks_per_second, largest_definition_bytes;
} flat_trace;

/* Maps the file and touches every page. There is one trace in a process. */
flat_trace *trace_load(const char *path);

/* Leaves only the location with most events, and returns how many rounds of it reach `events`. */
uint64_t trace_keep_busiest(flat_trace *trace, uint64_t events);

/* Leaves `count` locations, numbered from 0, each with the first `events` of the busiest. */
void trace_copy_busiest(flat_trace *trace, size_t count, uint64_t events);

extern const tarc_kind *flat_kinds[TARC_KIND_LIMIT];

/* Both return the next record. Not for the three kinds above. */
const flat_record *unpack_definition(const flat_record *record, tarc_definition *definition);

static inline const flat_record *unpack_event(const flat_record *record, tarc_event *event)
{
    const tarc_kind *kind = flat_kinds[record->kind];
    event->time = record->number;
    event->kind = record->kind;
    event->item_count = record->operand;
    event->fields = record->values;
    event->items = record->values + kind->field_count;
    event->attributes = (const tarc_attribute *)(event->items + record->operand * kind->item_width);
    event->attribute_count = record->attribute_count;
    return (const flat_record *)(event->attributes + record->attribute_count);
}

#endif
