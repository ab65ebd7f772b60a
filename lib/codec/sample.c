#include "codec/sample.h"

#include "codec/kernel.h"
#include "support/bytes.h"

enum { DRIFT_SAMPLES = 32, PROBES = 4, STRETCH = 4, FIRST_LOOK_BACK = 64 };

void sample_sort(sample *values)
{
    for (size_t i = 1; i < SAMPLES; i++)
        for (size_t at = i; at > 0; at--) {
            int64_t left = (int64_t)values->at[at - 1], right = (int64_t)values->at[at];
            values->at[at - 1] = (uint64_t)(left < right ? left : right);
            values->at[at] = (uint64_t)(left < right ? right : left);
        }
}

unsigned sample_bits_from(const sample *values, uint64_t origin, bool both_ways)
{
    unsigned bits = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        bits += bit_length(both_ways ? zigzag(values->at[i] - origin) : values->at[i] - origin);
    return bits;
}

bool values_drift(const uint64_t *values, size_t count)
{
    size_t half = count / 2, stride = half / DRIFT_SAMPLES + 1;
    unsigned near = 0, far = 0;
    for (size_t i = 0; i < half; i += stride) {
        near += bit_length(zigzag(values[i + 1] - values[i])) + 1;
        far += bit_length(zigzag(values[i + half] - values[i]));
    }
    return near < far;
}

typedef uint32_t __attribute__((may_alias)) half_word;

/* Values of 8 bytes are compared by their low halves. */
KERNEL(find_stretch,
       (const half_word *words, size_t count, const half_word *wanted, size_t stride,
        uint32_t *found),
       (words, count, wanted, stride, found))
{
    uint32_t any = 0, a = wanted[0], b = wanted[stride], c = wanted[2 * stride],
             d = wanted[3 * stride];
    for (size_t i = 0; i < count; i++)
        any |= (words[i] == a) & (words[i + stride] == b) & (words[i + 2 * stride] == c) &
               (words[i + 3 * stride] == d);
    *found = any;
}

/* Each probe looks back over a quarter of the values, the nearest first. */
bool values_repeat(const void *values, size_t count, size_t size)
{
    size_t stride = size / sizeof(half_word), quarter = (count - STRETCH) / PROBES * stride;
    size_t near = quarter < FIRST_LOOK_BACK ? quarter : FIRST_LOOK_BACK, hits = 0;
    for (size_t probe = 1; probe <= PROBES && hits < PROBES / 2 && probe <= hits + PROBES / 2 + 1;
         probe++) {
        const half_word *wanted = (const half_word *)values + probe * quarter;
        uint32_t found;
        find_stretch(wanted - near, near, wanted, stride, &found);
        if (!found)
            find_stretch(wanted - quarter, quarter - near, wanted, stride, &found);
        hits += found;
    }
    return hits >= PROBES / 2;
}
