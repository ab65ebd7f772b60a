/* Tells progress from polling in the last events of a location. */
#ifndef TOOLS_STUCK_ACTIVITY_H
#define TOOLS_STUCK_ACTIVITY_H

#include "common/memory.h"

#include <tarc/reader.h>

/* Events at the start of a tail that cannot be judged, for lack of those before them. */
enum { WARM_UP_EVENTS = 32 };

typedef struct activity {
    const tarc_reader *reader;
    key_map region_classes;

    uint64_t warm_up;
    bool progressed;
    uint64_t since; /* the time of the last progress, or else of the first event */
    uint64_t polls; /* since then */
    tarc_id poll;   /* the region of the latest */
    bool in_poll;
    bool in_new_call; /* the latest Enter is of another region, and still open */
} activity;

/* Starts on the last `events` of a location, and returns a cursor over them; NULL on failure.
 * `activity` is zeroed, or was used before on the same reader. */
tarc_cursor *activity_begin(activity *activity, tarc_reader *reader,
                            const tarc_location_info *location, uint64_t events);

/* Whether this event, the tail's next, is progress. */
bool activity_feed(activity *activity, const tarc_event *event);

bool is_mpi_call(activity *activity, tarc_id region);

void activity_free(activity *activity);

#endif
