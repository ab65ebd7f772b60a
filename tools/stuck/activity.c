#include "activity.h"

#include <string.h>
#include <strings.h>

typedef enum region_class { UNCLASSIFIED, WORK, MPI_WORK, POLL, CLOCK } region_class;

static region_class class_of_name(const char *name)
{
    static const char *const polls[] = {"MPI_Test",     "MPI_Iprobe",   "MPI_Improbe",
                                        "MPI_Win_test", "MPI_Parrived", "MPI_Request_get_status"};
    if (!name)
        return WORK;
    for (size_t i = 0; i < sizeof polls / sizeof *polls; i++)
        if (strncasecmp(name, polls[i], strlen(polls[i])) == 0)
            return POLL;
    if (strcasecmp(name, "MPI_Wtime") == 0)
        return CLOCK;
    return strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? MPI_WORK : WORK;
}

static region_class class_of(activity *activity, uint64_t region)
{
    map_entry *entry = map_insert(&activity->region_classes, (tarc_key){region, 0});
    if (entry->number == UNCLASSIFIED)
        entry->number =
            class_of_name(tarc_reader_name(activity->reader, TARC_SPACE_REGION, region));
    return (region_class)entry->number;
}

bool is_mpi_call(activity *activity, tarc_id region)
{
    return class_of(activity, region) != WORK;
}

tarc_cursor *activity_begin(activity *activity, tarc_reader *reader,
                            const tarc_location_info *location, uint64_t events)
{
    *activity = (struct activity){
        .reader = reader,
        .region_classes = activity->region_classes,
        .warm_up = events < location->events ? WARM_UP_EVENTS : 0,
        .since = TARC_NO_TIME,
    };
    tarc_cursor *cursor = NULL;
    if (tarc_cursor_open(reader, &location->id, 1, 0, &cursor) == TARC_OK &&
        tarc_cursor_seek_tail(cursor, events) == TARC_OK)
        return cursor;
    tarc_cursor_close(cursor);
    return NULL;
}

/* A function that does nothing but poll is no more progress than the poll inside it. */
static bool call_is_progress(activity *activity, const tarc_event *event)
{
    region_class class = class_of(activity, event->fields[0]);
    bool entering = event->kind == TARC_EVENT_ENTER;
    if (class == CLOCK)
        return false;
    bool ends_work = !entering && activity->in_new_call;
    activity->in_new_call = entering && class != POLL;
    activity->in_poll = entering && class == POLL;
    if (class != POLL)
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
    case TARC_EVENT_MPI_REQUEST_TEST:
    case TARC_EVENT_RMA_OP_TEST:
    case TARC_EVENT_RMA_TRY_LOCK:
    case TARC_EVENT_IO_OPERATION_TEST:
    case TARC_EVENT_IO_TRY_LOCK:
    case TARC_EVENT_METRIC:
    case TARC_EVENT_CALLING_CONTEXT_SAMPLE:
    case TARC_EVENT_BUFFER_FLUSH:
    case TARC_EVENT_EVENTS_DROPPED:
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

void activity_free(activity *activity)
{
    key_map_free(&activity->region_classes);
}
