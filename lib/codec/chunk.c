#include "codec/chunk.h"

#include "codec/dictionary.h"
#include "codec/kernel.h"
#include "codec/times.h"
#include "format/packing.h"
#include "schema/descriptors.h"

#include <stdlib.h>

/* Here false always means that memory ran out. Malformed bytes mark the input as failed. */

void decoder_free(decoder *coder)
{
    ZSTD_freeDCtx(coder->zstd);
    bytes_free(&coder->body);
    step_decoder_free(&coder->steps);
}

void chunk_free(chunk *events)
{
    free(events->symbols.at);
    free(events->times.at);
    free(events->dictionary.at);
    free(events->groups.at);
    free(events->column_values.at);
    free(events->stack.outermost.at);
    arena_free(&events->memory);
    *events = (chunk){0};
}

static bool take_stack(span *input, uint64_t base_time, region_stack *stack)
{
    uint64_t depth = span_varint(input);
    stack->depth = stack->outermost.count = 0;
    while (stack->depth < depth && stack->depth < TARC_MAX_STACK_DEPTH && !input->failed) {
        uint64_t region = span_count(input, UINT32_MAX);
        if (!stack_push(stack, base_time - span_varint(input), region))
            return false;
    }
    stack->depth = input->failed ? stack->depth : depth;
    return true;
}

static void take_word(span *input, chunk_symbol *entry, uint32_t *columns, size_t word,
                      bool must_be_in_symbol)
{
    bool in_symbol = span_count(input, 1);
    entry->words[word] = in_symbol ? span_varint(input) : 0;
    if (!in_symbol)
        columns[entry->column_count++] = (uint32_t)word;
    if (!in_symbol && must_be_in_symbol)
        span_fail(input);
}

static void join_group(span *input, chunk *events, chunk_symbol *entry)
{
    entry->group = (uint32_t)span_count(input, events->groups.count);
    if (entry->group == events->groups.count)
        events->groups.at[events->groups.count++] = (chunk_group){.width = entry->column_count};
    if (events->groups.at[entry->group].width != entry->column_count)
        span_fail(input);
}

static const tarc_kind *take_kind(const decoder *coder, span *input)
{
    size_t number = span_count(input, TARC_KIND_LIMIT - 1);
    const tarc_kind *kind = builtin_kinds[number];
    if (!kind && coder->newer_kinds)
        kind = coder->newer_kinds[number];
    return kind && kind->flags & TARC_KIND_EVENT ? kind : NULL;
}

static bool take_symbol(const decoder *coder, span *input, chunk *events, chunk_symbol *entry)
{
    const tarc_kind *kind = take_kind(coder, input);
    size_t values = span_count(input, TARC_MAX_EVENT_VALUES);
    size_t attributes = span_count(input, TARC_MAX_ATTRIBUTES), words = values + 2 * attributes;
    *entry = (chunk_symbol){.kind = kind};
    if (!kind || words > input->left || !kind_fits(kind, values, &entry->event.item_count)) {
        span_fail(input);
        return true;
    }
    entry->words = arena_take(&events->memory, words * (sizeof(uint64_t) + sizeof(uint32_t)));
    if (!entry->words)
        return false;
    uint32_t *columns = (uint32_t *)(entry->words + words);
    for (size_t i = 0; i < values; i++)
        take_word(input, entry, columns, i, field_belongs_in_symbol(kind_field_at(kind, i)));
    tarc_attribute *attribute = (tarc_attribute *)(entry->words + values);
    entry->event.attributes = attribute;
    for (size_t i = values; i < words; i += 2, attribute++) {
        attribute->id = (tarc_id)span_count(input, UINT32_MAX);
        attribute->type = (uint32_t)span_count(input, UINT32_MAX);
        take_word(input, entry, columns, i + 1, type_space(attribute->type) != TARC_SPACE_NONE);
    }
    entry->event.kind = kind->number;
    entry->event.fields = entry->words;
    entry->event.items = entry->words + kind->field_count;
    entry->event.attribute_count = (uint32_t)attributes;
    entry->column_words = columns;
    if (entry->column_count > 0)
        join_group(input, events, entry);
    return true;
}

static bool take_dictionary(const decoder *coder, span *input, chunk *events, size_t event_count)
{
    size_t count = span_count(input, event_count < input->left ? event_count : input->left);
    if (count == 0)
        span_fail(input);
    if (!ARRAY_RESERVE(events->dictionary, count) || !ARRAY_RESERVE(events->groups, count))
        return false;
    arena_free(&events->memory);
    events->groups.count = 0;
    events->dictionary.count = count;
    for (size_t i = 0; i < count && !input->failed; i++)
        if (!take_symbol(coder, input, events, &events->dictionary.at[i]))
            return false;
    return true;
}

KERNEL(add_plane,
       (const uint8_t *restrict plane, size_t count, unsigned shift, uint16_t *restrict symbols,
        uint16_t *greatest),
       (plane, count, shift, symbols, greatest))
{
    uint16_t most = 0;
    for (size_t i = 0; i < count; i++) {
        symbols[i] |= (uint16_t)(plane[i] << shift);
        most = symbols[i] > most ? symbols[i] : most;
    }
    *greatest = most;
}

static void take_symbols(span *input, chunk *events, size_t count)
{
    uint16_t greatest = 0;
    memset(events->symbols.at, 0, count * sizeof *events->symbols.at);
    for (unsigned shift = 0; (events->dictionary.count - 1) >> shift != 0; shift += 8) {
        const uint8_t *plane = span_take(input, count);
        if (plane)
            add_plane(plane, count, shift, events->symbols.at, &greatest);
    }
    if (greatest >= events->dictionary.count)
        span_fail(input);
}

void chunk_move_to(chunk *events, size_t index)
{
    for (size_t i = 0; i < events->groups.count; i++)
        events->groups.at[i].next_row = 0;
    if (events->groups.count == 0)
        return;
    const uint16_t *symbols = events->symbols.at;
    const chunk_symbol *entries = events->dictionary.at;
#pragma GCC unroll 4
    for (size_t i = 0; i < index; i++)
        if (__builtin_expect(entries[symbols[i]].column_count > 0, 0))
            events->groups.at[entries[symbols[i]].group].next_row++;
}

/* A busy stream's chunks differ a little in length. Room that stays unused is never touched, and
 * so costs less than moving to a larger array. */
static size_t room_for(size_t count)
{
    return count > MAX_CHUNK_WORDS / 8 ? MAX_CHUNK_WORDS + 1 : count + 1;
}

static bool take_columns(body_input *contents, chunk *events, size_t count)
{
    span *input = &contents->plain;
    chunk_move_to(events, count);
    size_t total = 0;
    for (chunk_group *group = events->groups.at; group < events->groups.at + events->groups.count;
         group++) {
        group->rows = group->next_row;
        group->next_row = 0;
        total += group->rows * group->width;
    }
    if (total > MAX_CHUNK_WORDS)
        total = span_fail(input);
    if (!ARRAY_RESERVE(events->column_values, room_for(total)))
        return false;
    uint64_t *values = events->column_values.at;
    for (size_t i = 0; i < events->groups.count; i++) {
        chunk_group *group = &events->groups.at[i];
        group->values = values;
        for (size_t column = 0; column < group->width && !input->failed; column++) {
            column_decode(contents, values, group->rows);
            values += group->rows;
        }
    }
    return true;
}

static bool take_body(decoder *coder, body_input *contents, size_t count, chunk *events)
{
    span *input = &contents->plain;
    uint64_t base_time = span_varint(input);
    if (!ARRAY_RESERVE(events->symbols, room_for(count)) ||
        !ARRAY_RESERVE(events->times, room_for(count)) ||
        !take_stack(input, base_time, &events->stack) ||
        !take_dictionary(coder, input, events, count))
        return false;
    if (!input->failed)
        take_symbols(input, events, count);
    if (!input->failed && !take_columns(contents, events, count))
        return false;
    if (!input->failed)
        times_decode(contents,
                     (short_steps){count, events->dictionary.count, events->symbols.at, NULL},
                     base_time, events->times.at);
    return !contents->out_of_memory;
}

static tarc_status fail_malformed(void)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "a chunk is malformed");
}

static tarc_status check_understood(const chunk *events)
{
    for (size_t i = 0; i < events->dictionary.count; i++) {
        const tarc_kind *kind = events->dictionary.at[i].kind;
        if (kind->flags & TARC_KIND_REQUIRED && !builtin_kinds[kind->number])
            return tarc_set_error(TARC_ERROR_VERSION, 0,
                                  "the archive has events of kind %u, which need a newer tarc",
                                  kind->number);
    }
    return TARC_OK;
}

tarc_status chunk_decode(decoder *coder, const bytes *payload, uint64_t event_count, chunk *events)
{
    events->count = 0;
    span outer = {payload->data, payload->size, false};
    size_t body_size = span_count(&outer, MAX_BODY_BYTES), bits_size = span_varint(&outer);
    if (outer.failed || bits_size > outer.left || event_count == 0 || event_count > MAX_CHUNK_WORDS)
        return fail_malformed();
    bytes_clear(&coder->body);
    uint8_t *room = bytes_room(&coder->body, body_size);
    if (!room || (!coder->zstd && !(coder->zstd = zstd_new_decompressor())))
        return fail_memory();
    size_t packed_size = outer.left - bits_size;
    if (ZSTD_decompressDCtx(coder->zstd, room, body_size, outer.at, packed_size) != body_size)
        return fail_malformed();
    body_input input = {
        {room, body_size, false}, {outer.at + packed_size, bits_size, false}, &coder->steps, false};
    if (!take_body(coder, &input, event_count, events))
        return fail_memory();
    if (input.plain.failed || input.plain.left != 0 || input.bits.left != 0)
        return fail_malformed();
    TRY(check_understood(events));
    events->count = event_count;
    return TARC_OK;
}

bool chunk_stack_at(const chunk *events, size_t index, region_stack *stack)
{
    if (!stack_copy(stack, &events->stack))
        return false;
    for (size_t i = 0; i < index; i++) {
        const tarc_event *event = &events->dictionary.at[events->symbols.at[i]].event;
        if (event->kind == TARC_EVENT_LEAVE)
            stack_pop(stack, 1);
        if (event->kind == TARC_EVENT_ENTER &&
            !stack_push(stack, events->times.at[i], event->fields[0]))
            return false;
    }
    return true;
}
