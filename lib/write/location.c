/* A location writer's life: opening, failing and closing. */
#include "write/archive.h"
#include "write/durability.h"

#include <inttypes.h>
#include <stdlib.h>

static tarc_status check_location(const tarc_archive *archive, uint64_t location)
{
    uint64_t stream;
    if (!archive->options.caller_ids && location >= archive->next_id[TARC_SPACE_LOCATION])
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "location %" PRIu64 " is not one that tarc_location() returned",
                              location);
    if (location != TARC_NO_LOCATION && id_map_get(&archive->stream_by_location, location, &stream))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "location %" PRIu64 " has had a writer already", location);
    return TARC_OK;
}

static tarc_status register_writer(tarc_archive *archive, location_writer *writer)
{
    TRY(check_location(archive, writer->id));
    TRY(archive_take_slot(archive, &writer->slot));
    stream_statement start = {archive->stream_count, writer->id};
    if (archive->tail)
        writer->watched = follower_add(tail_follower(archive->tail), archive->stream_count);
    tarc_status status = (writer->watched || !archive->tail) &&
                                 id_map_put(&archive->stream_by_location, writer->id, start.stream)
                             ? journal_add(&archive->journal, &STATEMENT(STATEMENT_STREAM, &start))
                             : fail_memory();
    if (status != TARC_OK) {
        if (writer->watched)
            follower_remove(tail_follower(archive->tail), writer->watched);
        archive_give_back_slot(archive, writer->slot);
        return status;
    }
    event_file_init(&writer->file, &archive->place, archive->stream_count++);
    writer->file.tail = archive->tail;
    writer->slot->location = writer;
    if ((writer->next = archive->open_writers))
        writer->next->previous = writer;
    archive->open_writers = writer;
    return TARC_OK;
}

static tarc_writer *open_writer(tarc_archive *archive, uint64_t location)
{
    location_writer *writer = calloc(1, sizeof *writer);
    tarc_status status = writer ? TARC_OK : fail_memory();
    archive_lock(archive);
    if (writer) {
        writer->id = location;
        status = register_writer(archive, writer);
    }
    failure_keep(&archive->first_failure, status);
    archive_unlock(archive);
    if (status == TARC_OK)
        return &writer->slot->fast;
    free(writer);
    return archive_failed_writer(archive);
}

tarc_writer *tarc_writer_open(tarc_archive *archive, uint64_t location)
{
    return archive_check(archive) == TARC_OK ? SHELTERED(open_writer, archive, location)
                                             : archive_failed_writer(archive);
}

static tarc_status note_location(tarc_archive *archive, location_writer *writer, uint64_t location)
{
    if (writer->id != TARC_NO_LOCATION)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the writer has location %" PRIu64 " already",
                              writer->id);
    TRY(check_location(archive, location));
    stream_statement later = {writer->file.output.stream, location};
    NEED(id_map_put(&archive->stream_by_location, location, later.stream));
    TRY(journal_add(&archive->journal, &STATEMENT(STATEMENT_STREAM_LOCATION, &later)));
    writer->id = location;
    return TARC_OK;
}

static tarc_status set_location(location_writer *writer, uint64_t location)
{
    tarc_archive *archive = writer->slot->archive;
    archive_lock(archive);
    tarc_status status = note_location(archive, writer, location);
    archive_unlock(archive);
    return status;
}

tarc_status tarc_writer_set_location(tarc_writer *writer, uint64_t location)
{
    if (!location_of(writer))
        return tarc_writer_status(writer);
    TRY(archive_check(location_of(writer)->slot->archive));
    return SHELTERED(set_location, location_of(writer), location);
}

tarc_status tarc_writer_status(const tarc_writer *writer)
{
    static const failure gone = {TARC_ERROR_FORKED, 0, -1,
                                 "the writer's archive is closed, or is this process's parent's"};
    const writer_slot *slot = (const writer_slot *)writer;
    if (!writer || writer == archive_failed_writer(NULL))
        return archive_check(NULL);
    if (!slot->archive)
        return failure_raise_constant(&gone);
    TRY(archive_check(slot->archive));
    if (slot->location)
        return slot->location->fault ? failure_raise(slot->location->fault) : TARC_OK;
    archive_lock(slot->archive);
    if (slot != slot->archive->failed_writer)
        failure_keep(&slot->archive->first_failure,
                     tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a writer was used after its close"));
    tarc_status status = failure_raise(&slot->archive->first_failure);
    archive_unlock(slot->archive);
    return status;
}

uint64_t tarc_writer_location(const tarc_writer *writer)
{
    return location_of(writer) ? location_of(writer)->id : TARC_NO_LOCATION;
}

uint64_t tarc_writer_events(const tarc_writer *writer)
{
    const location_writer *owner = location_of(writer);
    return owner && owner->buffer ? owner->buffer->events_before + writer_staged_events(owner) : 0;
}

void writer_fail(location_writer *writer, tarc_status status)
{
    archive_note(writer->slot->archive, status);
    writer->slot->fast.room = 0;
    if (writer->fault)
        return;
    failure *fault = calloc(1, sizeof *fault);
    if (fault)
        failure_keep(fault, status);
    writer->fault = fault ? fault : &out_of_memory;
}

static tarc_status flush_or_fail(location_writer *writer)
{
    tarc_status status = writer_flush_buffer(writer);
    if (status != TARC_OK)
        writer_fail(writer, status);
    return status;
}

tarc_status tarc_writer_flush(tarc_writer *writer)
{
    TRY(tarc_writer_status(writer));
    return SHELTERED(flush_or_fail, location_of(writer));
}

/* Even a failed writer tries once more, as there may be room again. What it still cannot write
 * stays in the stage, where readers find it because the stream has no end. */
static bool end_stream(location_writer *writer)
{
    tarc_archive *archive = writer->slot->archive;
    tarc_status status = flush_or_fail(writer);
    bool staged = status != TARC_OK && !archive->buffers.in_memory;
    if (status != TARC_OK && !staged)
        writer->dropped += tarc_writer_events(&writer->slot->fast) - writer->file.events;
    if (staged)
        writer->file.seek_table.count = 0;
    stream_end_statement end;
    status = event_file_finish(&writer->file, archive->options.sync_ns > 0, &end);
    end.dropped = writer->dropped;
    if (status == TARC_OK)
        status = syncer_note_end(archive->syncing, (uint32_t)end.stream);
    if (status == TARC_OK && !staged)
        status = archive_journal(archive, &STATEMENT(STATEMENT_STREAM_END, &end));
    if (status != TARC_OK)
        writer_fail(writer, status);
    return status == TARC_OK && !staged;
}

tarc_status writer_finish(location_writer *writer)
{
    tarc_archive *archive = writer->slot->archive;
    bool ended = end_stream(writer);
    if (writer->watched)
        follower_remove(tail_follower(archive->tail), writer->watched);
    if (ended && writer->handed)
        stage_give_back(&archive->buffers, writer->handed);
    if (ended && writer->buffer)
        stage_give_back(&archive->buffers, writer->buffer);

    archive_lock(archive);
    archive->stage_is_needed |= !ended;
    archive->dropped += writer->dropped;
    *(writer->previous ? &writer->previous->next : &archive->open_writers) = writer->next;
    if (writer->next)
        writer->next->previous = writer->previous;
    archive_give_back_slot(archive, writer->slot);
    archive_unlock(archive);

    tarc_status status = writer->fault ? failure_raise(writer->fault) : TARC_OK;
    if (writer->fault != &out_of_memory)
        free((failure *)writer->fault);
    free(writer);
    return status;
}
