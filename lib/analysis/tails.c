#include "analysis/topology.h"

#include <stdlib.h>

static tarc_status read_beginning(tails *self, tarc_reader *reader, const tarc_place *place)
{
    tarc_cursor *cursor;
    TRY(tarc_cursor_open(reader, &place->info->id, 1, TARC_RAW_IDS, &cursor));
    const tarc_event *event = tarc_cursor_next(cursor);
    if (event && event->kind == TARC_EVENT_TAIL_BEGINS) {
        tarc_tail_begins_fields fields = tarc_as_tail_begins(event);
        process_start *process = &self->processes[place->process];
        self->locations[place->index] =
            (location_tail){true, fields.earlier_events, fields.restated_events};
        process->is_cut = true;
        process->pairs_nothing |= fields.pairs_nothing != 0;
        self->some_pair_nothing |= process->pairs_nothing;
        if (fields.counted_until > process->counted_until)
            process->counted_until = fields.counted_until;
    }
    tarc_status status = tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    return status;
}

static void find_overlaps(const tails *self, const tarc_analysis *analysis, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        uint32_t world = analysis->processes.at[first].world;
        uint64_t overlap = 0;
        for (end = first; end < count && analysis->processes.at[end].world == world; end++)
            if (self->processes[end].is_cut && self->processes[end].counted_until >= overlap)
                overlap = self->processes[end].counted_until + 1;
        for (size_t i = first; i < end; i++)
            self->processes[i].overlap = overlap;
    }
}

tarc_status tails_find(tails *self, const tarc_analysis *analysis)
{
    const tarc_summary *summary = tarc_reader_summary(analysis->reader);
    if (!summary->beginning_dropped)
        return TARC_OK;
    NEED(self->locations = calloc(analysis->place_count + 1, sizeof *self->locations));
    NEED(self->processes = calloc(analysis->processes.count + 1, sizeof *self->processes));
    for (size_t i = 0; i < analysis->place_count; i++)
        if (analysis->places[i].info->events > 0)
            TRY(read_beginning(self, analysis->reader, &analysis->places[i]));
    find_overlaps(self, analysis, analysis->processes.count);
    return TARC_OK;
}

void tails_free(tails *self)
{
    free(self->locations);
    free(self->processes);
}

tarc_status tail_backdate(const tarc_analysis *analysis, const tarc_place *place,
                          tarc_open_region *stack, size_t depth)
{
    location_tail tail = tail_of_place(&analysis->tails, place);
    if (!tail.is_cut)
        return TARC_OK;
    tarc_cursor *cursor;
    TRY(tarc_cursor_open(analysis->reader, &place->info->id, 1, 0, &cursor));
    const tarc_event *event;
    bool follows_enter = false;
    for (size_t seen = 0, at = 0;
         seen <= tail.restated_events && at < depth && (event = tarc_cursor_next(cursor)); seen++) {
        if (event->kind == TARC_EVENT_EARLIER_ENTER && follows_enter) {
            if (stack[at].entered <= event->time)
                stack[at].entered = tarc_as_earlier_enter(event).entered;
            at++;
        }
        follows_enter =
            event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_CALLING_CONTEXT_ENTER;
    }
    tarc_status status = tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    return status;
}
