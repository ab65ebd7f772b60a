#include "analysis/stuck/activity.h"

#include "analysis/matching.h"

/* Events at the start of a tail that cannot be judged, for lack of those before them. */
enum { WARM_UP_EVENTS = 32, PROGRESS_STEP = 1 << 16 };

tarc_status activity_begin(activity *activity, const tarc_analysis *analysis, region_table *regions,
                           const tarc_location_info *location, uint64_t events,
                           tarc_cursor **cursor)
{
    location_tail tail = tail_of_place(&analysis->tails, &analysis->places[location->index]);
    uint64_t skipped = events < location->events ? location->events - events : 0;
    uint64_t restated = tail.is_cut ? tail.restated_events + 1 : 0;
    *activity = (struct activity){regions,
                                  (restated > skipped ? restated - skipped : 0) +
                                      (skipped > 0 || tail.earlier_events > 0 ? WARM_UP_EVENTS : 0),
                                  .since = TARC_NO_TIME};
    TRY(tarc_cursor_open(analysis->reader, &location->id, 1, 0, cursor));
    return tarc_cursor_seek_tail(*cursor, events);
}

/* A function that does nothing but poll is no more progress than the poll inside it. */
static bool call_is_progress(activity *activity, const tarc_event *event)
{
    unsigned classes = region_of(activity->regions, (tarc_id)event->fields[0])->classes;
    bool polls = classes & TARC_REGION_POLLS;
    bool entering = event->kind == TARC_EVENT_ENTER;
    if (classes & TARC_REGION_CLOCK)
        return false;
    bool ends_work = !entering && activity->in_new_call;
    activity->in_new_call = entering && !polls;
    activity->in_poll = entering && polls;
    if (!polls)
        return ends_work || activity->polls == 0;
    activity->polls += entering;
    activity->poll = (tarc_id)event->fields[0];
    return false;
}

static bool is_progress(activity *activity, const tarc_event *event)
{
    switch (event->kind) {
    case TARC_EVENT_ENTER:
    case TARC_EVENT_LEAVE:
        return call_is_progress(activity, event);
    case TARC_EVENT_WAITS_FOR:
        return activity->in_new_call && activity->polls > 0;
    case TARC_EVENT_MPI_PROBE: /* one that only looks can be repeated for ever */
        return is_matched_probe(event);
    case TARC_EVENT_MPI_REQUEST_TEST:
    case TARC_EVENT_RMA_OP_TEST:
    case TARC_EVENT_RMA_TRY_LOCK:
    case TARC_EVENT_IO_OPERATION_TEST:
    case TARC_EVENT_IO_TRY_LOCK:
    case TARC_EVENT_METRIC:
    case TARC_EVENT_CALLING_CONTEXT_SAMPLE:
    case TARC_EVENT_BUFFER_FLUSH:
    case TARC_EVENT_EVENTS_DROPPED:
    case TARC_EVENT_TAIL_BEGINS ... TARC_EVENT_EARLIER_COLLECTIVES:
        return false;
    default:
        return true;
    }
}

bool activity_feed(activity *activity, const tarc_event *event)
{
    bool progress = is_progress(activity, event);
    if (progress || activity->since == TARC_NO_TIME)
        activity->since = event->time;
    if (progress)
        activity->polls = 0;
    if (activity->warm_up > 0)
        activity->warm_up--;
    else
        activity->progressed |= progress;
    return progress;
}

tarc_status tarc_has_progressed(const tarc_analysis *analysis, size_t location_index,
                                uint64_t events, bool *progressed)
{
    *progressed = false;
    if (!tarc_analysis_place(analysis, location_index))
        return tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "there is no such location");
    const tarc_location_info *location = analysis->places[location_index].info;
    uint64_t earlier = events < location->events ? location->events - events : 0;
    uint64_t before = earlier < WARM_UP_EVENTS ? earlier : WARM_UP_EVENTS;
    bool is_cut = tail_of_place(&analysis->tails, &analysis->places[location_index]).is_cut;
    region_table regions = {.reader = analysis->reader};
    activity activity;
    tarc_cursor *cursor;
    tarc_status status =
        activity_begin(&activity, analysis, &regions, location, before + events, &cursor);
    const tarc_event *event;
    for (uint64_t seen = 1; !status && !*progressed && (event = tarc_cursor_next(cursor)); seen++) {
        /* What a tail's opening restates is no progress. */
        bool is_warm = !is_cut || activity.warm_up == 0;
        *progressed = activity_feed(&activity, event) && seen > before && is_warm;
        if (!*progressed && seen % PROGRESS_STEP == 0)
            status = show_progress(analysis, "reading polls", seen, events);
    }
    if (status == TARC_OK)
        status = regions.failed ? fail_memory() : tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    regions_free(&regions);
    return status;
}
