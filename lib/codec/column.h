/* Columns of 64-bit values, brought into a shape that zstd does well on. */
#ifndef TARC_CODEC_COLUMN_H
#define TARC_CODEC_COLUMN_H

#include "codec/body.h"

enum { COLUMN_PLANES, COLUMN_DIFFERENCES, COLUMN_WHOLE_DOUBLES, COLUMN_PALETTE };
enum { MAX_COLUMN_DEPTH = 8, MAX_PALETTE = 256 };

/* Overwrites `values`. `thorough` tries each method, where otherwise a sample picks one. */
void column_encode(body *output, uint64_t *values, size_t count, bool thorough);

/* Marks `input` failed if it is malformed. */
void column_decode(span *input, uint64_t *values, size_t count);

static inline uint64_t common_divisor(uint64_t left, uint64_t right)
{
    while (right != 0) {
        uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

#endif
