#include "codec/encoder.h"

#include "codec/kernel.h"
#include "codec/scan.h"
#include "codec/times.h"
#include "format/packing.h"

#include <stdlib.h>

enum { HIGHEST_LEVEL = 17 };

struct encoder {
    bool thorough;
    body output;
    bytes spare;
    ARRAY(uint64_t) column;
    ARRAY(uint64_t) long_steps; /* empty while the scan's own say it all */
    ARRAY(uint16_t) rows;       /* where general events start, group after group */
    ARRAY(uint32_t) next_rows;
    scan events;
};

encoder *encoder_new(tarc_effort effort)
{
    encoder *coder = malloc(sizeof *coder);
    if (!coder)
        return NULL;
    memset(coder, 0, offsetof(encoder, events) + offsetof(scan, symbols));
    coder->thorough = effort == TARC_EFFORT_HIGHEST;
    coder->output.level = coder->thorough ? HIGHEST_LEVEL : QUICK_LEVEL;
    coder->output.zstd = zstd_new_compressor();
    coder->output.coder = step_encoder_new();
    if (coder->output.zstd && coder->output.coder)
        return coder;
    encoder_free(coder);
    return NULL;
}

void encoder_free(encoder *coder)
{
    if (!coder)
        return;
    body_free(&coder->output);
    bytes_free(&coder->spare);
    free(coder->column.at);
    free(coder->long_steps.at);
    free(coder->rows.at);
    free(coder->next_rows.at);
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

/* Returns where the general events start, group after group, and sets each group's `rows` to where
 * its own end. NULL if memory ran out. */
static const uint16_t *sort_rows(encoder *coder)
{
    const scan *events = &coder->events;
    const uint16_t *numbers = events->general_groups;
    size_t count = events->general_count, group_count = events->words.groups.count;
    column_group *groups = events->words.groups.at;
    if (!ARRAY_RESERVE(coder->column, count + 1) || !ARRAY_RESERVE(coder->rows, count + 1) ||
        !ARRAY_RESERVE(coder->next_rows, group_count + 1))
        return NULL;
    if (group_count == 1 && memcmp(numbers, numbers + 1, (count - 1) * sizeof *numbers) == 0) {
        groups->rows = (uint32_t)count;
        return events->general_words;
    }
    uint32_t *next = memset(coder->next_rows.at, 0, (group_count + 1) * sizeof *next), start = 0;
    uint16_t *rows = coder->rows.at;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        next[numbers[i]]++;
    for (size_t i = 0; i < group_count; i++) {
        groups[i].rows = start + next[i + 1];
        next[i + 1] = start;
        start = groups[i].rows;
    }
    next[0] = start;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        rows[next[numbers[i]]++] = events->general_words[i];
    return rows;
}

static void gather(const uint64_t *restrict words, const uint16_t *restrict rows, size_t count,
                   uint64_t *restrict column)
{
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        column[row] = words[rows[row]];
}

static void put_columns(encoder *coder, const uint64_t *words)
{
    const dictionary *table = &coder->events.words;
    const uint16_t *rows = sort_rows(coder);
    coder->output.plain.failed |= !rows;
    for (size_t number = 0, start = 0; rows && number < table->groups.count; number++) {
        const column_group *group = &table->groups.at[number];
        const symbol *entry = &table->symbols.at[group->symbol];
        size_t width = raw_general_words(entry->example[0]), count = group->rows - start;
        for (size_t word = RAW_PREFIX_WORDS; word < width; word++) {
            if (table->masks.at[entry->first_mask + word - RAW_PREFIX_WORDS])
                continue;
            gather(words + word, rows + start, count, coder->column.at);
            column_encode(&coder->output, coder->column.at, count, coder->thorough);
        }
        start = group->rows;
    }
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
                           input.base_time, after, &header->times))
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
    scan *events = &coder->events;
    times_encode(contents,
                 (time_steps){events->count, events->words.symbols.count, events->symbols,
                              events->steps,
                              coder->long_steps.count > 0 ? coder->long_steps.at : NULL},
                 coder->thorough);

    bytes_put_varint(output, contents->plain.size);
    bytes_put_varint(output, contents->bits.size);
    body_compress(contents, 0, contents->level, output);
    bytes_append(output, contents->bits.data, contents->bits.size);
    return bytes_status(output);
}
