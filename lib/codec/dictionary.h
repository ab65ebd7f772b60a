/* The encoder's symbols. A symbol is what stays the same among many events: the kind, the
 * references and the shape. Its other words go to the columns of a group. */
#ifndef TARC_CODEC_DICTIONARY_H
#define TARC_CODEC_DICTIONARY_H

#include "format/raw.h"
#include "support/bytes.h"
#include "support/map.h"

typedef struct {
    const uint64_t *example; /* the first raw event that has this symbol */
    uint32_t hash;
    uint32_t first_mask;  /* of a general event: one for each word after its prefix */
    uint32_t group;       /* NO_GROUP if it has no columns */
    uint16_t recent_slot; /* for the scan to clear */
} symbol;

#define NO_GROUP UINT32_MAX

typedef struct {
    uint32_t symbol; /* one whose columns stand for all of the group's */
    uint32_t rows;
} column_group;

/* Zero is empty. */
typedef struct {
    ARRAY(symbol) symbols;
    ARRAY(uint64_t) masks; /* all ones for a word that is part of the symbol, else zero */
    ARRAY(column_group) groups;
    ARRAY(uint32_t) slots; /* a hash table of symbol numbers plus one */
    key_map group_by_layout;
} dictionary;

void dictionary_clear(dictionary *words);
void dictionary_free(dictionary *words);

/* The number of the raw event's symbol, which is added if it is new; NO_SYMBOL if memory ran out.
 */
#define NO_SYMBOL UINT32_MAX
uint32_t dictionary_find(dictionary *words, const uint64_t *event);

static inline bool dictionary_matches(const dictionary *words, const symbol *entry,
                                      const uint64_t *event)
{
    uint64_t head = event[0];
    if (raw_tag(head) != RAW_GENERAL)
        return raw_short_key(head) == raw_short_key(entry->example[0]);
    if (head != entry->example[0])
        return false;
    uint64_t difference = 0;
    for (size_t i = RAW_PREFIX_WORDS, end = raw_general_words(head); i < end; i++)
        difference |= (event[i] ^ entry->example[i]) &
                      words->masks.at[entry->first_mask + i - RAW_PREFIX_WORDS];
    return difference == 0;
}

void dictionary_put(const dictionary *words, bytes *output);

/* Whether a reader may have to map or correct a field, which it does once for each symbol. */
static inline bool field_belongs_in_symbol(const tarc_field *field)
{
    return field->type != TARC_FIELD_U32 && field->type != TARC_FIELD_U64 &&
           field->type != TARC_FIELD_I64 && field->type != TARC_FIELD_F64 &&
           field->type != TARC_FIELD_NUMBER;
}

#endif
