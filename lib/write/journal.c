#include "write/journal.h"

#include "support/shelter.h"

enum { JOURNAL_BUFFER = 16 * 1024, LARGEST_STATEMENT = 256 };

tarc_status journal_file_add(journal_file *file, const void *records, size_t size, ZSTD_CCtx *zstd)
{
    uint64_t offset = file->output.size;
    bytes frame = {0};
    frame_header header = {.sequence = file->frames,
                           .previous_offset = file->frames > 0 ? file->previous_offset : NO_OFFSET};
    tarc_status status =
        records_to_frame(&frame, records, size, zstd, &header, frame_seed(file->output.part->id));
    if (status == TARC_OK)
        status = store_append(&file->output, &frame);
    bytes_free(&frame);
    TRY(status);
    file->frames++;
    file->previous_offset = offset;
    return TARC_OK;
}

static tarc_status write_frame(journal_writer *journal, const void *records, size_t size,
                               ZSTD_CCtx *zstd)
{
    TRY(SHELTERED(journal_file_add, &journal->file, records, size, zstd));
    stage_advance(journal->buffer, 0, 0);
    atomic_store(&journal->has_staged, false);
    return TARC_OK;
}

size_t journal_buffer_size(tarc_effort effort)
{
    return effort == TARC_EFFORT_HIGHEST ? LARGEST_BUFFER : JOURNAL_BUFFER;
}

tarc_status journal_open(journal_writer *journal, const part_place *part, stage *buffers,
                         tarc_effort effort, const bytes *first)
{
    *journal = (journal_writer){.file.output = {.part = part, .stream = JOURNAL_STREAM}};
    TRY(bytes_status(first));
    /* So that what was dropped for lack of memory can still be told. */
    if (!bytes_room(&journal->encoded, LARGEST_STATEMENT))
        return fail_memory();
    TRY(stage_take(buffers, journal_buffer_size(effort), &journal->buffer));
    stage_assign(journal->buffer, JOURNAL_STREAM);
    return write_frame(journal, first->data, first->size, NULL);
}

tarc_status journal_close(journal_writer *journal)
{
    bytes_free(&journal->encoded);
    return store_close(&journal->file.output, false);
}

tarc_status journal_flush(journal_writer *journal, ZSTD_CCtx *zstd)
{
    const stage_buffer *buffer = journal->buffer;
    return buffer->used == 0 ? TARC_OK : write_frame(journal, buffer->words, buffer->used, zstd);
}

tarc_status journal_add(journal_writer *journal, const record *item)
{
    stage_buffer *buffer = journal->buffer;
    bytes *encoded = &journal->encoded;
    size_t room = buffer->size - sizeof *buffer;
    bytes_clear(encoded);
    record_put(encoded, item);
    TRY(bytes_status(encoded));
    if (encoded->size > room - buffer->used)
        TRY(journal_flush(journal, NULL));
    if (encoded->size > room) {
        tarc_status status = write_frame(journal, encoded->data, encoded->size, NULL);
        bytes_shrink(encoded, LARGEST_STATEMENT);
        return status;
    }
    memcpy((uint8_t *)buffer->words + buffer->used, encoded->data, encoded->size);
    stage_publish(buffer, buffer->used + encoded->size);
    atomic_store(&journal->has_staged, true);
    return TARC_OK;
}
