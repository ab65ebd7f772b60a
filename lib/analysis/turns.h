/* Reads all events of some processes, in time order within each and roughly so between them.
 *
 * That is all that call stacks and message matching need. Strict order would change location at
 * nearly every event, and hold a decoded chunk of every location at once. */
#ifndef TARC_ANALYSIS_TURNS_H
#define TARC_ANALYSIS_TURNS_H

#include "analysis/topology.h"

/* Turns are taken in the order of these. */
typedef struct turn_number {
    uint64_t period, turn, process;
} turn_number;

/* For one of several threads that each read some processes. */
typedef struct pace {
    size_t threads;
    /* Before each turn, with the events read so far; it also shows the progress. */
    tarc_status (*keep)(void *context, turn_number next, const char *activity, uint64_t events);
    void *context;
} pace;

/* Zero but for the first five fields is new. */
typedef struct turns {
    extent extent;
    const char *activity; /* names the work, for progress */
    uint64_t since;       /* earlier events are passed over */
    uint64_t until;       /* a process is given up after a whole turn that is later */
    const pace *pace;     /* or NULL */

    const tarc_place *place; /* of the latest event */
    uint64_t location;       /* the same */
    tarc_cursor *cursor;
    uint64_t left_in_turn;
    uint64_t latest_time; /* that the current process has given */

    struct source *sources, **queue; /* one for each process; a heap, whose top has the turn */
    size_t queued;
    uint64_t period, events, total;
    uint64_t *last_times; /* by process: UINT64_MAX, or how far it was read when it was overtaken */
    tarc_status status;   /* why there was no next event */
} turns;

/* Free them after any result. */
tarc_status turns_open(turns *self);
void turns_free(turns *self);

/* Only for turns_next(), which gives it what the current cursor gave. */
const tarc_event *turns_change(turns *self, const tarc_event *event);

/* The next event, whose place is self->place, or NULL. Not to be called again after NULL. */
static inline const tarc_event *turns_next(turns *self)
{
    const tarc_event *event = self->cursor ? tarc_cursor_next(self->cursor) : NULL;
    if (event && self->left_in_turn > 0)
        self->left_in_turn--;
    else if (!(event = turns_change(self, event)))
        return NULL;
    self->latest_time = event->time > self->latest_time ? event->time : self->latest_time;
    if (event->location != self->location) {
        self->location = event->location;
        self->place = place_of(self->extent.analysis, event->location);
    }
    return event;
}

#endif
