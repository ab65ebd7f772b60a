/* The encoder's first pass: raw events become symbols and time steps. */
#ifndef TARC_CODEC_SCAN_H
#define TARC_CODEC_SCAN_H

#include "codec/dictionary.h"
#include "codec/stack.h"
#include "format/frame.h"

enum {
    RECENT_SHORT = 2048,
    RECENT_GENERAL = 256,
    MAX_GENERAL = MAX_CHUNK_WORDS / RAW_PREFIX_WORDS
};

/* Large, but only as much of it is touched as a chunk needs. Zero is new. */
typedef struct {
    dictionary words;
    size_t count, general_count;
    uint64_t step_bits; /* those of all general events' steps together */

    /* Caches in front of the dictionary. */
    uint64_t short_keys[RECENT_SHORT];
    uint16_t short_symbols[RECENT_SHORT];
    struct recent_general {
        uint64_t head, telling; /* the head is inverted if the symbol has more words than these */
        uint64_t others[2];
        uint16_t places[2]; /* of those, or 0 */
        uint16_t group, symbol;
        uint8_t move;
    } recent_general[RECENT_GENERAL];
    uint8_t telling_word[TARC_KIND_LIMIT]; /* the first that is part of the symbol, or the head */

    uint16_t symbols[MAX_CHUNK_WORDS];
    uint32_t steps[MAX_CHUNK_WORDS];      /* their low halves */
    uint16_t general_words[MAX_GENERAL];  /* where each general event starts */
    uint16_t general_groups[MAX_GENERAL]; /* plus one; 0 for none */
    uint8_t moves[MAX_CHUNK_WORDS];       /* in the low two bits: RAW_ENTER, RAW_LEAVE or neither */
    uint16_t open_enters[MAX_CHUNK_WORDS]; /* those that no Leave follows, innermost first */
} scan;

/* Whether a step does not fit 32 bits, or goes back. */
static inline bool scan_has_long_step(const scan *events)
{
    return events->step_bits >> 32 != 0;
}

/* The words must be whole, well-formed events. False if memory ran out. */
bool scan_events(scan *events, const uint64_t *words, size_t word_count);

/* All 64 bits of every step. */
void scan_long_steps(const scan *events, const uint64_t *words, uint64_t *steps);

/* Rounds the times that the long `steps` make down to multiples of `unit`. */
void scan_round_steps(const scan *events, uint64_t base_time, uint64_t unit, uint64_t *steps);

/* Finds the least and greatest time, and moves `stack` past the events. `long_steps` is NULL unless
 * there are any. False if memory ran out. */
bool scan_follow_times(scan *events, const uint64_t *long_steps, uint64_t base_time,
                       region_stack *stack, time_range *times);

#endif
