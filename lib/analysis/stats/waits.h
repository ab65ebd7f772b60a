/* The account of waiting time: who waited, in which call, and for whom. */
#ifndef TARC_ANALYSIS_WAITS_H
#define TARC_ANALYSIS_WAITS_H

#include "analysis/stats/blame.h"

/* All waits of one kind, in one call, for one process. */
typedef struct delay {
    tarc_wait_kind kind;
    uint32_t culprit;
    const region *call; /* NULL if none was recorded */
    uint64_t count;
    double ticks;
} delay;

typedef struct waits {
    region_table *regions;
    ARRAY(delay) delays; /* in the end, longest first */
    key_map positions;   /* plus one */
    double ticks[WAIT_KINDS];
    blame blame;

    size_t most_kept;         /* of the single waits */
    ARRAY(tarc_wait) longest; /* in the end, longest first */
    uint64_t too_short;       /* to be among those */

    /* Messages received before they were sent, and barriers left before all had come. */
    uint64_t clock_conflicts;
} waits;

/* Ignores a wait that does not end after its beginning, or begins before all tails do. */
tarc_status waits_add(waits *self, const tarc_wait *wait);
tarc_status waits_finish(waits *self);
void waits_free(waits *self);

#endif
