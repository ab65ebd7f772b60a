/* The events of some locations, merged by time and handed to a program's callbacks. */
#ifndef TARC_OTF2_READER_FLOW_H
#define TARC_OTF2_READER_FLOW_H

#include "callbacks.h"
#include "otf2/normalise/timeline.h"
#include "view.h"

/* A cursor, and the event that it gave last. */
typedef struct feed {
    const tarc_event *event;
    uint64_t time;
    tarc_cursor *cursor;
    timeline *line; /* if times have to move */
} feed;

typedef struct flow {
    view *source;
    ARRAY(feed) feeds; /* a heap of those that have an event; one is the usual and quick case */
    callback_table callbacks;
    OTF2_AttributeList *list;
    uint64_t *position; /* a local reader's, which it counts up; NULL for a global one */
    bool is_stale;      /* reading stops after the current event, until it is emptied */
    bool overtaken;
    bool knows_recent; /* the program's libotf2, if it has one, has the events of 3.2 */
    OTF2_ErrorCode failure;
    size_t problems_seen;
} flow;

/* NULL, and reported, if memory ran out. */
flow *flow_new(view *source, uint64_t *position);
void flow_free(flow *self);
void flow_empty(flow *self);

/* Both take a cursor's flags. The first adds locations that are stored and whose times stay, from
 * their beginning. The second adds any one, past its first `skipped` events. A failure is reported,
 * and is then the result of every read. */
void flow_add_together(flow *self, const uint64_t *locations, size_t count, unsigned flags);
void flow_add(flow *self, const view_location *location, unsigned flags, uint64_t skipped);

/* Adds to *count. Damage is stepped over, and is the result of the call that met it. */
OTF2_ErrorCode flow_read(flow *self, uint64_t most, uint64_t *count);

#endif
