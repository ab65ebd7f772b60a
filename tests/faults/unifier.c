/* Usage: unifier DIRECTORY FIRST_SEED COUNT
 * Each seed makes a universe of definitions that refer to each other. Ranks define parts of it,
 * each in its own order and under its own ids, and then refer to those in events. However the
 * archive is put together, each thing that any rank defined must be there once, after all that it
 * refers to, and each event must still mean its thing. Prints the number of definitions. */
#include "sockets.h"

#include <pthread.h>

enum { MOST_THINGS = 120, MOST_RANKS = 7, MOST_VALUES = 16, NONE = -1 };
enum { TOGETHER, JOINED, REINDEXED, UNFINISHED, DECLARED, WAYS };

typedef struct {
    const tarc_kind *kind;
    uint32_t item_count;
    size_t value_count;
    uint64_t values[MOST_VALUES];
    int referred[MOST_VALUES]; /* the thing that a value refers to, or NONE */
    char text[16];
    uint64_t meaning; /* equal for things that must be unified */
} thing;

static thing things[MOST_THINGS];
static size_t thing_count;
static uint32_t rank_count;
static uint64_t seed;
static int way;
static sockets lines;

static const char ARCHIVE[] = "a.tarc";

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return scramble(scramble(hash + 1) ^ value);
}

static uint64_t hash_text(const char *text)
{
    return tarc_key_derive((tarc_key){0}, text, strlen(text)).low;
}

/* Kinds that events can refer to through an attribute, and those that they build on. */
static const tarc_kind *pick_kind(uint64_t *random)
{
    static const uint32_t kinds[] = {TARC_DEFINITION_STRING,
                                     TARC_DEFINITION_STRING,
                                     TARC_DEFINITION_REGION,
                                     TARC_DEFINITION_ATTRIBUTE,
                                     TARC_DEFINITION_PARAMETER,
                                     TARC_DEFINITION_SYSTEM_TREE_NODE,
                                     TARC_DEFINITION_METRIC_MEMBER,
                                     TARC_DEFINITION_METRIC_CLASS,
                                     TARC_DEFINITION_CALLING_CONTEXT,
                                     TARC_DEFINITION_CALLPATH,
                                     TARC_DEFINITION_SOURCE_CODE_LOCATION,
                                     TARC_DEFINITION_COMM,
                                     TARC_DEFINITION_RMA_WIN,
                                     TARC_DEFINITION_IO_REGULAR_FILE,
                                     TARC_DEFINITION_IO_DIRECTORY};
    return tarc_kind_of(kinds[random_below(random, COUNT_OF(kinds))]);
}

static int pick_referred(uint64_t *random, tarc_space space)
{
    for (size_t i = 0, start = random_below(random, thing_count); i < thing_count; i++)
        if (things[(start + i) % thing_count].kind->space == space)
            return (int)((start + i) % thing_count);
    return NONE;
}

/* Values are few, so that many things are the same as another, or differ in one place. */
static void add_thing(uint64_t *random)
{
    thing made = {.kind = pick_kind(random), .referred = {NONE}};
    const tarc_kind *kind = made.kind;
    made.item_count = kind->item_width ? (uint32_t)random_below(random, 3) : 0;
    made.value_count = kind->field_count + made.item_count * kind->item_width;
    if (kind->flags & TARC_KIND_TEXT)
        snprintf(made.text, sizeof made.text, "%.*s", (int)random_below(random, 6), "näme");
    made.meaning = mix(kind->number, hash_text(made.text));
    for (size_t i = 1; i < made.value_count; i++) {
        tarc_space space =
            tarc_value_at(kind, made.values, made.values + kind->field_count, i).space;
        made.referred[i] = space == TARC_SPACE_NONE ? NONE : pick_referred(random, space);
        made.values[i] =
            space == TARC_SPACE_NONE ? random_below(random, 8) == 0 : tarc_space_undefined(space);
        made.meaning =
            mix(made.meaning,
                made.referred[i] == NONE ? made.values[i] : things[made.referred[i]].meaning);
    }
    things[thing_count++] = made;
}

static bool is_wanted(uint32_t rank, size_t index)
{
    return mix(mix(seed, rank), index) % 3 == 0;
}

typedef struct {
    tarc_archive *archive;
    uint32_t rank;
    uint64_t ids[MOST_THINGS];
    bool known[MOST_THINGS];
} definer;

/* A caller with ids of its own declares a thing in front of what that refers to. */
static uint64_t define(definer *work, int index) // NOLINT(misc-no-recursion)
{
    if (work->known[index])
        return work->ids[index];
    thing copy = things[index];
    tarc_definition definition = {copy.kind->number, copy.item_count, copy.values,
                                  copy.values + copy.kind->field_count, copy.text};
    work->known[index] = true;
    copy.values[0] = work->ids[index];
    for (size_t i = 1; i < copy.value_count; i++)
        if (copy.referred[i] != NONE)
            copy.values[i] =
                way == DECLARED ? work->ids[copy.referred[i]] : define(work, copy.referred[i]);
    MUST(way == DECLARED ? tarc_declare(work->archive, &definition)
                         : tarc_define(work->archive, &definition, &(tarc_key){(uint64_t)index, 1},
                                       &work->ids[index]));
    for (size_t i = 1; i < copy.value_count; i++)
        if (copy.referred[i] != NONE)
            define(work, copy.referred[i]);
    return work->ids[index];
}

/* An event's time is the number of the thing that it refers to. */
static void *run_rank(void *number)
{
    definer work = {.rank = (uint32_t)(uintptr_t)number};
    tarc_collective collective = sockets_collective(&lines, work.rank);
    tarc_options options = {.collective = way == TOGETHER ? &collective : NULL,
                            .rank = work.rank,
                            .size = rank_count,
                            .join = way != TOGETHER,
                            .caller_ids = way == DECLARED,
                            .clock = TARC_CLOCK_CALLER};
    MUST(tarc_open(ARCHIVE, &options, &work.archive));
    tarc_writer *writer = tarc_writer_open(
        work.archive,
        way == DECLARED ? 0 : tarc_location(work.archive, "rank", TARC_LOCATION_TYPE_CPU_THREAD));
    uint64_t random = mix(seed, work.rank);
    for (size_t i = 0; i < thing_count; i++)
        work.ids[i] = (i * 37 + work.rank) % 127;
    if (way == DECLARED)
        MUST(tarc_declare(work.archive, &(tarc_definition){TARC_DEFINITION_STRING, 0,
                                                           &(uint64_t){200}, NULL, "rank"}));
    for (size_t i = 0, step = 127 + 4 * random_below(&random, 2); i < thing_count; i++) {
        size_t index = (i * step + work.rank) % thing_count;
        if (!is_wanted(work.rank, index))
            continue;
        tarc_space space = things[index].kind->space;
        tarc_attribute attribute = {TARC_NO_ID, TARC_TYPE_STRING + space,
                                    define(&work, (int)index)};
        if (space <= TARC_SPACE_LOCATION_GROUP)
            MUST(tarc_write(writer, &(tarc_event){.time = index,
                                                  .kind = TARC_EVENT_OMP_JOIN,
                                                  .attributes = &attribute,
                                                  .attribute_count = 1}));
    }
    if (way != UNFINISHED)
        MUST(tarc_close(work.archive));
    return NULL;
}

static void write_archive(void)
{
    remove_tree(ARCHIVE);
    if (!continue_in_child())
        return;
    sockets_open(&lines, rank_count);
    pthread_t ranks[MOST_RANKS] = {0};
    for (uintptr_t rank = 0; rank < rank_count; rank++)
        REQUIRE(pthread_create(&ranks[rank], NULL, run_rank, (void *)rank) == 0);
    for (size_t rank = 0; rank < rank_count; rank++)
        pthread_join(ranks[rank], NULL);
    if (way == REINDEXED)
        MUST(tarc_reindex(ARCHIVE));
    _exit(0);
}

/* Whether a unified definition is that thing, through all its references. */
static bool means(tarc_reader *reader, const tarc_definition *found, int index) // NOLINT
{
    const thing *due = &things[index];
    if (!found || found->kind != due->kind->number || found->item_count != due->item_count ||
        (found->text && strcmp(found->text, due->text) != 0))
        return false;
    for (size_t i = 1; i < due->value_count; i++) {
        tarc_value value = tarc_value_at(due->kind, found->fields, found->items, i);
        if (due->referred[i] == NONE
                ? value.bits != due->values[i]
                : !means(reader, tarc_reader_find(reader, value.space, value.bits),
                         due->referred[i]))
            return false;
    }
    return true;
}

static void check_order(tarc_reader *reader)
{
    uint64_t next_id[TARC_SPACE_WORLD + 1] = {0};
    const tarc_definition *definition;
    for (size_t index = 0; (definition = tarc_reader_definition(reader, index)); index++) {
        const tarc_kind *kind = tarc_kind_of(definition->kind);
        size_t count = kind->field_count + definition->item_count * kind->item_width;
        for (size_t i = kind->space != TARC_SPACE_NONE; i < count; i++) {
            tarc_value value = tarc_value_at(kind, definition->fields, definition->items, i);
            REQUIRE(value.space == TARC_SPACE_NONE || value.bits < next_id[value.space] ||
                    value.bits == tarc_space_undefined(value.space));
        }
        REQUIRE(kind->space == TARC_SPACE_NONE || definition->fields[0] == next_id[kind->space]++);
    }
}

static void mark(bool *defined, int index) // NOLINT(misc-no-recursion)
{
    for (size_t i = 1; i < things[index].value_count; i++)
        if (things[index].referred[i] != NONE && !defined[things[index].referred[i]])
            mark(defined, things[index].referred[i]);
    defined[index] = true;
}

/* Identity kinds are one for each key, which a caller with its own ids has for each rank. */
static void check_each_is_there_once(tarc_reader *reader)
{
    uint64_t copies[MOST_THINGS] = {0};
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        bool defined[MOST_THINGS] = {false};
        for (size_t i = 0; i < thing_count; i++)
            if (is_wanted(rank, i))
                mark(defined, (int)i);
        for (size_t i = 0; i < thing_count; i++)
            copies[i] = way == DECLARED ? copies[i] + defined[i] : copies[i] || defined[i];
    }
    for (size_t i = 0; i < thing_count; i++) {
        uint64_t due = 0, found = 0;
        for (size_t j = 0; j < thing_count; j++)
            due += things[j].meaning == things[i].meaning ? copies[j] : 0;
        const tarc_definition *definition;
        for (size_t j = 0; due > 0 && (definition = tarc_reader_definition(reader, j)); j++)
            found += means(reader, definition, (int)i);
        REQUIRE(found == (things[i].kind->flags & TARC_KIND_IDENTITY ? due : due > 0));
    }
}

static void check_events(tarc_reader *reader)
{
    uint64_t due = 0;
    for (uint32_t rank = 0; rank < rank_count; rank++)
        for (size_t i = 0; i < thing_count; i++)
            due += is_wanted(rank, i) && things[i].kind->space <= TARC_SPACE_LOCATION_GROUP;
    tarc_cursor *cursor;
    MUST(tarc_cursor_open(reader, NULL, 0, 0, &cursor));
    for (const tarc_event *event; (event = tarc_cursor_next(cursor)); due--) {
        tarc_value value = tarc_attribute_value(event->attributes);
        REQUIRE(is_wanted(tarc_reader_find_location(reader, event->location)->rank, event->time));
        REQUIRE(means(reader, tarc_reader_find(reader, value.space, value.bits), (int)event->time));
    }
    REQUIRE(due == 0);
    tarc_cursor_close(cursor);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4 && chdir(argv[1]) == 0);
    uint64_t definitions = 0, first = number_of(argv[2]);
    for (seed = first; seed < first + number_of(argv[3]); seed++) {
        uint64_t random = seed;
        rank_count = 2 + (uint32_t)random_below(&random, MOST_RANKS - 1);
        thing_count = 0;
        for (size_t count = 1 + random_below(&random, MOST_THINGS); thing_count < count;)
            add_thing(&random);
        for (way = 0; way < WAYS; way++) {
            fprintf(stderr, "seed %" PRIu64 ", way %d\n", seed, way);
            write_archive();
            tarc_reader *reader;
            MUST(tarc_reader_open(ARCHIVE, &reader));
            const tarc_summary *summary = tarc_reader_summary(reader);
            REQUIRE(summary->indexed == (way == TOGETHER || way == REINDEXED));
            REQUIRE(summary->complete == (way != UNFINISHED) && summary->ranks == rank_count);
            check_order(reader);
            check_each_is_there_once(reader);
            check_events(reader);
            definitions += summary->definitions;
            tarc_reader_close(reader);
        }
    }
    printf("%" PRIu64 "\n", definitions);
    return 0;
}
