/* The account of waiting time: who waited, in which call, and for whom. */
#ifndef TOOLS_STATS_WAITS_H
#define TOOLS_STATS_WAITS_H

#include "blame.h"
#include "regions.h"

typedef struct wait {
    wait_kind kind;
    const place *waiter, *culprit;
    region *call; /* NULL if none was recorded */
    uint64_t begin, end;
} wait;

/* All waits of one kind, in one call, for one rank. */
typedef struct delay {
    wait_kind kind;
    const region *call;
    const rank *culprit;
    uint64_t count;
    double ticks;
} delay;

typedef struct waits {
    const rank_list *ranks;
    ARRAY(delay) delays; /* in the end, longest first */
    key_map positions;   /* plus one */
    double ticks[WAIT_KINDS];
    blame blame;

    size_t most_kept;    /* of the single waits */
    ARRAY(wait) longest; /* in the end, longest first */
    uint64_t too_short;  /* to be among those */

    /* Messages received before they were sent, and barriers left before all had come. */
    uint64_t clock_conflicts;
} waits;

/* Ignores a wait that does not end after its beginning. */
void waits_add(waits *waits, wait wait);
void waits_finish(waits *waits);
void waits_free(waits *waits);

#endif
