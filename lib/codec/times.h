/* The times of a chunk's events, as steps from one to the next. */
#ifndef TARC_CODEC_TIMES_H
#define TARC_CODEC_TIMES_H

#include "codec/column.h"

enum { TIMES_COLUMN, TIMES_CODED, TIMES_CODED_LONG };

typedef struct {
    size_t count, symbol_count;
    const uint16_t *symbols;
    const uint32_t *steps;
    uint64_t *long_steps; /* unless NULL, they stand in for those */
} time_steps;

/* Overwrites the long steps. */
void times_encode(body *output, time_steps input, bool thorough);

/* Marks the plain input failed if it is malformed. */
void times_decode(body_input *input, short_steps shape, uint64_t base_time, uint64_t *times);

#endif
