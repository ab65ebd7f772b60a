#include "codec/times.h"

#include "codec/divisor.h"
#include "codec/kernel.h"
#include "codec/sample.h"

/* Shorter steps are those of a busy program: they hardly repeat exactly, and there is no time to
 * look. A column must save this many of a step's bits, since it does not know the symbols. */
enum { SPARSE_BITS_PER_STEP = 10, BITS_THAT_A_COLUMN_SAVES = 4 };

static inline value_list list_of(const time_steps *input)
{
    return (value_list){input->long_steps, input->steps, input->count};
}

typedef enum { BUSY, PERIODIC, SPARSE } pace;

static pace pace_of(const time_steps *input)
{
    sample some;
    for (size_t i = 0; i < SAMPLES; i++)
        some.at[i] = value_at(list_of(input), sample_position(i, input->count));
    unsigned whole = sample_bits_from(&some, 0, false);
    if (whole < SPARSE_BITS_PER_STEP * SAMPLES)
        return BUSY;
    sample_sort(&some);
    unsigned around = sample_bits_from(&some, some.at[SAMPLES / 2], true);
    return around + BITS_THAT_A_COLUMN_SAVES * SAMPLES < whole ? PERIODIC : SPARSE;
}

KERNEL(gather_bits, (const uint32_t *restrict steps, size_t count, uint64_t *restrict any),
       (steps, count, any))
{
    uint32_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= steps[i];
    *any = bits;
}

KERNEL(divide_all,
       (const uint32_t *restrict steps, size_t count, divisor unit, uint32_t *restrict quotients),
       (steps, count, unit, quotients))
{
    for (size_t i = 0; i < count; i++)
        quotients[i] = (steps[i] >> unit.shift) * (uint32_t)unit.inverse;
}

/* Some clocks count microseconds in nanoseconds, or only every other tick. */
static void put_coded(body *output, time_steps input)
{
    divisor unit = {0};
    size_t next = 0;
    for (; next < input.count &&
           (input.long_steps ? unit.value != 1 : !divisor_is_power_of_two(&unit));
         next++)
        divisor_include(&unit, value_at(list_of(&input), next));
    uint64_t rest = 0;
    if (unit.value > 1 && !input.long_steps)
        gather_bits(input.steps + next, input.count - next, &rest);
    divisor_include(&unit, rest & -rest);
    unit = divisor_of(unit.value);
    bytes_put_varint(&output->plain, input.long_steps ? TIMES_CODED_LONG : TIMES_CODED);
    bytes_put_varint(&output->plain, unit.value);
    short_steps shape = {input.count, input.symbol_count, input.symbols, input.steps};
    if (input.long_steps) {
        for (size_t i = 0; unit.value > 1 && i < input.count; i++)
            input.long_steps[i] = divide(input.long_steps[i], unit);
        return column_put_long(output, shape, input.long_steps);
    }
    if (unit.value > 1) {
        if ((output->plain.failed |= !ARRAY_RESERVE(output->steps, input.count)))
            return;
        divide_all(input.steps, input.count, unit, output->steps.at);
        shape.steps = output->steps.at;
    }
    steps_encode(output->coder, shape, &output->plain, &output->bits);
}

static void copy_steps(const time_steps *input, uint64_t *copy)
{
    if (input->long_steps)
        memcpy(copy, input->long_steps, input->count * sizeof *copy);
    else
        for (size_t i = 0; i < input->count; i++)
            copy[i] = input->steps[i];
}

static void put_column(body *output, const time_steps *input, uint64_t *copy, bool thorough)
{
    copy_steps(input, copy);
    bytes_put_varint(&output->plain, TIMES_COLUMN);
    column_encode(output, copy, input->count, thorough);
}

static bool shows_order(value_list steps)
{
    return values_drift(steps, BITS_THAT_A_COLUMN_SAVES) || values_are_few(steps) ||
           values_repeat(steps, UINT64_MAX);
}

/* A column is tried only if the code turns out long. */
static void put_smaller(body *output, time_steps input, uint64_t *copy, bool thorough)
{
    body_mark start = body_end(output);
    time_steps spare = input;
    if (input.long_steps)
        spare.long_steps = memcpy(copy, input.long_steps, input.count * sizeof *copy);
    put_coded(output, spare);
    size_t coded_size = body_size_since(output, start);
    if (!thorough && coded_size * 8 <= input.count * SPARSE_BITS_PER_STEP)
        return;
    body_mark middle = body_end(output);
    put_column(output, &input, copy, thorough);
    if (body_try_out(output, middle) >= coded_size)
        return;
    body_truncate(output, start);
    put_column(output, &input, copy, thorough);
}

void times_encode(body *output, time_steps input, bool thorough)
{
    pace kind = input.count < FEWEST_CODED ? PERIODIC : thorough ? SPARSE : pace_of(&input);
    bool is_noise = kind == BUSY || (kind == SPARSE && !thorough && !shows_order(list_of(&input)));
    uint64_t *copy = is_noise ? NULL : malloc(input.count * sizeof *copy);
    if (!copy)
        put_coded(output, input);
    else if (kind == PERIODIC)
        put_column(output, &input, copy, thorough);
    else
        put_smaller(output, input, copy, thorough);
    free(copy);
}

void times_decode(body_input *input, short_steps shape, uint64_t time, uint64_t *times)
{
    size_t form = span_count(&input->plain, TIMES_CODED_LONG);
    uint64_t unit = form == TIMES_COLUMN ? 1 : span_varint(&input->plain);
    if (form == TIMES_COLUMN)
        column_decode(input, times, shape.count);
    else if (form == TIMES_CODED_LONG)
        column_take_long(input, shape, times);
    else
        input->out_of_memory |=
            !steps_decode(input->coder, &input->plain, &input->bits, shape, times);
    if (input->plain.failed || input->out_of_memory)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < shape.count; i++)
        times[i] = time += unit * times[i];
}
