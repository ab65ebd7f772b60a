/* What an analysis must know ahead about an archive whose beginning was dropped. The rest is in the
 * events that each location's tail opens with. */
#ifndef TARC_ANALYSIS_TAILS_H
#define TARC_ANALYSIS_TAILS_H

#include "support/status.h"

#include <tarc/analysis.h>
#include <tarc/records.h>

typedef struct {
    bool is_cut; /* it opens with TailBegins */
    uint64_t earlier_events, restated_events;
} location_tail;

typedef struct {
    bool is_cut, pairs_nothing;
    uint64_t counted_until; /* what is posted later comes after all that was dropped */
    uint64_t overlap;       /* the latest of those in its world, plus one; 0 without any */
} process_start;

/* Both lists are NULL for a whole run. */
typedef struct {
    location_tail *locations; /* by index */
    process_start *processes; /* by index */
    bool some_pair_nothing;
} tails;

tarc_status tails_find(tails *self, const tarc_analysis *analysis);
void tails_free(tails *self);

static inline location_tail tail_of_place(const tails *self, const tarc_place *place)
{
    return self->locations ? self->locations[place->index] : (location_tail){0};
}

static inline process_start tail_of_process(const tails *self, uint32_t process)
{
    return self->processes ? self->processes[process] : (process_start){0};
}

/* Whether something that a process did at this time may have come before a dropped event. */
static inline bool is_among_dropped(const tails *self, uint32_t process, uint64_t time)
{
    return self->processes && self->processes[process].is_cut &&
           time <= self->processes[process].counted_until;
}

/* The events that a writer adds to a tail, other than those that restate calls and tasks. */
static inline bool is_tail_kind(uint32_t kind)
{
    return kind >= TARC_EVENT_TAIL_BEGINS && kind <= TARC_EVENT_EARLIER_COLLECTIVES;
}

/* Gives the calls of a location's stack that were open when its tail began their true times. */
tarc_status tail_backdate(const tarc_analysis *analysis, const tarc_place *place,
                          tarc_open_region *stack, size_t depth);

#endif
