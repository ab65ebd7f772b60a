/* An export carries the events of tasks and spans as a string parameter with attributes, since OTF2
 * has no such records. This turns them back. */
#ifndef TARC_OTF2_CONVERT_OWN_EVENTS_H
#define TARC_OTF2_CONVERT_OWN_EVENTS_H

#include "otf2/normalise/definition_list.h"
#include "support/map.h"

enum { MOST_CARRIED_FIELDS = 3 };

/* Zero is new. Threads may share a filled one. */
typedef struct {
    key_map meanings; /* by space and id, of those that an export has made up */
} own_events;

tarc_status own_events_find(own_events *self, const definition_list *definitions);
void own_events_free(own_events *self);

typedef struct {
    tarc_event event;
    uint64_t fields[MOST_CARRIED_FIELDS];
} restored_event;

/* The event that `event` carries, which is put into `room`; or else `event`. */
const tarc_event *own_events_restore(const own_events *self, const tarc_event *event,
                                     restored_event *room);

#endif
