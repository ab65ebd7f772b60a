/* Usage: codec DIRECTORY FIRST_SEED COUNT
 * Each seed makes a stream of events of a character of its own. Whatever kernels write and read it,
 * the same events must come back, from any position and with the right stack; and both sets of
 * kernels must write as many bytes, whatever the program has done to its floating-point unit.
 * Prints the number of events. */
#include "codec/kernel.h"
#include "common.h"

#include <fenv.h>

enum { MOST_STREAM_WORDS = 400000, MOST_EVENTS = 70000, STYLES = 13, SEEKS = 6 };

typedef struct {
    uint64_t random;
    tarc_options options;
    bool closes;
    unsigned time_style, value_styles[7];
    uint64_t regions, general_in_64, kinds, attributes_in_64, enter_in_64, flush_every, period;
    uint64_t time;
    size_t count, word_count;
    tarc_event events[MOST_EVENTS];
    uint64_t words[MOST_STREAM_WORDS + TARC_MAX_EVENT_VALUES + 2 * TARC_MAX_ATTRIBUTES];
} stream;

#define ONE_OF(work, ...)                                                                          \
    ((const uint64_t[]){                                                                           \
        __VA_ARGS__})[random_below(&(work)->random, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))]

static bool chance(stream *work, uint64_t in_64)
{
    return random_below(&work->random, 64) < in_64;
}

static uint64_t any_width(stream *work, unsigned most_bits)
{
    uint64_t bits = random_next(&work->random);
    return bits >> (63 - random_below(&work->random, most_bits));
}

static uint64_t make_number(stream *work, unsigned style)
{
    uint64_t index = work->count;
    switch (style) {
    case 0:
        return work->period;
    case 1:
        return random_below(&work->random, 4);
    case 2:
        return index * work->period;
    case 3:
        return any_width(work, 64);
    case 4:
        return any_width(work, 24) * work->period;
    case 5:
        return scramble(index % work->period) % 100000;
    case 6:
        return tarc_double_to_bits((double)index / 3);
    case 7:
        return (UINT64_C(1) << random_below(&work->random, 64)) - random_below(&work->random, 2);
    case 9:
        return tarc_double_to_bits((double)((int64_t)any_width(work, 20) - 500) / 100);
    case 10: /* among them NaNs, infinities and subnormals */
        return chance(work, 4)
                   ? any_width(work, 64) | ONE_OF(work, 0, UINT64_C(0x7ff) << 52, UINT64_C(1) << 63)
                   : tarc_double_to_bits((double)(index + any_width(work, 8)) / 1e3);
    case 11:
        return UINT64_C(1000000000000) + (random_next(&work->random) >> (work->period % 40 + 8));
    case 12:
        return (UINT64_C(1) << 50) +
               (chance(work, 1) ? 0 - any_width(work, 45) : any_width(work, 7));
    default:
        return index % 5000 == 4999 ? 0 - any_width(work, 40) : 200 + any_width(work, 9);
    }
}

static const tarc_kind *pick_kind(stream *work)
{
    if (!chance(work, work->general_in_64))
        return tarc_kind_of(chance(work, work->enter_in_64) ? TARC_EVENT_ENTER : TARC_EVENT_LEAVE);
    for (uint64_t pick = random_below(&work->random, work->kinds) + work->period;;) {
        const tarc_kind *kind = tarc_kind_of((pick = scramble(pick + 1)) % TARC_KIND_LIMIT);
        if (kind && kind->flags & TARC_KIND_EVENT)
            return kind;
    }
}

static uint32_t pick_count(stream *work, uint32_t most)
{
    bool extreme = random_below(&work->random, 500) == 0;
    return extreme || most < 3 ? most : (uint32_t)random_below(&work->random, 4);
}

static void add_event(stream *work)
{
    const tarc_kind *kind = pick_kind(work);
    uint32_t most_items =
        kind->item_width ? (TARC_MAX_EVENT_VALUES - kind->field_count) / kind->item_width : 0;
    tarc_event event = {
        .time = work->time += make_number(work, work->time_style),
        .kind = kind->number,
        .item_count = pick_count(work, kind->max_items < most_items ? kind->max_items : most_items),
        .attribute_count =
            chance(work, work->attributes_in_64) ? pick_count(work, TARC_MAX_ATTRIBUTES) : 0};
    uint64_t *values = work->words + work->word_count;
    size_t count = kind->field_count + event.item_count * kind->item_width;
    for (size_t i = 0; i < count; i++)
        values[i] =
            tarc_value_at(kind, values, values + kind->field_count, i).space == TARC_SPACE_REGION
                ? random_below(&work->random, work->regions)
                : make_number(work, work->value_styles[(kind->number + i) % 7]);
    for (size_t i = 0; i < event.attribute_count; i++) {
        tarc_attribute attribute = {(tarc_id)make_number(work, work->value_styles[0]),
                                    (uint32_t)((work->period + i) % 30),
                                    make_number(work, work->value_styles[1 + i % 6])};
        memcpy(values + count + 2 * i, &attribute, sizeof attribute);
    }
    event.fields = values;
    event.items = values + kind->field_count;
    event.attributes = (const tarc_attribute *)(values + count);
    work->word_count += count + 2 * event.attribute_count;
    work->events[work->count++] = event;
}

static void make_stream(stream *work, uint64_t seed)
{
    work->random = seed;
    work->count = work->word_count = 0;
    work->options = (tarc_options){.caller_ids = true, .clock = TARC_CLOCK_CALLER};
    work->options.effort = chance(work, 8) ? TARC_EFFORT_HIGHEST : TARC_EFFORT_DEFAULT;
    work->options.buffer_bytes = ONE_OF(work, 4096, 32768, 0, 1 << 20);
    work->closes = chance(work, 48);
    work->time_style = (unsigned)ONE_OF(work, 0, 1, 2, 3, 4, 4, 5, 7, 8, 8, 8, 11);
    for (size_t i = 0; i < COUNT_OF(work->value_styles); i++)
        work->value_styles[i] = (unsigned)random_below(&work->random, STYLES);
    work->regions = ONE_OF(work, 1, 5, 130, 300, 100000, UINT64_C(1) << 32);
    work->general_in_64 = ONE_OF(work, 0, 1, 16, 64);
    work->kinds = ONE_OF(work, 1, 4, 1000);
    work->attributes_in_64 = ONE_OF(work, 0, 0, 2, 64);
    work->enter_in_64 = ONE_OF(work, 20, 32, 32, 44);
    work->flush_every = chance(work, 16) ? 1 + any_width(work, 12) : UINT64_MAX;
    work->period = 1 + any_width(work, 10);
    work->time = chance(work, 16) ? random_next(&work->random) : 0;
    uint64_t count = chance(work, 8) ? MOST_EVENTS : 1 + any_width(work, 13);
    if (work->options.effort == TARC_EFFORT_HIGHEST || work->flush_every < 100)
        count = 1 + count % 3000;
    while (work->count < count && work->word_count < MOST_STREAM_WORDS)
        add_event(work);
}

/* In a process of its own, which need not close. */
static void write_stream(const stream *work, const char *path, bool with_avx2)
{
    remove_tree(path);
    if (!continue_in_child())
        return;
    kernels_may_use_avx2 = with_avx2;
    int rounding = with_avx2 ? FE_UPWARD : FE_TONEAREST;
    REQUIRE(fesetround(rounding) == 0 && feclearexcept(FE_ALL_EXCEPT) == 0);
    if (with_avx2)
        feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW); /* not every CPU can */
    tarc_archive *archive;
    MUST(tarc_open(path, &work->options, &archive));
    tarc_writer *writer = tarc_writer_open(archive, 0);
    for (size_t i = 0; i < work->count; i++) {
        MUST(tarc_write(writer, &work->events[i]));
        if ((i + 1) % work->flush_every == 0)
            MUST(tarc_writer_flush(writer));
    }
    REQUIRE(tarc_writer_events(writer) == work->count);
    if (work->closes)
        MUST(tarc_close(archive));
    REQUIRE(fegetround() == rounding && !fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
    _exit(0);
}

static bool same_bytes(const void *left, const void *right, size_t size)
{
    return size == 0 || memcmp(left, right, size) == 0;
}

static void expect_events(const stream *work, tarc_cursor *cursor, size_t first, size_t end)
{
    for (const tarc_event *due = work->events + first; due < work->events + end; due++) {
        const tarc_event *event = tarc_cursor_next(cursor);
        const tarc_kind *kind = tarc_kind_of(due->kind);
        REQUIRE(event && event->time == due->time && event->kind == due->kind &&
                event->item_count == due->item_count &&
                event->attribute_count == due->attribute_count);
        REQUIRE(same_bytes(event->fields, due->fields, kind->field_count * sizeof(uint64_t)));
        REQUIRE(same_bytes(event->items, due->items,
                           due->item_count * kind->item_width * sizeof(uint64_t)));
        REQUIRE(same_bytes(event->attributes, due->attributes,
                           due->attribute_count * sizeof(tarc_attribute)));
    }
    REQUIRE(end < work->count || !tarc_cursor_next(cursor));
    MUST(tarc_cursor_status(cursor));
}

static void expect_position(const stream *work, tarc_cursor *cursor, size_t index)
{
    static const tarc_event *entered[MOST_EVENTS];
    size_t due_depth = 0, depth;
    for (const tarc_event *event = work->events; event < work->events + index; event++)
        if (event->kind == TARC_EVENT_ENTER)
            entered[due_depth++] = event;
        else if (event->kind == TARC_EVENT_LEAVE && due_depth > 0)
            due_depth--;
    const tarc_open_region *regions;
    MUST(tarc_cursor_stack(cursor, 0, &regions, &depth));
    REQUIRE(depth == (due_depth < TARC_MAX_STACK_DEPTH ? due_depth : TARC_MAX_STACK_DEPTH));
    for (size_t i = 0; i < depth; i++)
        REQUIRE(regions[i].entered == entered[i]->time &&
                regions[i].region == entered[i]->fields[0]);
    expect_events(work, cursor, index, index + 20 < work->count ? index + 20 : work->count);
}

static void check_seeks(stream *work, tarc_cursor *cursor)
{
    for (int i = 0; i < SEEKS; i++) {
        size_t index = i == 0 ? work->count : random_below(&work->random, work->count);
        MUST(tarc_cursor_seek_tail(cursor, work->count - index));
        expect_position(work, cursor, index);
        uint64_t time = work->events[random_below(&work->random, work->count)].time + (i % 2);
        for (index = 0; index < work->count && work->events[index].time < time;)
            index++;
        MUST(tarc_cursor_seek(cursor, time));
        expect_position(work, cursor, index);
    }
}

/* Returns the size of the frames. */
static uint64_t read_stream(stream *work, const char *path, bool with_avx2)
{
    kernels_may_use_avx2 = with_avx2;
    REQUIRE(fesetround(with_avx2 ? FE_DOWNWARD : FE_TONEAREST) == 0);
    tarc_reader *reader;
    tarc_cursor *cursor;
    MUST(tarc_reader_open(path, &reader));
    MUST(tarc_cursor_open(reader, NULL, 0, TARC_RAW_IDS | TARC_RAW_TIMES, &cursor));
    expect_events(work, cursor, 0, work->count);
    check_seeks(work, cursor);
    tarc_cursor_close(cursor);
    uint64_t least = UINT64_MAX, greatest = 0;
    for (const tarc_event *event = work->events; event < work->events + work->count; event++) {
        least = event->time < least ? event->time : least;
        greatest = event->time > greatest ? event->time : greatest;
    }
    tarc_location_info location = *tarc_reader_location(reader, 0);
    REQUIRE(location.events == work->count && location.first_time == least &&
            location.last_time == greatest);
    MUST(tarc_reader_check(reader));
    REQUIRE(!tarc_reader_problem(reader, work->closes ? 0 : 1));
    tarc_reader_close(reader);
    REQUIRE(fesetround(FE_TONEAREST) == 0);
    return location.bytes;
}

int main(int argc, char **argv)
{
    static stream work;
    REQUIRE(argc == 4 && chdir(argv[1]) == 0);
    uint64_t events = 0, first = number_of(argv[2]);
    for (uint64_t seed = first; seed < first + number_of(argv[3]); seed++) {
        fprintf(stderr, "seed %" PRIu64 "\n", seed);
        make_stream(&work, seed);
        write_stream(&work, "vector.tarc", true);
        write_stream(&work, "scalar.tarc", false);
        REQUIRE(read_stream(&work, "vector.tarc", false) ==
                read_stream(&work, "scalar.tarc", true));
        events += work.count;
    }
    printf("%" PRIu64 "\n", events);
    return 0;
}
