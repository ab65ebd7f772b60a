/* Follows waiting back to the ranks that caused it, and sets their caused_ticks.
 *
 * A rank that is late because it had to wait itself passes the blame on. Waits come roughly in time
 * order and only a window of them is kept: where a chain leaves it, the blame stays where it is. */
#ifndef TARC_ANALYSIS_BLAME_H
#define TARC_ANALYSIS_BLAME_H

#include "analysis/stats/totals.h"

typedef struct blame_link {
    const tarc_place *waiter, *culprit;
    uint64_t end, ticks;
    double load; /* its ticks that count and those passed on to it, until they are handed out */
    bool in_collective;

    /* The latest earlier wait of the waiter, and of the culprit; or NULL. */
    struct blame_link *own_before, *culprits_before;
} blame_link;

typedef struct blame {
    const tarc_analysis *analysis;
    totals *by_process;
    bool in_any_order; /* so all waits are kept */
    ARRAY(blame_link) window;
} blame;

/* `wait` has all but its links. */
tarc_status blame_add(blame *blame, blame_link wait);
tarc_status blame_finish(blame *blame);

#endif
