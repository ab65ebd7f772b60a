/* Point-to-point messages: who sent how much to whom, and their sizes. */
#ifndef TOOLS_STATS_TRAFFIC_H
#define TOOLS_STATS_TRAFFIC_H

#include "analysis/matching.h"
#include "common/memory.h"
#include "ranks.h"

typedef struct route {
    const rank *sender, *receiver; /* the first of their blocks; NULL if unknown */
    volume volume;
} route;

/* Class 0 is the empty message, and class n has 2^(n-1) to 2^n - 1 bytes. */
enum { SIZE_CLASSES = 65 };

typedef struct traffic {
    const rank_list *ranks;
    size_t block;        /* so many neighbouring ranks count as one in the routes */
    ARRAY(route) routes; /* in the end, most bytes first */
    key_map positions;   /* plus one */
    volume sizes[SIZE_CLASSES], total;
    uint64_t unmatched_sends, unmatched_receives;
} traffic;

/* Counts a message once, even if only one of its ends was recorded. */
void traffic_add(traffic *traffic, const message_end *send, const message_end *receive);
void traffic_finish(traffic *traffic);
void traffic_free(traffic *traffic);

#endif
