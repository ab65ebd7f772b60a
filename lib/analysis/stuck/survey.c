#include "analysis/stuck/survey.h"

#include "analysis/pass.h"
#include "analysis/stuck/activity.h"

enum {
    FIRST_TAIL = 256, /* events; it grows while it shows no progress */
    LEAST_LONGEST_TAIL = 1 << 14,
    ALL_TAILS = 1 << 22, /* shared among the locations */
    LEAST_POLLS = 8,     /* that make a loop */
    MOST_WAITS = 256
};

typedef struct scan {
    survey *survey;
    tarc_thread *thread;
    activity activity;
    stacks stacks;
    tarc_waits_for_list polled;
    tarc_waits_for_list polled_earlier; /* before the beginning of a bounded tail */
    bool overtaken;
    size_t waiting_depth;
    int64_t open_collectives;
    uint64_t first_time, last_time, waiting_since;
    uint64_t poll_site, last_site; /* of the latest poll, and of the last call that it left */
} scan;

/* What the survey's threads point to. */
typedef struct {
    tarc_thread shown;
    bool in_poll;
} surveyed;

static tarc_status raise_to(key_map *map, tarc_key key, uint64_t number)
{
    map_entry *entry = key_map_insert(map, key);
    NEED(entry);
    if (number > entry->number)
        entry->number = number;
    return TARC_OK;
}

static tarc_status note_message(scan *scan, const tarc_event *event, bool sending)
{
    tarc_mpi_send_fields fields = tarc_as_mpi_send(event);
    const tarc_place *own = scan->thread->place;
    const tarc_place *peer =
        peer_of(scan->survey->analysis, own, fields.communicator, fields.receiver);
    if (!peer)
        return TARC_OK;
    uint32_t sender = (sending ? own : peer)->process, receiver = (sending ? peer : own)->process;
    for (int wild = 0; wild < 4; wild++)
        TRY(raise_to(sending ? &scan->survey->sent : &scan->survey->received,
                     channel_key(wild & 1 ? ANY : sender, receiver, fields.communicator,
                                 wild & 2 ? ANY : fields.msg_tag),
                     event->time + 1));
    return TARC_OK;
}

static tarc_status add_once(tarc_waits_for_list *list, wait_for wait)
{
    for (const wait_for *known = list->at; known < list->at + list->count; known++)
        if (known->reason == wait.reason && known->communicator == wait.communicator &&
            known->peer == wait.peer && known->tag == wait.tag && known->ordinal == wait.ordinal)
            return TARC_OK;
    NEED(list->count == MOST_WAITS || ARRAY_PUSH(*list, wait));
    return TARC_OK;
}

static tarc_status note_wait(scan *scan, wait_for wait, uint64_t time)
{
    if (wait.reason == TARC_WAIT_REASON_COLLECTIVE)
        TRY(raise_to(&scan->survey->collectives,
                     (tarc_key){scan->thread->place->process, wait.communicator},
                     collective_mark(&wait)));
    if (scan->activity.in_poll)
        return add_once(&scan->polled, wait);
    if (scan->waiting_depth != scan->stacks.lanes->open.count)
        scan->thread->waits.count = 0;
    if (scan->thread->waits.count == 0)
        scan->waiting_since = time;
    scan->waiting_depth = scan->stacks.lanes->open.count;
    return add_once(&scan->thread->waits, wait);
}

/* A blocking send is recorded before it blocks, and needs no WaitsFor. */
static tarc_status note_blocking_send(scan *scan, const tarc_event *event)
{
    const tarc_slice *call = stacks_top(&scan->stacks, scan->thread->place);
    if (!call || !region_is(&scan->survey->regions, call->region, TARC_REGION_MPI))
        return TARC_OK;
    tarc_mpi_send_fields send = tarc_as_mpi_send(event);
    return note_wait(scan,
                     (wait_for){.reason = TARC_WAIT_REASON_SEND,
                                .communicator = send.communicator,
                                .peer = send.receiver,
                                .tag = send.msg_tag},
                     event->time);
}

/* A tracer says only at the first poll what it is for. */
static tarc_status note_earlier(scan *scan, const tarc_event *event)
{
    if (event->kind == TARC_EVENT_EARLIER_WAIT &&
        region_is(&scan->survey->regions, tarc_as_earlier_wait(event).call, TARC_REGION_POLLS))
        return add_once(&scan->polled_earlier, tarc_as_waits_for(event));
    if (event->kind != TARC_EVENT_EARLIER_COLLECTIVES)
        return TARC_OK;
    tarc_earlier_collectives_fields last = tarc_as_earlier_collectives(event);
    wait_for wait = {.collective_op = last.collective_op, .ordinal = last.next_ordinal - 1};
    return last.next_ordinal == 0
               ? TARC_OK
               : raise_to(&scan->survey->collectives,
                          (tarc_key){scan->thread->place->process, last.communicator},
                          collective_mark(&wait));
}

static tarc_status note_event(scan *scan, const tarc_event *event)
{
    if (is_tail_kind(event->kind))
        TRY(note_earlier(scan, event));
    bool progress = activity_feed(&scan->activity, event);
    if (progress)
        scan->polled.count = 0;
    if (event->kind == TARC_EVENT_WAITS_FOR)
        return note_wait(scan, tarc_as_waits_for(event), event->time);
    const tarc_slice *call = stacks_top(&scan->stacks, scan->thread->place);
    if (event->kind == TARC_EVENT_LEAVE)
        scan->last_site = call && call->region == tarc_as_leave(event).region ? call->site : 0;
    if (event->kind == TARC_EVENT_ENTER && scan->activity.in_poll)
        scan->poll_site = site_of(&scan->survey->analysis->site_attributes, event);
    TRY(stacks_feed(&scan->stacks, scan->thread->place, event, 0));
    TRY(stacks_catch_up(&scan->stacks));
    /* Calls made inside a blocking one, such as a reduction's function, do not end the wait. */
    bool is_call = event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE;
    if (is_call ? scan->stacks.lanes->open.count < scan->waiting_depth : progress)
        scan->thread->waits.count = 0;
    switch (event->kind) {
    case TARC_EVENT_LEAVE:
        scan->thread->last_call = tarc_as_leave(event).region;
        return TARC_OK;
    case TARC_EVENT_MPI_SEND:
        TRY(note_message(scan, event, true));
        return note_blocking_send(scan, event);
    case TARC_EVENT_MPI_ISEND:
    case TARC_EVENT_MPI_RECV:
    case TARC_EVENT_MPI_IRECV:
        return note_message(scan, event, event->kind == TARC_EVENT_MPI_ISEND);
    case TARC_EVENT_MPI_PROBE:
        return is_matched_probe(event) ? note_message(scan, event, false) : TARC_OK;
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
        scan->open_collectives++;
        return TARC_OK;
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
        scan->open_collectives -= scan->open_collectives > 0;
        return TARC_OK;
    default:
        return TARC_OK;
    }
}

static tarc_status take_stack(tarc_thread *thread, const stacks *stacks)
{
    const lane *lane = lane_of(stacks, thread->place);
    if (thread->state != TARC_THREAD_POLLING)
        thread->call = lane->open.count ? stacks_top(stacks, thread->place)->region : TARC_NO_ID;
    if (thread->state != TARC_THREAD_POLLING && lane->open.count > 0)
        thread->site = stacks_top(stacks, thread->place)->site;
    thread->stack.count = 0;
    for (size_t i = 0; i < lane->open.count && i < TARC_MAX_STACK_DEPTH; i++)
        NEED(ARRAY_PUSH(thread->stack,
                        (tarc_open_region){lane->open.at[i].begin, lane->open.at[i].region}));
    return TARC_OK;
}

static tarc_status follow_tail(scan *scan, tarc_cursor *cursor)
{
    tarc_thread *thread = scan->thread;
    TRY(stacks_open(&scan->stacks));
    TRY(stacks_start_at(&scan->stacks, thread->place, cursor));
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        if (scan->first_time == TARC_NO_TIME)
            scan->first_time = event->time;
        scan->last_time = event->time;
        TRY(note_event(scan, event));
    }
    scan->survey->processes[thread->place->process].has_tasks |= scan->stacks.tasks.capacity > 0;
    TRY(tarc_cursor_status(cursor));
    scan->overtaken = tarc_cursor_overtaken(cursor);
    thread->site = scan->last_site;
    return take_stack(thread, &scan->stacks);
}

static tarc_status read_tail(scan *scan, uint64_t events)
{
    static const tarc_visitor nobody;
    const tarc_analysis *analysis = scan->survey->analysis;
    const tarc_place *place = scan->thread->place;
    scan->stacks = (stacks){{analysis, place->process, 1, place->slot, 1}, .visitor = &nobody};
    scan->thread->waits.count = scan->polled.count = scan->polled_earlier.count = 0;
    scan->thread->last_call = TARC_NO_ID;
    scan->open_collectives = 0;
    scan->poll_site = scan->last_site = 0;
    scan->first_time = scan->last_time = TARC_NO_TIME;
    tarc_cursor *cursor;
    tarc_status status = activity_begin(&scan->activity, analysis, &scan->survey->regions,
                                        place->info, events, &cursor);
    if (status == TARC_OK)
        status = follow_tail(scan, cursor);
    tarc_cursor_close(cursor);
    stacks_free(&scan->stacks);
    return status;
}

static uint64_t ticks_of(const tarc_summary *summary, uint64_t nanoseconds)
{
    return (uint64_t)((unsigned __int128)nanoseconds * summary->ticks_per_second / 1000000000);
}

static const tarc_process_info *process_of(const survey *survey, const tarc_place *place)
{
    return tarc_reader_process(survey->analysis->reader, place->info->process);
}

/* "Now" is when the archive was opened: a rank is not silent just because reading took long. A
 * caller's clock is known only by its date, if it has one. */
static uint64_t time_of_snapshot(const scan *scan)
{
    const tarc_summary *summary = scan->survey->analysis->summary;
    const tarc_process_info *process = process_of(scan->survey, scan->thread->place);
    if (!process || process->liveness != TARC_PROCESS_ALIVE)
        return TARC_NO_TIME;
    if (process->now != TARC_NO_TIME || summary->date == TARC_NO_TIME)
        return process->now;
    uint64_t since = summary->read_at > summary->date ? summary->read_at - summary->date : 0;
    return summary->first_time + ticks_of(summary, since);
}

static void set_reference_time(const scan *scan)
{
    tarc_thread *thread = scan->thread;
    uint64_t now = time_of_snapshot(scan);
    thread->until = scan->survey->analysis->summary->last_time;
    thread->by_wall_clock = now != TARC_NO_TIME;
    if (thread->by_wall_clock && now > thread->until)
        thread->until = now;
}

/* A loop that has been silent for longer than it ran, and for a second, has ended. The time that
 * its events take to reach this host is no silence. */
static bool is_polling(const scan *scan)
{
    const tarc_summary *summary = scan->survey->analysis->summary;
    if (scan->activity.polls < LEAST_POLLS)
        return false;
    if (scan->activity.in_poll || !scan->thread->by_wall_clock)
        return true;
    uint64_t now = time_of_snapshot(scan);
    uint64_t heard = scan->last_time +
                     ticks_of(summary, process_of(scan->survey, scan->thread->place)->delay_ns);
    uint64_t silence = now > heard ? now - heard : 0;
    return silence <= scan->last_time - scan->activity.since ||
           silence <= summary->ticks_per_second;
}

static tarc_status settle_state(scan *scan, bool read_all)
{
    tarc_thread *thread = scan->thread;
    thread->since = scan->last_time;
    if (thread->waits.count > 0) {
        thread->state = TARC_THREAD_WAITING;
        thread->since = scan->waiting_since;
    } else if (thread->process == TARC_PROCESS_CLOSED && !scan->survey->closed_by_copy) {
        thread->state = TARC_THREAD_FINISHED;
    } else if (is_polling(scan)) {
        thread->state = TARC_THREAD_POLLING;
        thread->call = scan->activity.poll;
        thread->site = scan->poll_site;
        thread->since = scan->activity.since;
        thread->at_least = !scan->activity.progressed && !read_all;
        ((surveyed *)thread)->in_poll = scan->activity.in_poll;
        for (size_t i = 0; thread->at_least && i < scan->polled_earlier.count; i++)
            TRY(add_once(&thread->waits, scan->polled_earlier.at[i]));
        for (size_t i = 0; i < scan->polled.count; i++)
            TRY(add_once(&thread->waits, scan->polled.at[i]));
    }
    return TARC_OK;
}

static uint64_t longest_tail(const tarc_analysis *analysis)
{
    return LEAST_LONGEST_TAIL + ALL_TAILS / analysis->place_count;
}

static tarc_status examine(scan *scan)
{
    const tarc_place *place = scan->thread->place;
    uint64_t longest = longest_tail(scan->survey->analysis), events = FIRST_TAIL;
    for (;; events = 16 * events < longest ? 16 * events : longest) {
        TRY(read_tail(scan, events));
        if (scan->activity.progressed || events >= place->info->events || events == longest)
            break;
    }
    if (scan->overtaken)
        TRY(read_tail(scan, events = FIRST_TAIL));
    bool read_all = events >= place->info->events &&
                    tail_of_place(&scan->survey->analysis->tails, place).earlier_events == 0;
    set_reference_time(scan);
    process_tail *process = &scan->survey->processes[place->process];
    if (!read_all && scan->first_time > process->known_since)
        process->known_since = scan->first_time;
    process->has_open_collective |= scan->open_collectives > 0;
    return settle_state(scan, read_all);
}

/* The stack that a chunk remembers knows no tasks. So a process is read from its beginning if its
 * tails show some, or if it is short enough to look. `threads` are all of its own. */
static tarc_status follow_tasks(const survey *survey, tarc_thread *const *threads)
{
    const tarc_analysis *analysis = survey->analysis;
    uint32_t process = threads[0]->place->process;
    const process_tail *tail = &survey->processes[process];
    if (!tail->has_tasks && analysis->processes.at[process].events > longest_tail(analysis))
        return TARC_OK;
    pass whole = {.visitor = {.first_process = process, .processes = 1}};
    tarc_status status = pass_open(&whole, analysis, "following tasks");
    if (status == TARC_OK && (status = pass_read(&whole)) == TARC_OK)
        status = whole.turns.status;
    bool has_tasks =
        !status && whole.stacks.tasks.capacity > 0 && *whole.turns.last_times == UINT64_MAX;
    for (size_t i = 0; !status && has_tasks && i < tail->threads; i++)
        status = take_stack(threads[i], &whole.stacks);
    pass_free(&whole);
    return status;
}

static void settle_call(survey *survey, tarc_thread *thread)
{
    thread->alone = survey->processes[thread->place->process].threads == 1;
    thread->any_will_do =
        thread->waits.count > 1 && region_is(&survey->regions, thread->call, TARC_REGION_ANY);
    if (thread->state != TARC_THREAD_POLLING)
        return;
    /* Ranks in one loop belong together, wherever in it they were caught. */
    size_t depth = thread->stack.count;
    while (thread->stack.count && thread->stack.at[thread->stack.count - 1].entered > thread->since)
        thread->stack.count--;
    thread->stack.count -= thread->stack.count == depth && depth && ((surveyed *)thread)->in_poll;
}

static tarc_status add_thread(survey *survey, const tarc_place *place)
{
    survey->processes[place->process].threads++;
    const tarc_process_info *process = process_of(survey, place);
    tarc_liveness liveness = process ? process->liveness : TARC_PROCESS_ELSEWHERE;
    tarc_thread *thread = arena_copy(
        &survey->memory, &(surveyed){.shown = {place, .process = liveness}}, sizeof(surveyed));
    NEED(thread && ARRAY_PUSH(survey->result.threads, thread));
    return TARC_OK;
}

/* The open locations of a process that are no sources of samples, or else its first. */
static tarc_status choose_threads(survey *survey, const tarc_process *process)
{
    const tarc_analysis *analysis = survey->analysis;
    const uint64_t *ids = analysis->ids + process->first_slot;
    for (size_t i = 0; i < process->slots; i++) {
        const tarc_definition *location =
            tarc_reader_find(analysis->reader, TARC_SPACE_LOCATION, ids[i]);
        const tarc_place *place = place_of(analysis, ids[i]);
        if ((!place->info->closed || survey->closed_by_copy) &&
            (!location || tarc_as_location(location).location_type != TARC_LOCATION_TYPE_METRIC))
            TRY(add_thread(survey, place));
    }
    return survey->processes[process->index].threads ? TARC_OK
                                                     : add_thread(survey, place_of(analysis, *ids));
}

static tarc_status examine_process(scan *scan, const tarc_process *process)
{
    survey *survey = scan->survey;
    size_t first = survey->result.threads.count;
    TRY(choose_threads(survey, process));
    for (size_t i = first; i < survey->result.threads.count; i++) {
        scan->thread = survey->result.threads.at[i];
        TRY(examine(scan));
    }
    TRY(follow_tasks(survey, survey->result.threads.at + first));
    for (size_t i = first; i < survey->result.threads.count; i++) {
        tarc_thread *thread = survey->result.threads.at[i];
        TRY(tail_backdate(survey->analysis, thread->place, thread->stack.at, thread->stack.count));
        settle_call(survey, thread);
    }
    return show_progress(survey->analysis, "looking at threads", process->index,
                         survey->analysis->processes.count);
}

tarc_status survey_take(survey *survey)
{
    const tarc_analysis *analysis = survey->analysis;
    survey->regions.reader = analysis->reader;
    survey->closed_by_copy = tarc_archive_property(analysis->reader, TARC_PROPERTY_UNFINISHED);
    NEED(survey->processes = calloc(analysis->processes.count + 1, sizeof(process_tail)));
    scan scan = {.survey = survey};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < analysis->processes.count && status == TARC_OK; i++)
        status = examine_process(&scan, &analysis->processes.at[i]);
    free(scan.polled.at);
    free(scan.polled_earlier.at);
    return status;
}
