/* Turns an event of the archive into one that OTF2 can hold, with the ids of an inventory. */
#ifndef TARC_OTF2_NORMALISE_TRANSLATION_H
#define TARC_OTF2_NORMALISE_TRANSLATION_H

#include "otf2/normalise/inventory.h"

/* The names under which a kind that OTF2 lacks is carried. */
#define OWN_EVENT_PREFIX "tarc::"
#define OWN_EVENT_PARAMETER OWN_EVENT_PREFIX "event"
#define OWN_EVENT_FIELD OWN_EVENT_PREFIX "%s::%s"

/* Start with zeros, and fill the inventory. */
typedef struct translation {
    inventory inventory;
    uint64_t events, first_time, last_time;
    tarc_definition clock;
    uint64_t own_events, moved_events, lost_attributes;
    const tarc_kind *plain_kinds[TARC_KIND_LIMIT]; /* OTF2's, once they have been met */
    tarc_event event;
    uint64_t values[TARC_MAX_EVENT_VALUES];
    tarc_attribute attributes[TARC_MAX_ATTRIBUTES];
} translation;

/* The result is at `time`, and valid until the next call, or as long as `event` if it is that. */
const tarc_event *translate_event(translation *self, const tarc_event *event, uint64_t time);

/* ClockProperties that span the events translated so far. Valid until the next call of either. */
const tarc_definition *translated_clock(translation *self);

#endif
