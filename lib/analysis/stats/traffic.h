/* Point-to-point messages: who sent how much to whom, and their sizes. */
#ifndef TARC_ANALYSIS_TRAFFIC_H
#define TARC_ANALYSIS_TRAFFIC_H

#include "analysis/stats/totals.h"

typedef struct route {
    uint32_t sender, receiver; /* the first processes of their blocks; UINT32_MAX if unknown */
    volume volume;
} route;

/* Class 0 is the empty message, and class n has 2^(n-1) to 2^n - 1 bytes. */
enum { SIZE_CLASSES = 65 };

typedef struct traffic {
    const tarc_analysis *analysis;
    totals *by_process;
    size_t block;        /* so many neighbouring processes count as one in the routes */
    ARRAY(route) routes; /* in the end, most bytes first */
    key_map positions;   /* plus one */
    volume sizes[SIZE_CLASSES], total;
    uint64_t unmatched_sends, unmatched_receives;
} traffic;

/* Counts a message once, even if only one of its ends was recorded. */
tarc_status traffic_add(traffic *self, const tarc_message_end *send,
                        const tarc_message_end *receive);
void traffic_finish(traffic *self);
void traffic_free(traffic *self);

#endif
