/* Processes take turns. Time is cut into periods that last about a turn, and within a period they
 * go in order: most talk to their neighbours, so few messages wait for their other end. */
#include "analysis/turns.h"

/* The other processes give up their cursor after a turn, and decode its chunk again at the next. */
enum { EVENTS_IN_A_TURN = 8192, PROCESSES_KEPT_OPEN = 128 };

typedef struct source {
    const tarc_process *process;
    tarc_cursor *cursor;    /* NULL while it is put aside */
    const tarc_event *next; /* of that cursor */
    uint64_t next_time, latest_time;
    uint64_t period, turns_in_period;
    bool has_begun;
} source;

static bool goes_before(const source *a, const source *b)
{
    if (a->period != b->period)
        return a->period < b->period;
    return a->turns_in_period != b->turns_in_period ? a->turns_in_period < b->turns_in_period
                                                    : a < b;
}

static void sift_down(const turns *self, size_t at)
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

static void schedule(const turns *self, source *source, uint64_t time)
{
    uint64_t period = time / self->period;
    source->turns_in_period = period == source->period ? source->turns_in_period + 1 : 0;
    source->period = period;
    source->next_time = time;
}

static source source_of(const tarc_analysis *analysis, const tarc_process *process)
{
    source made = {.process = process, .next_time = UINT64_MAX};
    for (size_t i = 0; i < process->slots; i++) {
        const tarc_location_info *info =
            place_of(analysis, analysis->ids[process->first_slot + i])->info;
        if (info->events > 0 && info->first_time < made.next_time)
            made.next_time = info->first_time;
    }
    return made;
}

tarc_status turns_open(turns *self)
{
    const tarc_analysis *analysis = self->extent.analysis;
    const tarc_summary *summary = analysis->summary;
    uint64_t rounds =
        summary->events / (analysis->processes.count + !summary->locations) / EVENTS_IN_A_TURN;
    self->period = (summary->last_time - summary->first_time) / (rounds + 1);
    self->period += self->period == 0;
    self->place = analysis->places;
    self->location = summary->locations ? self->place->info->id : TARC_NO_LOCATION;
    self->queued = self->extent.processes;
    self->sources = calloc(self->queued + 1, sizeof(source));
    self->queue = calloc(self->queued + 1, sizeof(source *));
    self->last_times = calloc(self->queued + 1, sizeof *self->last_times);
    NEED(self->sources && self->queue && self->last_times);
    for (size_t i = self->queued; i-- > 0;) {
        source *next = self->queue[i] = &self->sources[i];
        *next = source_of(analysis, &analysis->processes.at[self->extent.first_process + i]);
        next->period = next->next_time / self->period;
        self->last_times[i] = UINT64_MAX;
        self->total += next->process->events;
        sift_down(self, i);
    }
    return TARC_OK;
}

static void close_cursor(source *source)
{
    tarc_cursor_close(source->cursor);
    source->cursor = NULL;
}

static void end_turn(turns *self, const tarc_event *next)
{
    source *current = self->queue[0];
    if (next && next->time > self->until && current->next_time > self->until)
        next = NULL;
    current->next = next;
    current->latest_time = self->latest_time;
    self->events += EVENTS_IN_A_TURN - self->left_in_turn;
    if (next) {
        schedule(self, current, next->time);
    } else {
        self->status = tarc_cursor_status(current->cursor);
        if (tarc_cursor_overtaken(current->cursor))
            self->last_times[current - self->sources] = current->latest_time;
        self->queue[0] = self->queue[--self->queued];
    }
    sift_down(self, 0);
    /* Seeking finds the place again only if all that came before is earlier. */
    size_t kept_open = PROCESSES_KEPT_OPEN / (self->pace ? self->pace->threads : 1);
    bool is_put_aside = next && (size_t)(current - self->sources) >= kept_open &&
                        current != self->queue[0] && next->time > current->latest_time;
    if (!next || is_put_aside)
        close_cursor(current);
}

static const tarc_event *begin_turn(turns *self)
{
    source *current = self->queue[0];
    const tarc_analysis *analysis = self->extent.analysis;
    turn_number number = {current->period, current->turns_in_period, current->process->index};
    self->status = self->pace
                       ? self->pace->keep(self->pace->context, number, self->activity, self->events)
                       : show_progress(analysis, self->activity, self->events, self->total);
    if (self->status != TARC_OK)
        return NULL;
    if (!current->cursor) {
        self->status =
            tarc_cursor_open(analysis->reader, analysis->ids + current->process->first_slot,
                             current->process->slots, 0, &current->cursor);
        if (self->status == TARC_OK && (current->has_begun || self->since > 0))
            self->status = tarc_cursor_seek(current->cursor,
                                            current->has_begun ? current->next_time : self->since);
        current->next = self->status == TARC_OK ? tarc_cursor_next(current->cursor) : NULL;
        current->has_begun = true;
    }
    self->cursor = current->cursor;
    self->latest_time = current->latest_time;
    self->left_in_turn = EVENTS_IN_A_TURN;
    return current->next;
}

const tarc_event *turns_change(turns *self, const tarc_event *event)
{
    /* Call stacks need the events of one tick together. */
    if (event && event->time == self->latest_time)
        return event;
    if (self->cursor)
        end_turn(self, event);
    while (self->queued > 0 && self->status == TARC_OK) {
        if ((event = begin_turn(self)))
            return event;
        if (self->status == TARC_OK)
            end_turn(self, NULL);
    }
    return NULL;
}

void turns_free(turns *self)
{
    for (size_t i = 0; self->sources && i < self->extent.processes; i++)
        close_cursor(&self->sources[i]);
    free(self->sources);
    free(self->queue);
    free(self->last_times);
}
