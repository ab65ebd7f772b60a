#include "codec/dictionary.h"

#include "schema/descriptors.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 256 };

void dictionary_clear(dictionary *words)
{
    words->symbols.count = words->masks.count = words->groups.count = words->slots.count = 0;
    key_map_free(&words->group_by_layout);
}

void dictionary_free(dictionary *words)
{
    free(words->symbols.at);
    free(words->masks.at);
    free(words->groups.at);
    free(words->slots.at);
    key_map_free(&words->group_by_layout);
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15u;
}

/* Writes the masks of a general event, and returns the hash of the words that they keep. A kind
 * that a newer writer staged has all its words kept, since any of them may be a reference. */
static inline uint64_t make_masks(const uint64_t *event, uint64_t *masks)
{
    const tarc_kind *kind = builtin_kinds[raw_kind(event[0])];
    size_t values = raw_value_count(event[0]);
    size_t end = values + 2 * raw_attribute_count(event[0]);
    const uint64_t *words = event + RAW_PREFIX_WORDS;
    uint64_t hash = mix(0, event[0]);
    for (size_t i = 0; i < values; i++) {
        masks[i] = !kind || field_belongs_in_symbol(kind_field_at(kind, i)) ? UINT64_MAX : 0;
        hash = mix(hash, words[i] & masks[i]);
    }
    for (size_t i = values; i < end; i += 2) {
        masks[i] = UINT64_MAX;
        masks[i + 1] = type_space(words[i] >> 32) != TARC_SPACE_NONE ? UINT64_MAX : 0;
        hash = mix(hash, words[i] + (words[i + 1] & masks[i + 1]) * 0xc2b2ae3d27d4eb4fu);
    }
    return hash;
}

/* Events of one kind and shape share their columns, so that a counter that runs through them stays
 * in one piece. Each metric has its own, since its samples are like each other and like no others.
 */
static tarc_key layout_of(const uint64_t *event, const uint64_t *masks)
{
    size_t values = raw_value_count(event[0]), count = raw_general_words(event[0]);
    const uint64_t *words = event + RAW_PREFIX_WORDS;
    tarc_key layout = {event[0], raw_kind(event[0]) == TARC_EVENT_METRIC ? words[0] : 0};
    for (size_t i = values; i < count - RAW_PREFIX_WORDS; i += 2)
        layout = tarc_key_derive(layout, (uint64_t[]){words[i], masks[i + 1]}, 2 * sizeof *words);
    return layout;
}

static bool join_group(dictionary *words, symbol *entry)
{
    size_t count = raw_general_words(entry->example[0]) - RAW_PREFIX_WORDS;
    const uint64_t *masks = words->masks.at + entry->first_mask;
    words->masks.count += count;
    if (!memchr(masks, 0, count * sizeof *masks))
        return true;
    tarc_key layout = layout_of(entry->example, masks);
    uint64_t group = words->groups.count;
    if (!key_map_get(&words->group_by_layout, layout, &group) &&
        !(key_map_put(&words->group_by_layout, layout, group) &&
          ARRAY_PUSH(words->groups, (column_group){(uint32_t)words->symbols.count, 0})))
        return false;
    entry->group = (uint32_t)group;
    return true;
}

static bool grow_slots(dictionary *words)
{
    size_t count = words->slots.count > 0 ? words->slots.count * 4 : FIRST_SLOTS;
    if (!ARRAY_RESERVE(words->slots, count))
        return false;
    memset(words->slots.at, 0, count * sizeof *words->slots.at);
    words->slots.count = count;
    for (uint32_t number = 0; number < words->symbols.count; number++) {
        size_t slot = words->symbols.at[number].hash;
        while (words->slots.at[slot & (count - 1)])
            slot++;
        words->slots.at[slot & (count - 1)] = number + 1;
    }
    return true;
}

uint32_t dictionary_find(dictionary *words, const uint64_t *event)
{
    bool general = raw_tag(event[0]) == RAW_GENERAL;
    if ((words->symbols.count * 2 >= words->slots.count && !grow_slots(words)) ||
        (general && !ARRAY_RESERVE(words->masks, words->masks.count + raw_general_words(event[0]))))
        return NO_SYMBOL;
    uint64_t hash = general ? make_masks(event, words->masks.at + words->masks.count)
                            : mix(0, raw_short_key(event[0]));
    size_t mask = words->slots.count - 1, slot = hash >> 32 & mask;
    for (; words->slots.at[slot]; slot = (slot + 1) & mask) {
        uint32_t number = words->slots.at[slot] - 1;
        if (words->symbols.at[number].hash == hash >> 32 &&
            dictionary_matches(words, &words->symbols.at[number], event))
            return number;
    }
    symbol entry = {event, (uint32_t)(hash >> 32), (uint32_t)words->masks.count, NO_GROUP, 0};
    if ((general && !join_group(words, &entry)) || !ARRAY_PUSH(words->symbols, entry))
        return NO_SYMBOL;
    words->slots.at[slot] = (uint32_t)words->symbols.count;
    return (uint32_t)words->symbols.count - 1;
}

static void put_word(bytes *output, uint64_t word, uint64_t mask)
{
    bytes_put_varint(output, mask != 0);
    if (mask)
        bytes_put_varint(output, word);
}

static void put_general(const dictionary *words, const symbol *entry, bytes *output)
{
    size_t values = raw_value_count(entry->example[0]);
    size_t attributes = raw_attribute_count(entry->example[0]);
    const uint64_t *example = entry->example + RAW_PREFIX_WORDS;
    const uint64_t *masks = words->masks.at + entry->first_mask;
    bytes_put_varint(output, values);
    bytes_put_varint(output, attributes);
    for (size_t i = 0; i < values; i++)
        put_word(output, example[i], masks[i]);
    for (size_t i = values; i < values + 2 * attributes; i += 2) {
        bytes_put_varint(output, (uint32_t)example[i]);
        bytes_put_varint(output, example[i] >> 32);
        put_word(output, example[i + 1], masks[i + 1]);
    }
    if (entry->group != NO_GROUP)
        bytes_put_varint(output, entry->group);
}

void dictionary_put(const dictionary *words, bytes *output)
{
    bytes_put_varint(output, words->symbols.count);
    for (size_t i = 0; i < words->symbols.count; i++) {
        const symbol *entry = &words->symbols.at[i];
        uint64_t head = entry->example[0];
        bytes_put_varint(output, raw_kind(head));
        if (raw_tag(head) == RAW_GENERAL) {
            put_general(words, entry, output);
            continue;
        }
        bytes_put_varint(output, 1);
        bytes_put_varint(output, 0);
        put_word(output, raw_short_region(head), UINT64_MAX);
    }
}
