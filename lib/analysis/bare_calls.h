/* Puts a call around the events of a blocking MPI function whose Enter and Leave were excluded, so
 * that its time is MPI's and can be waiting. */
#ifndef TARC_ANALYSIS_BARE_CALLS_H
#define TARC_ANALYSIS_BARE_CALLS_H

#include "analysis/regions.h"
#include "analysis/stacks.h"

/* Zero but for the first two fields is new. */
typedef struct bare_calls {
    stacks *stacks;
    region_table *regions;
    struct bare_call *calls; /* by slot */
    size_t open;             /* while there are any, every event must be fed */
} bare_calls;

static inline bool may_begin_bare_call(uint32_t kind)
{
    return kind == TARC_EVENT_WAITS_FOR || kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN;
}

/* Takes any event, before the stacks do. */
tarc_status bare_calls_feed(bare_calls *self, const tarc_place *place, const tarc_event *event);
tarc_status bare_calls_finish(bare_calls *self);

#endif
