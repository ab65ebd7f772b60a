#include "codec/sample.h"

#include "codec/kernel.h"
#include "support/bytes.h"

enum { DRIFT_SAMPLES = 32, PROBES = 7, STRETCH = 4, FIRST_LOOK_BACK = 64 };

/* So many draws leave about 95 marks if there are 256 values, and 120 if no two are equal. */
enum { MARK_BITS = 10, MOST_MARKS_OF_FEW = 108 };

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

bool values_are_few(value_list values)
{
    uint8_t marked[1 << MARK_BITS] = {0};
    size_t marks = 0;
    for (size_t i = 0; values.count >= DRAWS && i < DRAWS; i++) {
        uint64_t value = value_at(values, values.count / 2 - DRAWS / 2 + i);
        uint8_t *mark = &marked[value * 0x9e3779b97f4a7c15u >> (64 - MARK_BITS)];
        marks += !*mark;
        *mark = 1;
    }
    return marks <= MOST_MARKS_OF_FEW;
}

static unsigned logarithm_in_eighths(unsigned number)
{
    unsigned whole = bit_length(number >> 1);
    return 8 * whole + ((number << 3 >> whole) & 7);
}

unsigned draws_eighths(const uint8_t draws[DRAWS])
{
    enum { PAIRS = DRAWS * (DRAWS - 1) / 2, EQUAL_BY_CHANCE = PAIRS / 256 };
    uint8_t seen[256] = {0};
    unsigned equal = 0;
    for (size_t i = 0; i < DRAWS; i++)
        equal += seen[draws[i]]++;
    return logarithm_in_eighths(PAIRS) -
           logarithm_in_eighths(equal > EQUAL_BY_CHANCE ? equal : EQUAL_BY_CHANCE);
}

bool values_drift(value_list values, unsigned by_bits)
{
    size_t half = values.count / 2, stride = half / DRIFT_SAMPLES + 1;
    unsigned near = 0, far = 0;
    for (size_t i = 0; i < half; i += stride) {
        near += bit_length(zigzag(value_at(values, i + 1) - value_at(values, i))) + by_bits;
        far += bit_length(zigzag(value_at(values, i + half) - value_at(values, i)));
    }
    return near < far;
}

/* For values of either width, of which a vector holds as many as it can. */
#define FIND_STRETCH(name, type)                                                                   \
    KERNEL(name, (const type *values, size_t count, const type *wanted, type mask, bool *found),   \
           (values, count, wanted, mask, found))                                                   \
    {                                                                                              \
        type any = 0, a = wanted[0], b = wanted[1], c = wanted[2], d = wanted[3];                  \
        mask &= (type)-1 >> 1;                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            type differing =                                                                       \
                (values[i] ^ a) | (values[i + 1] ^ b) | (values[i + 2] ^ c) | (values[i + 3] ^ d); \
            any |= (differing & mask) - 1;                                                         \
        }                                                                                          \
        *found = any >> (8 * sizeof any - 1);                                                      \
    }
FIND_STRETCH(find_wide_stretch, uint64_t)
FIND_STRETCH(find_narrow_stretch, uint32_t)

/* Whether the stretch at `wanted` also begins from `first` on and in front of `end`. */
static bool comes_earlier(value_list values, size_t first, size_t end, size_t wanted, uint64_t mask)
{
    bool found;
    if (values.wide)
        find_wide_stretch(values.wide + first, end - first, values.wide + wanted, mask, &found);
    else
        find_narrow_stretch(values.narrow + first, end - first, values.narrow + wanted,
                            (uint32_t)mask, &found);
    return found;
}

/* Each probe looks at what is just before it. The last then looks at all, for long periods. */
bool values_repeat(value_list values, uint64_t mask)
{
    size_t part = (values.count - STRETCH) / PROBES,
           near = part < FIRST_LOOK_BACK ? part : FIRST_LOOK_BACK;
    for (size_t at = part; at <= PROBES * part; at += part)
        if (comes_earlier(values, at - near, at, at, mask))
            return true;
    return comes_earlier(values, 0, PROBES * part - near, PROBES * part, mask);
}
