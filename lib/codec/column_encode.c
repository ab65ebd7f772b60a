#include "codec/column.h"

#include <stdlib.h>
#include <tarc/schema.h>

enum { SAMPLES = 32, PALETTE_SLOTS = 1024, TRIAL_LEVEL = 3, MOST_DIFFERENCES = 2 };

typedef struct {
    uint64_t *values;
    size_t count;
    unsigned differences_taken;
    bool thorough;
    bool transformed; /* so that they are no longer doubles */
} column;

static void encode(body *output, column data);

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static bool is_constant(column data)
{
    return data.count < 2 ||
           memcmp(data.values, data.values + 1, (data.count - 1) * sizeof *data.values) == 0;
}

static void put_planes_head(body *output, uint64_t base, uint64_t step, unsigned planes)
{
    bytes_put_varint(&output->plain, COLUMN_PLANES);
    bytes_put_varint(&output->plain, zigzag(base));
    bytes_put_varint(&output->plain, planes);
    if (planes > 0)
        bytes_put_varint(&output->plain, step);
}

static void put_planes(body *output, column data)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < data.count; i++) {
        int64_t value = (int64_t)data.values[i];
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
    }
    uint64_t base = (uint64_t)least, step = 0, range = (uint64_t)greatest - base;
    for (size_t i = 0; i < data.count && step != 1; i++)
        step = common_divisor(data.values[i] - base, step);
    if (step > 1) {
        range /= step;
        for (size_t i = 0; i < data.count; i++)
            data.values[i] = (data.values[i] - base) / step + base;
    }
    unsigned planes = (bit_length(range) + 7) / 8;
    put_planes_head(output, base, step, planes);
    for (unsigned shift = 0; shift < 8 * planes; shift += 8) {
        uint8_t *restrict plane = body_plane(output, data.count);
        for (size_t i = 0; plane && i < data.count; i++)
            plane[i] = (uint8_t)((data.values[i] - base) >> shift);
    }
}

static void put_differences(body *output, column data)
{
    bytes_put_varint(&output->plain, COLUMN_DIFFERENCES);
    bytes_put_varint(&output->plain, zigzag(data.values[0]));
    data.count--;
    for (size_t i = 0; i < data.count; i++)
        data.values[i] = data.values[i + 1] - data.values[i];
    data.differences_taken++;
    encode(output, data);
}

/* Whether neighbours are closer to each other than values that lie far apart. */
static bool drifts(column data)
{
    size_t half = data.count / 2, stride = half / SAMPLES + 1;
    unsigned near = 0, far = 0;
    for (size_t i = 0; i < half; i += stride) {
        near += bit_length(zigzag(data.values[i + 1] - data.values[i])) + 1;
        far += bit_length(zigzag(data.values[i + half] - data.values[i]));
    }
    return near < far;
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
    size_t start = output->plain.size;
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
    put_planes(output, (column){.values = table.colours, .count = table.count});
    return true;
}

/* The compressed size with this method, found on a copy; SIZE_MAX if it does not apply. */
static size_t try_method(body *output, column data, int method)
{
    size_t start = output->plain.size, size = SIZE_MAX;
    uint64_t *copy = malloc(data.count * sizeof *copy);
    if (!copy)
        return size;
    data.values = memcpy(copy, data.values, data.count * sizeof *copy);
    if (method == COLUMN_PLANES)
        put_planes(output, data);
    else if (method == COLUMN_DIFFERENCES)
        put_differences(output, data);
    if (method != COLUMN_PALETTE || put_palette(output, data)) {
        bytes packed = {0};
        body_compress(output, start, TRIAL_LEVEL, &packed);
        size = packed.failed ? SIZE_MAX : packed.size;
        bytes_free(&packed);
    }
    body_truncate(output, start);
    free(copy);
    return size;
}

static int best_method(body *output, column data)
{
    bool may_differ = data.differences_taken < MOST_DIFFERENCES;
    if (!data.thorough)
        return may_differ && drifts(data) ? COLUMN_DIFFERENCES : COLUMN_PALETTE;
    size_t planes = try_method(output, data, COLUMN_PLANES);
    size_t with_palette = try_method(output, data, COLUMN_PALETTE);
    size_t differences = may_differ ? try_method(output, data, COLUMN_DIFFERENCES) : SIZE_MAX;
    if (differences < planes && differences < with_palette)
        return COLUMN_DIFFERENCES;
    return with_palette < planes ? COLUMN_PALETTE : COLUMN_PLANES;
}

static void encode(body *output, column data)
{
    if (is_constant(data)) {
        put_planes_head(output, data.count > 0 ? data.values[0] : 0, 0, 0);
        return;
    }
    bool whole = !data.transformed && are_whole_doubles(data);
    data.transformed = true;
    int method = whole ? COLUMN_WHOLE_DOUBLES : best_method(output, data);
    if (method == COLUMN_WHOLE_DOUBLES)
        put_whole_doubles(output, data);
    else if (method == COLUMN_DIFFERENCES)
        put_differences(output, data);
    else if (method == COLUMN_PLANES || !put_palette(output, data))
        put_planes(output, data);
}

void column_encode(body *output, uint64_t *values, size_t count, bool thorough)
{
    encode(output, (column){.values = values, .count = count, .thorough = thorough});
}
