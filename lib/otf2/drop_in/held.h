/* Events that cannot go to the archive yet: the program may still rewind them, or has not said
 * which rank they belong to. */
#ifndef TARC_OTF2_DROP_IN_HELD_H
#define TARC_OTF2_DROP_IN_HELD_H

#include "handle.h"

/* Room for about as many events as OTF2 buffers before a flush makes it forget rewind points. */
#define MAX_HELD_BYTES ((size_t)256 << 20)

typedef struct held_position {
    size_t words;
    uint64_t events;
} held_position;

typedef struct rewind_point {
    uint32_t id;
    held_position position;
} rewind_point;

/* All zero is empty. */
typedef struct held_events {
    ARRAY(uint64_t) words; /* in use from `begin` to `end`, not by its count */
    held_position begin, end;
    ARRAY(rewind_point) points; /* oldest first */
} held_events;

/* These two return false if memory ran out, and then change nothing. */
bool held_add(held_events *held, const tarc_event *event);
bool held_store_point(held_events *held, uint32_t id);

/* These two return false if there is no such point. */
bool held_clear_point(held_events *held, uint32_t id);
bool held_rewind(held_events *held, uint32_t id);

/* Takes the oldest event, unless a rewind could undo it. It is valid until the next change. */
bool held_take(held_events *held, tarc_event *event);

static inline uint64_t held_count(const held_events *held)
{
    return held->end.events - held->begin.events;
}

static inline bool held_is_full(const held_events *held)
{
    return held->end.words - held->begin.words >= MAX_HELD_BYTES / sizeof(uint64_t);
}

void held_free(held_events *held);

#endif
