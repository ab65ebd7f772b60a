/* The greatest common divisor of many numbers, and dividing by it, with a multiplication for each
 * number: an odd one has an inverse modulo 2^64. */
#ifndef TARC_CODEC_DIVISOR_H
#define TARC_CODEC_DIVISOR_H

#include <stdbool.h>
#include <stdint.h>

/* Zero is that of no numbers. */
typedef struct {
    uint64_t value;
    uint64_t inverse, most; /* of its odd part; the greatest quotient */
    unsigned shift;
} divisor;

static inline divisor divisor_of(uint64_t value)
{
    value += value == 0;
    unsigned shift = (unsigned)__builtin_ctzll(value);
    uint64_t odd = value >> shift, inverse = odd;
    for (int right_bits = 3; right_bits < 64; right_bits *= 2)
        inverse *= 2 - odd * inverse;
    return (divisor){value, inverse, UINT64_MAX / value, shift};
}

/* Exact for a multiple, and above `most` for any other number. */
static inline uint64_t divide(uint64_t number, divisor by)
{
    uint64_t product = number * by.inverse;
    return product >> by.shift | product << (-by.shift & 63);
}

static inline void divisor_include(divisor *common, uint64_t number)
{
    if (common->value ? divide(number, *common) <= common->most : number == 0)
        return;
    for (uint64_t rest = common->value; rest != 0;) {
        uint64_t next = number % rest;
        number = rest;
        rest = next;
    }
    *common = divisor_of(number);
}

/* From here on only the low bits of further numbers matter, so they can be included all at once. */
static inline bool divisor_is_power_of_two(const divisor *common)
{
    return common->inverse == 1;
}

#endif
