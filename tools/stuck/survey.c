#include "survey.h"

#include "activity.h"
#include "common/origin.h"
#include "common/progress.h"

#include <string.h>

enum {
    FIRST_TAIL = 256, /* events; it grows while it shows no progress */
    LEAST_LONGEST_TAIL = 1 << 14,
    ALL_TAILS = 1 << 22, /* shared among the locations */
    LEAST_POLLS = 8,     /* that make a loop */
    MOST_WAITS = 256
};

typedef struct scan {
    survey *survey;
    thread *thread;
    activity activity;
    wait_list polled;
    ARRAY(tarc_id) entered; /* in the tail, and still open; a cursor keeps only the outermost */
    int64_t depth, waiting_depth;
    int64_t open_collectives;
    uint64_t first_time, last_time, waiting_since;
} scan;

const char *blocking_call_name(const tarc_reader *reader, tarc_id call)
{
    const char *name = tarc_reader_name(reader, TARC_SPACE_REGION, call);
    return name && !strcasestr(name, "wait") && !strcasestr(name, "test") &&
                   !strcasestr(name, "get_status")
               ? name
               : NULL;
}

static void raise_to(key_map *map, tarc_key key, uint64_t number)
{
    map_entry *entry = map_insert(map, key);
    if (number > entry->number)
        entry->number = number;
}

static void note_message(scan *scan, const tarc_event *event, bool sending)
{
    tarc_mpi_send_fields fields = tarc_as_mpi_send(event);
    const place *own = scan->thread->place;
    const place *peer = peer_of(scan->survey->topology, own, fields.communicator, fields.receiver);
    if (!peer)
        return;
    uint32_t sender = (sending ? own : peer)->process, receiver = (sending ? peer : own)->process;
    for (int wild = 0; wild < 4; wild++)
        raise_to(sending ? &scan->survey->sent : &scan->survey->received,
                 channel_key(wild & 1 ? ANY : sender, receiver, fields.communicator,
                             wild & 2 ? ANY : fields.msg_tag),
                 event->time + 1);
}

static void add_once(wait_list *list, wait_for wait)
{
    for (size_t i = 0; i < list->count; i++) {
        const wait_for *known = &list->at[i];
        if (known->reason == wait.reason && known->communicator == wait.communicator &&
            known->peer == wait.peer && known->tag == wait.tag && known->ordinal == wait.ordinal)
            return;
    }
    if (list->count < MOST_WAITS)
        APPEND(*list, wait);
}

static void note_wait(scan *scan, wait_for wait, uint64_t time)
{
    if (wait.reason == TARC_WAIT_REASON_COLLECTIVE)
        raise_to(&scan->survey->collectives,
                 (tarc_key){scan->thread->place->process, wait.communicator},
                 collective_mark(&wait));
    if (scan->activity.in_poll)
        return add_once(&scan->polled, wait);
    if (scan->waiting_depth != scan->depth)
        scan->thread->waits.count = 0;
    if (scan->thread->waits.count == 0)
        scan->waiting_since = time;
    scan->waiting_depth = scan->depth;
    add_once(&scan->thread->waits, wait);
}

/* A blocking send is recorded before it blocks, and needs no WaitsFor. */
static void note_blocking_send(scan *scan, const tarc_event *event)
{
    size_t depth = scan->entered.count;
    if (depth == 0 || !is_mpi_call(&scan->activity, scan->entered.at[depth - 1]))
        return;
    tarc_mpi_send_fields send = tarc_as_mpi_send(event);
    note_wait(scan,
              (wait_for){.reason = TARC_WAIT_REASON_SEND,
                         .communicator = send.communicator,
                         .peer = send.receiver,
                         .tag = send.msg_tag},
              event->time);
}

static void note_event(scan *scan, const tarc_event *event)
{
    bool progress = activity_feed(&scan->activity, event);
    if (progress)
        scan->polled.count = 0;
    if (event->kind == TARC_EVENT_WAITS_FOR)
        return note_wait(scan, tarc_as_waits_for(event), event->time);
    /* Calls made inside a blocking one, such as a reduction's function, do not end the wait. */
    scan->depth += (event->kind == TARC_EVENT_ENTER) - (event->kind == TARC_EVENT_LEAVE);
    bool is_call = event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE;
    if (is_call ? scan->depth < scan->waiting_depth : progress)
        scan->thread->waits.count = 0;
    switch (event->kind) {
    case TARC_EVENT_ENTER:
        APPEND(scan->entered, tarc_as_enter(event).region);
        break;
    case TARC_EVENT_LEAVE:
        scan->entered.count -= scan->entered.count > 0;
        scan->thread->last_call = tarc_as_leave(event).region;
        break;
    case TARC_EVENT_MPI_SEND:
        note_message(scan, event, true);
        note_blocking_send(scan, event);
        break;
    case TARC_EVENT_MPI_ISEND:
        note_message(scan, event, true);
        break;
    case TARC_EVENT_MPI_RECV:
    case TARC_EVENT_MPI_IRECV:
        note_message(scan, event, false);
        break;
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
        scan->open_collectives++;
        break;
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
        scan->open_collectives -= scan->open_collectives > 0;
        break;
    default:
        break;
    }
}

static tarc_status read_tail(scan *scan, uint64_t events)
{
    thread *thread = scan->thread;
    tarc_cursor *cursor =
        activity_begin(&scan->activity, scan->survey->reader, thread->place->info, events);
    if (!cursor)
        return TARC_ERROR_IO;
    thread->waits.count = thread->stack.count = scan->polled.count = scan->entered.count = 0;
    thread->last_call = TARC_NO_ID;
    scan->open_collectives = 0;
    scan->first_time = scan->last_time = TARC_NO_TIME;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        if (scan->first_time == TARC_NO_TIME)
            scan->first_time = event->time;
        scan->last_time = event->time;
        note_event(scan, event);
    }
    const tarc_open_region *regions = NULL;
    size_t depth = 0;
    tarc_status status = tarc_cursor_status(cursor);
    if (status == TARC_OK)
        status = tarc_cursor_stack(cursor, thread->place->info->id, &regions, &depth);
    for (size_t i = 0; i < depth; i++)
        APPEND(thread->stack, regions[i]);
    tarc_cursor_close(cursor);
    return status;
}

/* "Now" is when the archive was opened: a rank is not silent just because reading took long. */
static uint64_t time_of_snapshot(const tarc_summary *summary)
{
    uint64_t since = summary->read_at > summary->date ? summary->read_at - summary->date : 0;
    return summary->first_time +
           (uint64_t)((unsigned __int128)since * summary->ticks_per_second / 1000000000);
}

static void set_reference_time(thread *thread, const tarc_summary *summary)
{
    thread->until = summary->last_time;
    thread->by_wall_clock = thread->process == PROCESS_ALIVE && summary->date != TARC_NO_TIME;
    if (thread->by_wall_clock && time_of_snapshot(summary) > thread->until)
        thread->until = time_of_snapshot(summary);
}

/* A loop that has been silent for longer than it ran, and for a second, has ended. */
static bool is_polling(const scan *scan)
{
    const tarc_summary *summary = tarc_reader_summary(scan->survey->reader);
    uint64_t now = time_of_snapshot(summary);
    uint64_t silence = now > scan->last_time ? now - scan->last_time : 0;
    return scan->activity.polls >= LEAST_POLLS &&
           (scan->activity.in_poll || !scan->thread->by_wall_clock ||
            silence <= scan->last_time - scan->activity.since ||
            silence <= summary->ticks_per_second);
}

static void settle_state(scan *scan, bool read_all)
{
    thread *thread = scan->thread;
    size_t depth = thread->stack.count;
    thread->call = depth ? thread->stack.at[depth - 1].region : TARC_NO_ID;
    if (scan->entered.count > 0)
        thread->call = scan->entered.at[scan->entered.count - 1];
    thread->since = scan->last_time;
    if (thread->waits.count > 0) {
        thread->state = THREAD_WAITING;
        thread->since = scan->waiting_since;
    } else if (thread->process == PROCESS_CLOSED && !scan->survey->closed_by_copy) {
        thread->state = THREAD_FINISHED;
    } else if (is_polling(scan)) {
        thread->state = THREAD_POLLING;
        thread->call = scan->activity.poll;
        thread->since = scan->activity.since;
        thread->at_least = !scan->activity.progressed && !read_all;
        /* Ranks in one loop belong together, wherever in it they were caught. */
        while (thread->stack.count &&
               thread->stack.at[thread->stack.count - 1].entered > thread->since)
            thread->stack.count--;
        thread->stack.count -= thread->stack.count == depth && depth && scan->activity.in_poll;
        for (size_t i = 0; i < scan->polled.count; i++)
            APPEND(thread->waits, scan->polled.at[i]);
    }
    const char *name = tarc_reader_name(scan->survey->reader, TARC_SPACE_REGION, thread->call);
    thread->any_will_do =
        name && (strcasestr(name, "any") || strcasestr(name, "some")) && thread->waits.count > 1;
}

static tarc_status examine(scan *scan)
{
    const place *place = scan->thread->place;
    uint64_t longest = LEAST_LONGEST_TAIL + ALL_TAILS / scan->survey->topology->place_count;
    uint64_t events = FIRST_TAIL;
    for (;; events = 16 * events < longest ? 16 * events : longest) {
        tarc_status status = read_tail(scan, events);
        if (status != TARC_OK)
            return status;
        if (scan->activity.progressed || events >= place->info->events || events == longest)
            break;
    }
    bool read_all = events >= place->info->events;
    set_reference_time(scan->thread, tarc_reader_summary(scan->survey->reader));
    settle_state(scan, read_all);
    process_tail *process = &scan->survey->processes[place->process];
    if (!read_all && scan->first_time > process->known_since)
        process->known_since = scan->first_time;
    process->has_open_collective |= scan->open_collectives > 0;
    return TARC_OK;
}

static bool is_thread(const tarc_reader *reader, const tarc_location_info *info)
{
    const tarc_definition *location = tarc_reader_find(reader, TARC_SPACE_LOCATION, info->id);
    return !location || tarc_as_location(location).location_type != TARC_LOCATION_TYPE_METRIC;
}

/* The open locations of each process, or else its first. */
static void choose_threads(survey *survey)
{
    for (int open = 1; open >= 0; open--) {
        for (size_t i = 0; i < survey->topology->place_count; i++) {
            const place *place = &survey->topology->places[i];
            process_tail *process = &survey->processes[place->process];
            bool ended = place->info->closed && !survey->closed_by_copy;
            if (open ? ended || !is_thread(survey->reader, place->info) : process->threads > 0)
                continue;
            if (process->threads++ == 0)
                process->first = place;
            liveness liveness =
                liveness_of(tarc_reader_process(survey->reader, place->info->process));
            APPEND(survey->threads, (thread){.place = place, .process = liveness});
        }
    }
}

tarc_status survey_take(survey *survey, tarc_reader *reader)
{
    survey->reader = reader;
    survey->topology = topology_new(reader);
    survey->closed_by_copy = archive_is_of_unfinished_job(reader);
    survey->processes = allocate(survey->topology->process_count, sizeof(process_tail));
    choose_threads(survey);
    scan scan = {.survey = survey};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < survey->threads.count && status == TARC_OK; i++) {
        scan.thread = &survey->threads.at[i];
        status = examine(&scan);
        progress_update("looking at threads", i, survey->threads.count);
    }
    progress_end();
    activity_free(&scan.activity);
    free(scan.polled.at);
    free(scan.entered.at);
    return status;
}

void survey_free(survey *survey)
{
    for (size_t i = 0; i < survey->threads.count; i++) {
        free(survey->threads.at[i].stack.at);
        free(survey->threads.at[i].waits.at);
    }
    free(survey->threads.at);
    free(survey->processes);
    key_map_free(&survey->sent);
    key_map_free(&survey->received);
    key_map_free(&survey->collectives);
    topology_free(survey->topology);
}
