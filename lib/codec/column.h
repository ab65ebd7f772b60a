/* Columns of 64-bit values. What repeats is brought into a shape that zstd does well on, and noise
 * goes into a prefix code. */
#ifndef TARC_CODEC_COLUMN_H
#define TARC_CODEC_COLUMN_H

#include "codec/body.h"

enum {
    COLUMN_PLANES,
    COLUMN_DIFFERENCES,
    COLUMN_WHOLE_DOUBLES,
    COLUMN_PALETTE,
    COLUMN_CODED,
    COLUMN_DECIMALS
};
enum { MAX_COLUMN_DEPTH = 8, MAX_PALETTE = 256, MAX_RAW_PLANES = 7 };

/* Overwrites `values`. `thorough` tries each method, where otherwise a sample picks one. */
void column_encode(body *output, uint64_t *values, size_t count, bool thorough);

/* Marks the plain input failed if it is malformed. */
void column_decode(body_input *input, uint64_t *values, size_t count);

/* Numbers of any width as coded steps, and then the high halves that are not zero. The first
 * overwrites `numbers`. The steps in `shape` do not matter. */
void column_put_long(body *output, short_steps shape, uint64_t *numbers);
void column_take_long(body_input *input, short_steps shape, uint64_t *numbers);

#endif
