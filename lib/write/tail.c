#include "write/tail.h"

#include "codec/encoder.h"
#include "write/opening.h"

enum {
    SEGMENTS = 8,
    BYTES_PER_ENTRY = 128, /* of the size, for each thing that the past may hold */
    MOST_ENTRIES = 1 << 18,
    BYTES_PER_RECENT_WORD = 32
};

struct tail {
    follower streams; /* its lock is over the rest too */
    uint64_t most_bytes, time_unit;
    encoder *coder; /* NULL until an opening is encoded */
    store_output newest;
    uint64_t room;         /* that is left in it */
    uint64_t oldest, next; /* the numbers of the segments */
    ARRAY(uint64_t) sizes; /* of those from the oldest on, without the newest */
};

tail *tail_new(const part_place *part, const tarc_options *options, uint64_t time_unit)
{
    tail *self = malloc(sizeof *self);
    uint64_t size = options->keep_last_bytes, entries = size / BYTES_PER_ENTRY;
    if (self)
        *self = (tail){
            .streams = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .known = {.most_entries = entries < MOST_ENTRIES ? entries : MOST_ENTRIES,
                                  .counts_by_lane = options->caller_ids},
                        .recent_words = size / BYTES_PER_RECENT_WORD},
            .most_bytes = size,
            .time_unit = time_unit,
            .newest.part = part};
    return self;
}

tarc_status tail_finish(tail *self)
{
    return self ? store_close(&self->newest, false) : TARC_OK;
}

void tail_free(tail *self)
{
    if (!self)
        return;
    follower_free(&self->streams);
    encoder_free(self->coder);
    free(self->sizes.at);
    free(self);
}

follower *tail_follower(tail *self)
{
    return &self->streams;
}

static tarc_status end_frame(const tail *self, bytes *frames, size_t start, frame_header header)
{
    header.previous_offset = NO_OFFSET;
    return frame_end(frames, start, &header, frame_seed(self->newest.part->id));
}

/* Takes as many events as a chunk holds, and turns their times into steps. */
static raw_events take_events(const tail *self, timed_words *words, size_t *at)
{
    raw_events taken = {words->at + *at, 0, words->at[*at + 1], self->time_unit};
    for (uint64_t time = taken.base_time; *at < words->count;) {
        uint64_t *event = words->at + *at;
        if (taken.word_count + raw_general_words(*event) > MAX_CHUNK_WORDS)
            break;
        event[1] -= time;
        time += event[1];
        taken.word_count += raw_general_words(*event);
        *at += raw_general_words(*event);
    }
    return taken;
}

/* A stream without events gets one empty frame, which says that it has not ended. */
static tarc_status encode_opening(tail *self, past_lane *lane, bytes *frames, uint64_t *count)
{
    region_stack stacks[2] = {0};
    tarc_status status = TARC_OK;
    for (size_t at = 0, piece = 0; !status && (piece == 0 || at < lane->opening.count); piece++) {
        frame_header header = {.type = FRAME_OPENING,
                               .stream = lane->stream,
                               .sequence = piece,
                               .events_before = lane->events,
                               .times = NO_TIMES};
        size_t start = frame_begin(frames);
        if (lane->opening.count > 0)
            status = encoder_encode(self->coder, take_events(self, &lane->opening, &at),
                                    &stacks[piece % 2], &stacks[(piece + 1) % 2], frames, &header);
        header.stream_times = header.times;
        if (status == TARC_OK)
            status = end_frame(self, frames, start, header);
        ++*count;
    }
    free(stacks[0].outermost.at);
    free(stacks[1].outermost.at);
    free(lane->opening.at);
    lane->opening = (timed_words){0};
    return status;
}

static tarc_status encode_openings(tail *self, bytes *frames, segment_head *head)
{
    const follower *streams = &self->streams;
    *head = (segment_head){.streams = streams->streams_begun, .forgot = streams->known.forgot};
    NEED(self->coder || (self->coder = encoder_new(TARC_EFFORT_DEFAULT)));
    TRY(openings_make(&streams->known, streams->lanes.at, streams->lanes.count,
                      follower_recent_words(streams)));
    for (size_t i = 0; i < streams->lanes.count; i++)
        TRY(encode_opening(self, streams->lanes.at[i], frames, &head->openings));
    return TARC_OK;
}

static tarc_status encode_start(tail *self, bytes *frames)
{
    segment_head head = {0};
    bytes openings = {0};
    tarc_status status = self->next > 0 ? encode_openings(self, &openings, &head) : TARC_OK;
    frame_begin(frames);
    bytes_append(frames, &head, sizeof head);
    if (status == TARC_OK)
        status = end_frame(self, frames, 0,
                           (frame_header){.type = FRAME_SEGMENT_HEAD,
                                          .stream = JOURNAL_STREAM,
                                          .sequence = self->next,
                                          .times = NO_TIMES,
                                          .stream_times = NO_TIMES});
    if (openings.size > 0)
        bytes_append(frames, openings.data, openings.size);
    bytes_free(&openings);
    return status == TARC_OK ? bytes_status(frames) : status;
}

static tarc_status publish_low_water(tail *self, uint64_t oldest)
{
    bytes frame = {0};
    frame_begin(&frame);
    tarc_status status = end_frame(self, &frame, 0,
                                   (frame_header){.type = FRAME_LOW_WATER,
                                                  .stream = JOURNAL_STREAM,
                                                  .sequence = oldest,
                                                  .times = NO_TIMES,
                                                  .stream_times = NO_TIMES});
    if (status == TARC_OK)
        status = store_append(&self->newest, &frame);
    bytes_free(&frame);
    return status;
}

/* The newest always stays, or a death at the wrong moment would leave nothing. */
static tarc_status make_room(tail *self, uint64_t needed)
{
    uint64_t total = self->newest.size + sizeof(frame_header) + needed;
    size_t dropped = 0;
    for (size_t i = 0; i < self->sizes.count; i++)
        total += self->sizes.at[i];
    while (dropped < self->sizes.count && total > self->most_bytes)
        total -= self->sizes.at[dropped++];
    if (dropped > 0)
        TRY(publish_low_water(self, self->oldest + dropped));
    for (; dropped > 0; dropped--) {
        TRY(store_remove_segment(self->newest.part, self->oldest));
        self->oldest++;
        memmove(self->sizes.at, self->sizes.at + 1, --self->sizes.count * sizeof(uint64_t));
    }
    return TARC_OK;
}

/* Openings never take more than half of a segment. */
static tarc_status begin_segment(tail *self, bytes *start, size_t first_frame)
{
    TRY(encode_start(self, start));
    uint64_t room = first_frame > start->size ? first_frame : start->size;
    uint64_t size = start->size + room + sizeof(frame_header);
    size = size > self->most_bytes / SEGMENTS ? size : self->most_bytes / SEGMENTS;
    NEED(ARRAY_RESERVE(self->sizes, self->sizes.count + 1));
    TRY(make_room(self, size));
    store_output next = {.part = self->newest.part, .stream = SEGMENT_STREAM(self->next)};
    /* Closed first, so that on a network no host sees the new one before all of the old. */
    failure first = {0};
    failure_keep(&first, store_close(&self->newest, false));
    if (first.status == TARC_OK)
        failure_keep(&first, store_append(&next, start));
    if (first.status != TARC_OK) {
        store_discard(&next);
        return failure_raise(&first);
    }
    if (self->next++ > 0)
        self->sizes.at[self->sizes.count++] = self->newest.size;
    self->newest = next;
    self->room = size - start->size - sizeof(frame_header);
    return TARC_OK;
}

tarc_status tail_append(tail *self, const bytes *frame)
{
    bytes start = {0};
    pthread_mutex_lock(&self->streams.lock);
    tarc_status status =
        frame->size > self->room ? begin_segment(self, &start, frame->size) : TARC_OK;
    if (status == TARC_OK && (status = store_append(&self->newest, frame)) == TARC_OK)
        self->room -= frame->size;
    pthread_mutex_unlock(&self->streams.lock);
    bytes_free(&start);
    return status;
}
