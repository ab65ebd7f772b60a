#include "codec/scan.h"

#include "codec/kernel.h"

static void forget_chunk(scan *events)
{
    for (size_t i = 0; i < events->words.symbols.count; i++)
        events->recent[events->words.symbols.at[i].recent_slot].head = 0;
    dictionary_clear(&events->words);
    events->general_count = 0;
    events->has_long_step = false;
}

/* A general event usually has the symbol of the last one of its kind. */
static inline uint32_t find_general(scan *events, const uint64_t *event)
{
    uint16_t *guess = &events->recent_by_kind[raw_kind(event[0])];
    if (*guess < events->words.symbols.count &&
        dictionary_matches(&events->words, &events->words.symbols.at[*guess], event))
        return *guess;
    uint32_t number = dictionary_find(&events->words, event);
    *guess = (uint16_t)number;
    return number;
}

static __attribute__((noinline)) bool remember_short(scan *events, const uint64_t *event)
{
    uint32_t number = dictionary_find(&events->words, event), head = (uint32_t)event[0];
    if (number == NO_SYMBOL)
        return false;
    events->words.symbols.at[number].recent_slot = head % RECENT_SLOTS;
    events->recent[head % RECENT_SLOTS] =
        (struct recent_symbol){head, (uint16_t)number, raw_tag(head) == RAW_ENTER ? 1 : -1};
    return true;
}

bool scan_events(scan *events, const uint64_t *words, size_t word_count)
{
    forget_chunk(events);
    uint16_t *entered_at = events->entered_at + MAX_CHUNK_WORDS;
    ptrdiff_t depth = 0, least_depth = 0;
    size_t count = 0;
    for (const uint64_t *at = words, *end = words + word_count; at < end;) {
        uint64_t head = *at;
        const struct recent_symbol *recent = &events->recent[head % RECENT_SLOTS];
        /* Whatever the event: above the innermost open region, this does no harm. */
        entered_at[depth] = (uint16_t)count;
        if (__builtin_expect(recent->head == (uint32_t)head, 1)) {
            events->symbols[count] = recent->symbol;
            events->steps[count++] = (uint32_t)(head >> 32);
            depth += recent->depth_change;
            at++;
        } else if (raw_tag(head) == RAW_GENERAL) {
            uint32_t number = find_general(events, at);
            if (number == NO_SYMBOL)
                return false;
            const symbol *entry = &events->words.symbols.at[number];
            events->general[events->general_count++] =
                (struct general_event){(uint16_t)count, (uint16_t)(at - words)};
            events->has_long_step |= at[1] >> 32 != 0;
            events->symbols[count] = (uint16_t)number;
            events->steps[count++] = (uint32_t)at[1];
            depth += entry->depth_change;
            at += raw_general_words(head);
        } else if (!remember_short(events, at)) {
            return false;
        }
        least_depth = depth < least_depth ? depth : least_depth;
    }
    events->count = count;
    events->depth = depth;
    events->least_depth = least_depth;
    return true;
}

void scan_long_steps(const scan *events, const uint64_t *words, uint64_t *steps)
{
    for (size_t i = 0; i < events->count; i++)
        steps[i] = events->steps[i];
    for (size_t i = 0; i < events->general_count; i++)
        steps[events->general[i].index] = words[events->general[i].word + 1];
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

bool scan_follow_times(const scan *events, const uint64_t *long_steps, uint64_t base_time,
                       region_stack *stack, time_range *times)
{
    time_walk walk = {events->steps, long_steps, 0, base_time, NO_TIMES};
    stack_pop(stack, (uint64_t)-events->least_depth);
    for (ptrdiff_t depth = events->least_depth; depth < events->depth; depth++) {
        size_t index = events->entered_at[MAX_CHUNK_WORDS + depth];
        const uint64_t *event = events->words.symbols.at[events->symbols[index]].example;
        walk_to(&walk, index + 1);
        bool general = raw_tag(event[0]) == RAW_GENERAL;
        if (!stack_push(stack, walk.time,
                        general ? event[RAW_PREFIX_WORDS] : (uint32_t)*event >> 2))
            return false;
    }
    walk_to(&walk, events->count);
    *times = walk.seen;
    return true;
}
