/* Opening and closing a reader, and what it tells without reading events. */
#include "base/host.h"
#include "read/segments.h"
#include "read/sites.h"

#include <errno.h>
#include <stdlib.h>
#include <uuid/uuid.h>

_Static_assert(sizeof(tarc_reader_options) ==
                   offsetof(tarc_reader_options, read_ahead_bytes) + sizeof(uint64_t),
               "the options do not end in padding, which a later field would take for its value");

static tarc_status has_parts(const store *archive, bool *any)
{
    part_places parts = {0};
    tarc_status status = store_list_parts(archive, &parts);
    *any = parts.count > 0;
    free(parts.at);
    return status;
}

/* Without the anchor, the index has a copy; without that too, the parts still speak for themselves.
 */
static tarc_status read_head(tarc_reader *reader, const char *given)
{
    failure fault = {0};
    failure_keep(&fault, store_read_anchor(&reader->files, ANCHOR_STREAM, &reader->head));
    if (fault.status != TARC_ERROR_NOT_ARCHIVE && !is_damage(fault.status))
        return failure_raise(&fault);
    anchor_free(&reader->head);
    tarc_status status = store_read_anchor(&reader->files, INDEX_STREAM, &reader->head);
    if (status != TARC_OK && status != TARC_ERROR_NOT_ARCHIVE && !is_damage(status))
        return status;
    if (status != TARC_OK) {
        bool any;
        anchor_free(&reader->head);
        reader->head.creator = reader->head.job = "";
        TRY(has_parts(&reader->files, &any));
        if (!any && fault.status != TARC_ERROR_NOT_FOUND && fault.status != TARC_ERROR_NOT_ARCHIVE)
            return failure_raise(&fault);
        if (!any)
            return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0,
                                  "'%s' is not a tarc archive: the directory has no tarc anchor",
                                  given);
    }
    return reader_note(reader, TARC_PROBLEM_DAMAGED, "%s", fault.message);
}

static uint64_t date_of(const tarc_reader *reader, uint64_t time)
{
    for (size_t i = 0; i < reader->parts.count; i++) {
        const part_clock *clock = &reader->parts.at[i].clock;
        if (clock->date == TARC_NO_TIME)
            continue;
        uint64_t ticks = rescale(time, clock->archive_ticks_per_second, clock->ticks_per_second);
        uint64_t since = ticks - clock->dated_time;
        if ((int64_t)since < 0)
            return clock->date -
                   rescale(0 - since, clock->ticks_per_second, NANOSECONDS_PER_SECOND);
        return clock->date + rescale(since, clock->ticks_per_second, NANOSECONDS_PER_SECOND);
    }
    return TARC_NO_TIME;
}

static void sum_up_streams(tarc_reader *reader)
{
    tarc_summary *summary = &reader->summary;
    time_range times = NO_TIMES;
    for (size_t i = 0; i < reader->parts.count; i++)
        summary->dropped_events += reader->parts.at[i].entry->dropped;
    for (size_t i = 0; i < reader->locations.count; i++) {
        const location_state *location = &reader->locations.at[i];
        const tarc_location_info *info = &location->info;
        summary->events += info->events;
        summary->dropped_events += info->dropped_events;
        if (location->end.times.least <= location->end.times.greatest)
            times = time_range_union(times, (time_range){info->first_time, info->last_time});
    }
    bool any = times.least <= times.greatest;
    summary->first_time = any ? times.least : 0;
    summary->last_time = times.greatest;
    summary->date = any ? date_of(reader, times.least) : TARC_NO_TIME;
}

static void sum_up(tarc_reader *reader)
{
    tarc_summary *summary = &reader->summary;
    uuid_unparse_lower((const unsigned char *)&reader->head.statement.uuid, reader->uuid);
    summary->uuid = reader->uuid;
    summary->creator = reader->head.creator;
    summary->job = reader->head.job;
    summary->format_version = reader->head.version ? reader->head.version : TARC_FORMAT_VERSION;
    summary->locations = reader->locations.count;
    summary->processes = reader->parts.count;
    summary->worlds = reader->worlds.count;
    for (size_t i = 0; i < reader->worlds.count; i++)
        summary->ranks += reader->worlds.at[i].info.present;
    summary->complete = true;
    for (size_t i = 0; i < reader->problems.count; i++)
        summary->complete &= reader->problems.at[i]->kind == TARC_PROBLEM_NOTE;
}

static tarc_status count_definitions(tarc_reader *reader)
{
    uint64_t *count = &reader->summary.definitions;
    *count = reader->definitions->entries.count;
    if (reader->summary.caller_ids)
        *count += reader->sources.at[0].declarer->details->omitted;
    else if (reader->contents.is_outline)
        return outline_count(&reader->contents.tally, reader->definitions, count);
    return TARC_OK;
}

static tarc_status open_catalog(const char *path, const tarc_reader_options *options,
                                tarc_reader **opened)
{
    tarc_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory();
    reader->summary.read_at = clock_realtime();
    reader->read_ahead_bytes = options->read_ahead_bytes;
    reader->contents.is_outline = options->outline;
    pthread_mutex_init(&reader->details_lock, NULL);
    pthread_mutex_init(&reader->problem_lock, NULL);
    bool from_environment = !options->stage && !options->ignore_environment;
    TRY(store_find(&reader->files, path, from_environment ? getenv("TARC_STAGE") : options->stage));
    TRY(read_head(reader, path));
    return reader_load_parts(reader);
}

static tarc_status interpret_catalog(tarc_reader *reader, bool with_definitions)
{
    TRY(segments_note_dropped(reader));
    TRY(reader_note_lacking_input(reader));
    TRY(reader_find_worlds(reader));
    TRY(reader_find_sources(reader));
    TRY(reader_set_clocks(reader));
    TRY(reader_find_living(reader));
    TRY(reader_list_streams(reader));
    sum_up_streams(reader);
    TRY(reader_find_names(reader));
    if (!reader->summary.caller_ids && (with_definitions || reader->sources.count > 1))
        TRY(reader_unify(reader));
    TRY(reader_finish_locations(reader));
    TRY(reader_find_ranks(reader));
    TRY(reader_note_unfinished(reader));
    sum_up(reader);
    return count_definitions(reader);
}

tarc_status reader_open(const char *path, const tarc_reader_options *options, bool with_definitions,
                        tarc_reader **reader)
{
    tarc_status status = open_catalog(path, options, reader);
    if (status == TARC_OK)
        status = interpret_catalog(*reader, with_definitions);
    if (status != TARC_OK) {
        tarc_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

tarc_status tarc_reader_open_sized(const char *path, const tarc_reader_options *options,
                                   size_t options_size, tarc_reader **reader)
{
    tarc_reader_options taken;
    *reader = NULL;
    TRY(take_options(&taken, sizeof taken, options, options_size));
    return reader_open(path, &taken, true, reader);
}

tarc_status tarc_reader_open(const char *path, tarc_reader **reader)
{
    return tarc_reader_open_with(path, NULL, reader);
}

/* Readers use no index that covers an unfinished part, and one made past damage would hide it. */
static bool worth_indexing(const tarc_reader *reader)
{
    for (size_t i = 0; i < reader->contents.parts.count; i++)
        if (!part_is_finished(&reader->contents.parts.at[i]))
            return false;
    return !reader->summary.indexed && reader->problems.count == 0 && reader->parts.count > 0;
}

tarc_status tarc_reindex(const char *path)
{
    tarc_reader *reader;
    tarc_status status = open_catalog(path, &(tarc_reader_options){0}, &reader);
    if (status == TARC_OK && worth_indexing(reader))
        status = catalog_write_index(&reader->contents, &reader->files, &reader->head, true);
    if (status == TARC_OK && !reader->files.packed)
        status = names_complete(&reader->files, &reader->head, &reader->contents.definitions, true);
    tarc_reader_close(reader);
    return status;
}

void tarc_reader_close(tarc_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->parts.count; i++) {
        if (reader->parts.at[i].details)
            part_details_free(reader->parts.at[i].details);
        free(reader->parts.at[i].details);
        salvaged_free(&reader->parts.at[i].salvaged);
    }
    for (size_t i = 0; i < reader->sources.count; i++) {
        translation_free(&reader->sources.at[i].unified);
        id_map_free(&reader->sources.at[i].site_by_region);
    }
    for (size_t i = 0; i < reader->locations.count; i++)
        free(reader->locations.at[i].offsets.at);
    free(reader->parts.at);
    free(reader->processes.at);
    free(reader->worlds.at);
    free(reader->sources.at);
    free(reader->locations.at);
    free(reader->problems.at);
    key_map_free(&reader->world_by_key);
    key_map_free(&reader->side_members);
    id_map_free(&reader->main_locations);
    key_map_free(&reader->known_problems);
    id_map_free(&reader->location_by_id);
    names_free(&reader->names);
    free(reader->sites.at);
    table_free(&reader->unified);
    catalog_free(&reader->contents);
    anchor_free(&reader->head);
    store_free(&reader->files);
    arena_free(&reader->problem_memory);
    free(reader);
}
