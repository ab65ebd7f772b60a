#include "write/event_file.h"

#include "write/tail.h"

#include <stdlib.h>

/* Past this the table is thinned, so that it stays small however long the program runs. */
enum { MOST_SEEK_ENTRIES = 2048 };

void event_file_init(event_file *file, const part_place *part, uint32_t stream)
{
    *file = (event_file){.output = {.part = part, .stream = stream},
                         .last_chunk_offset = NO_OFFSET,
                         .times = NO_TIMES,
                         .chunks_per_entry = 1};
}

static void free_memory(event_file *file)
{
    free(file->stack.outermost.at);
    free(file->next_stack.outermost.at);
    free(file->seek_table.at);
}

void event_file_start_again(event_file *file)
{
    free_memory(file);
    event_file_init(file, file->output.part, (uint32_t)file->output.stream);
}

/* Without memory for an entry, a seek walks a little further. */
static void note_chunk(event_file *file, uint64_t offset)
{
    if (file->chunks == 0 || file->chunks % file->chunks_per_entry != 0)
        return;
    if (file->seek_table.count == MOST_SEEK_ENTRIES) {
        file->seek_table.count /= 2;
        file->chunks_per_entry *= 2;
        for (size_t i = 0; i < file->seek_table.count; i++)
            file->seek_table.at[i] = file->seek_table.at[2 * i + 1];
    }
    (void)ARRAY_PUSH(file->seek_table,
                     (seek_entry){offset, file->chunks, file->events, file->times.greatest});
}

static tarc_status append(event_file *file, bytes *frame, frame_header *header)
{
    header->stream = (uint32_t)file->output.stream;
    header->sequence = file->chunks;
    header->previous_offset = file->last_chunk_offset;
    header->events_before = file->events;
    header->stream_times = time_range_union(file->times, header->times);
    TRY(frame_end(frame, 0, header, frame_seed(file->output.part->id)));
    return file->tail ? tail_append(file->tail, frame) : store_append(&file->output, frame);
}

tarc_status event_file_add_frame(event_file *file, bytes *frame, frame_header header)
{
    uint64_t offset = file->output.size;
    header.type = FRAME_CHUNK;
    TRY(append(file, frame, &header));
    if (!file->tail) {
        note_chunk(file, offset);
        file->last_chunk_offset = offset;
    }
    file->chunks++;
    file->events += header.events;
    file->times = header.stream_times;
    return TARC_OK;
}

tarc_status event_file_add(event_file *file, encoder *coder, raw_events events)
{
    bytes *frame = encoder_spare_buffer(coder);
    frame_header header = {0};
    frame_begin(frame);
    TRY(encoder_encode(coder, events, &file->stack, &file->next_stack, frame, &header));
    TRY(event_file_add_frame(file, frame, header));
    region_stack spent = file->stack;
    file->stack = file->next_stack;
    file->next_stack = spent;
    return TARC_OK;
}

/* Readers manage without the table, so failing to write it is no failure. */
static uint64_t write_seek_table(event_file *file)
{
    if (file->seek_table.count == 0)
        return NO_OFFSET;
    uint64_t offset = file->output.size;
    bytes frame = {0};
    frame_begin(&frame);
    bytes_append(&frame, file->seek_table.at, file->seek_table.count * sizeof(seek_entry));
    frame_header header = {.type = FRAME_SEEK_TABLE, .times = NO_TIMES};
    tarc_status status = append(file, &frame, &header);
    bytes_free(&frame);
    return status == TARC_OK ? offset : NO_OFFSET;
}

tarc_status event_file_finish(event_file *file, bool durable, stream_end_statement *end)
{
    uint64_t seek_table_offset = write_seek_table(file);
    *end = (stream_end_statement){.stream = (uint32_t)file->output.stream,
                                  .file_size = file->output.size,
                                  .seek_table_offset = seek_table_offset,
                                  .last_chunk_offset = file->last_chunk_offset,
                                  .events = file->events,
                                  .times = file->times};
    free_memory(file);
    return store_close(&file->output, durable);
}
