/* Finds the parts, and catalogs them from the index if it covers them, or else from their journals.
 */
#include "read/segments.h"

#include <stdlib.h>

static tarc_status check_covers(tarc_reader *reader, const part_places *places, bool *covers)
{
    key_map shards = {0};
    bool fits = true;
    for (size_t i = 0; i < places->count && fits; i++)
        fits = key_map_put(&shards, places->at[i].id, places->at[i].shard);
    tarc_status status = fits ? TARC_OK : fail_memory();
    *covers = reader->contents.parts.count == places->count;
    for (size_t i = 0; i < reader->contents.parts.count && status == TARC_OK; i++) {
        const part_entry *part = &reader->contents.parts.at[i];
        uint64_t shard = NO_OFFSET;
        if (!key_map_get(&shards, part->statement.id, &shard))
            status = reader_note(reader, TARC_PROBLEM_DAMAGED,
                                 "the files of rank %u, which the index lists, are missing",
                                 (unsigned)part->statement.rank);
        *covers &= shard == part->covers.shard && part_is_finished(part);
    }
    key_map_free(&shards);
    return status;
}

static tarc_status load_index(tarc_reader *reader, const part_places *places)
{
    bytes records = {0};
    tarc_status status = store_read_summary(&reader->files, INDEX_STREAM, &reader->head, &records);
    if (status == TARC_OK)
        status = catalog_add_records(&reader->contents, &records);
    bytes_free(&records);
    if (status == TARC_OK)
        status = check_covers(reader, places, &reader->summary.indexed);
    if (!reader->summary.indexed)
        catalog_free(&reader->contents);
    TRY(status == TARC_ERROR_NOT_FOUND ? TARC_OK : reader_tolerate(reader, status));
    for (size_t i = 0; i < reader->contents.parts.count; i++) {
        const part_entry *part = &reader->contents.parts.at[i];
        part_place place = {
            .archive = &reader->files, .shard = part->covers.shard, .id = part->statement.id};
        if (!ARRAY_PUSH(reader->parts, (part_state){.place = place}))
            return fail_memory();
        if (part->statement.flags & PART_IN_SEGMENTS)
            TRY(segments_load(reader, &reader->parts.at[i], true, places->count));
    }
    return TARC_OK;
}

typedef struct {
    part_place place;
    journal_survey survey;
    bool needs_salvage;
    uint64_t instance, world_opened;
} candidate;

static int compare_worlds(const candidate *left, const candidate *right)
{
    ORDER(left->survey.statement.world.high, right->survey.statement.world.high);
    ORDER(left->survey.statement.world.low, right->survey.statement.world.low);
    return 0;
}

static int compare_claims(const void *left_pointer, const void *right_pointer)
{
    const candidate *left = left_pointer, *right = right_pointer;
    ORDER(left->survey.statement.flags & PART_AUXILIARY,
          right->survey.statement.flags & PART_AUXILIARY);
    ORDER(left->world_opened, right->world_opened);
    ORDER(compare_worlds(left, right), 0);
    ORDER(left->instance, right->instance);
    ORDER(left->survey.statement.rank, right->survey.statement.rank);
    ORDER(left->survey.statement.opened, right->survey.statement.opened);
    return memcmp(&left->place.id, &right->place.id, sizeof left->place.id);
}

/* Worlds in the order in which they opened, auxiliary ones last, and in each the ranks. Of several
 * claims to one rank, the earliest is in the world's first instance. */
static void put_in_order(candidate *parts, size_t count)
{
    qsort(parts, count, sizeof *parts, compare_claims);
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t opened = parts[first].survey.statement.opened;
        for (end = first + 1; end < count && compare_worlds(&parts[first], &parts[end]) == 0;
             end++) {
            const part_statement *statement = &parts[end].survey.statement;
            opened = statement->opened < opened ? statement->opened : opened;
            if (statement->rank == parts[end - 1].survey.statement.rank)
                parts[end].instance = parts[end - 1].instance + 1;
        }
        for (size_t i = first; i < end; i++)
            parts[i].world_opened = opened;
    }
    qsort(parts, count, sizeof *parts, compare_claims);
}

/* *wanted is false for a part whose open got nowhere. */
static tarc_status survey_part(tarc_reader *reader, candidate *part, bool *wanted)
{
    journal_contents journal;
    tarc_status status = fetch_journal(&part->place, &journal);
    if (status == TARC_OK)
        status = journal_take_survey(&journal.records, &part->survey);
    bytes_free(&journal.records);
    if (status != TARC_OK && !is_damage(status))
        return status;
    journal_survey *survey = &part->survey;
    part->needs_salvage = status != TARC_OK || journal.damage.status != TARC_OK || !survey->ended ||
                          survey->open_streams != 0;
    if ((*wanted = survey->stated))
        return TARC_OK;
    survey->statement = (part_statement){.world = part->place.id, .opened = UINT64_MAX};
    stream_numbers streams = {0};
    segment_numbers segments = {0};
    if ((status = store_list_streams(&part->place, &streams)) == TARC_OK)
        status = store_list_segments(&part->place, &segments);
    free(streams.at);
    free(segments.at);
    survey->statement.flags = segments.count > 0 ? PART_IN_SEGMENTS : 0;
    TRY(reader_tolerate(reader, status));
    *wanted = streams.count + segments.count > 0 || journal.damage.status == TARC_ERROR_DAMAGED;
    return *wanted ? TARC_OK
                   : reader_note(reader, TARC_PROBLEM_UNFINISHED,
                                 "the process that began '%s' did not finish opening it",
                                 STREAM_NAME(&part->place, WHOLE_PART));
}

static bool is_of(const candidate *part, tarc_key archive)
{
    return part->survey.stated && same_key(part->survey.statement.archive, archive);
}

/* If no part is the anchor's, or there is no anchor, the archive is that of most parts. */
static tarc_status settle_identity(tarc_reader *reader, const candidate *parts, size_t count)
{
    tarc_key *uuid = &reader->head.statement.uuid, leader = *uuid;
    size_t lead = 0;
    for (const candidate *part = parts; part < parts + count; part++) {
        if (is_of(part, *uuid))
            return TARC_OK;
        if (part->survey.stated && lead == 0)
            leader = part->survey.statement.archive;
        if (part->survey.stated)
            lead = is_of(part, leader) ? lead + 1 : lead - 1;
    }
    bool foreign = reader->head.version != 0 && !same_key(*uuid, leader);
    *uuid = leader;
    return foreign ? reader_note(reader, TARC_PROBLEM_DAMAGED, "'%s' belongs to another archive",
                                 STREAM_NAME(WHOLE_ARCHIVE(&reader->files), ANCHOR_STREAM))
                   : TARC_OK;
}

static tarc_status drop_foreign(tarc_reader *reader, candidate *parts, size_t *count)
{
    TRY(settle_identity(reader, parts, *count));
    size_t kept = 0;
    for (const candidate *part = parts; part < parts + *count; part++) {
        if (!part->survey.stated || is_of(part, reader->head.statement.uuid)) {
            parts[kept++] = *part;
            continue;
        }
        TRY(reader_note(reader, TARC_PROBLEM_DAMAGED,
                        "'%s' belongs to another archive, and is left out",
                        STREAM_NAME(&part->place, WHOLE_PART)));
    }
    *count = kept;
    return TARC_OK;
}

/* Events first and the journal after them, so that even a running job's events have their names. */
static tarc_status load_part(tarc_reader *reader, const candidate *found, size_t parts)
{
    if (!ARRAY_PUSH(reader->parts, (part_state){.place = found->place}))
        return fail_memory();
    part_state *part = &reader->parts.at[reader->parts.count - 1];
    if (found->survey.statement.flags & PART_IN_SEGMENTS)
        TRY(segments_load(reader, part, !found->needs_salvage, parts));
    else if (found->needs_salvage)
        TRY(salvage_part(reader, part));
    journal_contents journal;
    tarc_status status = reader_read_journal(reader, part, &journal);
    if (status == TARC_OK)
        status = reader_tolerate(reader, catalog_add_journal(&reader->contents, &part->place,
                                                             found->instance, &journal));
    bytes_free(&journal.records);
    TRY(status);
    store_look_again(&part->place); /* the journal may tell of streams that have ended since */
    part_entry *entry = &reader->contents.parts.at[reader->contents.parts.count - 1];
    if (!entry->stated) {
        entry->statement.world = part->place.id;
        entry->statement.clock = TARC_CLOCK_CALLER;
    }
    return TARC_OK;
}

static tarc_status load_journals(tarc_reader *reader, const part_places *places)
{
    candidate *parts = calloc(places->count + 1, sizeof *parts);
    tarc_status status = parts ? TARC_OK : fail_memory();
    size_t count = 0;
    for (size_t i = 0; i < places->count && status == TARC_OK; i++) {
        bool wanted = false;
        parts[count] = (candidate){.place = places->at[i]};
        status = survey_part(reader, &parts[count], &wanted);
        count += wanted;
    }
    if (status == TARC_OK && (status = drop_foreign(reader, parts, &count)) == TARC_OK)
        put_in_order(parts, count);
    for (size_t i = 0; i < count && status == TARC_OK; i++)
        status = load_part(reader, &parts[i], count);
    free(parts);
    return status;
}

tarc_status reader_load_parts(tarc_reader *reader)
{
    part_places places = {0};
    tarc_status status = store_list_parts(&reader->files, &places);
    if (status == TARC_OK && reader->head.version != 0)
        status = load_index(reader, &places);
    if (status == TARC_OK && !reader->summary.indexed)
        status = load_journals(reader, &places);
    free(places.at);
    for (size_t i = 0; i < reader->parts.count && status == TARC_OK; i++)
        reader->parts.at[i].entry = &reader->contents.parts.at[i];
    return status;
}
