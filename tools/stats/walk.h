/* Reads all events, in time order within each process and roughly so between processes.
 *
 * That is all that call stacks and message matching need. Strict order would change location at
 * nearly every event, and hold a decoded chunk of every location at once. */
#ifndef TOOLS_STATS_WALK_H
#define TOOLS_STATS_WALK_H

#include "analysis/topology.h"

typedef struct source source;

typedef struct walk {
    const place *place; /* of the latest event */
    uint64_t location;  /* the same */
    tarc_cursor *cursor;
    uint64_t left_in_turn;
    uint64_t latest_time; /* that the current process has given */

    tarc_reader *reader;
    const topology *topology;
    const char *activity;
    source *sources, **queue; /* one for each process; a heap, whose top has the turn */
    size_t queued;
    uint64_t *ids;
    uint64_t period, events;
    tarc_status status;
} walk;

/* `activity` names the work in the line of progress. A failure shows at walk_end(). */
void walk_begin(walk *walk, tarc_reader *reader, const topology *topology, const char *activity);

/* Only for walk_next(), which gives it what the current cursor gave. */
const tarc_event *walk_take_turns(walk *walk, const tarc_event *event);

/* The next event, whose place is walk->place, or NULL. Not to be called again after NULL. */
static inline const tarc_event *walk_next(walk *walk)
{
    const tarc_event *event = walk->cursor ? tarc_cursor_next(walk->cursor) : NULL;
    if (event && walk->left_in_turn > 0)
        walk->left_in_turn--;
    else if (!(event = walk_take_turns(walk, event)))
        return NULL;
    walk->latest_time = event->time > walk->latest_time ? event->time : walk->latest_time;
    if (event->location != walk->location) {
        walk->location = event->location;
        walk->place = place_of(walk->topology, event->location);
    }
    return event;
}

/* False after a failure, and tarc_error_message() says why. */
bool walk_end(walk *walk);

#endif
