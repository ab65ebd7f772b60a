/* Events as they are staged: 64-bit words, which the codec turns into a chunk. */
#ifndef TARC_FORMAT_RAW_H
#define TARC_FORMAT_RAW_H

#include "support/staging.h"

/* A short event is one word: from the top, its time step, its region and its tag. */
enum { RAW_STEP_BITS = 30, RAW_STEP_SHIFT = 64 - RAW_STEP_BITS };

/* One chunk holds no more raw words than this, and therefore no more events. */
enum { MAX_CHUNK_WORDS = 65536 };

static inline unsigned raw_tag(uint64_t head)
{
    return head & 3;
}

/* All of a short event but its step. */
static inline uint64_t raw_short_key(uint64_t head)
{
    return head << RAW_STEP_BITS;
}

static inline tarc_id raw_short_region(uint64_t head)
{
    return (tarc_id)(head >> 2);
}

static inline uint32_t raw_kind(uint64_t head)
{
    if (raw_tag(head) != RAW_GENERAL)
        return raw_tag(head) == RAW_ENTER ? TARC_EVENT_ENTER : TARC_EVENT_LEAVE;
    return (uint16_t)head >> 2;
}

static inline size_t raw_value_count(uint64_t general_head)
{
    return general_head >> 32;
}

static inline size_t raw_attribute_count(uint64_t general_head)
{
    return (uint16_t)(general_head >> 16);
}

static inline size_t raw_general_words(uint64_t head)
{
    return RAW_PREFIX_WORDS + raw_value_count(head) + 2 * raw_attribute_count(head);
}

#endif
