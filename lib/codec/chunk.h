/* A chunk, decoded. */
#ifndef TARC_CODEC_CHUNK_H
#define TARC_CODEC_CHUNK_H

#include "codec/body.h"
#include "codec/stack.h"
#include "format/frame.h"

typedef struct {
    /* Ready to be handed out, once chunk_event() has put in the time and the column values. */
    tarc_event event;
    const tarc_kind *kind;
    uint64_t *words; /* the values, then two for each attribute */
    uint32_t column_count, group;
    const uint32_t *column_words; /* where each column's value goes */
} chunk_symbol;

typedef struct {
    const uint64_t *values; /* column after column */
    size_t width, rows, next_row;
} chunk_group;

/* Zero is empty. Decoding reuses its memory. */
typedef struct {
    size_t count;
    ARRAY(uint16_t) symbols;
    ARRAY(uint64_t) times;
    ARRAY(chunk_symbol) dictionary;
    ARRAY(chunk_group) groups;
    ARRAY(uint64_t) column_values;
    region_stack stack; /* in front of the first event */
    arena memory;
} chunk;

/* Working memory that several chunks may share. Zero is new. */
typedef struct {
    ZSTD_DCtx *zstd;
    bytes body;
    step_decoder steps;
    const tarc_kind *const *newer_kinds; /* NULL, or by number */
} decoder;

void decoder_free(decoder *coder);
void chunk_free(chunk *events);

/* `payload` has 8 readable bytes past its end. On failure the chunk is empty. */
tarc_status chunk_decode(decoder *coder, const bytes *payload, uint64_t event_count, chunk *events);

/* Events must be taken in order, from where chunk_move_to() last said. */
static inline const tarc_event *chunk_event(chunk *events, size_t index)
{
    chunk_symbol *entry = &events->dictionary.at[events->symbols.at[index]];
    entry->event.time = events->times.at[index];
    if (entry->column_count > 0) {
        chunk_group *group = &events->groups.at[entry->group];
        const uint64_t *value = group->values + group->next_row++;
        for (size_t i = 0; i < entry->column_count; i++, value += group->rows)
            entry->words[entry->column_words[i]] = *value;
    }
    return &entry->event;
}

void chunk_move_to(chunk *events, size_t index);

/* Replaces `stack` with the one in front of event `index`. False if memory ran out. */
bool chunk_stack_at(const chunk *events, size_t index, region_stack *stack);

#endif
