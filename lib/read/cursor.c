/* Cursors: the streams of some locations, merged by time. */
#include "read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_STREAM SIZE_MAX

/* The key of a stream that has ended, or whose next event is too far ahead for a key. */
#define OUT_OF_SIGHT UINT64_MAX

/* With more streams than this, they are woken that many at a time, or a 256th of them. */
enum { WOKEN_TOGETHER = 32 };

/* A tournament: node i keeps the loser of the match between the winners of nodes 2i and 2i + 1, and
 * stream s is node stream_count + s. Ranks that run side by side take turns at random, so a match
 * must need no branch. It is between keys: a time since `origin`, above the stream's number. */
struct tarc_cursor {
    uint64_t *losers;
    uint64_t origin, furthest, number_mask;
    unsigned number_bits;
    size_t winner; /* the stream of the event handed out last, or NO_STREAM */
    size_t ahead;  /* that of the next event, or NO_STREAM if its match is yet to be played */
    bool is_started, overtaken;
    event_stream *streams; /* by rising id */
    size_t stream_count;
    ARRAY(event_stream *) sleepers; /* the next to wake is the last */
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

/* So memory follows the locations that are alive at one time. */
static bool may_sleep(const tarc_cursor *cursor, const event_stream *stream)
{
    return cursor->stream_count > WOKEN_TOGETHER && !(cursor->tools.flags & TARC_RAW_TIMES) &&
           stream->walk.reader->summary.complete && stream->walk.location->info.events > 0 &&
           !stream->walk.reader->summary.beginning_dropped;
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
    for (size_t i = 0; i < cursor->stream_count; i++)
        cursor->streams[i].is_asleep = may_sleep(cursor, &cursor->streams[i]);
    return TARC_OK;
}

tarc_status tarc_cursor_open(tarc_reader *reader, const uint64_t *locations, size_t count,
                             unsigned flags, tarc_cursor **opened)
{
    *opened = NULL;
    if (!reader)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "no archive is open for reading");
    if (reader->contents.is_outline && !(flags & TARC_RAW_IDS))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "an outline gives events only with TARC_RAW_IDS");
    if (flags & ~(unsigned)(TARC_RAW_IDS | TARC_RAW_TIMES))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "unknown cursor flags %#x", flags);
    count = locations ? count : reader->locations.count;
    tarc_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return fail_memory();
    cursor->tools =
        (stream_tools){.unpacker.newer_kinds = reader->head.newer_kinds, .flags = flags};
    cursor->streams = calloc(count + 1, sizeof *cursor->streams);
    cursor->losers = calloc(count + 1, sizeof *cursor->losers);
    cursor->winner = cursor->ahead = NO_STREAM;
    const location_state **chosen = calloc(count + 1, sizeof(location_state *));
    tarc_status status = cursor->streams && cursor->losers && chosen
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
    free(cursor->losers);
    free(cursor->sleepers.at);
    decoder_free(&cursor->tools.unpacker);
    bytes_free(&cursor->tools.payload);
    free(cursor->stack.outermost.at);
    free(cursor);
}

/* Leaves the later of the two in *loser. */
static inline uint64_t play(uint64_t key, uint64_t *loser)
{
    uint64_t winner = *loser < key ? *loser : key;
    *loser ^= key ^ winner;
    return winner;
}

static inline uint64_t next_time(const event_stream *stream)
{
    return stream->events.times.at[stream->next];
}

static inline bool is_in_sight(const tarc_cursor *cursor, uint64_t time)
{
    return time - cursor->origin <= cursor->furthest;
}

static inline uint64_t key_at(const tarc_cursor *cursor, uint64_t time, size_t number)
{
    return (time - cursor->origin) << cursor->number_bits | number;
}

static uint64_t key_of(const tarc_cursor *cursor, size_t number)
{
    const event_stream *stream = &cursor->streams[number];
    bool seen = stream_has_event(stream) && is_in_sight(cursor, next_time(stream));
    return seen ? key_at(cursor, next_time(stream), number) : OUT_OF_SIGHT;
}

static uint64_t play_all(tarc_cursor *cursor, size_t node)
{
    if (node >= cursor->stream_count)
        return key_of(cursor, node - cursor->stream_count);
    cursor->losers[node] = play_all(cursor, 2 * node);
    return play(play_all(cursor, 2 * node + 1), &cursor->losers[node]);
}

static inline uint64_t play_again(tarc_cursor *cursor, uint64_t key, size_t number)
{
    uint64_t *losers = cursor->losers;
    for (size_t node = (cursor->stream_count + number) / 2; node > 0; node /= 2)
        key = play(key, &losers[node]);
    return key;
}

static uint64_t first_time_of(const event_stream *stream)
{
    return stream->walk.location->info.first_time;
}

static uint64_t next_waking(const tarc_cursor *cursor)
{
    return first_time_of(cursor->sleepers.at[cursor->sleepers.count - 1]);
}

static uint64_t earliest_time(const tarc_cursor *cursor)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < cursor->stream_count; i++)
        if (stream_has_event(&cursor->streams[i]) && next_time(&cursor->streams[i]) < earliest)
            earliest = next_time(&cursor->streams[i]);
    return earliest;
}

/* Puts the earliest event in the middle of what keys can span, since times may also step back. */
static uint64_t start_tournament(tarc_cursor *cursor)
{
    uint64_t earliest = earliest_time(cursor);
    cursor->number_bits = 64 - (unsigned)__builtin_clzll(cursor->stream_count | 1);
    cursor->number_mask = (UINT64_C(1) << cursor->number_bits) - 1;
    cursor->furthest = UINT64_MAX >> cursor->number_bits;
    cursor->origin = earliest > cursor->furthest / 2 ? earliest - cursor->furthest / 2 : 0;
    if (cursor->furthest > UINT64_MAX - cursor->origin)
        cursor->furthest = UINT64_MAX - cursor->origin;
    if (cursor->sleepers.count > 0 && is_in_sight(cursor, next_waking(cursor)))
        cursor->furthest = next_waking(cursor) - 1 - cursor->origin;
    return cursor->stream_count > 0 ? play_all(cursor, 1) : OUT_OF_SIGHT;
}

/* The next match is played first: the event's kind is hard to predict, and what comes in front of a
 * wrong guess is not thrown away with it. */
static __attribute__((noinline)) const tarc_event *hand_out(tarc_cursor *cursor, size_t winner)
{
    event_stream *stream = &cursor->streams[winner];
    size_t index = stream->next++, ahead = NO_STREAM;
    if (__builtin_expect(stream_has_event(stream) && is_in_sight(cursor, next_time(stream)), 1))
        ahead = play_again(cursor, key_at(cursor, next_time(stream), winner), winner) &
                cursor->number_mask;
    cursor->winner = winner;
    cursor->ahead = ahead;
    return chunk_event(&stream->events, index);
}

static tarc_status note_result(tarc_cursor *cursor, tarc_status status)
{
    failure_keep(&cursor->fault, status);
    if (status != TARC_OK) {
        cursor->is_started = true;
        cursor->winner = NO_STREAM;
    }
    return status;
}

/* The other threads' events would make no sense without those that are gone. */
static void end_overtaken(tarc_cursor *cursor, const event_stream *cause)
{
    cursor->overtaken = true;
    for (event_stream *at = cursor->streams; at < cursor->streams + cursor->stream_count; at++)
        if (at->walk.location->part == cause->walk.location->part) {
            at->walk.overtaken = true;
            at->events.count = at->next;
        }
}

static tarc_status refill(tarc_cursor *cursor, event_stream *stream)
{
    TRY(stream_refill(stream, &cursor->tools));
    if (stream->walk.overtaken)
        end_overtaken(cursor, stream);
    return TARC_OK;
}

static int by_waking(const void *left, const void *right)
{
    ORDER(first_time_of(*(event_stream *const *)right),
          first_time_of(*(event_stream *const *)left));
    return 0;
}

static tarc_status start_streams(tarc_cursor *cursor)
{
    cursor->sleepers.count = 0;
    for (event_stream *at = cursor->streams; at < cursor->streams + cursor->stream_count; at++) {
        if (at->is_asleep)
            NEED(ARRAY_PUSH(cursor->sleepers, at));
        else
            TRY(refill(cursor, at));
    }
    SORT(cursor->sleepers, by_waking);
    return TARC_OK;
}

/* Afterwards some event is earlier than all that sleep. */
static tarc_status wake_streams(tarc_cursor *cursor)
{
    for (event_stream *at = cursor->streams; at < cursor->streams + cursor->stream_count; at++)
        if (at->events.count > 0 && !stream_has_event(at))
            TRY(stream_retire(at));
    uint64_t earliest = earliest_time(cursor);
    size_t at_least = WOKEN_TOGETHER + cursor->stream_count / 256;
    for (size_t woken = 0;
         cursor->sleepers.count > 0 && (woken < at_least || next_waking(cursor) <= earliest);
         woken++) {
        event_stream *stream = cursor->sleepers.at[--cursor->sleepers.count];
        stream->is_asleep = false;
        TRY(refill(cursor, stream));
        if (stream_has_event(stream) && next_time(stream) < earliest)
            earliest = next_time(stream);
    }
    return TARC_OK;
}

static tarc_status find_winner(tarc_cursor *cursor)
{
    size_t last = cursor->winner;
    uint64_t key = OUT_OF_SIGHT;
    if (!cursor->is_started) {
        cursor->is_started = true;
        TRY(start_streams(cursor));
    } else if (last == NO_STREAM) {
        return TARC_OK;
    } else {
        event_stream *stream = &cursor->streams[last];
        TRY(refill(cursor, stream));
        if (!stream->walk.overtaken &&
            (!stream_has_event(stream) || next_time(stream) >= cursor->origin))
            key = play_again(cursor, key_of(cursor, last), last);
    }
    if (key == OUT_OF_SIGHT && cursor->sleepers.count > 0)
        TRY(wake_streams(cursor));
    if (key == OUT_OF_SIGHT)
        key = start_tournament(cursor);
    cursor->winner = key == OUT_OF_SIGHT ? NO_STREAM : key & cursor->number_mask;
    return TARC_OK;
}

static __attribute__((noinline)) const tarc_event *next_slowly(tarc_cursor *cursor)
{
    note_result(cursor, find_winner(cursor));
    return cursor->winner == NO_STREAM ? NULL : hand_out(cursor, cursor->winner);
}

const tarc_event *tarc_cursor_next(tarc_cursor *cursor)
{
    if (__builtin_expect(cursor->ahead == NO_STREAM, 0))
        return next_slowly(cursor);
    if (cursor->stream_count > 1)
        return hand_out(cursor, cursor->ahead);
    event_stream *only = cursor->streams;
    size_t index = only->next++;
    if (!stream_has_event(only))
        cursor->ahead = NO_STREAM;
    return chunk_event(&only->events, index);
}

tarc_status tarc_cursor_status(const tarc_cursor *cursor)
{
    return failure_raise(&cursor->fault);
}

bool tarc_cursor_overtaken(const tarc_cursor *cursor)
{
    return cursor->overtaken;
}

static void start_over(tarc_cursor *cursor)
{
    cursor->winner = cursor->ahead = NO_STREAM;
    cursor->is_started = cursor->overtaken = false;
    cursor->fault.status = TARC_OK;
}

tarc_status tarc_cursor_seek(tarc_cursor *cursor, uint64_t time)
{
    start_over(cursor);
    for (event_stream *at = cursor->streams; at < cursor->streams + cursor->stream_count; at++) {
        stream_rewind(at);
        at->is_asleep = may_sleep(cursor, at) && first_time_of(at) > time;
        if (!at->is_asleep)
            TRY(note_result(cursor, stream_seek_time(at, &cursor->tools, time)));
    }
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
