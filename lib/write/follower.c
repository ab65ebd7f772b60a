#include "write/follower.h"

#include "write/opening.h"

#include <tarc/records.h>

enum { LEAST_RECENT_WORDS = 256, MOST_RECENT_WORDS = 3072 };

struct watched_stream {
    past_lane lane;
    const stage_buffer *buffer; /* NULL while its thread empties it */
    size_t at, end;             /* words that were followed, and that are there */
    uint64_t next_time;
    bool gave_way; /* its next event comes after those of other streams at the same time */
};

watched_stream *follower_add(follower *self, uint32_t stream)
{
    watched_stream *added = calloc(1, sizeof *added);
    pthread_mutex_lock(&self->lock);
    if (added && ARRAY_RESERVE(self->queue, self->lanes.count + 1) &&
        ARRAY_PUSH(self->lanes, &added->lane)) {
        added->lane.stream = stream;
        self->streams_begun = stream + 1;
    } else {
        free(added);
        added = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return added;
}

void follower_remove(follower *self, watched_stream *stream)
{
    pthread_mutex_lock(&self->lock);
    stream->buffer = NULL;
    past_end_lane(&self->known, &stream->lane);
    size_t kept = 0;
    for (size_t i = 0; i < self->lanes.count; i++) {
        past_lane *lane = self->lanes.at[i];
        bool is_needed = lane->has_counts && !(self->known.forgot & FORGOT_MESSAGES);
        if (lane != &stream->lane || is_needed)
            self->lanes.at[kept++] = lane;
    }
    if (kept < self->lanes.count) {
        past_free_lane(&stream->lane);
        free(stream);
    }
    self->lanes.count = kept;
    pthread_mutex_unlock(&self->lock);
}

void follower_watch(follower *self, watched_stream *stream, const stage_buffer *buffer,
                    uint64_t used)
{
    pthread_mutex_lock(&self->lock);
    stream->buffer = buffer;
    stream->at = stream->at < used ? stream->at : used;
    pthread_mutex_unlock(&self->lock);
}

size_t follower_recent_words(const follower *self)
{
    size_t share = self->recent_words / (self->lanes.count + !self->lanes.count);
    return share < LEAST_RECENT_WORDS  ? LEAST_RECENT_WORDS
           : share > MOST_RECENT_WORDS ? MOST_RECENT_WORDS
                                       : share;
}

static uint64_t step_of(const uint64_t *event)
{
    return raw_tag(*event) == RAW_GENERAL ? event[1] : *event >> RAW_STEP_SHIFT;
}

/* `rest` is what comes after the head and the time. */
static void remember(past_lane *lane, uint64_t head, const uint64_t *rest, size_t most_words)
{
    timed_words *recent = &lane->recent;
    size_t words = raw_general_words(head);
    if (recent->count > 2 * most_words)
        recent_trim(lane, most_words);
    if (!ARRAY_RESERVE(*recent, recent->count + words)) {
        recent->count = 0;
        return;
    }
    uint64_t *to = recent->at + recent->count;
    to[0] = head;
    to[1] = lane->time;
    for (size_t i = RAW_PREFIX_WORDS; i < words; i++)
        to[i] = *rest++;
    recent->count += words;
}

/* Most events are plain calls that are too far from the end to be recent. This takes as many of
 * those as it can, and leaves `next_time` to the caller. */
static void follow_calls(watched_stream *stream, size_t end, uint64_t until, uint64_t *latest)
{
    past_lane *lane = &stream->lane;
    const uint64_t *words = stream->buffer->words;
    past_call *calls = lane->calls.at;
    size_t at = stream->at, depth = lane->calls.count, base = past_task_base(lane);
    size_t room = lane->calls.capacity < DEEPEST_PAST ? lane->calls.capacity : DEEPEST_PAST;
    uint64_t time = lane->time;
    for (; at < end; at++) {
        uint64_t head = words[at], next = time + (head >> RAW_STEP_SHIFT);
        if (next > until)
            break;
        if (raw_tag(head) == RAW_ENTER && depth < room)
            calls[depth++] = (past_call){raw_short_region(head), next};
        else if (raw_tag(head) == RAW_LEAVE && depth > base &&
                 calls[depth - 1].what == raw_short_region(head))
            depth--;
        else
            break;
        time = next;
    }
    lane->events += at - stream->at;
    lane->calls.count = depth;
    lane->time = time;
    stream->at = at;
    *latest = time > *latest ? time : *latest;
}

/* Takes at least one event, or gives way, and goes on while times are at most `until`. Calls
 * outside of tasks mean nothing to other streams, and need not wait for their turn. */
static void follow_run(follower *self, watched_stream *stream, uint64_t until, bool is_alone)
{
    past_lane *lane = &stream->lane;
    past *known = &self->known;
    size_t recent_words = follower_recent_words(self);
    size_t recent_from = stream->end > recent_words ? stream->end - recent_words : 0;
    do {
        const uint64_t *event = stream->buffer->words + stream->at;
        bool is_short = raw_tag(*event) != RAW_GENERAL;
        uint64_t region = raw_short_region(*event);
        const uint64_t *values = is_short ? &region : event + RAW_PREFIX_WORDS;
        uint32_t kind = raw_kind(*event);
        if (!is_alone && stream->next_time == until && !stream->gave_way &&
            past_must_wait(known, lane, kind, values)) {
            stream->gave_way = true;
            return;
        }
        stream->gave_way = false;
        lane->time = stream->next_time;
        lane->events++;
        known->latest_time = lane->time > known->latest_time ? lane->time : known->latest_time;
        if (past_follow(known, lane, kind, values) && stream->at >= recent_from)
            remember(lane, is_short ? raw_general_head(kind, 1, 0) : *event, values, recent_words);
        else
            lane->recent.count = 0;
        stream->at += is_short ? 1 : raw_general_words(*event);
        if (stream->at < recent_from && lane->unknown_calls == 0)
            follow_calls(stream, recent_from, lane->tasks.count ? until : UINT64_MAX,
                         &known->latest_time);
        if (stream->at == stream->end)
            return;
        stream->next_time = lane->time + step_of(stream->buffer->words + stream->at);
    } while (stream->next_time <= until ||
             (lane->tasks.count == 0 && raw_tag(stream->buffer->words[stream->at]) != RAW_GENERAL));
}

static bool goes_before(const watched_stream *a, const watched_stream *b)
{
    if (a->next_time != b->next_time)
        return a->next_time < b->next_time;
    return a->gave_way != b->gave_way ? b->gave_way : a->lane.stream < b->lane.stream;
}

static void sift_down(watched_stream **heap, size_t count, size_t at)
{
    watched_stream *sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static size_t queue_streams(follower *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->lanes.count; i++) {
        watched_stream *stream = (watched_stream *)self->lanes.at[i];
        const stage_buffer *buffer = stream->buffer;
        if (!buffer ||
            (stream->end = __atomic_load_n(&buffer->used, __ATOMIC_ACQUIRE)) <= stream->at)
            continue;
        stream->next_time = (stream->at == 0 ? buffer->base_time : stream->lane.time) +
                            step_of(buffer->words + stream->at);
        self->queue.at[count++] = stream;
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(self->queue.at, count, i);
    return count;
}

/* Whatever led to an event was published before that event's time was taken, and so is seen. */
void follower_release(follower *self, watched_stream *own)
{
    pthread_mutex_lock(&self->lock);
    watched_stream **heap = self->queue.at;
    size_t count = queue_streams(self);
    while (count > 0 && (own->at < own->end || heap[0]->next_time <= own->lane.time)) {
        watched_stream *first = heap[0];
        uint64_t until = count > 1 ? heap[1]->next_time : UINT64_MAX;
        if (count > 2 && heap[2]->next_time < until)
            until = heap[2]->next_time;
        if (own->at == own->end && own->lane.time < until)
            until = own->lane.time;
        follow_run(self, first, until, count == 1);
        if (first->at == first->end)
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    own->buffer = NULL;
    pthread_mutex_unlock(&self->lock);
}

void follower_free(follower *self)
{
    for (size_t i = 0; i < self->lanes.count; i++) {
        past_free_lane(self->lanes.at[i]);
        free(self->lanes.at[i]);
    }
    free(self->lanes.at);
    free(self->queue.at);
    past_free(&self->known);
}
