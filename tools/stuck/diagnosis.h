/* Why a job is stuck: what `tarc stuck` reports. */
#ifndef TOOLS_STUCK_DIAGNOSIS_H
#define TOOLS_STUCK_DIAGNOSIS_H

#include "rank_set.h"
#include "survey.h"

#include <stdio.h>

/* One that some thread waits in. Members that have left it again are in none of the sets. */
typedef struct collective {
    wait_for wait;
    tarc_id call;
    ranges waiting, missing;
    ranges unseen; /* not in it, but may have passed or started it before the events read */
    ARRAY(uint32_t) missing_processes;
} collective;

typedef struct cycle {
    ARRAY(uint64_t) ranks; /* each waits for the next, and the last for the first */
    bool certain;          /* the trace shows nothing else that could let one of them go on */
} cycle;

typedef struct diagnosis {
    survey survey;
    ARRAY(collective) collectives;
    key_map collective_indices; /* from collective_key(), plus one */
    ARRAY(cycle) cycles;
    ranges never_started;
    ranges silent; /* started, but have no location */
} diagnosis;

static inline tarc_key collective_key(const wait_for *wait)
{
    return (tarc_key){wait->communicator, collective_mark(wait)};
}

/* NULL if events cannot be read, and tarc_error_message() says why. */
diagnosis *diagnose(tarc_reader *reader);
void diagnosis_free(diagnosis *diagnosis);

/* A step of diagnose(). */
void find_cycles(diagnosis *diagnosis);

void print_diagnosis(const diagnosis *diagnosis, FILE *stream);
json_object *diagnosis_json(const diagnosis *diagnosis);

#endif
