/* The streams of a part that is still being written, or whose writer died. */
#include "codec/chunk.h"
#include "codec/encoder.h"
#include "format/raw.h"
#include "read/reader.h"

#include <stdlib.h>

typedef struct {
    tarc_reader *reader;
    part_state *part;
    stage_snapshot stage;
    decoder unpacker;
    encoder *packer;
    chunk last_chunk;
    bytes payload;
    region_stack stack, next_stack;
} salvager;

void salvaged_free(salvaged_streams *streams)
{
    for (size_t i = 0; i < streams->count; i++) {
        for (size_t j = 0; j < streams->at[i].staged.count; j++)
            bytes_free(&streams->at[i].staged.at[j].payload);
        free(streams->at[i].staged.at);
    }
    free(streams->at);
    *streams = (salvaged_streams){0};
}

static const stage_buffer *staged_buffer(const salvager *work, uint32_t stream, size_t index)
{
    index += stage_snapshot_find(&work->stage, stream);
    bool there = index < work->stage.count && work->stage.at[index]->stream == stream;
    return there ? work->stage.at[index] : NULL;
}

static tarc_status follow_stack(salvager *work, const frame_file *frames, uint64_t offset,
                                const frame_header *header)
{
    TRY(frame_read_payload(frames, offset, header, &work->payload));
    TRY(chunk_decode(&work->unpacker, &work->payload, header->events, &work->last_chunk));
    return chunk_stack_at(&work->last_chunk, work->last_chunk.count, &work->stack) ? TARC_OK
                                                                                   : fail_memory();
}

/* Bytes behind the last chunk are a frame that was being written, or a seek table. If they are
 * neither, and no stage says what should be there, a chunk may have been lost with its header. */
static tarc_status check_tail(const salvager *work, const frame_file *frames, uint64_t offset)
{
    frame_header header;
    if (staged_buffer(work, frames->stream, 0) || frames->file.size - offset < sizeof header)
        return TARC_OK;
    return frame_read_header(frames, offset, &header);
}

static tarc_status find_last_chunk(salvager *work, frame_file *frames, stream_end_statement *end,
                                   uint64_t *sequence)
{
    frame_header header;
    uint64_t offset;
    TRY(frame_find_last(frames, FRAME_CHUNK, &offset, &header));
    TRY(reader_tolerate(
        work->reader,
        check_tail(work, frames, offset == NO_OFFSET ? 0 : offset + frame_size(&header))));
    const stage_buffer *staged = staged_buffer(work, frames->stream, 0);
    while (offset != NO_OFFSET) {
        tarc_status status = staged ? follow_stack(work, frames, offset, &header) : TARC_OK;
        if (status != TARC_OK && !is_damage(status))
            return status;
        /* Where a node died, a frame can have its length and not its bytes. */
        if (status == TARC_OK || staged->sequence != header.sequence || staged->used == 0)
            break;
        frames->file.size = offset;
        TRY(frame_find_last(frames, FRAME_CHUNK, &offset, &header));
    }
    if (offset == NO_OFFSET)
        return TARC_OK;
    end->file_size = offset + frame_size(&header);
    end->last_chunk_offset = offset;
    end->events = header.events_before + header.events;
    end->times = header.stream_times;
    *sequence = header.sequence + 1;
    return TARC_OK;
}

static tarc_status read_frames(salvager *work, stream_end_statement *end, uint64_t *sequence)
{
    file_path path;
    frame_file frames = {.seed = frame_seed(work->part->place.id), .stream = (uint32_t)end->stream};
    TRY(layout_stream_path(&path, &work->part->place, frames.stream));
    tarc_status status = input_open(&frames.file, path.text);
    if (status != TARC_OK)
        return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
    status = find_last_chunk(work, &frames, end, sequence);
    input_close(&frames.file);
    return status;
}

/* Nothing checks staged bytes, so their structure is all that there is to go by. */
static size_t well_formed_words(const tarc_reader *reader, const stage_buffer *buffer)
{
    size_t at = 0;
    while (at < buffer->used && raw_tag(buffer->words[at]) != 0) {
        uint64_t head = buffer->words[at];
        if (raw_tag(head) != RAW_GENERAL) {
            at++;
            continue;
        }
        const tarc_kind *kind = tarc_reader_kind(reader, raw_kind(head));
        uint32_t items;
        if (!kind || !(kind->flags & TARC_KIND_EVENT) ||
            raw_value_count(head) > TARC_MAX_EVENT_VALUES ||
            !kind_fits(kind, raw_value_count(head), &items) ||
            raw_attribute_count(head) > TARC_MAX_ATTRIBUTES ||
            raw_general_words(head) > buffer->used - at)
            break;
        at += raw_general_words(head);
    }
    return at;
}

static tarc_status encode_staged(salvager *work, const stage_buffer *buffer, staged_chunk *staged)
{
    raw_events events = {buffer->words, well_formed_words(work->reader, buffer), buffer->base_time,
                         0};
    if (events.word_count < buffer->used) {
        file_path path;
        TRY(layout_stream_path(&path, &work->part->place, buffer->stream));
        TRY(reader_note(work->reader, TARC_PROBLEM_DAMAGED,
                        "the staged events for '%s' are malformed from word %zu on", path.text,
                        events.word_count));
    }
    if (events.word_count == 0)
        return TARC_OK;
    if (!work->packer && !(work->packer = encoder_new(TARC_EFFORT_DEFAULT)))
        return fail_memory();
    bytes_clear(&work->payload);
    TRY(encoder_encode(work->packer, events, &work->stack, &work->next_stack, &work->payload,
                       &staged->header));
    bytes_append(&work->payload, &(uint64_t){0}, sizeof(uint64_t));
    bytes_append(&staged->payload, work->payload.data, work->payload.size);
    TRY(bytes_status(&work->payload));
    TRY(bytes_status(&staged->payload));
    staged->payload.size -= sizeof(uint64_t);
    return stack_copy(&work->stack, &work->next_stack) ? TARC_OK : fail_memory();
}

/* A buffer whose frame is in the file is a double. One that is ahead shows that frames are lost,
 * which its count of earlier events then tells a cursor, even if the buffer is empty. */
static tarc_status take_staged(salvager *work, salvaged_stream *stream, uint64_t sequence)
{
    uint64_t events = stream->end.events;
    const stage_buffer *buffer;
    for (size_t i = 0; (buffer = staged_buffer(work, (uint32_t)stream->end.stream, i)); i++) {
        if (buffer->dropped > stream->end.dropped)
            stream->end.dropped = buffer->dropped;
        if (buffer->sequence < sequence)
            continue;
        if (buffer->sequence > sequence && buffer->events_before > events)
            events = buffer->events_before;
        staged_chunk staged = {.header = {.type = FRAME_CHUNK,
                                          .sequence = buffer->sequence,
                                          .events_before = events,
                                          .times = NO_TIMES}};
        if (!ARRAY_PUSH(stream->staged, staged))
            return fail_memory();
        staged_chunk *added = &stream->staged.at[stream->staged.count - 1];
        TRY(encode_staged(work, buffer, added));
        stream->end.times = time_range_union(stream->end.times, added->header.times);
        events += added->header.events;
        sequence = buffer->sequence + 1;
    }
    return TARC_OK;
}

static tarc_status salvage_stream(salvager *work, uint32_t number)
{
    salvaged_streams *streams = &work->part->salvaged;
    stream_end_statement nothing = {.stream = number,
                                    .seek_table_offset = NO_OFFSET,
                                    .last_chunk_offset = NO_OFFSET,
                                    .times = NO_TIMES};
    if (!ARRAY_PUSH(*streams, (salvaged_stream){.end = nothing}))
        return fail_memory();
    salvaged_stream *stream = &streams->at[streams->count - 1];
    uint64_t sequence = 0;
    stack_pop(&work->stack, work->stack.depth);
    TRY(reader_tolerate(work->reader, read_frames(work, &stream->end, &sequence)));
    return take_staged(work, stream, sequence);
}

static int compare_numbers(const void *left, const void *right)
{
    ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
    return 0;
}

/* The stage first: whatever leaves it meanwhile is then in the files. */
static tarc_status salvage_streams(salvager *work, stream_numbers *numbers)
{
    bool found;
    TRY(reader_tolerate(work->reader,
                        part_snapshot_stage(&work->part->place, false, &work->stage, &found)));
    work->part->stage_missing = !found;
    TRY(reader_tolerate(work->reader, layout_list_streams(&work->part->place, numbers)));
    for (size_t i = 0; i < work->stage.count; i++)
        if (work->stage.at[i]->stream != JOURNAL_STREAM &&
            !ARRAY_PUSH(*numbers, work->stage.at[i]->stream))
            return fail_memory();
    if (numbers->count > 0)
        qsort(numbers->at, numbers->count, sizeof *numbers->at, compare_numbers);
    for (size_t i = 0; i < numbers->count; i++)
        if (i == 0 || numbers->at[i] != numbers->at[i - 1])
            TRY(salvage_stream(work, numbers->at[i]));
    return TARC_OK;
}

tarc_status salvage_part(tarc_reader *reader, part_state *part)
{
    salvager work = {
        .reader = reader, .part = part, .unpacker.newer_kinds = reader->head.newer_kinds};
    stream_numbers numbers = {0};
    tarc_status status = salvage_streams(&work, &numbers);
    free(numbers.at);
    stage_snapshot_free(&work.stage);
    decoder_free(&work.unpacker);
    encoder_free(work.packer);
    chunk_free(&work.last_chunk);
    bytes_free(&work.payload);
    free(work.stack.outermost.at);
    free(work.next_stack.outermost.at);
    return status;
}
