#include "trace.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const tarc_kind *flat_kinds[TARC_KIND_LIMIT];

const flat_record *unpack_definition(const flat_record *record, tarc_definition *definition)
{
    const tarc_kind *kind = flat_kinds[record->kind];
    const uint64_t *items = record->values + kind->field_count;
    const uint64_t *text = items + record->operand * kind->item_width;
    *definition = (tarc_definition){record->kind, record->operand, record->values, items,
                                    record->number ? (const char *)text : NULL};
    return (const flat_record *)(text + record->number);
}

static bool is_definition(const flat_record *record)
{
    return flat_kinds[record->kind] && !(flat_kinds[record->kind]->flags & TARC_KIND_EVENT);
}

static flat_range index_definitions(flat_trace *trace, flat_range rest)
{
    const flat_record *at = rest.begin;
    while (at < rest.end && is_definition(at)) {
        tarc_definition definition;
        const flat_record *next = unpack_definition(at, &definition);
        uint64_t bytes = (uint64_t)((const char *)next - (const char *)at);
        if (bytes > trace->largest_definition_bytes)
            trace->largest_definition_bytes = bytes;
        if (definition.kind == TARC_DEFINITION_CLOCK_PROPERTIES)
            trace->ticks_per_second = tarc_as_clock_properties(&definition).timer_resolution;
        at = next;
    }
    return (flat_range){rest.begin, at};
}

static flat_location index_location(flat_trace *trace, flat_range rest)
{
    flat_location location = {.id = rest.begin->number};
    const flat_record *at = rest.begin + 1;
    while (at < rest.end && at->kind != FLAT_LOCATION && !is_definition(at)) {
        tarc_event event;
        location.event_count++;
        location.last_time = at->number;
        at = at->kind <= FLAT_LEAVE ? at + 1 : unpack_event(at, &event);
    }
    location.events = (flat_range){rest.begin + 1, at};
    location.definitions = index_definitions(trace, (flat_range){at, rest.end});
    trace->event_count += location.event_count;
    return location;
}

static flat_range map_file(const char *path)
{
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &about) != 0)
        err(1, "%s", path);
    size_t size = (size_t)about.st_size;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    return (flat_range){(const flat_record *)bytes, (const flat_record *)(bytes + size)};
}

flat_trace *trace_load(const char *path)
{
    static flat_trace trace;
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++)
        flat_kinds[number] = tarc_kind_of(number);
    flat_range rest = map_file(path);
    trace.definitions = index_definitions(&trace, rest);
    for (rest.begin = trace.definitions.end; rest.begin < rest.end;) {
        trace.locations =
            reallocarray(trace.locations, trace.location_count + 1, sizeof(flat_location));
        if (!trace.locations)
            err(1, "%s", path);
        flat_location location = index_location(&trace, rest);
        trace.locations[trace.location_count++] = location;
        rest.begin = location.definitions.end;
    }
    if (trace.event_count == 0)
        errx(1, "the trace has no events");
    return &trace;
}

uint64_t trace_keep_busiest(flat_trace *trace, uint64_t events)
{
    flat_location *busiest = trace->locations;
    for (size_t i = 1; i < trace->location_count; i++)
        if (trace->locations[i].event_count > busiest->event_count)
            *busiest = trace->locations[i];
    uint64_t rounds = (events + busiest->event_count - 1) / busiest->event_count;
    trace->location_count = 1;
    trace->event_count = rounds * busiest->event_count;
    return rounds;
}

void trace_copy_busiest(flat_trace *trace, size_t count, uint64_t events)
{
    trace_keep_busiest(trace, 1);
    flat_location model = trace->locations[0];
    const flat_record *end = model.events.begin;
    model.event_count = events < model.event_count ? events : model.event_count;
    for (uint64_t i = 0; i < model.event_count; i++)
        end = end->kind <= FLAT_LEAVE ? end + 1 : unpack_event(end, &(tarc_event){0});
    model.events.end = end;
    model.definitions.end = model.definitions.begin;
    trace->locations = reallocarray(trace->locations, count, sizeof model);
    if (!trace->locations)
        err(1, "locations");
    for (model.id = 0; model.id < count; model.id++)
        trace->locations[model.id] = model;
    trace->location_count = count;
    trace->event_count = count * model.event_count;
}
