/* What only a part's own journal has: its ids, and what its caller declared. */
#include "read/reader.h"

#include <errno.h>
#include <stdlib.h>

static int compare_local(const void *left_pointer, const void *right_pointer)
{
    const table_entry *left = left_pointer, *right = right_pointer;
    ORDER(left->key.low, right->key.low);
    ORDER(left->key.high, right->key.high);
    return 0;
}

static void sort_local(const part_state *part)
{
    part_details *details = part->details;
    for (size_t i = 0; i < details->local.entries.count; i++) {
        tarc_key *key = &details->local.entries.at[i].key;
        key->high = i;
        if (!(part->entry->statement.flags & PART_CALLER_IDS) &&
            !id_map_get(&details->ids.spaces[TARC_SPACE_LOCATION], key->low, &key->low))
            key->low = TARC_NO_LOCATION;
    }
    if (details->local.entries.count > 0)
        qsort(details->local.entries.at, details->local.entries.count, sizeof(table_entry),
              compare_local);
}

bool is_worth_rereading(tarc_status status, unsigned *rereads)
{
    enum { MOST_REREADS = 2 };
    return status == TARC_ERROR_IO && tarc_error_errno() == ESTALE && (*rereads)++ < MOST_REREADS;
}

tarc_status fetch_journal(const part_place *place, journal_contents *journal)
{
    tarc_status status;
    unsigned rereads = 0;
    while (is_worth_rereading(status = store_read_journal(place, journal), &rereads))
        bytes_free(&journal->records);
    return status;
}

tarc_status reader_read_journal(tarc_reader *reader, const part_state *part,
                                journal_contents *journal)
{
    TRY(fetch_journal(&part->place, journal));
    return reader_tolerate(reader, failure_raise(&journal->damage));
}

static tarc_status load_locked(tarc_reader *reader, part_state *part)
{
    part_details *details = calloc(1, sizeof *details);
    if (!details)
        return fail_memory();
    journal_contents journal;
    tarc_status status = reader_read_journal(reader, part, &journal);
    if (status == TARC_OK && journal.damage.status == TARC_OK && reader->summary.indexed &&
        part->entry->ended && journal.file_size != part->entry->covers.journal_size)
        status = reader_note(reader, TARC_PROBLEM_DAMAGED,
                             "'%s' has not the length that it was closed with",
                             STREAM_NAME(&part->place, JOURNAL_STREAM));
    if (status == TARC_OK)
        status = reader_tolerate(reader, catalog_read_details(&reader->contents,
                                                              part->entry->covers.instance,
                                                              &journal.records, details));
    bytes_free(&journal.records);
    if (status != TARC_OK) {
        part_details_free(details);
        free(details);
        return status;
    }
    part->details = details;
    sort_local(part);
    return TARC_OK;
}

tarc_status reader_load_details(tarc_reader *reader, part_state *part)
{
    pthread_mutex_lock(&reader->details_lock);
    tarc_status status = part->details ? TARC_OK : load_locked(reader, part);
    pthread_mutex_unlock(&reader->details_lock);
    return status;
}

/* The position of the first entry that is not below `location`, or with `past` not at it either. */
static size_t find_local(const definition_table *local, uint64_t location, bool past)
{
    size_t low = 0;
    for (size_t high = local->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t held = local->entries.at[middle].key.low;
        if (held < location || (past && held == location))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The process that declares the global definitions may declare local ones for the others too. */
const tarc_definition *location_definition(const tarc_reader *reader,
                                           const location_state *location, size_t index)
{
    const part_state *declarer = reader->sources.at[location->part->source].declarer;
    const part_state *owners[] = {location->part, declarer == location->part ? NULL : declarer};
    for (size_t i = 0; i < 2 && owners[i] && owners[i]->details; i++) {
        const definition_table *local = &owners[i]->details->local;
        size_t first = find_local(local, location->written_id, false);
        size_t count = find_local(local, location->written_id, true) - first;
        if (index < count)
            return &local->entries.at[first + index].definition;
        index -= count;
    }
    return NULL;
}

static tarc_status add_source(tarc_reader *reader, part_state *declarer)
{
    id_source source = {.table = &reader->contents.definitions, .declarer = declarer};
    if (declarer) {
        TRY(reader_load_details(reader, declarer));
        source.table = &declarer->details->declared;
    }
    for (size_t i = 0; i < source.table->entries.count; i++)
        if (source.table->entries.at[i].definition.kind == TARC_DEFINITION_CLOCK_PROPERTIES)
            source.clock_properties = &source.table->entries.at[i].definition;
    return ARRAY_PUSH(reader->sources, source) ? TARC_OK : fail_memory();
}

static bool has_caller_ids(const part_state *part)
{
    return part->entry->statement.flags & PART_CALLER_IDS;
}

/* A part with the caller's ids that declares nothing uses what the lowest rank of its world that
 * does declares. If none does, they still share their ids. */
static tarc_status find_declared_sources(tarc_reader *reader, const world_state *world)
{
    part_state *parts = reader->parts.at + world->first_part, *first_silent = NULL;
    uint32_t shared = (uint32_t)reader->sources.count;
    for (part_state *part = parts; part < parts + world->part_count; part++) {
        if (!has_caller_ids(part))
            continue;
        bool declares = part->entry->covers.holds & HOLDS_DECLARATIONS;
        part->source = declares ? (uint32_t)reader->sources.count : shared;
        if (declares)
            TRY(add_source(reader, part));
        else if (!first_silent)
            first_silent = part;
    }
    return first_silent && reader->sources.count == shared ? add_source(reader, first_silent)
                                                           : TARC_OK;
}

tarc_status reader_find_sources(tarc_reader *reader)
{
    bool any_native = reader->parts.count == 0;
    for (size_t i = 0; i < reader->parts.count; i++)
        any_native |= !has_caller_ids(&reader->parts.at[i]);
    if (any_native)
        TRY(add_source(reader, NULL));
    for (size_t i = 0; i < reader->worlds.count; i++)
        TRY(find_declared_sources(reader, &reader->worlds.at[i]));
    reader->summary.caller_ids = !any_native && reader->sources.count == 1;
    reader->definitions =
        reader->summary.caller_ids ? reader->sources.at[0].table : &reader->unified;
    return TARC_OK;
}

const tarc_definition *
tarc_reader_local_definition(tarc_reader *reader, const tarc_location_info *location, size_t index)
{
    const location_state *state = &reader->locations.at[location->index];
    tarc_status status = reader_load_details(reader, state->part);
    if (status == TARC_OK)
        return location_definition(reader, state, index);
    pthread_mutex_lock(&reader->details_lock);
    failure_keep(&reader->unreported, status);
    pthread_mutex_unlock(&reader->details_lock);
    return NULL;
}

tarc_status tarc_reader_status(tarc_reader *reader)
{
    pthread_mutex_lock(&reader->details_lock);
    tarc_status status = failure_raise(&reader->unreported);
    pthread_mutex_unlock(&reader->details_lock);
    return status;
}
