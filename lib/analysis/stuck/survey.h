/* What every thread of a job is doing, from the last events of its location. */
#ifndef TARC_ANALYSIS_SURVEY_H
#define TARC_ANALYSIS_SURVEY_H

#include "analysis/regions.h"

typedef tarc_waits_for_fields wait_for;
#define ANY UINT32_MAX /* peer or tag */

/* What was read of a process, all threads together. */
typedef struct process_tail {
    size_t threads;
    uint64_t known_since; /* 0 if everything was read */
    bool has_open_collective, has_tasks;
} process_tail;

typedef struct survey {
    tarc_diagnosis result;
    const tarc_analysis *analysis;
    region_table regions;
    arena memory;        /* of what the result points to */
    bool closed_by_copy; /* so any thread may have been at work */
    process_tail *processes;

    /* From channel_key(), with ANY for the sender or tag too, to the latest time plus one. */
    key_map sent, received;
    /* From process and communicator to the greatest collective_mark(). */
    key_map collectives;
    key_map stalled_indices; /* from collective_key(), plus one */
} survey;

/* Later collectives have greater marks, and none has 0. */
enum { MARK_OPERATION_BITS = 8 };
static inline uint64_t collective_mark(const wait_for *wait)
{
    return (wait->ordinal + 1) << MARK_OPERATION_BITS | wait->collective_op;
}

static inline uint64_t rank_of(const tarc_location_info *location)
{
    return TARC_WORLD_RANK(location->world, location->rank);
}

/* Lists the threads, in a survey that is zero but for the analysis. */
tarc_status survey_take(survey *survey);

#endif
