#include "codec/column.h"

#include "codec/decimals.h"
#include "codec/kernel.h"

#include <tarc/schema.h>

static void decode(body_input *input, uint64_t *values, size_t count, unsigned depth);

static uint64_t *room_for(body_input *input, size_t count)
{
    uint64_t *room = input->plain.failed ? NULL : malloc(count * sizeof *room);
    input->out_of_memory |= !room && !input->plain.failed;
    if (!room)
        span_fail(&input->plain);
    return room;
}

KERNEL(shift_in, (uint64_t *restrict values, size_t count, const uint8_t *restrict plane),
       (values, count, plane))
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] << 8 | plane[i];
}

/* The planes come least significant first, and go below what the values have. */
static void add_planes(span *source, size_t planes, uint64_t *values, size_t count)
{
    const uint8_t *first = span_take(source, planes * count);
    while (first && planes-- > 0)
        shift_in(values, count, first + planes * count);
}

KERNEL(scale,
       (uint64_t *restrict values, size_t count, uint64_t base, uint64_t step, bool both_ways),
       (values, count, base, step, both_ways))
{
    if (both_ways)
        for (size_t i = 0; i < count; i++)
            values[i] = base + step * unzigzag(values[i]);
    else if (step > 1)
        for (size_t i = 0; i < count; i++)
            values[i] = base + step * values[i];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = base + (values[i] & -step);
}

static void take_planes(span *input, uint64_t *values, size_t count)
{
    uint64_t base = unzigzag(span_varint(input));
    size_t planes = span_count(input, sizeof *values);
    uint64_t step = planes > 0 ? span_varint(input) : 0;
    memset(values, 0, count * sizeof *values);
    add_planes(input, planes, values, count);
    scale(values, count, base, step, false);
}

static void take_differences(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    uint64_t sum = values[0] = unzigzag(span_varint(&input->plain));
    decode(input, values + 1, count - 1, depth);
    for (size_t i = 1, end = input->plain.failed ? 0 : count; i < end; i++)
        values[i] = sum += values[i];
}

static void take_palette(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    uint64_t colours[MAX_PALETTE] = {0};
    const uint8_t *indices = span_take(&input->plain, count);
    decode(input, colours, span_count(&input->plain, MAX_PALETTE), depth);
    for (size_t i = 0; indices && i < count; i++)
        values[i] = colours[indices[i]];
}

static void take_long(body_input *input, short_steps shape, uint64_t *numbers, unsigned depth)
{
    if (!steps_decode(input->coder, &input->plain, &input->bits, shape, numbers)) {
        input->out_of_memory = true;
        span_fail(&input->plain);
    }
    size_t count = span_count(&input->plain, shape.count);
    uint64_t *gaps = count > 0 ? room_for(input, 2 * count) : NULL;
    if (!gaps)
        return;
    decode(input, gaps, count, depth);
    decode(input, gaps + count, count, depth);
    for (size_t i = 0, next = 0; i < count && !input->plain.failed; i++, next++) {
        if (gaps[i] >= shape.count - next)
            span_fail(&input->plain);
        else
            numbers[next += gaps[i]] += gaps[count + i] << 32;
    }
    free(gaps);
}

static void take_coded(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    uint64_t origin = unzigzag(span_varint(&input->plain)), step = span_varint(&input->plain);
    bool both_ways = span_count(&input->plain, 1);
    size_t planes = span_count(&input->plain, MAX_RAW_PLANES);
    span raw = input->bits;
    if (!span_take(&input->bits, planes * count))
        span_fail(&input->plain);
    take_long(input, (short_steps){.count = count, .symbol_count = 1}, values, depth);
    if (input->plain.failed)
        return;
    add_planes(&raw, planes, values, count);
    scale(values, count, origin, step, both_ways);
}

static void take_decimals(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    int places = (int)span_count(&input->plain, MAX_DECIMAL_PLACES);
    decode(input, values, count, depth);
    uint64_t *corrections = room_for(input, count);
    if (corrections)
        decode(input, corrections, count, depth);
    if (corrections && !input->plain.failed)
        decimals_join(values, corrections, count, places);
    free(corrections);
}

static void take_whole_doubles(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    decode(input, values, count, depth);
    for (size_t i = 0, end = input->plain.failed ? 0 : count; i < end; i++)
        values[i] = tarc_double_to_bits((double)(int64_t)values[i]);
}

static void decode(body_input *input, uint64_t *values, size_t count, unsigned depth)
{
    static void (*const take[])(body_input *, uint64_t *, size_t,
                                unsigned) = {[COLUMN_DIFFERENCES] = take_differences,
                                             [COLUMN_WHOLE_DOUBLES] = take_whole_doubles,
                                             [COLUMN_PALETTE] = take_palette,
                                             [COLUMN_CODED] = take_coded,
                                             [COLUMN_DECIMALS] = take_decimals};
    size_t method = span_count(&input->plain, COLUMN_DECIMALS);
    if (++depth > MAX_COLUMN_DEPTH || input->plain.failed ||
        (count == 0 && method != COLUMN_PLANES))
        span_fail(&input->plain);
    else if (method == COLUMN_PLANES)
        take_planes(&input->plain, values, count);
    else
        take[method](input, values, count, depth);
}

void column_decode(body_input *input, uint64_t *values, size_t count)
{
    decode(input, values, count, 0);
}

void column_take_long(body_input *input, short_steps shape, uint64_t *numbers)
{
    take_long(input, shape, numbers, 0);
}
