/* What a few values tell of a column, so that the encoder need not try each method on all. */
#ifndef TARC_CODEC_SAMPLE_H
#define TARC_CODEC_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLES = 15 };

/* Fewer values than this do not pay for a prefix code. */
enum { FEWEST_CODED = 64 };

static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* One in each equal part, but at no fixed distance, which a loop's period could match. */
static inline size_t sample_position(size_t number, size_t count)
{
    static const uint8_t within_part[SAMPLES] = {141, 37,  230, 92, 11,  199, 164, 58,
                                                 247, 120, 73,  3,  182, 215, 104};
    return (number * 256 + within_part[number]) * count / ((size_t)SAMPLES * 256);
}

typedef struct {
    uint64_t at[SAMPLES];
} sample;

/* As signed numbers. */
void sample_sort(sample *values);

/* The bits of all their distances from `origin`: upward, or in either direction. */
unsigned sample_bits_from(const sample *values, uint64_t origin, bool both_ways);

/* How many bits are not the same in all. */
unsigned sample_varying_bits(const sample *values);

/* Whether neighbours are closer to each other than values that lie far apart, by so many bits. */
bool values_drift(const uint64_t *values, size_t count, unsigned by_bits);

/* Whether they are drawn from a set of a few hundred at most. */
bool values_are_few(const uint64_t *values, size_t count);

/* Whether stretches of them come again in the bits of `mask`, which zstd finds and a prefix code
 * does not. There are at least FEWEST_CODED. */
bool values_repeat(const uint64_t *values, size_t count, uint64_t mask);

#endif
