#include "walk.h"

#include "common/memory.h"
#include "common/progress.h"

/* A source gets ahead of the others by a turn at most, which bounds the messages in flight. */
enum { EVENTS_IN_A_TURN = 2048 };

static void open_source(walk *self, tarc_reader *reader, size_t number, uint64_t *ids)
{
    const topology *topology = self->topology;
    size_t count = 0;
    for (const place *place = topology->places; place < topology->places + topology->place_count;
         place++)
        if (place->process * self->source_count / topology->process_count == number)
            ids[count++] = place->info->id;
    source *source = &self->sources[number];
    self->status = tarc_cursor_open(reader, ids, count, 0, &source->cursor);
    if (self->status == TARC_OK && !(source->next = tarc_cursor_next(source->cursor)))
        self->status = tarc_cursor_status(source->cursor);
}

void walk_begin(walk *walk, tarc_reader *reader, const topology *topology, const char *activity)
{
    size_t processes = topology->process_count;
    *walk = (struct walk){
        .place = topology->places,
        .location = topology->place_count ? topology->places->info->id : TARC_NO_LOCATION,
        .topology = topology,
        .activity = activity,
        .source_count = processes < MOST_SOURCES ? processes : MOST_SOURCES,
    };
    uint64_t *ids = allocate(topology->place_count, sizeof *ids);
    for (size_t i = 0; i < walk->source_count && walk->status == TARC_OK; i++)
        open_source(walk, reader, i, ids);
    free(ids);
}

const tarc_event *walk_take_turns(walk *walk, const tarc_event *event)
{
    /* Call stacks need the events of one tick together. */
    if (event && walk->left_in_turn == 1) {
        walk->left_in_turn = 0;
        walk->last_time_of_turn = event->time;
    }
    if (event && event->time == walk->last_time_of_turn)
        return event;
    if (walk->current) {
        walk->current->next = event;
        walk->events += EVENTS_IN_A_TURN - walk->left_in_turn + 1;
        if (!event)
            walk->status = tarc_cursor_status(walk->cursor);
    }
    source *earliest = NULL;
    for (source *source = walk->sources; source < walk->sources + walk->source_count; source++)
        if (source->next && (!earliest || source->next->time < earliest->next->time))
            earliest = source;
    if (!earliest || walk->status != TARC_OK)
        return NULL;
    progress_update(walk->activity, walk->events,
                    tarc_reader_summary(walk->topology->reader)->events);
    walk->current = earliest;
    walk->cursor = earliest->cursor;
    walk->left_in_turn = EVENTS_IN_A_TURN;
    return earliest->next;
}

bool walk_end(walk *walk)
{
    progress_end();
    for (size_t i = 0; i < walk->source_count; i++)
        tarc_cursor_close(walk->sources[i].cursor);
    return walk->status == TARC_OK;
}
