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

/* A column, or time steps that all fit 32 bits. */
typedef struct {
    const uint64_t *wide; /* unless NULL, it stands in for `narrow` */
    const uint32_t *narrow;
    size_t count;
} value_list;

static inline uint64_t value_at(value_list values, size_t index)
{
    return values.wide ? values.wide[index] : values.narrow[index];
}

/* Whether neighbours are closer to each other than values that lie far apart, by so many bits. */
bool values_drift(value_list values, unsigned by_bits);

/* Whether they are drawn from a set of a few hundred at most. */
bool values_are_few(value_list values);

/* Whether stretches of them come again in the bits of `mask`, which zstd finds and a prefix code
 * does not. There are at least FEWEST_CODED. */
bool values_repeat(value_list values, uint64_t mask);

enum { DRAWS = 128 };

/* About how many eighths of a bit each of these bytes takes, from how many pairs are equal. */
unsigned draws_eighths(const uint8_t draws[DRAWS]);

#endif
