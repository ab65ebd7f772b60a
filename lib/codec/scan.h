/* The encoder's first pass: raw events become symbols and time steps. */
#ifndef TARC_CODEC_SCAN_H
#define TARC_CODEC_SCAN_H

#include "codec/dictionary.h"
#include "codec/stack.h"
#include "format/frame.h"

enum { RECENT_SLOTS = 4096 };

/* Large, but only as much of it is touched as a chunk needs. Zero is new. */
typedef struct {
    dictionary words;
    size_t count, general_count;
    bool has_long_step; /* one that does not fit 32 bits, or goes back */
    ptrdiff_t depth, least_depth;

    struct recent_symbol {
        uint32_t head; /* the low half of a short event */
        uint16_t symbol;
        int16_t depth_change;
    } recent[RECENT_SLOTS];
    uint16_t recent_by_kind[TARC_KIND_LIMIT];

    uint16_t symbols[MAX_CHUNK_WORDS];
    uint32_t steps[MAX_CHUNK_WORDS]; /* their low halves */
    struct general_event {
        uint16_t index, word;
    } general[MAX_CHUNK_WORDS / RAW_PREFIX_WORDS];
    uint16_t entered_at[2 * MAX_CHUNK_WORDS + 2]; /* by depth, from the middle: the latest Enter */
} scan;

/* The words must be whole, well-formed events. False if memory ran out. */
bool scan_events(scan *events, const uint64_t *words, size_t word_count);

/* All 64 bits of every step. */
void scan_long_steps(const scan *events, const uint64_t *words, uint64_t *steps);

/* Finds the least and greatest time, and moves `stack` past the events. `long_steps` is NULL unless
 * there are any. False if memory ran out. */
bool scan_follow_times(const scan *events, const uint64_t *long_steps, uint64_t base_time,
                       region_stack *stack, time_range *times);

#endif
