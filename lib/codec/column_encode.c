#include "codec/column.h"

#include "codec/decimals.h"
#include "codec/divisor.h"
#include "codec/kernel.h"
#include "codec/sample.h"

#include <tarc/schema.h>

enum { PALETTE_SLOTS = 1024, MOST_DIFFERENCES = 2 };

typedef struct {
    uint64_t *values;
    size_t count;
    unsigned differences_taken;
    bool thorough;
    bool transformed; /* so that they are no longer doubles */
    bool plain_only;  /* which bounds the depth */
} column;

/* Each value is least + step * n, where n is at most `range`. */
typedef struct {
    uint64_t least, range;
    divisor step;
} extent;

static void encode(body *output, column data);

static bool is_constant(column data)
{
    return data.count < 2 ||
           memcmp(data.values, data.values + 1, (data.count - 1) * sizeof *data.values) == 0;
}

KERNEL(find_bounds, (const uint64_t *restrict values, size_t count, uint64_t *restrict bounds),
       (values, count, bounds))
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)values[i];
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
        differing |= values[i] ^ values[0];
    }
    bounds[0] = (uint64_t)least;
    bounds[1] = (uint64_t)greatest;
    bounds[2] = differing;
}

static extent extent_of(column data)
{
    uint64_t bounds[3];
    find_bounds(data.values, data.count, bounds);
    extent found = {bounds[0], bounds[1] - bounds[0], divisor_of(bounds[1] - bounds[0])};
    for (size_t i = 0; i < data.count && !divisor_is_power_of_two(&found.step); i++)
        divisor_include(&found.step, data.values[i] - found.least);
    if (divisor_is_power_of_two(&found.step))
        found.step = divisor_of(bounds[2] & -bounds[2]);
    found.range = divide(found.range, found.step);
    return found;
}

KERNEL(reduce, (uint64_t *restrict values, size_t count, uint64_t least, divisor step),
       (values, count, least, step))
{
    if (step.inverse == 1)
        for (size_t i = 0; i < count; i++)
            values[i] = (values[i] - least) >> step.shift;
    else
        for (size_t i = 0; i < count; i++)
            values[i] = ((values[i] - least) >> step.shift) * step.inverse;
}

KERNEL(take_plane,
       (const uint64_t *restrict values, size_t count, unsigned shift, uint8_t *restrict plane),
       (values, count, shift, plane))
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(values[i] >> shift);
}

static void put_planes_head(body *output, uint64_t base, uint64_t step, unsigned planes)
{
    bytes_put_varint(&output->plain, COLUMN_PLANES);
    bytes_put_varint(&output->plain, zigzag(base));
    bytes_put_varint(&output->plain, planes);
    if (planes > 0)
        bytes_put_varint(&output->plain, step);
}

static void put_planes(body *output, column data, extent spread)
{
    unsigned planes = (bit_length(spread.range) + 7) / 8;
    put_planes_head(output, spread.least, spread.step.value, planes);
    reduce(data.values, data.count, spread.least, spread.step);
    for (unsigned shift = 0; shift < 8 * planes; shift += 8) {
        uint8_t *plane = body_plane(output, data.count);
        if (plane)
            take_plane(data.values, data.count, shift, plane);
    }
}

KERNEL(take_differences, (uint64_t * values, size_t count), (values, count))
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i + 1] - values[i];
}

static void put_differences(body *output, column data)
{
    bytes_put_varint(&output->plain, COLUMN_DIFFERENCES);
    bytes_put_varint(&output->plain, zigzag(data.values[0]));
    take_differences(data.values, --data.count);
    data.differences_taken++;
    encode(output, data);
}

static bool are_whole_doubles(column data)
{
    for (size_t i = 0; i < data.count; i++) {
        /* On the bits: arithmetic on what may be no double could trap in the traced program. */
        unsigned exponent = data.values[i] >> 52 & 0x7ff;
        if (data.values[i] != 0 && (exponent < 1023 || exponent >= 1023 + 53 ||
                                    data.values[i] << 12 << (exponent - 1023) != 0))
            return false;
    }
    return true;
}

static void put_whole_doubles(body *output, column data)
{
    bytes_put_varint(&output->plain, COLUMN_WHOLE_DOUBLES);
    for (size_t i = 0; i < data.count; i++)
        data.values[i] = (uint64_t)(int64_t)tarc_bits_to_double(data.values[i]);
    encode(output, data);
}

static bool put_decimals(body *output, column data)
{
    int places = data.count < FEWEST_CODED ? -1 : decimals_places(data.values, data.count);
    uint64_t *corrections = places < 0 ? NULL : malloc(data.count * sizeof *corrections);
    if (!corrections)
        return false;
    bytes_put_varint(&output->plain, COLUMN_DECIMALS);
    bytes_put_varint(&output->plain, (uint64_t)places);
    decimals_split(data.values, corrections, data.count, places);
    encode(output, data);
    data.values = corrections;
    data.differences_taken = MOST_DIFFERENCES;
    encode(output, data);
    free(corrections);
    return true;
}

typedef struct {
    uint64_t colours[MAX_PALETTE];
    size_t count;
    uint16_t slots[PALETTE_SLOTS]; /* an index into colours, plus one */
} palette;

/* MAX_PALETTE if the palette is full. */
static inline size_t palette_index(palette *table, uint64_t value)
{
    size_t slot = value * 0x9e3779b97f4a7c15u >> 54;
    while (table->slots[slot] && table->colours[table->slots[slot] - 1] != value)
        slot = (slot + 1) % PALETTE_SLOTS;
    if (table->slots[slot])
        return table->slots[slot] - 1u;
    if (table->count == MAX_PALETTE)
        return MAX_PALETTE;
    table->colours[table->count++] = value;
    table->slots[slot] = (uint16_t)table->count;
    return table->count - 1;
}

/* Where there are too many different values, it writes nothing and leaves them as they are. */
static bool put_palette(body *output, column data)
{
    palette table;
    table.count = 0;
    memset(table.slots, 0, sizeof table.slots);
    body_mark start = body_end(output);
    bytes_put_varint(&output->plain, COLUMN_PALETTE);
    uint8_t *indices = body_plane(output, data.count);
    size_t done = 0;
    for (size_t index; indices && done < data.count; indices[done++] = (uint8_t)index)
        if ((index = palette_index(&table, data.values[done])) == MAX_PALETTE)
            break;
    if (done < data.count || table.count * 3 > data.count) {
        body_truncate(output, start);
        return false;
    }
    bytes_put_varint(&output->plain, table.count);
    column colours = {.values = table.colours, .count = table.count};
    put_planes(output, colours, extent_of(colours));
    return true;
}

KERNEL(take_low_halves,
       (const uint64_t *restrict numbers, size_t count, uint32_t *restrict halves,
        uint64_t *restrict any),
       (numbers, count, halves, any))
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        halves[i] = (uint32_t)numbers[i];
        bits |= numbers[i];
    }
    *any = bits;
}

void column_put_long(body *output, short_steps shape, uint64_t *numbers)
{
    if (!ARRAY_RESERVE(output->steps, shape.count)) {
        output->plain.failed = true;
        return;
    }
    uint64_t any;
    uint32_t *halves = output->steps.at;
    take_low_halves(numbers, shape.count, halves, &any);
    shape.steps = halves;
    steps_encode(output->coder, shape, &output->plain, &output->bits);
    column list = {numbers, 0, MOST_DIFFERENCES, .transformed = true, .plain_only = true};
    for (size_t i = 0, next = 0; any >> 32 != 0 && i < shape.count; i++) {
        if (numbers[i] >> 32 == 0)
            continue;
        halves[list.count] = (uint32_t)(numbers[i] >> 32);
        numbers[list.count++] = i - next;
        next = i + 1;
    }
    bytes_put_varint(&output->plain, list.count);
    if (list.count == 0)
        return;
    encode(output, list);
    for (size_t i = 0; i < list.count; i++)
        numbers[i] = halves[i];
    encode(output, list);
}

KERNEL(take_distances, (uint64_t *restrict values, size_t count, uint64_t origin),
       (values, count, origin))
{
    for (size_t i = 0; i < count; i++)
        values[i] = zigzag(values[i] - origin);
}

KERNEL(drop_low_bits, (uint64_t *restrict values, size_t count, unsigned bits),
       (values, count, bits))
{
    for (size_t i = 0; i < count; i++)
        values[i] >>= bits;
}

static sample sample_of(column data)
{
    sample some;
    for (size_t i = 0; i < SAMPLES; i++)
        some.at[i] = data.values[sample_position(i, data.count)];
    sample_sort(&some);
    return some;
}

/* Reduced values count up from 0, or both ways from the median if the least is an outlier. */
static uint64_t origin_of(const sample *reduced)
{
    uint64_t median = reduced->at[SAMPLES / 2];
    return sample_bits_from(reduced, median, true) + SAMPLES < sample_bits_from(reduced, 0, false)
               ? median
               : 0;
}

static void put_coded(body *output, column data, extent spread, sample some)
{
    reduce(data.values, data.count, spread.least, spread.step);
    reduce(some.at, SAMPLES, spread.least, spread.step);
    uint64_t origin = origin_of(&some);
    bool both_ways = origin != 0;
    if (both_ways)
        take_distances(data.values, data.count, origin);
    /* A byte is noise if even the closest eighth of the values spreads over more than it holds. */
    uint64_t closest = UINT64_MAX;
    for (size_t i = 0; i + 2 < SAMPLES; i++)
        closest = some.at[i + 2] - some.at[i] < closest ? some.at[i + 2] - some.at[i] : closest;
    unsigned raw_planes = bit_length(closest >> 1) / 8;
    bytes_put_varint(&output->plain, COLUMN_CODED);
    bytes_put_varint(&output->plain, zigzag(spread.least + origin * spread.step.value));
    bytes_put_varint(&output->plain, spread.step.value);
    bytes_put_varint(&output->plain, both_ways);
    bytes_put_varint(&output->plain, raw_planes);
    uint8_t *planes = bytes_room(&output->bits, raw_planes * data.count);
    for (unsigned i = 0; planes && i < raw_planes; i++, output->bits.size += data.count)
        take_plane(data.values, data.count, 8 * i, planes + i * data.count);
    if (raw_planes > 0)
        drop_low_bits(data.values, data.count, 8 * raw_planes);
    column_put_long(output, (short_steps){.count = data.count, .symbol_count = 1}, data.values);
}

/* A code takes all below a value's top bits for noise. Fields that are packed into one value, such
 * as a thread and its counter, leave bytes there that are not. */
static bool planes_are_shorter(column data, extent spread, sample some)
{
    enum { TOP_BITS = 5, MARGIN_IN_EIGHTHS = 8 };
    if (bit_length(spread.range) <= 8)
        return false;
    uint64_t values[DRAWS];
    uint8_t draws[DRAWS];
    memcpy(values, data.values + (data.count - DRAWS) / 2, sizeof values);
    reduce(values, DRAWS, spread.least, spread.step);
    reduce(some.at, SAMPLES, spread.least, spread.step);
    unsigned in_planes = MARGIN_IN_EIGHTHS, noise = 0;
    for (unsigned shift = 0; shift < bit_length(spread.range); shift += 8) {
        take_plane(values, DRAWS, shift, draws);
        in_planes += draws_eighths(draws);
    }
    if (origin_of(&some) != 0)
        take_distances(values, DRAWS, origin_of(&some));
    for (size_t i = 0; i < DRAWS; i++) {
        unsigned low = bit_length(values[i] >> TOP_BITS);
        draws[i] = (uint8_t)(low * 16 + (values[i] >> low));
        noise += low;
    }
    return in_planes < draws_eighths(draws) + noise * 8 / DRAWS;
}

/* Byte planes and zstd find many kinds of order, so only what shows none is taken for noise. */
static void put_by_sample(body *output, column data)
{
    value_list values = {data.values, NULL, data.count};
    if (data.differences_taken < MOST_DIFFERENCES && values_drift(values, 1))
        return put_differences(output, data);
    extent spread = extent_of(data);
    bool is_ordered = data.plain_only || data.count < DRAWS ||
                      values_repeat(values, UINT64_C(0xff) << spread.step.shift);
    if (spread.range >= MAX_PALETTE && (is_ordered || values_are_few(values)) &&
        put_palette(output, data))
        return;
    sample some = is_ordered ? (sample){0} : sample_of(data);
    if (is_ordered || planes_are_shorter(data, spread, some))
        put_planes(output, data, spread);
    else
        put_coded(output, data, spread, some);
}

/* False if it does not apply. Only decimals see the values as they were given. */
static bool put_with(body *output, column data, int method)
{
    bool doubles = !data.transformed;
    data.transformed = true;
    if (method == COLUMN_PLANES)
        put_planes(output, data, extent_of(data));
    else if (method == COLUMN_DIFFERENCES && data.differences_taken < MOST_DIFFERENCES)
        put_differences(output, data);
    else if (method == COLUMN_CODED && data.count >= FEWEST_CODED)
        put_coded(output, data, extent_of(data), sample_of(data));
    else
        return method == COLUMN_PALETTE
                   ? put_palette(output, data)
                   : method == COLUMN_DECIMALS && doubles && put_decimals(output, data);
    return true;
}

static void put_smallest(body *output, column data)
{
    column copy = data;
    int best = COLUMN_PLANES;
    size_t smallest = SIZE_MAX;
    copy.values = malloc(data.count * sizeof *data.values);
    for (int method = 0; copy.values && method <= COLUMN_DECIMALS; method++) {
        body_mark start = body_end(output);
        memcpy(copy.values, data.values, data.count * sizeof *data.values);
        size_t size = put_with(output, copy, method) ? body_try_out(output, start) : SIZE_MAX;
        best = size < smallest ? method : best;
        smallest = size < smallest ? size : smallest;
    }
    free(copy.values);
    if (!put_with(output, data, best))
        put_with(output, data, COLUMN_PLANES);
}

static void encode(body *output, column data)
{
    if (is_constant(data))
        return put_planes_head(output, data.count > 0 ? data.values[0] : 0, 0, 0);
    bool whole = !data.transformed && are_whole_doubles(data);
    if (data.thorough && !whole)
        return put_smallest(output, data);
    if (!whole && put_with(output, data, COLUMN_DECIMALS))
        return;
    data.transformed = true;
    (whole ? put_whole_doubles : put_by_sample)(output, data);
}

void column_encode(body *output, uint64_t *values, size_t count, bool thorough)
{
    encode(output, (column){.values = values, .count = count, .thorough = thorough});
}
