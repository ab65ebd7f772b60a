/* Brings together the members of each blocking collective, in two steps like messages.
 *
 * The n-th collective of each member on a communicator is the same one. tarc's tracer records n,
 * which stays right where events are missing; for other tracers it is counted here. */
#ifndef TARC_ANALYSIS_COLLECTIVES_H
#define TARC_ANALYSIS_COLLECTIVES_H

#include "analysis/stacks.h"

/* A communicator has its own order for each of these. */
typedef enum sequence {
    OF_COLLECTIVES,
    OF_FILES,
    OF_WINDOWS,
    OF_REQUESTS,
    OF_FILE_REQUESTS
} sequence;

typedef struct arrival {
    tarc_moment end;
    uint64_t begin, begin_number; /* the end's, if no beginning was recorded */
    uint64_t ordinal;
    tarc_mpi_collective_end_fields what;
    bool is_unplaced; /* for what was dropped, its ordinal or its beginning is unknown */
    sequence sequence;
} arrival;

/* It began with the posting of a request, and ended in the call that completed it. */
static inline bool is_of_request(const arrival *arrival)
{
    return arrival->sequence >= OF_REQUESTS;
}

/* Zero but for the first three fields is new. */
typedef struct arrivals {
    const stacks *stacks; /* fed the same events */
    tarc_status (*take)(void *context, const arrival *arrival);
    void *context;

    struct attendance *attendances; /* by slot */
    key_map counts;                 /* by communicator and process */
} arrivals;

/* Takes MpiCollectiveBegin, MpiCollectiveEnd, WaitsFor, EarlierCollectives and TailJoins. An event
 * `is_counted` if it is part of a tail's opening. */
tarc_status arrivals_feed(arrivals *self, const tarc_place *place, const tarc_event *event,
                          uint64_t number, bool is_counted);
void arrivals_free(arrivals *self);

typedef struct meeting {
    arrival *at;
    size_t count, capacity;
    bool is_whole; /* no traced member is missing */
} meeting;

/* Zero but for the first three fields is new. */
typedef struct meetings {
    const tarc_analysis *analysis;
    tarc_status (*take)(void *context, meeting *meeting);
    void *context;

    key_map sizes; /* of communicators, plus one */
    key_map open;  /* by communicator and ordinal */

    size_t most_waiting; /* unless 0: beyond so many arrivals, the older meetings are given up */
    size_t waiting;
    uint64_t given_up;
} meetings;

tarc_status meetings_add(meetings *self, const arrival *member);

/* Passes on the collectives that lack members. */
tarc_status meetings_finish(meetings *self);
void meetings_free(meetings *self);

#endif
