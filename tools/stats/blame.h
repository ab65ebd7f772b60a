/* Follows waiting back to the ranks that caused it, and sets their caused_ticks.
 *
 * A rank that is late because it had to wait itself passes the blame on. Waits come roughly in time
 * order and only a window of them is kept: where a chain leaves it, the blame stays where it is. */
#ifndef TOOLS_STATS_BLAME_H
#define TOOLS_STATS_BLAME_H

#include "common/memory.h"
#include "ranks.h"

typedef struct blame_link {
    const place *waiter, *culprit;
    uint64_t end, ticks;
    double load; /* its own ticks and those passed on to it, until they are handed out */
    bool in_collective;

    /* The latest earlier wait of the waiter, and of the culprit; or NULL. */
    struct blame_link *own_before, *culprits_before;
} blame_link;

typedef struct blame {
    const topology *topology;
    const rank_list *ranks;
    ARRAY(blame_link) window;
} blame;

/* `wait` has all but its load and its links. */
void blame_add(blame *blame, blame_link wait);
void blame_finish(blame *blame);

#endif
