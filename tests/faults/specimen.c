#include "specimen.h"

#include "copy/copy.h"

enum { MOST_VALUES = 64, ITEMS = 2, LOCATIONS = 2, GROUP_TYPE = 2 };

typedef struct {
    tarc_archive *archive;
    bool declares;
    uint64_t defined[TARC_SPACE_WORLD + 1]; /* the ids below these exist */
    uint64_t random, time;
    unsigned next_kind;
} author;

static uint64_t make_value(author *work, tarc_value value)
{
    if (value.space != TARC_SPACE_NONE)
        return work->defined[value.space] > 0
                   ? random_below(&work->random, work->defined[value.space])
                   : tarc_space_undefined(value.space);
    if (!value.field->enumerators)
        return value.field->type == TARC_FIELD_TIME ? work->time : random_below(&work->random, 900);
    size_t count = 0;
    while (value.field->enumerators[count].name)
        count++;
    return value.field->enumerators[random_below(&work->random, count)].value;
}

/* Fills in the fields and then the items, and returns how many of those there are. */
static uint32_t make_values(author *work, const tarc_kind *kind, uint64_t *values)
{
    uint32_t items = kind->item_width > 0 ? ITEMS : 0;
    for (size_t i = 0; i < kind->field_count + items * kind->item_width; i++) {
        values[i] = make_value(work, tarc_value_at(kind, values, values + kind->field_count, i));
        if (kind->number == TARC_DEFINITION_GROUP && i == GROUP_TYPE)
            values[i] = TARC_GROUP_TYPE_REGIONS;
    }
    return items;
}

static void add_definition(author *work, const tarc_kind *kind)
{
    uint64_t values[MOST_VALUES] = {0}, id = 0;
    char text[32];
    snprintf(text, sizeof text, "näme %" PRIu64, work->defined[TARC_SPACE_STRING]);
    tarc_definition definition = {kind->number, make_values(work, kind, values), values,
                                  values + kind->field_count, text};
    if (!work->declares) {
        MUST(tarc_define(work->archive, &definition, NULL, &id));
    } else {
        if (kind->space != TARC_SPACE_NONE)
            id = values[0] = work->defined[kind->space];
        MUST(tarc_declare(work->archive, &definition));
    }
    if (kind->space != TARC_SPACE_NONE && id >= work->defined[kind->space])
        work->defined[kind->space] = id + 1;
}

static void add_every_definition(author *work)
{
    for (int i = 0; i < 6; i++)
        add_definition(work, tarc_kind_of(TARC_DEFINITION_STRING));
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++) {
        const tarc_kind *kind = tarc_kind_of(number);
        if (!kind || kind->flags & (TARC_KIND_EVENT | TARC_KIND_LOCAL | TARC_KIND_NOT_OTF2) ||
            number == TARC_DEFINITION_CLOCK_PROPERTIES)
            continue;
        add_definition(work, kind);
        if (number == TARC_DEFINITION_REGION || number == TARC_DEFINITION_LOCATION)
            add_definition(work, kind);
    }
}

static void declare(author *work, uint64_t location, uint32_t kind, const uint64_t *fields,
                    const uint64_t *items)
{
    tarc_definition definition = {kind, items ? ITEMS : 0, fields, items, NULL};
    MUST(location == TARC_NO_LOCATION ? tarc_declare(work->archive, &definition)
                                      : tarc_declare_local(work->archive, location, &definition));
}

static void declare_clocks_and_ranks(author *work)
{
    declare(work, TARC_NO_LOCATION, TARC_DEFINITION_CLOCK_PROPERTIES,
            (uint64_t[]){1000000, 0, 5000, 1700000000000000000}, NULL);
    declare(work, TARC_NO_LOCATION, TARC_DEFINITION_GROUP,
            (uint64_t[]){7, 0, TARC_GROUP_TYPE_COMM_LOCATIONS, TARC_PARADIGM_MPI, 0},
            (uint64_t[]){0, 1});
    declare(work, TARC_NO_LOCATION, TARC_DEFINITION_GROUP,
            (uint64_t[]){8, 0, TARC_GROUP_TYPE_COMM_GROUP, TARC_PARADIGM_MPI, 0},
            (uint64_t[]){1, 0});
    declare(work, TARC_NO_LOCATION, TARC_DEFINITION_COMM, (uint64_t[]){9, 1, 8, TARC_NO_ID, 0},
            NULL);
    declare(work, 1, TARC_DEFINITION_MAPPING_TABLE,
            (uint64_t[]){TARC_MAPPING_REGION, TARC_MAP_MODE_SPARSE}, (uint64_t[]){0, 1, 1, 0});
    declare(work, 1, TARC_DEFINITION_CLOCK_OFFSET, (uint64_t[]){0, 40, 0}, NULL);
    declare(work, 1, TARC_DEFINITION_CLOCK_OFFSET, (uint64_t[]){100000, 90, 0}, NULL);
}

static const tarc_kind *next_event_kind(author *work)
{
    for (;;) {
        const tarc_kind *kind = tarc_kind_of(work->next_kind++ % TARC_KIND_LIMIT);
        if (kind && kind->flags & TARC_KIND_EVENT)
            return kind;
    }
}

/* Mostly calls, as in a real trace, and between them each other kind in turn. */
static void add_event(author *work, tarc_writer *writer, unsigned index)
{
    static const uint32_t pattern[] = {
        TARC_EVENT_ENTER, TARC_EVENT_ENTER, TARC_EVENT_MPI_ISEND, TARC_EVENT_LEAVE, 0,
        TARC_EVENT_LEAVE};
    uint32_t number = pattern[index % COUNT_OF(pattern)];
    const tarc_kind *kind = number ? tarc_kind_of(number) : next_event_kind(work);
    uint64_t values[MOST_VALUES] = {0};
    tarc_attribute attributes[] = {{0, TARC_TYPE_UINT64, index}, {0, TARC_TYPE_STRING, 1}};
    work->time += 10 + random_below(&work->random, index % 16 ? 100 : 5000);
    MUST(tarc_write(writer, &(tarc_event){.time = work->time,
                                          .kind = kind->number,
                                          .item_count = make_values(work, kind, values),
                                          .fields = values,
                                          .items = values + kind->field_count,
                                          .attributes = attributes,
                                          .attribute_count = index % 11 == 3 ? 2 : 0}));
}

static tarc_archive *write_process(const char *path, tarc_options options, unsigned chunks,
                                   unsigned chunk_events)
{
    options.join = true;
    options.job = options.creator = "specimen";
    options.clock = TARC_CLOCK_CALLER;
    author work = {.declares = options.caller_ids, .random = options.rank + 2 * options.size};
    MUST(tarc_open(path, &options, &work.archive));
    MUST(tarc_set_property(work.archive, "purpose", "testing"));
    add_every_definition(&work);
    if (work.declares)
        declare_clocks_and_ranks(&work);
    else
        work.defined[TARC_SPACE_COMM] = tarc_world(work.archive) + 1;
    for (uint64_t location = 0; location < LOCATIONS; location++) {
        tarc_writer *writer = tarc_writer_open(work.archive, location);
        work.time = 1000;
        for (unsigned i = 0; options.keep_last_bytes && location == 0 && i < 3000; i++)
            MUST(tarc_write(
                writer,
                &(tarc_event){work.time, .kind = TARC_EVENT_MPI_REQUEST_TEST,
                              .fields = &(uint64_t){scramble(i)},
                              .attributes = &(tarc_attribute){0, TARC_TYPE_UINT64, scramble(~i)},
                              .attribute_count = 1}));
        for (unsigned i = 0; i < chunks * chunk_events + chunk_events / 2; i++) {
            add_event(&work, writer, i);
            if ((i + 1) % chunk_events == 0)
                MUST(tarc_writer_flush(writer));
        }
    }
    add_definition(&work, tarc_kind_of(TARC_DEFINITION_STRING));
    return work.archive;
}

/* In a process of its own, which can end without closing. */
void specimen_write(const char *path, unsigned flags, unsigned chunks, unsigned chunk_events)
{
    if (!continue_in_child())
        return;
    const tarc_options processes[] = {
        {.rank = 0, .size = 2}, {.rank = 1, .size = 2}, {.caller_ids = true}};
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        if (!(flags & (processes[i].caller_ids ? SPECIMEN_DECLARED : SPECIMEN_NATIVE)))
            continue;
        tarc_options options = processes[i];
        options.files = flags & SPECIMEN_SHARED ? TARC_FILES_PROCESS : TARC_FILES_DEFAULT;
        options.keep_last_bytes = flags & SPECIMEN_TAIL ? TARC_MIN_KEEP_LAST : 0;
        tarc_archive *archive = write_process(path, options, chunks, chunk_events);
        if (!(flags & SPECIMEN_UNFINISHED))
            MUST(tarc_close(archive));
    }
    MUST(tarc_reindex(path));
    _exit(0);
}

static uint32_t no_crc(uint32_t so_far, const void *data, size_t size)
{
    (void)data, (void)size;
    return so_far;
}

static tarc_status go_on(void *context, uint64_t bytes)
{
    (void)context, (void)bytes;
    return TARC_OK;
}

tarc_status specimen_pack(const char *path, const char *packed)
{
    tarc_reader *reader;
    tarc_status status = tarc_reader_open(path, &reader);
    if (status == TARC_OK)
        status = tarc_private_pack(reader, packed, &(pack_plan){no_crc, go_on, NULL});
    tarc_reader_close(reader);
    return status;
}
