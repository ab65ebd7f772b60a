/* Follows the call stack of every location. Feed it events in time order.
 *
 * Regions that a task has open leave the location when the task is suspended, and come back, on
 * top of whatever is open there, where it resumes. So one call may run in several slices, and the
 * slices of a location always nest. */
#ifndef TOOLS_STACKS_H
#define TOOLS_STACKS_H

#include "topology.h"

/* A stretch of time in which a call is on one location's stack. */
typedef struct slice {
    uint64_t begin;
    uint64_t inner_ticks; /* spent in the slices above it that have ended */
    tarc_id region;
    bool resumed; /* it is not the call's first slice */
} slice;

typedef enum imbalance {
    LEFT_WITHOUT_ENTER, /* at the time of the Leave */
    NEVER_LEFT          /* at the time when its last slice began */
} imbalance;

/* Each may be NULL. Every slice that begins also ends, never before its beginning: one that is
 * never left ends with its caller, its task or its location. */
typedef struct stack_callbacks {
    void *context;
    void (*begin)(void *context, const place *place, const slice *slice, size_t depth);
    void (*end)(void *context, const place *place, const slice *slice, size_t depth, uint64_t time);
    void (*unbalanced)(void *context, const place *place, imbalance what, tarc_id region,
                       uint64_t time);
} stack_callbacks;

typedef struct stacks stacks;

stacks *stacks_new(const topology *topology, stack_callbacks callbacks);

/* Takes any event, and ignores those that move no stack. */
void stacks_feed(stacks *stacks, const place *place, const tarc_event *event);

/* A quick way past a call that has no event inside it, in place of feeding its Enter and Leave.
 * No callback hears of it. False if the two have to be fed after all. */
bool stacks_pass_over(stacks *stacks, const place *place, uint64_t ticks);

/* The innermost open slice, or NULL. Valid until the next event is fed. */
const slice *stacks_top(const stacks *stacks, const place *place);

/* Ends what is still open, and frees `stacks`. */
void stacks_finish(stacks *stacks);

#endif
