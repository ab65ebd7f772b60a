/* Turns an event of the archive into one that OTF2 can hold, with the ids of an inventory. */
#ifndef TARC_OTF2_NORMALISE_TRANSLATION_H
#define TARC_OTF2_NORMALISE_TRANSLATION_H

#include "otf2/normalise/inventory.h"

typedef struct translation {
    inventory *inventory;
    uint64_t own_events, moved_events, lost_attributes;
    tarc_event event;
    uint64_t values[TARC_MAX_EVENT_VALUES];
    tarc_attribute attributes[TARC_MAX_ATTRIBUTES];
} translation;

/* The result is at `time`, and valid until the next call. */
const tarc_event *translate_event(translation *self, const tarc_event *event, uint64_t time);

static inline bool is_otf2_kind(uint32_t number)
{
    const tarc_kind *kind = tarc_kind_of(number);
    return kind && !(kind->flags & TARC_KIND_NOT_OTF2);
}

#endif
