/* The streams of a part that is still being written, or whose writer died. */
#include "codec/chunk.h"
#include "codec/encoder.h"
#include "format/raw.h"
#include "read/reader.h"

#include <stdlib.h>

enum { MOST_BUFFERS_OF_A_STREAM = 64, CHUNKS_TO_WALK = 16 };

typedef struct {
    tarc_reader *reader;
    part_state *part;
    stage_snapshot stage;
    frame_file frames; /* of the stream at hand */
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

/* A chunk in a stream's file, or with NO_OFFSET none. */
typedef struct {
    uint64_t offset;
    frame_header header;
} placed_chunk;

static uint64_t events_past(const frame_header *header)
{
    return header->events_before + header->events;
}

/* Decodes a chunk, to see that it is whole and to learn the stack behind it. */
static tarc_status follow_stack(salvager *work, const placed_chunk *placed, bool *whole)
{
    const frame_header *header = &placed->header;
    tarc_status status = frame_read_payload(&work->frames, placed->offset, header, &work->payload);
    if (status == TARC_OK)
        status = chunk_decode(&work->unpacker, &work->payload, header->events, &work->last_chunk);
    if (!(*whole = status == TARC_OK))
        return status == TARC_ERROR_DAMAGED ? TARC_OK : status;
    return chunk_stack_at(&work->last_chunk, work->last_chunk.count, &work->stack) ? TARC_OK
                                                                                   : fail_memory();
}

/* A busy stream may be thousands of chunks ahead of its checkpoint. This moves back by halves, to
 * no chunk below `end`. */
static tarc_status leap_back(const salvager *work, placed_chunk *placed, uint64_t end)
{
    for (uint64_t low = 0, high = placed->offset;
         low < high && placed->header.sequence - end > CHUNKS_TO_WALK;) {
        uint64_t middle = low + (high - low) / 2;
        placed_chunk found = {.offset = middle};
        TRY(frame_find_next(&work->frames, &found.offset, high, &found.header));
        bool is_chunk = found.offset != NO_OFFSET && found.header.type == FRAME_CHUNK;
        if (is_chunk && found.header.sequence < end) {
            low = found.offset + 1;
            continue;
        }
        high = middle;
        *placed = is_chunk ? found : *placed;
    }
    return TARC_OK;
}

/* Moves back to the last chunk whose number is below `end`. */
static tarc_status step_back(const salvager *work, placed_chunk *placed, uint64_t end)
{
    frame_file front = work->frames;
    frame_header *header = &placed->header;
    if (placed->offset != NO_OFFSET && header->sequence >= end)
        TRY(leap_back(work, placed, end));
    while (placed->offset != NO_OFFSET && header->sequence >= end) {
        front.file.size = placed->offset;
        placed->offset = header->previous_offset;
        tarc_status status = frame_read_header(&front, placed->offset, header);
        if (status == TARC_ERROR_DAMAGED || (status == TARC_OK && header->type != FRAME_CHUNK))
            status = frame_find_last(&front, FRAME_CHUNK, &placed->offset, header);
        TRY(status);
    }
    return TARC_OK;
}

/* Bytes behind the last chunk are a frame that was being written, or a seek table. If they are
 * neither, and no stage says what should be there, a chunk may have been lost with its header. */
static tarc_status check_tail(const salvager *work, uint64_t offset)
{
    const frame_file *frames = &work->frames;
    frame_header header;
    if (staged_buffer(work, frames->stream, 0) || frames->file.size - offset < sizeof header)
        return TARC_OK;
    return frame_read_header(frames, offset, &header);
}

static tarc_status find_last_chunk(salvager *work, stream_end_statement *end, placed_chunk *last)
{
    tarc_status status = store_open(&work->part->place, (uint32_t)end->stream, &work->frames);
    if (status != TARC_OK)
        return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
    TRY(frame_find_last(&work->frames, FRAME_CHUNK, &last->offset, &last->header));
    if (last->offset != NO_OFFSET) {
        end->file_size = last->offset + frame_size(&last->header);
        end->last_chunk_offset = last->offset;
        end->events = events_past(&last->header);
        end->times = last->header.stream_times;
    }
    return check_tail(work, end->file_size);
}

size_t stage_well_formed_words(const tarc_reader *reader, const stage_buffer *buffer)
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
    raw_events events = {buffer->words, stage_well_formed_words(work->reader, buffer),
                         buffer->base_time, 0};
    if (events.word_count < buffer->used)
        TRY(reader_note(work->reader, TARC_PROBLEM_DAMAGED,
                        "the staged events for '%s' are malformed from word %zu on",
                        work->frames.file.name.text, events.word_count));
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
    return TARC_OK;
}

/* The stack behind whichever is later: this chunk of the file, or the last one that was staged. */
static tarc_status find_stack(salvager *work, const salvaged_stream *stream,
                              const placed_chunk *placed)
{
    size_t count = stream->staged.count;
    const frame_header *staged = count > 0 ? &stream->staged.at[count - 1].header : NULL;
    if (staged && staged->events > 0 &&
        (placed->offset == NO_OFFSET || staged->sequence >= placed->header.sequence))
        return stack_copy(&work->stack, &work->next_stack) ? TARC_OK : fail_memory();
    bool whole;
    stack_pop(&work->stack, work->stack.depth);
    return placed->offset == NO_OFFSET ? TARC_OK : follow_stack(work, placed, &whole);
}

/* A buffer whose frame is whole in the file is a double. Otherwise it comes after the file or,
 * where a node died and a frame has its length but not its bytes, stands in for that. If frames are
 * lost in front of it, its count of earlier events tells a cursor so, even if it is empty. */
static tarc_status take_staged(salvager *work, salvaged_stream *stream, const stage_buffer *buffer,
                               placed_chunk placed)
{
    bool whole = false;
    if (buffer->used == 0 && placed.offset != NO_OFFSET &&
        buffer->sequence <= placed.header.sequence)
        return TARC_OK;
    TRY(step_back(work, &placed, buffer->sequence + 1));
    if (placed.offset != NO_OFFSET && placed.header.sequence == buffer->sequence)
        TRY(follow_stack(work, &placed, &whole));
    if (whole)
        return TARC_OK;

    TRY(step_back(work, &placed, buffer->sequence));
    uint64_t events = buffer->sequence > 0 ? buffer->events_before : 0;
    if (placed.offset != NO_OFFSET &&
        (placed.header.sequence + 1 == buffer->sequence || events < events_past(&placed.header)))
        events = events_past(&placed.header);
    if (buffer->used > 0)
        TRY(find_stack(work, stream, &placed));
    staged_chunk staged = {.header = {.type = FRAME_CHUNK,
                                      .sequence = buffer->sequence,
                                      .events_before = events,
                                      .times = NO_TIMES}};
    if (!ARRAY_PUSH(stream->staged, staged))
        return fail_memory();
    staged_chunk *added = &stream->staged.at[stream->staged.count - 1];
    TRY(encode_staged(work, buffer, added));
    stream->end.times = time_range_union(stream->end.times, added->header.times);
    return TARC_OK;
}

/* The last entry, if there is any, tells how many events the stream has. */
static tarc_status take_all_staged(salvager *work, salvaged_stream *stream, placed_chunk last)
{
    const stage_buffer *buffer;
    for (size_t i = 0; (buffer = staged_buffer(work, work->frames.stream, i)); i++) {
        if (i == MOST_BUFFERS_OF_A_STREAM) {
            TRY(reader_note(work->reader, TARC_PROBLEM_DAMAGED,
                            "a stage has more buffers for one location than a writer makes"));
            break;
        }
        if (buffer->dropped > stream->end.dropped)
            stream->end.dropped = buffer->dropped;
        TRY(reader_tolerate(work->reader, take_staged(work, stream, buffer, last)));
    }
    size_t count = stream->staged.count;
    if (count == 0 || events_past(&stream->staged.at[count - 1].header) >= stream->end.events)
        return TARC_OK;
    staged_chunk total = {.header = {.events_before = stream->end.events}};
    return ARRAY_PUSH(stream->staged, total) ? TARC_OK : fail_memory();
}

static tarc_status salvage_stream(salvager *work, uint32_t number)
{
    salvaged_streams *streams = &work->part->salvaged;
    if (!ARRAY_PUSH(*streams, (salvaged_stream){.end = empty_stream(number)}))
        return fail_memory();
    salvaged_stream *stream = &streams->at[streams->count - 1];
    placed_chunk last = {.offset = NO_OFFSET};
    tarc_status status = reader_tolerate(work->reader, find_last_chunk(work, &stream->end, &last));
    if (status == TARC_OK)
        status = take_all_staged(work, stream, last);
    return input_close(&work->frames.file, status);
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
    tarc_status status;
    unsigned rereads = 0;
    while (is_worth_rereading(
        status = store_read_stage(&work->part->place, false, &work->stage, &found), &rereads))
        stage_snapshot_free(&work->stage);
    TRY(reader_tolerate(work->reader, status));
    work->part->stage_missing = !found || work->stage.count == 0; /* the journal has a buffer */
    const stage_buffer *journal = staged_buffer(work, JOURNAL_STREAM, 0);
    work->part->stage_released = found && journal && journal->guard.holder & GUARD_RELEASED;
    TRY(reader_tolerate(work->reader, store_list_streams(&work->part->place, numbers)));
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
