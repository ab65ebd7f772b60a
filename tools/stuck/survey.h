/* What every thread of a job is doing, from the last events of its location. */
#ifndef TOOLS_STUCK_SURVEY_H
#define TOOLS_STUCK_SURVEY_H

#include "analysis/topology.h"
#include "common/memory.h"
#include "liveness.h"

#include <tarc/records.h>

typedef enum thread_state {
    THREAD_RUNNING, /* or blocked on something that the trace does not show */
    THREAD_WAITING,
    THREAD_POLLING,
    THREAD_FINISHED
} thread_state;

typedef tarc_waits_for_fields wait_for;
typedef ARRAY(wait_for) wait_list;
#define ANY UINT32_MAX /* peer or tag */

typedef struct thread {
    const place *place;
    thread_state state;
    liveness process;
    ARRAY(tarc_open_region) stack;
    tarc_id call;      /* the one that it is in or polls with, or TARC_NO_ID */
    tarc_id last_call; /* the last that it left, or TARC_NO_ID */
    wait_list waits;
    bool any_will_do; /* one of the waits is enough, as in MPI_Waitany */

    uint64_t since;     /* when it came to this state, or TARC_NO_TIME without events */
    uint64_t until;     /* now if its process lives, or else the archive's last event */
    bool by_wall_clock; /* which of the two */
    bool at_least;      /* it has polled for as far back as was read */
} thread;

/* What was read of a process, all threads together. */
typedef struct process_tail {
    const place *first;
    size_t threads;
    uint64_t known_since; /* 0 if everything was read */
    bool has_open_collective;
} process_tail;

typedef struct survey {
    tarc_reader *reader;
    topology *topology;
    bool closed_by_copy;   /* so any thread may have been at work */
    ARRAY(thread) threads; /* but not those that ended before the rest of their process */
    process_tail *processes;

    /* From channel_key(), with ANY for the sender or tag too, to the latest time plus one. */
    key_map sent, received;
    /* From process and communicator to the greatest collective_mark(). */
    key_map collectives;
} survey;

static inline tarc_key channel_key(uint32_t sender, uint32_t receiver, tarc_id communicator,
                                   uint32_t tag)
{
    return key_of_four(sender, receiver, communicator, tag);
}

/* Later collectives have greater marks, and none has 0. */
enum { MARK_OPERATION_BITS = 8 };
static inline uint64_t collective_mark(const wait_for *wait)
{
    return (wait->ordinal + 1) << MARK_OPERATION_BITS | wait->collective_op;
}

/* The name of a call that is itself what it waits for; NULL for one that waits for a request. */
const char *blocking_call_name(const tarc_reader *reader, tarc_id call);

/* Fills a zeroed survey, which must be freed whatever the result. */
tarc_status survey_take(survey *survey, tarc_reader *reader);
void survey_free(survey *survey);

#endif
