/* Tells progress from polling in the last events of a location. */
#ifndef TARC_ANALYSIS_ACTIVITY_H
#define TARC_ANALYSIS_ACTIVITY_H

#include "analysis/regions.h"

typedef struct activity {
    region_table *regions;

    uint64_t warm_up;
    bool progressed;
    uint64_t since; /* the time of the last progress, or else of the first event */
    uint64_t polls; /* since then */
    tarc_id poll;   /* the region of the latest */
    bool in_poll;
    bool in_new_call; /* the latest Enter is of another region, and still open */
} activity;

/* Starts on the last `events` of a location, and opens a cursor over them, which the caller closes
 * after any result. */
tarc_status activity_begin(activity *activity, const tarc_analysis *analysis, region_table *regions,
                           const tarc_location_info *location, uint64_t events,
                           tarc_cursor **cursor);

/* Whether this event, the tail's next, is progress. */
bool activity_feed(activity *activity, const tarc_event *event);

#endif
