/* Follows the call stacks of some processes, and their tasks. Feed it each process's events in time
 * order. It calls a visitor's `begin`, `end` and `unbalanced`. */
#ifndef TARC_ANALYSIS_STACKS_H
#define TARC_ANALYSIS_STACKS_H

#include "analysis/topology.h"

typedef enum action { ENTER, LEAVE, CREATE, RESUME, SUSPEND, END, SWITCH } action;

/* An event that moves a stack. */
typedef struct step {
    const tarc_place *place;
    uint64_t time, number;
    action action;
    uint32_t kind; /* for a task, that of the event that creates one like it */
    uint64_t fields[3], site;
} step;

typedef struct task {
    step first;              /* its creation, or else the first turn */
    const tarc_place *place; /* where it runs, or last ran */
    bool running, has_run;
    unsigned mark;           /* the watcher's own */
    size_t base;             /* while it runs: the depth of its outermost slice */
    ARRAY(tarc_slice) saved; /* while it is suspended: innermost first */
} task;

typedef struct lane {
    ARRAY(tarc_slice) open;
    ARRAY(task *) tasks; /* that run here, each having interrupted the one before */
    size_t counted;      /* the outermost slices that are in `open_regions` */
    bool postponed;
} lane;

typedef struct stacks {
    extent extent;
    const tarc_visitor *visitor;
    /* Optional, with the visitor's context: before each step, whose task may be NULL, except an
     * Enter or Leave that is taken as it is fed; and when a task has begun or stopped running. */
    tarc_status (*before_step)(void *context, const step *step, task *task);
    tarc_status (*after_switch)(void *context, task *task);

    bool shows_tasks; /* a task that was created with a region runs inside a call of it */

    lane *lanes;
    key_map tasks, open_regions;
    ARRAY(step) postponed;
    bool finishing;
} stacks;

/* For stacks that have the fields above `lanes`. Free them after any result. */
tarc_status stacks_open(stacks *self);
void stacks_free(stacks *self);

/* Begins a location in the middle, with the calls that the cursor says are open. */
tarc_status stacks_start_at(stacks *self, const tarc_place *place, tarc_cursor *cursor);

/* Takes any event, and ignores those that move no stack. */
tarc_status stacks_feed(stacks *self, const tarc_place *place, const tarc_event *event,
                        uint64_t number);

/* The same for an Enter, while no step is put off. */
tarc_status stacks_enter(stacks *self, const tarc_place *place, uint64_t time, tarc_id region,
                         uint64_t site);

/* Takes the steps that were put off. Call it before looking at a stack at a later time. */
tarc_status stacks_catch_up(stacks *self);

/* Ends what is still open with its location, but no later than `last_times` says for its process.
 */
tarc_status stacks_finish(stacks *self, const uint64_t *last_times);

static inline lane *lane_of(const stacks *self, const tarc_place *place)
{
    return &self->lanes[place->slot - self->extent.first_slot];
}

/* The innermost open slice, or NULL. Valid until the next event is fed. */
static inline tarc_slice *stacks_top(const stacks *self, const tarc_place *place)
{
    const lane *lane = lane_of(self, place);
    return lane->open.count ? &lane->open.at[lane->open.count - 1] : NULL;
}

static inline tarc_moment moment_of(const stacks *self, const tarc_place *place, uint64_t time,
                                    uint64_t number)
{
    const tarc_slice *call = stacks_top(self, place);
    return (tarc_moment){place, number, time, call ? call->begin : time,
                         call ? call->region : TARC_NO_ID};
}

#endif
