/* The list of locations: one for each stream, and one for each definition that has no stream. */
#include "read/segments.h"

#include <stdlib.h>
#include <tarc/records.h>

static int compare_offsets(const void *left, const void *right)
{
    ORDER(((const clock_point *)left)->time, ((const clock_point *)right)->time);
    return 0;
}

static int compare_owners(const void *left, const void *right)
{
    ORDER(((const location_offset *)left)->location, ((const location_offset *)right)->location);
    return 0;
}

static void sort_offsets_by_owner(const catalog *contents)
{
    for (size_t i = 0; i < contents->parts.count; i++) {
        const part_entry *part = &contents->parts.at[i];
        if (part->offsets.count > 0)
            qsort(part->offsets.at, part->offsets.count, sizeof(location_offset), compare_owners);
    }
}

static tarc_status take_offsets(location_state *location, const part_entry *part)
{
    const location_offset *first = part->offsets.at, wanted = {.location = location->written_id};
    const location_offset *at =
        first ? bsearch(&wanted, first, part->offsets.count, sizeof wanted, compare_owners) : NULL;
    if (!at)
        return TARC_OK;
    while (at > first && at[-1].location == wanted.location)
        at--;
    for (; at < first + part->offsets.count && at->location == wanted.location; at++)
        if (!ARRAY_PUSH(location->offsets, at->point))
            return fail_memory();
    return TARC_OK;
}

static tarc_status gather_offsets(tarc_reader *reader, location_state *location)
{
    const part_state *declarer = reader->sources.at[location->part->source].declarer;
    TRY(take_offsets(location, location->part->entry));
    if (declarer && declarer != location->part)
        TRY(take_offsets(location, declarer->entry));
    clock_points *points = &location->offsets;
    size_t kept = 0;
    if (points->count > 0)
        qsort(points->at, points->count, sizeof *points->at, compare_offsets);
    for (size_t i = 0; i < points->count; i++)
        if (kept == 0 || points->at[i].time != points->at[kept - 1].time)
            points->at[kept++] = points->at[i];
    /* libotf2 applies no offset that stands alone, and its callers' traces must read the same. */
    points->count = kept == 1 && declarer ? 0 : kept;
    return TARC_OK;
}

static tarc_status add_location(tarc_reader *reader, part_state *part, uint64_t id)
{
    location_state location = {
        .info = {.id = id, .closed = true}, .part = part, .written_id = id, .end = empty_stream(0)};
    return ARRAY_PUSH(reader->locations, location) ? TARC_OK : fail_memory();
}

static int compare_salvaged(const void *number, const void *stream)
{
    ORDER(*(const uint64_t *)number, ((const salvaged_stream *)stream)->end.stream);
    return 0;
}

static tarc_status add_stream(tarc_reader *reader, part_state *part, const stream_entry *stream)
{
    TRY(add_location(reader, part, stream->location));
    location_state *location = &reader->locations.at[reader->locations.count - 1];
    tarc_location_info *info = &location->info;
    location->has_stream = true;
    location->end.stream = stream->number;
    if (stream->closed && !part->tail.in_segments)
        location->end = stream->end;
    else if (part->salvaged.count > 0)
        location->salvaged = bsearch(&location->end.stream, part->salvaged.at, part->salvaged.count,
                                     sizeof *part->salvaged.at, compare_salvaged);
    if (location->salvaged)
        location->end = location->salvaged->end;
    info->closed = stream->closed;
    info->events = location->end.events;
    info->dropped_events = location->end.dropped;
    info->bytes = location->end.file_size;
    for (size_t i = 0; location->salvaged && i < location->salvaged->staged.count; i++) {
        const frame_header *header = &location->salvaged->staged.at[i].header;
        info->events = header->events_before + header->events;
    }
    info->recorded_events = info->events;
    if (part->tail.in_segments)
        TRY(segments_settle(reader, location, stream));
    TRY(gather_offsets(reader, location));
    if (location->end.times.least <= location->end.times.greatest) {
        info->first_time =
            timeline_time(&part->clock, &location->offsets, location->end.times.least);
        info->last_time =
            timeline_time(&part->clock, &location->offsets, location->end.times.greatest);
    }
    return TARC_OK;
}

tarc_status reader_list_streams(tarc_reader *reader)
{
    sort_offsets_by_owner(&reader->contents);
    for (size_t index = 0; index < reader->parts.count; index++) {
        part_state *part = &reader->parts.at[index];
        for (size_t i = 0; i < part->entry->streams.count; i++)
            TRY(add_stream(reader, part, &part->entry->streams.at[i]));
        /* Events whose place in the journal was lost. */
        for (size_t i = 0; i < part->salvaged.count; i++) {
            stream_entry stream = {.number = (uint32_t)part->salvaged.at[i].end.stream,
                                   .location = TARC_NO_LOCATION};
            if (!part_find_stream(part->entry, stream.number))
                TRY(add_stream(reader, part, &stream));
        }
    }
    return TARC_OK;
}

static tarc_status index_by_id(tarc_reader *reader, size_t index)
{
    return id_map_put(&reader->location_by_id, reader->locations.at[index].info.id, index)
               ? TARC_OK
               : fail_memory();
}

static bool is_listed(const tarc_reader *reader, uint64_t id)
{
    uint64_t index;
    return id_map_get(&reader->location_by_id, id, &index);
}

/* Callers' ids can be missing or claimed twice; unified ones cannot. */
static tarc_status make_ids_unique(tarc_reader *reader)
{
    for (size_t i = 0; i < reader->locations.count; i++) {
        uint64_t *id = &reader->locations.at[i].info.id;
        if (*id == TARC_NO_LOCATION || is_listed(reader, *id))
            *id = TARC_NO_LOCATION;
        else
            TRY(index_by_id(reader, i));
    }
    for (uint64_t i = 0, spare = 0; i < reader->locations.count; i++) {
        if (reader->locations.at[i].info.id != TARC_NO_LOCATION)
            continue;
        while (is_listed(reader, spare) ||
               table_find(reader->definitions, TARC_SPACE_LOCATION, spare))
            spare++;
        reader->locations.at[i].info.id = spare;
        TRY(index_by_id(reader, i));
    }
    return TARC_OK;
}

/* For a definition without a stream: the part that declared it, or whose process group it is in. */
static part_state *find_owner(tarc_reader *reader, const id_source *source, const key_map *by_key,
                              const tarc_definition *location)
{
    uint64_t index = source->declarer ? (uint64_t)(source->declarer - reader->parts.at) : 0;
    const table_entry *group = table_find(source->table, TARC_SPACE_LOCATION_GROUP,
                                          tarc_as_location(location).location_group);
    if (!source->declarer && group)
        key_map_get(by_key, group->key, &index);
    return &reader->parts.at[index];
}

static tarc_status add_defined(tarc_reader *reader, const id_source *source, const key_map *by_key)
{
    for (size_t i = 0; i < source->table->entries.count; i++) {
        const tarc_definition *definition = &source->table->entries.at[i].definition;
        uint64_t id = definition->fields[0];
        if (definition->kind != TARC_DEFINITION_LOCATION ||
            (!reader->summary.caller_ids &&
             !id_map_get(&source->unified.spaces[TARC_SPACE_LOCATION], id, &id)) ||
            is_listed(reader, id))
            continue;
        TRY(add_location(reader, find_owner(reader, source, by_key, definition),
                         definition->fields[0]));
        reader->locations.at[reader->locations.count - 1].info.id = id;
        TRY(index_by_id(reader, reader->locations.count - 1));
    }
    return TARC_OK;
}

static tarc_status add_all_defined(tarc_reader *reader)
{
    key_map by_key = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < reader->parts.count && status == TARC_OK; i++) {
        const part_entry *entry = reader->parts.at[i].entry;
        if (!key_map_put(&by_key, instance_key(entry->statement.id, entry->covers.instance), i))
            status = fail_memory();
    }
    for (size_t i = 0; i < reader->sources.count && status == TARC_OK; i++)
        status = add_defined(reader, &reader->sources.at[i], &by_key);
    key_map_free(&by_key);
    return status;
}

static int compare_ids(const void *left, const void *right)
{
    ORDER(((const location_state *)left)->info.id, ((const location_state *)right)->info.id);
    return 0;
}

tarc_status reader_finish_locations(tarc_reader *reader)
{
    TRY(make_ids_unique(reader));
    TRY(add_all_defined(reader));
    if (reader->locations.count > 0)
        qsort(reader->locations.at, reader->locations.count, sizeof(location_state), compare_ids);
    id_map_free(&reader->location_by_id);
    for (size_t i = 0; i < reader->locations.count; i++) {
        location_state *location = &reader->locations.at[i];
        location->info.index = i;
        location->info.name = tarc_reader_name(reader, TARC_SPACE_LOCATION, location->info.id);
        location->info.process = (uint32_t)(location->part - reader->parts.at);
        location->info.world = location->part->world;
        location->info.rank = (uint32_t)location->part->entry->statement.rank;
        TRY(index_by_id(reader, i));
    }
    return TARC_OK;
}
