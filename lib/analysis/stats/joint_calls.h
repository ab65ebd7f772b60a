/* Arrivals at what the ranks do together without an MpiCollectiveEnd: collective I/O, fences,
 * MPI_Finalize, and non-blocking collectives. */
#ifndef TARC_ANALYSIS_JOINT_CALLS_H
#define TARC_ANALYSIS_JOINT_CALLS_H

#include "analysis/collectives.h"
#include "analysis/regions.h"

/* Zero but for the first four fields is new. */
typedef struct joint_calls {
    const stacks *stacks; /* fed the same events */
    region_table *regions;
    tarc_status (*take)(void *context, const arrival *arrival);
    void *context;

    struct joint_call *calls;     /* by slot: the latest */
    struct request_queue *queues; /* by process */
    key_map counts;               /* by process, communicator and sequence */
} joint_calls;

typedef enum joint_effect {
    NO_EFFECT,
    NEEDS_END,        /* joint_calls_end() must see the end of the open call */
    COMPLETES_REQUEST /* in the open call; an arrival for it has come, or will */
} joint_effect;

/* Takes any event. */
tarc_status joint_calls_feed(joint_calls *self, const tarc_place *place, const tarc_event *event,
                             joint_effect *effect);
tarc_status joint_calls_end(joint_calls *self, const tarc_place *place, const tarc_slice *slice);
tarc_status joint_calls_finish(joint_calls *self);
void joint_calls_free(joint_calls *self);

#endif
