/* What a process's events so far mean for those to come: open calls, tasks, spans, requests, and
 * the counts by which messages and collectives are paired, by the rules of libtarc-analysis. */
#ifndef TARC_WRITE_PAST_H
#define TARC_WRITE_PAST_H

#include "format/raw.h"
#include "format/segment.h"
#include "support/map.h"

enum { DEEPEST_PAST = 4096, WAIT_VALUES = 6, MOST_STANDING_WAITS = 64 };

/* Events with their times in place of steps, all in the general form. */
typedef ARRAY(uint64_t) timed_words;

#define IN_CONTEXT ((uint64_t)1 << 32)
typedef struct {
    uint64_t what; /* a region, or IN_CONTEXT and a calling context */
    uint64_t entered;
} past_call;

typedef struct {
    uint32_t kind; /* of the event that creates one like it */
    uint64_t fields[3];
    struct past_lane *lane; /* where it runs, or NULL */
    size_t base;            /* the depth there of its outermost call */
    ARRAY(past_call) saved; /* while it is suspended: outermost first */
} past_task;

typedef struct {
    uint64_t values[WAIT_VALUES + 1]; /* those of EarlierWait */
} standing_wait;

enum { NO_COLLECTIVE, COUNTED_COLLECTIVE, NUMBERED_COLLECTIVE };

/* One stream's share. Zero but for the first field is new. */
typedef struct past_lane {
    uint32_t stream;
    uint64_t events, time; /* how many were followed, and the time of the last */
    ARRAY(past_call) calls;
    uint64_t unknown_calls; /* open beyond DEEPEST_PAST */
    ARRAY(past_task *) tasks;
    ARRAY(standing_wait) waits; /* since it last did more than make calls */
    unsigned in_collective;
    bool has_counts; /* some entry of the past's maps names it */
    /* Its last events, back to one whose effect on the stack cannot be undone. */
    timed_words recent;
    timed_words opening;
} past_lane;

typedef struct {
    past_lane *lane;
    uint64_t id;
    uint32_t peer, communicator, tag;
    bool sends;
} past_request;

typedef struct {
    uint64_t counted, operation, next_ordinal;
} past_collectives;

/* Events of one tick may be followed in either order. */
#define ENDED_FIRST UINT64_MAX

/* Zero but for the first two fields is new. Running out of memory counts as passing a limit. */
typedef struct {
    size_t most_entries; /* of the three maps below together, and of spans, tasks and their calls */
    /* With the caller's ids, each location may be a rank and have ids of its own. */
    bool counts_by_lane;

    key_map channels;    /* peer, communicator, tag, and the side with the stream: a count */
    key_map collectives; /* communicator and stream */
    key_map requests;
    key_map tasks;
    key_map spans; /* by id: the stream in the high half and the region, or ENDED_FIRST */
    size_t saved_calls;
    uint64_t latest_time;
    unsigned forgot;
} past;

void past_free(past *self);

/* For a lane that gets no more events. One that `has_counts` must stay until the past is freed. */
void past_end_lane(past *self, past_lane *lane);
void past_free_lane(past_lane *lane);

/* Takes the lane's next event, whose time is lane->time. False if it cannot be undone. */
bool past_follow(past *self, past_lane *lane, uint32_t kind, const uint64_t *values);

/* Whether the event runs a task that may first have to be created or suspended elsewhere. */
bool past_must_wait(const past *self, const past_lane *lane, uint32_t kind, const uint64_t *values);

static inline uint32_t past_channel_stream(tarc_key channel)
{
    return (uint32_t)channel.high >> 1;
}

static inline size_t past_task_base(const past_lane *lane)
{
    return lane->tasks.count ? lane->tasks.at[lane->tasks.count - 1]->base : 0;
}

#endif
