/* Cursors: the streams of some locations, merged by time. */
#include "read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint64_t time; /* of the stream's next event */
    event_stream *stream;
} heap_entry;

struct tarc_cursor {
    /* While the current stream's events are before the horizon, the heap needs no look. */
    event_stream *current;
    uint64_t horizon;
    heap_entry *heap;
    size_t heap_count;
    bool heap_is_built;
    event_stream *streams; /* by rising id */
    size_t stream_count;
    stream_tools tools;
    region_stack stack;
    failure fault;
};

static int compare_states(const void *left, const void *right)
{
    ORDER(*(const location_state *const *)left, *(const location_state *const *)right);
    return 0;
}

static tarc_status fail_no_location(uint64_t id)
{
    return tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "there is no location %" PRIu64, id);
}

static tarc_status open_streams(tarc_cursor *cursor, tarc_reader *reader, const uint64_t *ids,
                                size_t count, const location_state **chosen)
{
    for (size_t i = 0; i < count; i++) {
        const tarc_location_info *info =
            ids ? tarc_reader_find_location(reader, ids[i]) : tarc_reader_location(reader, i);
        if (!info)
            return fail_no_location(ids ? ids[i] : i);
        chosen[i] = &reader->locations.at[info->index];
    }
    qsort(chosen, count, sizeof(location_state *), compare_states);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || chosen[i] != chosen[i - 1])
            TRY(stream_open(&cursor->streams[cursor->stream_count++], reader, chosen[i],
                            cursor->tools.flags));
    return TARC_OK;
}

tarc_status tarc_cursor_open(tarc_reader *reader, const uint64_t *locations, size_t count,
                             unsigned flags, tarc_cursor **opened)
{
    *opened = NULL;
    if (flags & ~(unsigned)(TARC_RAW_IDS | TARC_RAW_TIMES))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "unknown cursor flags %#x", flags);
    count = locations ? count : reader->locations.count;
    tarc_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return fail_memory();
    cursor->tools =
        (stream_tools){.unpacker.newer_kinds = reader->head.newer_kinds, .flags = flags};
    cursor->streams = calloc(count + 1, sizeof *cursor->streams);
    cursor->heap = calloc(count + 1, sizeof *cursor->heap);
    cursor->current = cursor->streams;
    const location_state **chosen = calloc(count + 1, sizeof(location_state *));
    tarc_status status = cursor->streams && cursor->heap && chosen
                             ? open_streams(cursor, reader, locations, count, chosen)
                             : fail_memory();
    free(chosen);
    if (status == TARC_OK)
        *opened = cursor;
    else
        tarc_cursor_close(cursor);
    return status;
}

void tarc_cursor_close(tarc_cursor *cursor)
{
    if (!cursor)
        return;
    for (size_t i = 0; i < cursor->stream_count; i++)
        stream_free(&cursor->streams[i]);
    free(cursor->streams);
    free(cursor->heap);
    decoder_free(&cursor->tools.unpacker);
    bytes_free(&cursor->tools.payload);
    free(cursor->stack.outermost.at);
    free(cursor);
}

static inline bool is_earlier(heap_entry left, heap_entry right)
{
    return (left.time < right.time) | ((left.time == right.time) & (left.stream < right.stream));
}

static inline void sift_down(heap_entry *heap, size_t count, size_t place, heap_entry entry)
{
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], entry))
            break;
        heap[place] = heap[child];
    }
    heap[place] = entry;
}

static heap_entry entry_of(event_stream *stream)
{
    return (heap_entry){stream->events.times.at[stream->next], stream};
}

static tarc_status build_heap(tarc_cursor *cursor)
{
    cursor->heap_is_built = true;
    cursor->heap_count = 0;
    for (size_t i = 0; i < cursor->stream_count; i++) {
        TRY(stream_refill(&cursor->streams[i], &cursor->tools));
        if (stream_has_event(&cursor->streams[i]))
            cursor->heap[cursor->heap_count++] = entry_of(&cursor->streams[i]);
    }
    for (size_t place = cursor->heap_count / 2; place-- > 0;)
        sift_down(cursor->heap, cursor->heap_count, place, cursor->heap[place]);
    return TARC_OK;
}

static inline tarc_status replace_top(tarc_cursor *cursor)
{
    event_stream *stream = cursor->current;
    if (!stream_has_event(stream))
        TRY(stream_refill(stream, &cursor->tools));
    heap_entry entry =
        stream_has_event(stream) ? entry_of(stream) : cursor->heap[--cursor->heap_count];
    sift_down(cursor->heap, cursor->heap_count, 0, entry);
    return TARC_OK;
}

static tarc_status note_result(tarc_cursor *cursor, tarc_status status)
{
    failure_keep(&cursor->fault, status);
    if (status != TARC_OK) {
        cursor->heap_is_built = true;
        cursor->heap_count = 0;
    }
    return status;
}

static __attribute__((noinline)) const tarc_event *next_from_heap(tarc_cursor *cursor)
{
    tarc_status status = TARC_OK;
    if (!cursor->heap_is_built)
        status = build_heap(cursor);
    else if (cursor->heap_count > 0)
        status = replace_top(cursor);
    if (status != TARC_OK)
        note_result(cursor, status);
    size_t count = cursor->heap_count;
    cursor->horizon = 0;
    if (count == 0)
        return NULL;
    const heap_entry *heap = cursor->heap;
    uint64_t second = count > 1 ? heap[1].time : UINT64_MAX,
             third = count > 2 ? heap[2].time : UINT64_MAX;
    cursor->horizon = second < third ? second : third;
    cursor->current = heap[0].stream;
    return chunk_event(&cursor->current->events, cursor->current->next++);
}

const tarc_event *tarc_cursor_next(tarc_cursor *cursor)
{
    event_stream *stream = cursor->current;
    if (stream_has_event(stream) && stream->events.times.at[stream->next] < cursor->horizon)
        return chunk_event(&stream->events, stream->next++);
    return next_from_heap(cursor);
}

tarc_status tarc_cursor_status(const tarc_cursor *cursor)
{
    return failure_raise(&cursor->fault);
}

static void start_over(tarc_cursor *cursor)
{
    cursor->horizon = 0;
    cursor->heap_is_built = false;
    cursor->fault.status = TARC_OK;
}

tarc_status tarc_cursor_seek(tarc_cursor *cursor, uint64_t time)
{
    start_over(cursor);
    for (size_t i = 0; i < cursor->stream_count; i++)
        TRY(note_result(cursor, stream_seek_time(&cursor->streams[i], &cursor->tools, time)));
    return TARC_OK;
}

tarc_status tarc_cursor_seek_tail(tarc_cursor *cursor, uint64_t events)
{
    start_over(cursor);
    for (event_stream *stream = cursor->streams; stream < cursor->streams + cursor->stream_count;
         stream++) {
        uint64_t total = stream->walk.location->info.events;
        TRY(note_result(cursor, stream_seek_event(stream, &cursor->tools,
                                                  total > events ? total - events : 0)));
    }
    return TARC_OK;
}

static int compare_stream_id(const void *id, const void *stream)
{
    ORDER(*(const uint64_t *)id, ((const event_stream *)stream)->walk.location->info.id);
    return 0;
}

tarc_status tarc_cursor_stack(tarc_cursor *cursor, uint64_t location,
                              const tarc_open_region **regions, size_t *depth)
{
    *regions = NULL;
    *depth = 0;
    const event_stream *stream = bsearch(&location, cursor->streams, cursor->stream_count,
                                         sizeof *stream, compare_stream_id);
    if (!stream)
        return fail_no_location(location);
    if (!chunk_stack_at(&stream->events, stream->next, &cursor->stack))
        return fail_memory();
    *regions = cursor->stack.outermost.at;
    *depth = cursor->stack.outermost.count;
    return TARC_OK;
}
