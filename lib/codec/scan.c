#include "codec/scan.h"

#include "codec/kernel.h"
#include "schema/descriptors.h"

static void forget_chunk(scan *events)
{
    for (size_t i = 0; i < events->words.symbols.count; i++)
        events->short_keys[events->words.symbols.at[i].recent_slot] = 0;
    for (size_t i = 0; events->words.masks.at && i < RECENT_GENERAL; i++)
        events->recent_general[i].head = 0;
    dictionary_clear(&events->words);
}

static __attribute__((noinline)) bool remember_short(scan *events, const uint64_t *event)
{
    uint32_t number = dictionary_find(&events->words, event);
    if (number == NO_SYMBOL)
        return false;
    symbol *entry = &events->words.symbols.at[number];
    size_t slot = entry->recent_slot = *event % RECENT_SHORT;
    events->short_keys[slot] = raw_short_key(*event);
    events->short_symbols[slot] = (uint16_t)number;
    return true;
}

static uint8_t move_of(uint32_t kind)
{
    return kind == TARC_EVENT_ENTER ? RAW_ENTER : kind == TARC_EVENT_LEAVE ? RAW_LEAVE : 0;
}

static inline struct recent_general *general_slot(scan *events, const uint64_t *event,
                                                  uint64_t *telling)
{
    *telling = event[events->telling_word[(uint16_t)event[0] >> 2]];
    return &events->recent_general[(event[0] * 5 + *telling) % RECENT_GENERAL];
}

static __attribute__((noinline)) const struct recent_general *
remember_general(scan *events, const uint64_t *event)
{
    uint64_t telling;
    const dictionary *words = &events->words;
    struct recent_general *slot = general_slot(events, event, &telling);
    if (slot->head == ~event[0] &&
        dictionary_matches(words, &words->symbols.at[slot->symbol], event))
        return slot;
    uint32_t number = dictionary_find(&events->words, event);
    if (number == NO_SYMBOL)
        return NULL;
    const symbol *entry = &words->symbols.at[number];
    const uint64_t *masks = words->masks.at + entry->first_mask;
    const tarc_kind *kind = builtin_kinds[raw_kind(event[0])];
    size_t count = raw_general_words(event[0]), first = 0, others = 0;
    uint16_t places[2] = {0};
    for (size_t i = 0; i < count - RAW_PREFIX_WORDS; i++) {
        if (masks[i] && first == 0 && kind && i < kind->field_count)
            first = RAW_PREFIX_WORDS + i;
        else if (masks[i] && others++ < 2)
            places[others - 1] = (uint16_t)(RAW_PREFIX_WORDS + i);
    }
    events->telling_word[raw_kind(event[0])] = (uint8_t)first;
    slot = general_slot(events, event, &telling);
    *slot = (struct recent_general){others > 2 ? ~event[0] : event[0],    telling,
                                    {event[places[0]], event[places[1]]}, {places[0], places[1]},
                                    (uint16_t)(entry->group + 1),         (uint16_t)number,
                                    move_of(raw_kind(event[0]))};
    return slot;
}

/* Two other words need no loop, and cover an Enter that has a task and its parent as attributes.
 * NULL if memory ran out. */
static inline __attribute__((always_inline)) const struct recent_general *
find_general(scan *events, const uint64_t *event)
{
    uint64_t telling;
    const struct recent_general *slot = general_slot(events, event, &telling);
    bool found = slot->head == event[0] && slot->telling == telling &&
                 event[slot->places[0]] == slot->others[0] &&
                 event[slot->places[1]] == slot->others[1];
    return __builtin_expect(found, 1) ? slot : remember_general(events, event);
}

/* False unless it is a short event whose symbol is at hand. Turned so, the word has its key on top,
 * and with the right key taken away only the step is left. */
static inline __attribute__((always_inline)) bool take_short(scan *restrict events, uint64_t head,
                                                             size_t index)
{
    size_t slot = head % RECENT_SHORT;
    uint64_t step = (raw_short_key(head) | head >> RAW_STEP_SHIFT) ^ events->short_keys[slot];
    if (step >= 1u << RAW_STEP_BITS)
        return false;
    events->symbols[index] = events->short_symbols[slot];
    events->steps[index] = (uint32_t)step;
    events->moves[index] = (uint8_t)head;
    return true;
}

enum { BLOCK = 32 };

/* Takes whole blocks of such events, and returns where it stopped. One event at a time, the stores
 * are the bottleneck: here four symbols share one, and the rest are vectors. */
static inline __attribute__((always_inline)) size_t
take_blocks(scan *restrict events, const uint64_t *restrict words, size_t at, size_t end)
{
    for (; at + BLOCK <= end; at += BLOCK) {
        for (size_t four = at; four < at + BLOCK; four += 4) {
            uint64_t symbols = 0, differing = 0;
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                size_t slot = words[four + i] % RECENT_SHORT;
                differing |= raw_short_key(words[four + i]) ^ events->short_keys[slot];
                symbols |= (uint64_t)events->short_symbols[slot] << 16 * i;
            }
            if (differing)
                return at;
            memcpy(events->symbols + four, &symbols, sizeof symbols);
        }
        for (size_t i = 0; i < BLOCK; i++) {
            events->steps[at + i] = (uint32_t)(words[at + i] >> RAW_STEP_SHIFT);
            events->moves[at + i] = (uint8_t)words[at + i];
        }
    }
    return at;
}

/* Leaves `count` at zero if memory ran out. */
KERNEL(take_events, (scan *restrict events, const uint64_t *restrict words, size_t word_count),
       (events, words, word_count))
{
    /* Event `count` is at shifted[count]: both move on past the values of a general event. */
    const uint64_t *shifted = words;
    size_t count = 0, end = word_count, general_count = 0;
    uint64_t step_bits = 0;
    while (count < end) {
        uint64_t head = shifted[count];
        if (raw_tag(head) == RAW_GENERAL) {
            const uint64_t *event = shifted + count;
            const struct recent_general *found = find_general(events, event);
            if (!found)
                return;
            events->general_words[general_count] = (uint16_t)(event - words);
            events->general_groups[general_count++] = found->group;
            step_bits |= event[1];
            events->symbols[count] = found->symbol;
            events->moves[count] = found->move;
            events->steps[count++] = (uint32_t)event[1];
            shifted += raw_general_words(head) - 1;
            end -= raw_general_words(head) - 1;
            continue;
        }
        if (!take_short(events, head, count)) {
            if (!remember_short(events, shifted + count))
                return;
            continue;
        }
        size_t stop = count + BLOCK < end ? count + BLOCK : end;
        while (++count < stop && take_short(events, shifted[count], count))
            continue;
        if (count == stop)
            count = take_blocks(events, shifted, count, end);
    }
    events->count = count;
    events->general_count = general_count;
    events->step_bits = step_bits;
}

bool scan_events(scan *events, const uint64_t *words, size_t word_count)
{
    forget_chunk(events);
    events->count = 0;
    take_events(events, words, word_count);
    return events->count > 0;
}

void scan_long_steps(const scan *events, const uint64_t *words, uint64_t *steps)
{
    for (size_t i = 0; i < events->count; i++)
        steps[i] = events->steps[i];
    for (size_t i = 0, further = 0; i < events->general_count; i++) {
        const uint64_t *event = words + events->general_words[i];
        steps[events->general_words[i] - further] = event[1];
        further += raw_general_words(event[0]) - 1;
    }
}

void scan_round_steps(const scan *events, uint64_t base_time, uint64_t unit, uint64_t *steps)
{
    uint64_t time = base_time, previous = time / unit;
    for (size_t i = 0; i < events->count; i++) {
        uint64_t units = (time += steps[i]) / unit - previous;
        previous += units;
        steps[i] = units * unit;
    }
}

KERNEL(add_steps, (const uint32_t *steps, size_t count, uint64_t *time), (steps, count, time))
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += steps[i];
    *time += sum;
}

typedef struct {
    const uint32_t *steps;
    const uint64_t *long_steps;
    size_t next;
    uint64_t time;
    time_range seen;
} time_walk;

/* Moves on to the time of event `end` - 1. */
static void walk_to(time_walk *walk, size_t end)
{
    uint64_t time = walk->time;
    if (!walk->long_steps && end > walk->next) {
        add_steps(walk->steps + walk->next, end - walk->next, &time);
        if (time >= walk->time) {
            time_range range = {walk->time + walk->steps[walk->next], time};
            walk->seen = time_range_union(walk->seen, range);
            walk->time = time;
            walk->next = end;
        }
    }
    for (; walk->next < end; walk->next++) {
        walk->time += walk->long_steps ? walk->long_steps[walk->next] : walk->steps[walk->next];
        walk->seen = time_range_union(walk->seen, (time_range){walk->time, walk->time});
    }
}

/* Walks back from the end, eight events at a time while the Leaves behind them match all their
 * Enters. Returns how many Enters stay open, and in *closed the Leaves of earlier chunks' calls. */
static size_t find_open_enters(scan *events, size_t *closed)
{
    const uint64_t ones = UINT64_MAX / 255, ramp = 0x0807060504030201;
    size_t open = 0, leaves = 0;
    for (size_t end = events->count; end > 0;) {
        for (; end >= 8; end -= 8) {
            uint64_t moves = __builtin_bswap64(load_u64(events->moves + end - 8));
            /* Byte n: the Enters less the Leaves among the last n + 1, plus n + 1. */
            uint64_t sums = ((moves & ones) + (~moves >> 1 & ones)) * ones;
            if (leaves < 8 && (sums + (127 - leaves) * ones - ramp) & 128 * ones)
                break;
            leaves += 8 - (sums >> 56);
        }
        for (size_t first = end > 8 ? end - 8 : 0; end > first;) {
            unsigned move = raw_tag(events->moves[--end]);
            if (move == RAW_ENTER && leaves == 0)
                events->open_enters[open++] = (uint16_t)end;
            else
                leaves += (size_t)((move == RAW_LEAVE) - (move == RAW_ENTER));
        }
    }
    *closed = leaves;
    return open;
}

bool scan_follow_times(scan *events, const uint64_t *long_steps, uint64_t base_time,
                       region_stack *stack, time_range *times)
{
    time_walk walk = {events->steps, long_steps, 0, base_time, NO_TIMES};
    size_t closed, open = find_open_enters(events, &closed);
    stack_pop(stack, closed);
    while (open > 0) {
        size_t index = events->open_enters[--open];
        const uint64_t *event = events->words.symbols.at[events->symbols[index]].example;
        walk_to(&walk, index + 1);
        bool general = raw_tag(event[0]) == RAW_GENERAL;
        if (!stack_push(stack, walk.time,
                        general ? event[RAW_PREFIX_WORDS] : raw_short_region(*event)))
            return false;
    }
    walk_to(&walk, events->count);
    *times = walk.seen;
    return true;
}
