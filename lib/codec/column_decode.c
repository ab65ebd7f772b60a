#include "codec/column.h"

#include <tarc/schema.h>

static void decode(span *input, uint64_t *values, size_t count, unsigned depth);

static void take_planes(span *input, uint64_t *values, size_t count)
{
    uint64_t base = unzigzag(span_varint(input));
    size_t planes = span_count(input, sizeof *values);
    uint64_t step = planes > 0 ? span_varint(input) : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = base;
    for (size_t number = 0; number < planes; number++, step <<= 8) {
        const uint8_t *plane = span_take(input, count);
        for (size_t i = 0; plane && i < count; i++)
            values[i] += plane[i] * step;
    }
}

static void take_differences(span *input, uint64_t *values, size_t count, unsigned depth)
{
    values[0] = unzigzag(span_varint(input));
    decode(input, values + 1, count - 1, depth);
    for (size_t i = 1; i < count && !input->failed; i++)
        values[i] += values[i - 1];
}

static void take_palette(span *input, uint64_t *values, size_t count, unsigned depth)
{
    uint64_t colours[MAX_PALETTE] = {0};
    const uint8_t *indices = span_take(input, count);
    decode(input, colours, span_count(input, MAX_PALETTE), depth);
    for (size_t i = 0; indices && i < count; i++)
        values[i] = colours[indices[i]];
}

static void decode(span *input, uint64_t *values, size_t count, unsigned depth)
{
    size_t method = span_count(input, COLUMN_PALETTE);
    if (++depth > MAX_COLUMN_DEPTH || input->failed || (count == 0 && method != COLUMN_PLANES)) {
        span_fail(input);
    } else if (method == COLUMN_PLANES) {
        take_planes(input, values, count);
    } else if (method == COLUMN_DIFFERENCES) {
        take_differences(input, values, count, depth);
    } else if (method == COLUMN_PALETTE) {
        take_palette(input, values, count, depth);
    } else {
        decode(input, values, count, depth);
        for (size_t i = 0; i < count && !input->failed; i++)
            values[i] = tarc_double_to_bits((double)(int64_t)values[i]);
    }
}

void column_decode(span *input, uint64_t *values, size_t count)
{
    decode(input, values, count, 0);
}
