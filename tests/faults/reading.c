#include "reading.h"

/* A damaged archive may claim any number of anything. */
enum { MOST_PEERS = 4, MOST_SEEKERS = 8 };

typedef struct {
    tarc_reader *reader;
    unsigned flags;
    reading result;
    FILE *events; /* it grows inside libc, where no fault is injected */
} session;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return scramble(hash + 1) ^ value;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return mix(hash, text ? tarc_key_derive((tarc_key){0}, text, strlen(text)).low : 0);
}

static uint64_t mix_all(uint64_t hash, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, values[i]);
    return hash;
}

#define MIX(hash, ...)                                                                             \
    mix_all(hash, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static uint64_t mix_value(const session *work, uint64_t hash, tarc_value value)
{
    if (value.space != TARC_SPACE_NONE && work->flags & READING_BY_NAME)
        return mix_text(hash, tarc_reader_name(work->reader, value.space, value.bits));
    return mix(hash, value.bits);
}

static uint64_t hash_record(const session *work, uint32_t number, const uint64_t *fields,
                            const uint64_t *items, uint32_t item_count)
{
    const tarc_kind *kind = tarc_reader_kind(work->reader, number);
    REQUIRE(kind);
    uint64_t hash = mix_text(number, kind->name);
    for (size_t i = 0; i < kind->field_count + (size_t)item_count * kind->item_width; i++)
        hash = mix_value(work, hash, tarc_value_at(kind, fields, items, i));
    return hash;
}

static uint64_t hash_definition(const session *work, const tarc_definition *definition)
{
    return mix_text(hash_record(work, definition->kind, definition->fields, definition->items,
                                definition->item_count),
                    definition->text);
}

static uint64_t hash_event(const session *work, const tarc_event *event)
{
    uint64_t hash = hash_record(work, event->kind, event->fields, event->items, event->item_count);
    for (const tarc_attribute *attribute = event->attributes;
         attribute != event->attributes + event->attribute_count; attribute++) {
        hash = mix_value(work, mix(hash, attribute->type),
                         (tarc_value){.space = TARC_SPACE_ATTRIBUTE, .bits = attribute->id});
        hash = mix_value(work, hash, tarc_attribute_value(attribute));
    }
    return scramble(mix(hash, event->time));
}

static uint64_t hash_peers(const session *work, const tarc_definition *definition)
{
    uint64_t hash = 0;
    if (tarc_kind_of(definition->kind)->space != TARC_SPACE_COMM)
        return hash;
    for (uint32_t rank = 0; rank < MOST_PEERS; rank++) {
        const tarc_location_info *peer =
            tarc_reader_peer(work->reader, (tarc_id)definition->fields[0],
                             tarc_reader_location(work->reader, 0), rank);
        hash = mix(hash, peer ? peer->rank : TARC_NO_RANK);
    }
    return hash;
}

static uint64_t hash_location(session *work, const tarc_location_info *location)
{
    uint64_t hash = MIX(mix_text(0, location->name), location->process, location->world,
                        location->rank, location->events, location->dropped_events, location->bytes,
                        location->first_time, location->last_time, location->closed);
    const tarc_definition *local;
    for (size_t i = 0; (local = tarc_reader_local_definition(work->reader, location, i)); i++)
        hash = mix_all(hash, local->fields, tarc_kind_of(local->kind)->field_count);
    return hash;
}

/* Lists are summed: their order is the library's to choose. */
static uint64_t describe(session *work)
{
    tarc_reader *reader = work->reader;
    const tarc_summary *all = tarc_reader_summary(reader);
    uint64_t hash = mix_text(mix_text(mix_text(0, all->uuid), all->creator), all->job);
    hash = MIX(hash, all->format_version, all->caller_ids, all->events, all->dropped_events,
               all->locations, all->processes, all->worlds, all->ranks, all->ticks_per_second,
               all->first_time, all->last_time, all->date);
    const tarc_world_info *world;
    for (size_t i = 0; (world = tarc_reader_world(reader, i)); i++)
        hash = MIX(hash, world->size, world->present);
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++)
        hash = MIX(mix_text(hash, process->host), process->world, process->rank, process->pid,
                   process->opened, process->closed);
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        hash += scramble(hash_location(work, location));
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++)
        hash += scramble(mix_text(mix_text(0, property->name), property->value));
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        hash += scramble(mix(hash_definition(work, definition), hash_peers(work, definition)));
    return hash;
}

static tarc_status read_location(session *work, uint64_t location)
{
    tarc_cursor *cursor;
    tarc_status status = tarc_cursor_open(work->reader, &location, 1, 0, &cursor);
    if (status != TARC_OK)
        return status;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));)
        fwrite(&(event_print){location, hash_event(work, event)}, sizeof(event_print), 1,
               work->events);
    status = tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    return status;
}

static tarc_status note_position(session *work, tarc_cursor *cursor, uint64_t location)
{
    const tarc_open_region *regions;
    size_t depth;
    tarc_status status = tarc_cursor_stack(cursor, location, &regions, &depth);
    uint64_t *hash = &work->result.seeks;
    for (size_t i = 0; i < depth; i++)
        *hash = mix_value(work, mix(*hash, regions[i].entered),
                          (tarc_value){.space = TARC_SPACE_REGION, .bits = regions[i].region});
    const tarc_event *event;
    for (int i = 0; i < 8 && status == TARC_OK && (event = tarc_cursor_next(cursor)); i++)
        *hash = mix(*hash, hash_event(work, event));
    return status == TARC_OK ? tarc_cursor_status(cursor) : status;
}

static tarc_status seek_around(session *work)
{
    uint64_t ids[MOST_SEEKERS];
    size_t count = 0;
    const tarc_location_info *location, *busiest = NULL;
    for (; count < MOST_SEEKERS && (location = tarc_reader_location(work->reader, count));
         count++) {
        ids[count] = location->id;
        busiest = !busiest || location->events > busiest->events ? location : busiest;
    }
    if (!busiest)
        return TARC_OK;
    tarc_cursor *cursor;
    tarc_status status = tarc_cursor_open(work->reader, ids, count, 0, &cursor);
    if (status == TARC_OK)
        status = tarc_cursor_seek(cursor, busiest->first_time / 2 + busiest->last_time / 2);
    if (status == TARC_OK)
        status = note_position(work, cursor, busiest->id);
    if (status == TARC_OK)
        status = tarc_cursor_seek_tail(cursor, busiest->events / 2);
    if (status == TARC_OK)
        status = note_position(work, cursor, busiest->id);
    tarc_cursor_close(cursor);
    return status;
}

static void count_problems(session *work)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(work->reader, i)); i++) {
        REQUIRE(strlen(problem->message) > 0);
        work->result.damage += problem->kind == TARC_PROBLEM_DAMAGED;
        work->result.lost_events += problem->lost_events;
    }
}

reading reading_take(const char *path, unsigned flags)
{
    session work = {.flags = flags};
    tarc_status *status = &work.result.status;
    if ((*status = tarc_reader_open(path, &work.reader)) != TARC_OK)
        return work.result;
    char *events;
    size_t size;
    REQUIRE((work.events = open_memstream(&events, &size)));
    work.result.complete = tarc_reader_summary(work.reader)->complete;
    const tarc_location_info *location;
    for (size_t i = 0; *status == TARC_OK && (location = tarc_reader_location(work.reader, i)); i++)
        *status = read_location(&work, location->id);
    REQUIRE(fclose(work.events) == 0);
    work.result.events = (event_print *)events;
    work.result.event_count = size / sizeof(event_print);
    if (*status == TARC_OK && flags & READING_CHECKS)
        *status = tarc_reader_check(work.reader);
    work.result.description = describe(&work);
    if (*status == TARC_OK && flags & READING_SEEKS)
        *status = seek_around(&work);
    count_problems(&work);
    tarc_reader_close(work.reader);
    return work.result;
}

void reading_free(reading *taken)
{
    free(taken->events);
}

bool readings_agree(const reading *left, const reading *right)
{
    return left->status == right->status && left->description == right->description &&
           left->seeks == right->seeks && left->event_count == right->event_count &&
           (left->event_count == 0 ||
            memcmp(left->events, right->events, left->event_count * sizeof *left->events) == 0);
}
