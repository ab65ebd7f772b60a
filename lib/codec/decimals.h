/* Doubles that were decimal numbers, as a sensor's readings often are. Each becomes a whole number
 * of 10^-places, and a correction in units of its last bit, which is mostly zero.
 *
 * This is the codec's only inexact arithmetic. It runs with the default rounding and no traps,
 * and leaves the thread's floating-point state as it was. */
#ifndef TARC_CODEC_DECIMALS_H
#define TARC_CODEC_DECIMALS_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_DECIMAL_PLACES = 9 };

/* The fewest places that make most of a sample exact, or -1. */
int decimals_places(const uint64_t *values, size_t count);

/* Both work in place. */
void decimals_split(uint64_t *values, uint64_t *corrections, size_t count, int places);
void decimals_join(uint64_t *values, const uint64_t *corrections, size_t count, int places);

#endif
