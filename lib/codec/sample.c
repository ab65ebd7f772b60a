#include "codec/sample.h"

#include "codec/kernel.h"
#include "support/bytes.h"

enum { DRIFT_SAMPLES = 32, PROBES = 7, STRETCH = 4, FIRST_LOOK_BACK = 64 };

/* So many draws leave about 95 marks if there are 256 values, and 120 if no two are equal. */
enum { DRAWS = 128, MARK_BITS = 10, MOST_MARKS_OF_FEW = 108 };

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

unsigned sample_varying_bits(const sample *values)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < SAMPLES; i++)
        differing |= values->at[i] ^ values->at[0];
    return (unsigned)__builtin_popcountll(differing);
}

bool values_are_few(const uint64_t *values, size_t count)
{
    uint8_t marked[1 << MARK_BITS] = {0};
    size_t marks = 0;
    for (size_t i = 0; count >= DRAWS && i < DRAWS; i++) {
        uint8_t *mark =
            &marked[values[count / 2 - DRAWS / 2 + i] * 0x9e3779b97f4a7c15u >> (64 - MARK_BITS)];
        marks += !*mark;
        *mark = 1;
    }
    return marks <= MOST_MARKS_OF_FEW;
}

bool values_drift(const uint64_t *values, size_t count, unsigned by_bits)
{
    size_t half = count / 2, stride = half / DRIFT_SAMPLES + 1;
    unsigned near = 0, far = 0;
    for (size_t i = 0; i < half; i += stride) {
        near += bit_length(zigzag(values[i + 1] - values[i])) + by_bits;
        far += bit_length(zigzag(values[i + half] - values[i]));
    }
    return near < far;
}

KERNEL(find_stretch,
       (const uint64_t *values, size_t count, const uint64_t *wanted, uint64_t mask,
        uint64_t *found),
       (values, count, wanted, mask, found))
{
    uint64_t any = 0, a = wanted[0], b = wanted[1], c = wanted[2], d = wanted[3];
    for (size_t i = 0; i < count; i++) {
        uint64_t differing =
            (values[i] ^ a) | (values[i + 1] ^ b) | (values[i + 2] ^ c) | (values[i + 3] ^ d);
        any |= (differing & mask) - 1;
    }
    *found = any >> 63;
}

/* Each probe looks at what is just before it. The last then looks at all, for long periods. */
bool values_repeat(const uint64_t *values, size_t count, uint64_t mask)
{
    size_t part = (count - STRETCH) / PROBES,
           near = part < FIRST_LOOK_BACK ? part : FIRST_LOOK_BACK;
    uint64_t found = 0;
    mask &= INT64_MAX;
    for (size_t at = part; !found && at <= PROBES * part; at += part)
        find_stretch(values + at - near, near, values + at, mask, &found);
    if (!found)
        find_stretch(values, PROBES * part - near, values + PROBES * part, mask, &found);
    return found;
}
