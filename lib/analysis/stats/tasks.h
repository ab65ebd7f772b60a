/* Tasks, by name: the table "tasks". */
#ifndef TARC_ANALYSIS_TASKS_H
#define TARC_ANALYSIS_TASKS_H

#include "analysis/regions.h"
#include "analysis/stacks.h"
#include "analysis/stats/peak.h"

typedef struct task_total {
    const char *name; /* once they are finished */
    tarc_id region;   /* TARC_NO_ID for tasks without a name */
    uint64_t tasks, turns, moves, delays;
    double running_ticks, delay_ticks, longest_delay;
    peak longest; /* running time, at the task's first turn */
} task_total;

/* Zero is empty. */
typedef struct task_totals {
    ARRAY(task_total) rows; /* once they are finished: most time first */
    key_map positions;      /* plus one */
} task_totals;

/* Zero but for the first two fields is new. */
typedef struct task_watcher {
    const stacks *stacks;
    task_totals *totals;

    ARRAY(struct task_life) lives; /* a task's mark is its position, plus one */
    unsigned first_spare;
    struct task_turn *turns; /* by slot */
    uint64_t time;           /* of the latest step */
    size_t nameless;         /* tasks that run now, and will be named by their first call */
} task_watcher;

/* For the watchers of the stacks, and for each slice that begins while some are nameless. */
tarc_status tasks_before_step(task_watcher *self, const step *step, task *task);
tarc_status tasks_after_switch(task_watcher *self, task *task);
void tasks_name(task_watcher *self, const tarc_place *place, tarc_id region);

/* After the stacks are finished: counts the tasks that never ended. */
tarc_status task_watcher_finish(task_watcher *self);
void task_watcher_free(task_watcher *self);

/* Adds to the row of its region's name. */
tarc_status tasks_add(task_totals *self, region_table *regions, const task_total *part);
bool tasks_have(const task_totals *self, const region *region);
void tasks_finish(task_totals *self);
void tasks_free(task_totals *self);

#endif
