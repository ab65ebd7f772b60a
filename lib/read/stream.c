#include "read/stream.h"

#include <stdlib.h>

static tarc_status add_mapping_table(event_stream *stream, const tarc_definition *table)
{
    if (table->fields[0] >= MAPPED_SPACE_COUNT)
        return TARC_OK;
    if (!stream->mapping_tables &&
        !(stream->mapping_tables = calloc(MAPPED_SPACE_COUNT, sizeof *stream->mapping_tables)))
        return fail_memory();
    uint64_t id_bits = tarc_space_undefined((tarc_space)table->fields[0]);
    for (size_t i = 0; i < table->item_count; i++)
        if (!id_map_put(&stream->mapping_tables[table->fields[0]], table->items[2 * i],
                        table->items[2 * i + 1] & id_bits))
            return fail_memory();
    return TARC_OK;
}

tarc_status stream_open(event_stream *stream, tarc_reader *reader, const location_state *location,
                        unsigned flags)
{
    walk_start(&stream->walk, reader, location);
    if (flags & TARC_RAW_IDS || location->info.events == 0)
        return TARC_OK;
    TRY(reader_load_details(reader, location->part));
    const tarc_definition *local;
    for (size_t i = 0; (local = location_definition(reader, location, i)); i++)
        if (local->kind == TARC_DEFINITION_MAPPING_TABLE)
            TRY(add_mapping_table(stream, local));
    return TARC_OK;
}

void stream_free(event_stream *stream)
{
    chunk_free(&stream->events);
    for (size_t i = 0; stream->mapping_tables && i < MAPPED_SPACE_COUNT; i++)
        id_map_free(&stream->mapping_tables[i]);
    free(stream->mapping_tables);
}

/* Through the location's mapping table, from the part's ids to the catalog's, and from those to the
 * unified ones. A number that nobody defined must not be taken for someone else's definition. */
uint64_t stream_unified_id(const event_stream *stream, tarc_space space, uint64_t id)
{
    const tarc_reader *reader = stream->walk.reader;
    const part_state *part = stream->walk.location->part;
    const id_source *source = &reader->sources.at[part->source];
    if (stream->mapping_tables && (unsigned)space < MAPPED_SPACE_COUNT)
        id_map_get(&stream->mapping_tables[space], id, &id);
    uint64_t known = id;
    if (reader->summary.caller_ids ||
        ((source->declarer || id_map_get(&part->details->ids.spaces[space], known, &known)) &&
         id_map_get(&source->unified.spaces[space], known, &known)))
        return known;
    return table_find(&reader->unified, space, id) ? id | TARC_UNRESOLVED : id;
}

const call_site *stream_site(const event_stream *stream, uint64_t region)
{
    const tarc_reader *reader = stream->walk.reader;
    const part_state *part = stream->walk.location->part;
    const id_source *source = &reader->sources.at[part->source];
    if (reader->sites.count == 0 || source->declarer)
        return NULL;
    if (stream->mapping_tables)
        id_map_get(&stream->mapping_tables[TARC_SPACE_REGION], region, &region);
    uint64_t index;
    return id_map_get(&part->details->ids.spaces[TARC_SPACE_REGION], region, &region) &&
                   id_map_get(&source->site_by_region, region, &index)
               ? &reader->sites.at[index]
               : NULL;
}

/* Behind the Enter's own attributes, so that its columns keep their places. */
static tarc_status add_site(chunk *events, chunk_symbol *entry, const call_site *site)
{
    tarc_event *event = &entry->event;
    if (event->attribute_count + site->count > TARC_MAX_ATTRIBUTES)
        return TARC_OK;
    size_t own = sizeof *entry->words + event->attribute_count * sizeof(tarc_attribute);
    uint64_t *words = arena_take(&events->memory, own + sizeof site->attributes);
    NEED(words);
    memcpy(mempcpy(words, entry->words, own), site->attributes, sizeof site->attributes);
    event->fields = entry->words = words;
    event->attributes = (const tarc_attribute *)(words + 1);
    event->attribute_count += site->count;
    return TARC_OK;
}

static void prepare_symbol(const event_stream *stream, chunk_symbol *entry, unsigned flags)
{
    const location_state *location = stream->walk.location;
    tarc_event *event = &entry->event;
    size_t values = kind_value_count(entry->kind, event->item_count);
    event->location = location->info.id;
    for (size_t i = 0; i < values; i++) {
        tarc_value value = tarc_value_at(entry->kind, event->fields, event->items, i);
        if (value.space != TARC_SPACE_NONE && !(flags & TARC_RAW_IDS))
            entry->words[i] = stream_unified_id(stream, value.space, value.bits);
        if (value.field->type == TARC_FIELD_TIME && !(flags & TARC_RAW_TIMES))
            entry->words[i] = timeline_time(&location->part->clock, &location->offsets, value.bits);
    }
    tarc_attribute *attribute = (tarc_attribute *)(entry->words + values);
    for (size_t i = 0; i < event->attribute_count && !(flags & TARC_RAW_IDS); i++, attribute++) {
        attribute->id = (tarc_id)stream_unified_id(stream, TARC_SPACE_ATTRIBUTE, attribute->id);
        if (type_space(attribute->type) != TARC_SPACE_NONE)
            attribute->value =
                stream_unified_id(stream, type_space(attribute->type), attribute->value);
    }
}

/* References are in the symbols, so that an event costs no look-up. */
static tarc_status prepare_chunk(event_stream *stream, unsigned flags)
{
    const location_state *location = stream->walk.location;
    chunk *events = &stream->events;
    for (size_t i = 0; i < events->dictionary.count; i++) {
        chunk_symbol *entry = &events->dictionary.at[i];
        const call_site *site = entry->event.kind == TARC_EVENT_ENTER && !(flags & TARC_RAW_IDS)
                                    ? stream_site(stream, entry->words[0])
                                    : NULL;
        prepare_symbol(stream, entry, flags);
        if (site)
            TRY(add_site(events, entry, site));
    }
    for (size_t i = 0; i < events->stack.outermost.count; i++) {
        tarc_open_region *open = &events->stack.outermost.at[i];
        /* A chunk that was copied past a cut remembers times that its stream no longer has. */
        if (open->entered < location->end.times.least)
            open->entered = location->end.times.least;
        if (!(flags & TARC_RAW_IDS))
            open->region = (tarc_id)stream_unified_id(stream, TARC_SPACE_REGION, open->region);
        if (!(flags & TARC_RAW_TIMES))
            open->entered =
                timeline_time(&location->part->clock, &location->offsets, open->entered);
    }
    if (!(flags & TARC_RAW_TIMES))
        timeline_convert(&location->part->clock, &location->offsets, events->times.at,
                         events->count);
    return TARC_OK;
}

static void forget_chunk(event_stream *stream)
{
    stream->next = stream->events.count = 0;
    stack_pop(&stream->events.stack, stream->events.stack.depth);
}

static tarc_status load_chunk(event_stream *stream, stream_tools *tools, chunk_filter *skip,
                              const void *context)
{
    for (;;) {
        frame_header header;
        TRY(walk_next(&stream->walk, skip, context, &header, &tools->payload));
        if (header.events == 0)
            return TARC_OK;
        tarc_status status =
            chunk_decode(&tools->unpacker, &tools->payload, header.events, &stream->events);
        if (status == TARC_OK && (status = prepare_chunk(stream, tools->flags)) == TARC_OK) {
            stream->next = 0;
            stream->events_before = header.events_before;
            return TARC_OK;
        }
        forget_chunk(stream);
        TRY(is_damage(status) ? walk_report_loss(&stream->walk, &header) : status);
    }
}

tarc_status stream_refill(event_stream *stream, stream_tools *tools)
{
    return stream_has_event(stream) ? TARC_OK : load_chunk(stream, tools, NULL, NULL);
}

void stream_rewind(event_stream *stream)
{
    walk_start(&stream->walk, stream->walk.reader, stream->walk.location);
    forget_chunk(stream);
    stream->is_asleep = false;
}

tarc_status stream_retire(event_stream *stream)
{
    region_stack last = {0};
    bool copied = chunk_stack_at(&stream->events, stream->next, &last);
    chunk_free(&stream->events);
    stream->events.stack = last;
    stream->next = 0;
    return copied ? TARC_OK : fail_memory();
}

typedef struct {
    const location_state *location;
    bool raw;
    uint64_t time;
} time_target;

static bool time_is_in_front(const void *context, uint64_t time)
{
    const time_target *target = context;
    if (!target->raw)
        time = timeline_time(&target->location->part->clock, &target->location->offsets, time);
    return time < target->time;
}

static bool chunk_ends_earlier(const void *context, const frame_header *header)
{
    return time_is_in_front(context, header->times.greatest);
}

tarc_status stream_seek_time(event_stream *stream, stream_tools *tools, uint64_t time)
{
    time_target target = {stream->walk.location, tools->flags & TARC_RAW_TIMES, time};
    stream_rewind(stream);
    if (stream->walk.location->salvaged &&
        time_is_in_front(&target, target.location->end.times.greatest))
        TRY(walk_jump_to_event(&stream->walk, UINT64_MAX));
    else
        TRY(walk_jump_by_time(&stream->walk, time_is_in_front, &target));
    TRY(load_chunk(stream, tools, chunk_ends_earlier, &target));
    while (stream_has_event(stream) && stream->events.times.at[stream->next] < time)
        stream->next++;
    chunk_move_to(&stream->events, stream->next);
    return TARC_OK;
}

static bool chunk_ends_in_front(const void *index, const frame_header *header)
{
    return header->events_before + header->events <= *(const uint64_t *)index;
}

tarc_status stream_seek_event(event_stream *stream, stream_tools *tools, uint64_t index)
{
    stream_rewind(stream);
    if (index > 0)
        TRY(walk_jump_to_event(&stream->walk, index));
    TRY(load_chunk(stream, tools, chunk_ends_in_front, &index));
    uint64_t within = index > stream->events_before ? index - stream->events_before : 0;
    stream->next = within < stream->events.count ? within : stream->events.count;
    chunk_move_to(&stream->events, stream->next);
    return TARC_OK;
}
