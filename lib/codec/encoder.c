#include "codec/encoder.h"

#include "codec/column.h"
#include "codec/kernel.h"
#include "codec/scan.h"
#include "codec/times.h"

#include <stdlib.h>

enum { DEFAULT_LEVEL = 1, HIGHEST_LEVEL = 17, TRIAL_LEVEL = 1 };

/* Fewer events than this do not pay for prefix codes. */
enum { FEWEST_CODED_STEPS = 64 };

/* Steps that need more bits than this are long, so the program leaves time to try a column too. */
enum { SPARSE_BITS_PER_STEP = 12 };

struct encoder {
    bool thorough;
    body output;
    bytes bits, trial, spare;
    time_encoder *times;
    ARRAY(uint64_t) column;
    ARRAY(uint64_t) long_steps; /* empty while the scan's own say it all */
    ARRAY(uint16_t) rows;       /* where general events start, group after group */
    scan events;
};

encoder *encoder_new(tarc_effort effort)
{
    encoder *coder = malloc(sizeof *coder);
    if (!coder)
        return NULL;
    memset(coder, 0, offsetof(encoder, events) + offsetof(scan, symbols));
    coder->thorough = effort == TARC_EFFORT_HIGHEST;
    coder->output.level = coder->thorough ? HIGHEST_LEVEL : DEFAULT_LEVEL;
    coder->output.zstd = ZSTD_createCCtx();
    coder->times = time_encoder_new();
    if (coder->output.zstd && coder->times)
        return coder;
    encoder_free(coder);
    return NULL;
}

void encoder_free(encoder *coder)
{
    if (!coder)
        return;
    body_free(&coder->output);
    bytes_free(&coder->bits);
    bytes_free(&coder->trial);
    bytes_free(&coder->spare);
    time_encoder_free(coder->times);
    free(coder->column.at);
    free(coder->long_steps.at);
    free(coder->rows.at);
    dictionary_free(&coder->events.words);
    free(coder);
}

ZSTD_CCtx *encoder_zstd(encoder *coder)
{
    return coder->output.zstd;
}

bytes *encoder_spare_buffer(encoder *coder)
{
    bytes_clear(&coder->spare);
    return &coder->spare;
}

static void put_stack(const region_stack *stack, uint64_t base_time, bytes *output)
{
    bytes_put_varint(output, stack->depth);
    for (size_t i = 0; i < stack->outermost.count; i++) {
        bytes_put_varint(output, stack->outermost.at[i].region);
        bytes_put_varint(output, base_time - stack->outermost.at[i].entered);
    }
}

KERNEL(split_symbols,
       (const uint16_t *restrict symbols, size_t count, unsigned shift, uint8_t *restrict plane),
       (symbols, count, shift, plane))
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(symbols[i] >> shift);
}

static void put_symbols(const scan *events, body *output)
{
    for (unsigned shift = 0; (events->words.symbols.count - 1) >> shift != 0; shift += 8) {
        uint8_t *plane = body_plane(output, events->count);
        if (plane)
            split_symbols(events->symbols, events->count, shift, plane);
    }
}

/* Afterwards each group's `rows` is where its rows end. */
static bool sort_rows(encoder *coder)
{
    scan *events = &coder->events;
    column_group *groups = events->words.groups.at;
    if (!ARRAY_RESERVE(coder->rows, events->general_count) ||
        !ARRAY_RESERVE(coder->column, events->general_count))
        return false;
    for (size_t i = 0; i < events->general_count; i++)
        if (events->general[i].group != NO_GROUP)
            groups[events->general[i].group].rows++;
    for (uint32_t i = 0, start = 0; i < events->words.groups.count; i++) {
        start += groups[i].rows;
        groups[i].rows = start - groups[i].rows;
    }
    for (size_t i = 0; i < events->general_count; i++) {
        uint32_t group = events->general[i].group;
        if (group != NO_GROUP)
            coder->rows.at[groups[group].rows++] = events->general[i].word;
    }
    return true;
}

static void put_columns(encoder *coder, const uint64_t *words)
{
    const dictionary *table = &coder->events.words;
    for (size_t number = 0, start = 0; number < table->groups.count; number++) {
        const column_group *group = &table->groups.at[number];
        const symbol *entry = &table->symbols.at[group->symbol];
        size_t width = raw_general_words(entry->example[0]), count = group->rows - start;
        for (size_t word = RAW_PREFIX_WORDS; word < width; word++) {
            if (table->masks.at[entry->first_mask + word - RAW_PREFIX_WORDS])
                continue;
            for (size_t row = 0; row < count; row++)
                coder->column.at[row] = words[coder->rows.at[start + row] + word];
            column_encode(&coder->output, coder->column.at, count, coder->thorough);
        }
        start = group->rows;
    }
}

static size_t size_since(encoder *coder, size_t start)
{
    bytes_clear(&coder->trial);
    body_compress(&coder->output, start, TRIAL_LEVEL, &coder->trial);
    return coder->trial.size;
}

/* `unit` is what the scan's steps count by now. */
static void put_time_column(encoder *coder, uint64_t unit)
{
    size_t count = coder->events.count;
    if (coder->long_steps.count > 0)
        memcpy(coder->column.at, coder->long_steps.at, count * sizeof *coder->column.at);
    else
        for (size_t i = 0; i < count; i++)
            coder->column.at[i] = coder->events.steps[i] * unit;
    bytes_put_varint(&coder->output.plain, TIMES_COLUMN);
    column_encode(&coder->output, coder->column.at, count, coder->thorough);
}

/* Periodic samples repeat their steps exactly, which zstd finds and a prefix code does not. */
static void keep_column_if_smaller(encoder *coder, size_t start, uint64_t unit)
{
    body *output = &coder->output;
    size_t coded_size = size_since(coder, start) + coder->bits.size, middle = output->plain.size;
    put_time_column(coder, unit);
    bool smaller = size_since(coder, middle) < coded_size;
    body_truncate(output, smaller ? start : middle);
    if (smaller) {
        put_time_column(coder, unit);
        coder->bits.size = 0;
    }
}

static bool put_times(encoder *coder, uint64_t unit)
{
    scan *events = &coder->events;
    size_t start = coder->output.plain.size;
    bool coded = !scan_has_long_step(events) && events->count >= FEWEST_CODED_STEPS;
    bytes_clear(&coder->bits);
    if (coded) {
        bytes_put_varint(&coder->output.plain, TIMES_CODED);
        short_steps input = {events->count, events->words.symbols.count, events->symbols,
                             events->steps};
        times_encode(coder->times, input, &unit, &coder->output, &coder->bits);
        if (!coder->thorough && coder->bits.size * 8 <= events->count * SPARSE_BITS_PER_STEP)
            return !coder->bits.failed;
    }
    if (!ARRAY_RESERVE(coder->column, events->count))
        return false;
    if (coded)
        keep_column_if_smaller(coder, start, unit);
    else
        put_time_column(coder, unit);
    return !coder->bits.failed;
}

/* Also rounds the input's base time. */
static bool find_long_steps(encoder *coder, raw_events *input)
{
    scan *events = &coder->events;
    coder->long_steps.count = 0;
    if (input->time_unit == 1 && !scan_has_long_step(events))
        return true;
    if (!ARRAY_RESERVE(coder->long_steps, events->count))
        return false;
    coder->long_steps.count = events->count;
    scan_long_steps(events, input->words, coder->long_steps.at);
    if (input->time_unit > 1)
        scan_round_steps(events, input->base_time, input->time_unit, coder->long_steps.at);
    input->base_time -= input->base_time % input->time_unit;
    return true;
}

tarc_status encoder_encode(encoder *coder, raw_events input, const region_stack *before,
                           region_stack *after, bytes *output, frame_header *header)
{
    input.time_unit += input.time_unit == 0;
    if (!scan_events(&coder->events, input.words, input.word_count) ||
        !find_long_steps(coder, &input) || !stack_copy(after, before) ||
        !scan_follow_times(&coder->events,
                           coder->long_steps.count > 0 ? coder->long_steps.at : NULL,
                           input.base_time, after, &header->times) ||
        !sort_rows(coder))
        return fail_memory();
    header->events = coder->events.count;

    body *contents = &coder->output;
    body_clear(contents);
    bytes_put_varint(&contents->plain, input.base_time);
    put_stack(before, input.base_time, &contents->plain);
    dictionary_put(&coder->events.words, &contents->plain);
    put_symbols(&coder->events, contents);
    put_columns(coder, input.words);
    body_cut(contents);
    if (!put_times(coder, input.time_unit))
        return fail_memory();

    bytes_put_varint(output, contents->plain.size);
    bytes_put_varint(output, coder->bits.size);
    body_compress(contents, 0, contents->level, output);
    bytes_append(output, coder->bits.data, coder->bits.size);
    return bytes_status(output);
}
