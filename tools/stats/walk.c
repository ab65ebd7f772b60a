/* Processes take turns. Time is cut into periods that last about a turn, and within a period they
 * go in order: most talk to their neighbours, so few messages wait for their other end. */
#include "walk.h"

#include "common/memory.h"
#include "common/progress.h"

/* The other processes give up their cursor after a turn, and decode its chunk again at the next. */
enum { EVENTS_IN_A_TURN = 8192, PROCESSES_KEPT_OPEN = 128 };

struct source {
    uint64_t *ids;
    size_t id_count;
    tarc_cursor *cursor;    /* NULL while it is put aside */
    const tarc_event *next; /* of that cursor */
    uint64_t next_time, latest_time;
    uint64_t period, turns_in_period;
    bool has_begun;
};

static bool goes_before(const source *a, const source *b)
{
    if (a->period != b->period)
        return a->period < b->period;
    return a->turns_in_period != b->turns_in_period ? a->turns_in_period < b->turns_in_period
                                                    : a < b;
}

static void sift_down(const walk *self, size_t at)
{
    source **queue = self->queue, *sinking = queue[at];
    for (size_t child; (child = 2 * at + 1) < self->queued; at = child) {
        child += child + 1 < self->queued && goes_before(queue[child + 1], queue[child]);
        if (!goes_before(queue[child], sinking))
            break;
        queue[at] = queue[child];
    }
    queue[at] = sinking;
}

static void schedule(const walk *self, source *source, uint64_t time)
{
    uint64_t period = time / self->period;
    source->turns_in_period = period == source->period ? source->turns_in_period + 1 : 0;
    source->period = period;
    source->next_time = time;
}

static void list_sources(walk *self)
{
    const topology *topology = self->topology;
    for (size_t i = 0; i < topology->place_count; i++)
        self->sources[topology->places[i].process].id_count++;
    uint64_t *ids = self->ids;
    for (size_t i = 0; i < topology->process_count; i++) {
        size_t count = self->sources[i].id_count;
        self->sources[i] = (source){.ids = ids, .next_time = UINT64_MAX};
        ids += count;
    }
    for (size_t i = 0; i < topology->place_count; i++) {
        const tarc_location_info *info = topology->places[i].info;
        source *source = &self->sources[topology->places[i].process];
        source->ids[source->id_count++] = info->id;
        if (info->events > 0 && info->first_time < source->next_time)
            source->next_time = info->first_time;
    }
}

static uint64_t length_of_a_turn(const tarc_summary *summary, size_t processes)
{
    uint64_t turns = summary->events / (processes ? processes : 1) / EVENTS_IN_A_TURN;
    uint64_t length = (summary->last_time - summary->first_time) / (turns + 1);
    return length ? length : 1;
}

void walk_begin(walk *walk, tarc_reader *reader, const topology *topology, const char *activity)
{
    size_t processes = topology->process_count;
    *walk = (struct walk){
        .place = topology->places,
        .location = topology->place_count ? topology->places->info->id : TARC_NO_LOCATION,
        .reader = reader,
        .topology = topology,
        .activity = activity,
        .sources = allocate(processes, sizeof(source)),
        .queue = allocate(processes, sizeof(source *)),
        .queued = processes,
        .ids = allocate(topology->place_count, sizeof(uint64_t)),
        .period = length_of_a_turn(tarc_reader_summary(reader), processes),
    };
    list_sources(walk);
    for (size_t i = processes; i-- > 0;) {
        walk->queue[i] = &walk->sources[i];
        walk->sources[i].period = walk->sources[i].next_time / walk->period;
        sift_down(walk, i);
    }
}

static void close_cursor(source *source)
{
    tarc_cursor_close(source->cursor);
    source->cursor = NULL;
}

static void end_turn(walk *self, const tarc_event *next)
{
    source *current = self->queue[0];
    current->next = next;
    current->latest_time = self->latest_time;
    self->events += EVENTS_IN_A_TURN - self->left_in_turn;
    if (next) {
        schedule(self, current, next->time);
    } else {
        self->status = tarc_cursor_status(current->cursor);
        self->queue[0] = self->queue[--self->queued];
    }
    sift_down(self, 0);
    /* Seeking finds the place again only if all that came before is earlier. */
    bool is_put_aside = next && current - self->sources >= PROCESSES_KEPT_OPEN &&
                        current != self->queue[0] && next->time > current->latest_time;
    if (!next || is_put_aside)
        close_cursor(current);
}

static const tarc_event *begin_turn(walk *self)
{
    source *current = self->queue[0];
    if (!current->cursor) {
        self->status =
            tarc_cursor_open(self->reader, current->ids, current->id_count, 0, &current->cursor);
        if (self->status == TARC_OK && current->has_begun)
            self->status = tarc_cursor_seek(current->cursor, current->next_time);
        current->next = self->status == TARC_OK ? tarc_cursor_next(current->cursor) : NULL;
        current->has_begun = true;
    }
    self->cursor = current->cursor;
    self->latest_time = current->latest_time;
    self->left_in_turn = EVENTS_IN_A_TURN;
    progress_update(self->activity, self->events, tarc_reader_summary(self->reader)->events);
    return current->next;
}

const tarc_event *walk_take_turns(walk *walk, const tarc_event *event)
{
    /* Call stacks need the events of one tick together. */
    if (event && event->time == walk->latest_time)
        return event;
    if (walk->cursor)
        end_turn(walk, event);
    while (walk->queued > 0 && walk->status == TARC_OK) {
        if ((event = begin_turn(walk)))
            return event;
        if (walk->status == TARC_OK)
            end_turn(walk, NULL);
    }
    return NULL;
}

bool walk_end(walk *walk)
{
    progress_end();
    for (size_t i = 0; i < walk->topology->process_count; i++)
        close_cursor(&walk->sources[i]);
    free(walk->sources);
    free(walk->queue);
    free(walk->ids);
    return walk->status == TARC_OK;
}
