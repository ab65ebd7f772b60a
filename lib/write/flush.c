/* From a full buffer to a frame, on the writer's thread or the helper's. */
#include "write/archive.h"

/* Names reach the disk before events that use them, in case the stage is lost with its node. If
 * they cannot, they are still staged, and close tries again. Offline tools leave them to pile up,
 * which compresses better. */
static void flush_names(tarc_archive *archive, encoder *coder)
{
    if (!atomic_load(&archive->journal.has_staged) ||
        archive->options.effort == TARC_EFFORT_HIGHEST)
        return;
    pthread_mutex_lock(&archive->lock);
    journal_flush(&archive->journal, encoder_zstd(coder));
    pthread_mutex_unlock(&archive->lock);
}

static tarc_status write_frame(location_writer *writer, const stage_buffer *buffer)
{
    tarc_archive *archive = writer->slot->archive;
    encoder *coder = archive_take_encoder(archive);
    if (!coder)
        return fail_memory();
    flush_names(archive, coder);
    raw_events events = {buffer->words, buffer->used, buffer->base_time, archive->time_unit};
    tarc_status status = event_file_add(&writer->file, coder, events);
    archive_return_encoder(archive, coder);
    return status;
}

/* Writes the handed buffer as a frame, and gives it back. On failure it stays. */
static tarc_status write_handed(location_writer *writer)
{
    TRY(write_frame(writer, writer->handed));
    stage_give_back(&writer->slot->archive->buffers, writer->handed);
    writer->handed = NULL;
    return TARC_OK;
}

static tarc_status catch_up(location_writer *writer)
{
    helper_wait(&writer->writing);
    return writer->handed ? write_handed(writer) : TARC_OK;
}

static void watch_buffer(const location_writer *writer)
{
    if (writer->watched)
        follower_watch(tail_follower(writer->file.tail), writer->watched, writer->buffer,
                       writer->slot->fast.used);
}

void writer_use_buffer(location_writer *writer, stage_buffer *buffer, uint64_t used)
{
    tarc_writer *fast = &writer->slot->fast;
    buffer->dropped = writer->dropped;
    buffer->used = fast->used = used;
    stage_assign(buffer, (uint32_t)writer->file.output.stream);
    writer->buffer = buffer;
    watch_buffer(writer);
    fast->words = buffer->words;
    fast->published = &buffer->used;
    fast->room = writer->fault ? 0 : stage_words_in(buffer->size);
}

static void write_on_helper(void *writer)
{
    write_handed(writer);
}

/* If the helper cannot start or cannot write, the buffer stays handed, and the writer meets the
 * cause when it tries for itself. */
static void queue_handed(location_writer *writer)
{
    tarc_archive *archive = writer->slot->archive;
    pthread_mutex_lock(&archive->lock);
    if (!archive->helper)
        archive->helper = helper_start();
    writer->writing =
        (helper_job){.run = write_on_helper, .context = writer, .helper = archive->helper};
    pthread_mutex_unlock(&archive->lock);
    if (writer->writing.helper)
        helper_queue(&writer->writing);
}

/* False if there is no second buffer to be had. */
static bool hand_over(location_writer *writer)
{
    stage_buffer *full = writer->buffer, *next;
    if (stage_take(&writer->slot->archive->buffers, full->size, &next) != TARC_OK)
        return false;
    next->sequence = full->sequence + 1;
    next->events_before = full->events_before + writer_staged_events(writer);
    next->base_time = writer->slot->fast.latest_time;
    writer_use_buffer(writer, next, 0);
    writer->slot->further_words = 0;
    writer->handed = full;
    queue_handed(writer);
    return true;
}

static void reuse_buffer(location_writer *writer)
{
    stage_advance(writer->buffer, writer->file.events, writer->slot->fast.latest_time);
    writer->slot->fast.used = writer->slot->further_words = 0;
}

static tarc_status pass_on_buffer(location_writer *writer)
{
    if (writer->slot->archive->options.helper_thread && hand_over(writer))
        return TARC_OK;
    TRY(write_frame(writer, writer->buffer));
    reuse_buffer(writer);
    return TARC_OK;
}

tarc_status writer_empty_buffer(location_writer *writer)
{
    TRY(catch_up(writer));
    if (writer->slot->fast.used == 0)
        return TARC_OK;
    if (writer->watched)
        follower_release(tail_follower(writer->file.tail), writer->watched);
    tarc_status status = pass_on_buffer(writer);
    watch_buffer(writer);
    return status;
}

tarc_status writer_flush_buffer(location_writer *writer)
{
    TRY(writer_empty_buffer(writer));
    return catch_up(writer);
}

void writers_flush_together(location_writer *const *writers, size_t count)
{
    store_batch batch = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < count && status == TARC_OK; i++) {
        writers[i]->file.output.batch = &batch;
        status = write_frame(writers[i], writers[i]->buffer);
        writers[i]->file.output.batch = NULL;
    }
    if (status == TARC_OK)
        status = store_write_batch(writers[0]->file.output.part, &batch);
    store_free_batch(&batch);
    for (size_t i = 0; i < count; i++)
        if (status == TARC_OK)
            reuse_buffer(writers[i]);
        else
            event_file_start_again(&writers[i]->file);
}
