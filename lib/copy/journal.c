/* A part's new journal: the old one's definitions, between statements that are made afresh. */
#include "write/journal.h"
#include "copy/state.h"
#include "format/segment.h"

#include "format/packing.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Damage to a journal costs one frame. */
enum { RECORD_BYTES_PER_FRAME = 1 << 20 };
enum { LOCATION_EVENTS_FIELD = 3, LOCATION_FIELDS = 5 };

typedef struct {
    const archive_copy *copy;
    const part_state *part;
    journal_file file;
    ZSTD_CCtx *zstd;
    bytes records;
    id_map location_by_stream; /* with the journal's own ids */
} rewriter;

static tarc_status flush(rewriter *work)
{
    TRY(bytes_status(&work->records));
    TRY(journal_file_add(&work->file, work->records.data, work->records.size, work->zstd));
    bytes_clear(&work->records);
    return TARC_OK;
}

static tarc_status put(rewriter *work, const record *item)
{
    if (work->records.size >= RECORD_BYTES_PER_FRAME)
        TRY(flush(work));
    record_put(&work->records, item);
    return TARC_OK;
}

/* Which of several claims to a rank a part was is settled for good. Its own id is unique as it is,
 * and readers find its locations by it. */
static tarc_key new_key(const rewriter *work, tarc_key key)
{
    const archive_copy *copy = work->copy;
    key = instance_key(key, work->part->entry->covers.instance);
    const struct {
        tarc_key target;
        uint64_t generation;
    } salt = {copy->target->head.statement.uuid, copy->plan.generation};
    return salt.generation == 0 ? key : tarc_key_derive(key, &salt, sizeof salt);
}

/* Readers give all parts of one domain the same corrections. Those of another job, measured at
 * another time, would be wrong for this one, so each world gets a domain of its own. */
static void put_part(rewriter *work)
{
    const part_entry *entry = work->part->entry;
    part_statement statement = entry->statement;
    statement.archive = work->copy->target->head.statement.uuid;
    statement.flags &= ~(uint64_t)PART_IN_SEGMENTS;
    statement.world = new_key(work, statement.world);
    statement.ticks_per_second = work->part->clock.ticks_per_second;
    if (!entry->shifted || work->copy->plan.generation > 0)
        statement.domain =
            tarc_key_derive(statement.world, &statement.domain, sizeof statement.domain).low;
    statement_put(&work->records, STATEMENT(STATEMENT_PART, &statement), &entry->host, 1);
}

static tarc_status put_clock(rewriter *work)
{
    const part_clock *clock = &work->part->clock;
    const copy_plan *plan = &work->copy->plan;
    for (size_t i = 0; i < clock->calibration_count; i++)
        TRY(put(work, &STATEMENT(STATEMENT_CALIBRATION, &clock->calibration[i])));
    for (size_t i = 0; clock->sync && i < clock->sync->count; i++)
        TRY(put(work, &STATEMENT(STATEMENT_SYNC, &clock->sync->at[i])));
    /* Rounded up, so that no time falls below zero. */
    __int128 scaled = plan->shift * clock->ticks_per_second;
    __int128 ticks = scaled / plan->shift_resolution + (scaled % plan->shift_resolution > 0);
    shift_statement shift = {clock->shift + (uint64_t)ticks};
    return put(work, &STATEMENT(STATEMENT_SHIFT, &shift));
}

/* A declared count stays as it is, right or wrong, unless the copy has fewer events. */
static uint64_t event_count(const rewriter *work, const tarc_definition *declared)
{
    const tarc_reader *reader = work->copy->reader;
    const tarc_location_info *location =
        reader->summary.caller_ids ? tarc_reader_find_location(reader, declared->fields[0]) : NULL;
    if (location && work->copy->ends[location->index].events != location->events)
        return work->copy->ends[location->index].events;
    return declared->fields[LOCATION_EVENTS_FIELD];
}

static tarc_status take_definition(rewriter *work, record item)
{
    tarc_definition definition;
    uint64_t fields[LOCATION_FIELDS];
    if (!record_to_definition(&item, &definition))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "a record of kind %u is malformed", item.kind);
    if (item.flags & RECORD_KEYED && !same_key(item.key, work->part->place.id))
        item.key = new_key(work, item.key);
    if (item.kind == TARC_DEFINITION_LOCATION && item.flags == RECORD_DECLARED) {
        item.values = memcpy(fields, definition.fields, sizeof fields);
        fields[LOCATION_EVENTS_FIELD] = event_count(work, &definition);
    }
    return put(work, &item);
}

static bool keeps_the_end(const archive_copy *copy)
{
    return copy->plan.to >= copy->reader->summary.last_time;
}

static bool still_holds(const archive_copy *copy, const char *property)
{
    if (strcmp(property, TARC_PROPERTY_UNFINISHED) == 0)
        return keeps_the_end(copy);
    return !copy->plan.voids_guarantees || fnmatch("OTF2::*_COMPLETE", property, FNM_CASEFOLD) != 0;
}

static tarc_status take_record(void *context, const record *item)
{
    rewriter *work = context;
    stream_statement start;
    if (item->kind < TARC_KIND_LIMIT && builtin_kinds[item->kind])
        return take_definition(work, *item);
    switch (item->kind) {
    case STATEMENT_STREAM:
        statement_read(item, &start, sizeof start);
        return id_map_put(&work->location_by_stream, start.stream, start.location) ? TARC_OK
                                                                                   : fail_memory();
    case STATEMENT_PROPERTY:
        return still_holds(work->copy, record_text(item, 0)) ? put(work, item) : TARC_OK;
    case STATEMENT_PART:
    case STATEMENT_STREAM_LOCATION:
    case STATEMENT_STREAM_END:
    case STATEMENT_CALIBRATION:
    case STATEMENT_SYNC:
    case STATEMENT_SHIFT:
    case STATEMENT_PART_END:
        return TARC_OK;
    default:
        return put(work, item);
    }
}

static tarc_status put_old_records(rewriter *work)
{
    tarc_reader *reader = work->copy->reader;
    journal_contents journal;
    tarc_status status = reader_read_journal(reader, work->part, &journal);
    if (status == TARC_OK)
        status = records_parse(journal.records.data, journal.records.size, take_record, work);
    bytes_free(&journal.records);
    /* Any other failure is one of writing. */
    return status == TARC_ERROR_DAMAGED ? reader_tolerate(reader, status) : status;
}

static tarc_status put_stream(rewriter *work, const location_state *location)
{
    stream_statement start = {location->end.stream, TARC_NO_LOCATION};
    if (work->part->entry->statement.flags & PART_CALLER_IDS)
        start.location = location->written_id;
    else
        id_map_get(&work->location_by_stream, start.stream, &start.location);
    TRY(put(work, &STATEMENT(STATEMENT_STREAM, &start)));
    return put(work, &STATEMENT(STATEMENT_STREAM_END, &work->copy->ends[location->info.index]));
}

/* The segments said these. */
static void put_tail_properties(rewriter *work)
{
    const part_tail *tail = &work->part->tail;
    const char *names[] = {tail->has_dropped ? TARC_PROPERTY_BEGINNING_DROPPED : NULL,
                           tail->forgot & FORGOT_MESSAGES ? TARC_PROPERTY_FORGOT_MESSAGES : NULL,
                           tail->forgot & FORGOT_CALLS ? TARC_PROPERTY_FORGOT_CALLS : NULL};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i])
            statement_put(&work->records, (record){.kind = STATEMENT_PROPERTY},
                          (const char *[]){names[i], "true"}, 2);
}

static tarc_status rewrite(rewriter *work, const location_state *const *streams, size_t count,
                           const tarc_property *note)
{
    put_part(work);
    TRY(put_clock(work));
    TRY(flush(work));
    TRY(put_old_records(work));
    if (!part_is_finished(work->part->entry) && keeps_the_end(work->copy))
        statement_put(&work->records, (record){.kind = STATEMENT_PROPERTY},
                      (const char *[]){TARC_PROPERTY_UNFINISHED, "true"}, 2);
    put_tail_properties(work);
    if (note)
        statement_put(&work->records, (record){.kind = STATEMENT_PROPERTY},
                      (const char *[]){note->name, note->value}, 2);
    for (size_t i = 0; i < count; i++)
        TRY(put_stream(work, streams[i]));
    TRY(put(work, &STATEMENT(STATEMENT_PART_END, &(part_end_statement){0})));
    return flush(work);
}

tarc_status copy_journal(const archive_copy *copy, size_t part,
                         const location_state *const *streams, size_t stream_count,
                         const tarc_property *note)
{
    rewriter work = {.copy = copy,
                     .part = &copy->reader->parts.at[part],
                     .file.output = {.part = &copy->places[part], .stream = JOURNAL_STREAM},
                     .zstd = zstd_new_compressor()};
    failure first = {0};
    failure_keep(&first, rewrite(&work, streams, stream_count, note));
    failure_keep(&first, store_close(&work.file.output, false));
    ZSTD_freeCCtx(work.zstd);
    bytes_free(&work.records);
    id_map_free(&work.location_by_stream);
    return failure_raise(&first);
}
