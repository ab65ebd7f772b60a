#include "write/past.h"

#include <tarc/records.h>

static void free_values(key_map *map)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(map, entry));)
        free(entry->pointer);
    key_map_free(map);
}

static void forget_messages(past *self)
{
    self->forgot |= FORGOT_MESSAGES;
    key_map_free(&self->channels);
    free_values(&self->collectives);
    free_values(&self->requests);
    self->channels = self->collectives = self->requests = (key_map){0};
}

/* The entry of one of the maps about messages, with `size` zeroed bytes if that is not 0. */
static map_entry *entry_in(past *self, key_map *map, tarc_key key, size_t size)
{
    map_entry *entry = self->forgot & FORGOT_MESSAGES ? NULL : key_map_insert(map, key);
    if (entry && (size == 0 || entry->pointer || (entry->pointer = calloc(1, size))) &&
        self->channels.count + self->collectives.count + self->requests.count <= self->most_entries)
        return entry;
    forget_messages(self);
    return NULL;
}

static uint32_t counting_stream(const past *self, past_lane *lane)
{
    lane->has_counts |= self->counts_by_lane;
    return self->counts_by_lane ? lane->stream : 0;
}

static past_request message_of(past_lane *lane, bool sends, const uint64_t *values)
{
    return (past_request){lane, 0, (uint32_t)values[0], (uint32_t)values[1], (uint32_t)values[2],
                          sends};
}

static void count_message(past *self, past_request end)
{
    uint32_t side = (end.lane ? counting_stream(self, end.lane) : 0) << 1 | end.sends;
    map_entry *entry =
        entry_in(self, &self->channels, key_of_four(end.peer, end.communicator, end.tag, side), 0);
    if (entry)
        entry->number++;
}

/* An id that another thread has open is filed under the stream. */
static tarc_key request_key(const past_lane *lane, uint64_t id, bool of_stream)
{
    return (tarc_key){of_stream ? (uint64_t)lane->stream + 1 : 0, id};
}

static map_entry *find_request(const past *self, const past_lane *lane, uint64_t id)
{
    map_entry *entry = key_map_find(&self->requests, request_key(lane, id, true));
    return entry ? entry : key_map_find(&self->requests, request_key(lane, id, false));
}

static void close_request(past *self, map_entry *entry, bool cancelled)
{
    past_request closed = *(past_request *)entry->pointer;
    free(entry->pointer);
    key_map_remove(&self->requests, entry);
    if (closed.sends && !cancelled)
        count_message(self, closed);
}

static void open_request(past *self, past_request opened, uint64_t id)
{
    map_entry *entry = find_request(self, opened.lane, id);
    if (entry && ((past_request *)entry->pointer)->lane == opened.lane)
        close_request(self, entry, false);
    bool taken = key_map_find(&self->requests, request_key(opened.lane, id, false));
    counting_stream(self, opened.lane);
    opened.id = id;
    entry = entry_in(self, &self->requests, request_key(opened.lane, id, taken), sizeof opened);
    if (entry)
        *(past_request *)entry->pointer = opened;
}

static void end_request(past *self, const past_lane *lane, uint32_t kind, uint64_t id)
{
    map_entry *entry = find_request(self, lane, id);
    bool cancelled = kind == TARC_EVENT_MPI_REQUEST_CANCELLED;
    if (entry && (cancelled || ((past_request *)entry->pointer)->sends ==
                                   (kind == TARC_EVENT_MPI_ISEND_COMPLETE)))
        close_request(self, entry, cancelled);
}

static past_collectives *collectives_on(past *self, past_lane *lane, uint64_t communicator)
{
    tarc_key key = {(uint32_t)communicator, counting_stream(self, lane)};
    map_entry *entry = entry_in(self, &self->collectives, key, sizeof(past_collectives));
    return entry ? entry->pointer : NULL;
}

static void follow_wait(past *self, past_lane *lane, const uint64_t *values)
{
    tarc_waits_for_fields wait = tarc_as_waits_for(&(tarc_event){.fields = values});
    if (lane->waits.count < MOST_STANDING_WAITS && lane->calls.count > 0) {
        standing_wait standing;
        memcpy(standing.values, values, WAIT_VALUES * sizeof *values);
        uint64_t call = lane->calls.at[lane->calls.count - 1].what;
        standing.values[WAIT_VALUES] = call & IN_CONTEXT ? TARC_NO_ID : call;
        (void)ARRAY_PUSH(lane->waits, standing);
    }
    if (wait.reason != TARC_WAIT_REASON_COLLECTIVE)
        return;
    if (lane->in_collective)
        lane->in_collective = NUMBERED_COLLECTIVE;
    past_collectives *known = collectives_on(self, lane, wait.communicator);
    if (known && wait.ordinal >= known->next_ordinal)
        *known = (past_collectives){known->counted, wait.collective_op, wait.ordinal + 1};
}

static void end_collective(past *self, past_lane *lane, uint64_t communicator)
{
    past_collectives *known = lane->in_collective == NUMBERED_COLLECTIVE
                                  ? NULL
                                  : collectives_on(self, lane, communicator);
    if (known)
        known->counted++;
    lane->in_collective = NO_COLLECTIVE;
}

static bool enter(past *self, past_lane *lane, past_call call)
{
    if (lane->unknown_calls == 0 && lane->calls.count < DEEPEST_PAST &&
        ARRAY_PUSH(lane->calls, call))
        return true;
    self->forgot |= FORGOT_CALLS;
    lane->unknown_calls++;
    return false;
}

static bool leave(past_lane *lane, uint64_t what)
{
    if (lane->unknown_calls > 0) {
        lane->unknown_calls--;
        return false;
    }
    /* Only a reader knows a calling context's region, so here any context matches. */
    size_t depth = lane->calls.count;
    while (depth > 0 && lane->calls.at[depth - 1].what != what &&
           !(lane->calls.at[depth - 1].what & what & IN_CONTEXT))
        depth--;
    if (depth == 0)
        return false;
    bool is_plain = depth == lane->calls.count && depth > past_task_base(lane);
    lane->calls.count = --depth;
    for (size_t i = lane->tasks.count; i > 0 && lane->tasks.at[i - 1]->base > depth; i--)
        lane->tasks.at[i - 1]->base = depth;
    return is_plain;
}

static bool has_room_for_tasks(past *self, size_t more)
{
    bool has_room =
        self->tasks.count + self->saved_calls + self->spans.count + more <= self->most_entries;
    self->forgot |= has_room ? 0 : FORGOT_CALLS;
    return has_room;
}

/* Suspends a task, and first those that interrupted it. */
static void suspend(past *self, const past_task *wanted)
{
    while (wanted->lane) {
        past_lane *lane = wanted->lane;
        past_task *top = lane->tasks.at[--lane->tasks.count];
        size_t count = lane->calls.count - top->base;
        if (count > 0 && has_room_for_tasks(self, count) && ARRAY_RESERVE(top->saved, count)) {
            memcpy(top->saved.at, lane->calls.at + top->base, count * sizeof(past_call));
            self->saved_calls += top->saved.count = count;
        } else if (count > 0) {
            self->forgot |= FORGOT_CALLS;
        }
        lane->calls.count = top->base;
        lane->unknown_calls = lane->recent.count = 0;
        top->lane = NULL;
    }
}

static void suspend_all(past *self, const past_lane *lane)
{
    if (lane->tasks.count > 0)
        suspend(self, lane->tasks.at[0]);
}

static void resume(past *self, past_task *task, past_lane *lane)
{
    suspend(self, task);
    if (!ARRAY_PUSH(lane->tasks, task)) {
        self->forgot |= FORGOT_CALLS;
        return;
    }
    task->lane = lane;
    task->base = lane->calls.count;
    for (size_t i = 0; i < task->saved.count; i++)
        enter(self, lane, (past_call){task->saved.at[i].what, lane->time});
    self->saved_calls -= task->saved.count;
    task->saved.count = 0;
}

/* Each family of task events begins with the one that creates. */
static uint32_t family_of(uint32_t kind)
{
    return kind >= TARC_EVENT_TASK_CREATE          ? TARC_EVENT_TASK_CREATE
           : kind >= TARC_EVENT_THREAD_TASK_CREATE ? TARC_EVENT_THREAD_TASK_CREATE
                                                   : TARC_EVENT_OMP_TASK_CREATE;
}

static tarc_key task_key(uint32_t family, const uint64_t *id)
{
    return family == TARC_EVENT_THREAD_TASK_CREATE
               ? key_of_four(family, (uint32_t)id[0], (uint32_t)id[1], (uint32_t)id[2])
               : (tarc_key){(uint64_t)family << 32, id[0]};
}

static past_task *find_task(const past *self, uint32_t kind, const uint64_t *values)
{
    const map_entry *entry = key_map_find(&self->tasks, task_key(family_of(kind), values));
    return entry ? entry->pointer : NULL;
}

static past_task *add_task(past *self, uint32_t kind, const uint64_t *values)
{
    uint32_t family = family_of(kind);
    past_task *task = has_room_for_tasks(self, 1) ? malloc(sizeof *task) : NULL;
    if (!task || !key_map_put(&self->tasks, task_key(family, values), (uintptr_t)task)) {
        self->forgot |= FORGOT_CALLS;
        free(task);
        return NULL;
    }
    *task = (past_task){family, .fields = {values[0], TARC_NO_TASK, TARC_NO_ID}};
    if (kind == TARC_EVENT_TASK_CREATE || family == TARC_EVENT_THREAD_TASK_CREATE)
        memcpy(task->fields, values, sizeof task->fields);
    return task;
}

static void end_task(past *self, past_task *task)
{
    suspend(self, task);
    self->saved_calls -= task->saved.count;
    key_map_remove(&self->tasks, key_map_probe(&self->tasks, task_key(task->kind, task->fields)));
    free(task->saved.at);
    free(task);
}

static bool is_switch(uint32_t kind)
{
    return kind == TARC_EVENT_OMP_TASK_SWITCH || kind == TARC_EVENT_THREAD_TASK_SWITCH;
}

static void follow_task(past *self, past_lane *lane, uint32_t kind, const uint64_t *values)
{
    past_task *task = find_task(self, kind, values);
    if (is_switch(kind)) {
        suspend_all(self, lane);
        /* A switch to an OpenMP task that nobody created is one back to the thread. */
        if (!task && (kind == TARC_EVENT_OMP_TASK_SWITCH || values[2] == 0))
            return;
    }
    bool runs = is_switch(kind) || kind == TARC_EVENT_TASK_RESUME;
    if (!task && (runs || kind == family_of(kind)))
        task = add_task(self, kind, values);
    if (!task || kind == family_of(kind))
        return;
    if (runs)
        resume(self, task, lane);
    else if (kind != TARC_EVENT_TASK_SUSPEND)
        end_task(self, task);
    else if (task->lane == lane)
        suspend(self, task);
}

static void follow_span(past *self, const past_lane *lane, bool begins, const uint64_t *values)
{
    tarc_key key = {values[1], 0};
    uint64_t half = begins ? (uint64_t)lane->stream << 32 | (tarc_id)values[0] : ENDED_FIRST;
    map_entry *other = key_map_find(&self->spans, key);
    if (other && (other->number == ENDED_FIRST) == begins)
        key_map_remove(&self->spans, other);
    else if (!begins && self->forgot & FORGOT_CALLS) /* its beginning may never come */
        return;
    else if (!has_room_for_tasks(self, !other) || !key_map_put(&self->spans, key, half))
        self->forgot |= FORGOT_CALLS;
}

bool past_must_wait(const past *self, const past_lane *lane, uint32_t kind, const uint64_t *values)
{
    if (!is_switch(kind) && kind != TARC_EVENT_TASK_RESUME)
        return false;
    const past_task *task = find_task(self, kind, values);
    return !task || (task->lane && task->lane != lane);
}

static bool follow_progress(past *self, past_lane *lane, uint32_t kind, const uint64_t *values)
{
    switch (kind) {
    case TARC_EVENT_MPI_IRECV:
        end_request(self, lane, kind, values[4]);
        count_message(self, message_of(lane, false, values));
        return true;
    case TARC_EVENT_MPI_SEND:
    case TARC_EVENT_MPI_RECV:
        count_message(self, message_of(lane, kind == TARC_EVENT_MPI_SEND, values));
        return true;
    case TARC_EVENT_MPI_PROBE:
        if (values[3] != UINT64_MAX) /* it has taken the message */
            count_message(self, message_of(lane, false, values));
        return true;
    case TARC_EVENT_MPI_ISEND:
        open_request(self, message_of(lane, true, values), values[4]);
        return true;
    case TARC_EVENT_MPI_IRECV_REQUEST:
        open_request(self, (past_request){lane, .communicator = TARC_NO_ID}, values[0]);
        return true;
    case TARC_EVENT_MPI_ISEND_COMPLETE:
    case TARC_EVENT_MPI_REQUEST_CANCELLED:
        end_request(self, lane, kind, values[0]);
        return true;
    case TARC_EVENT_MPI_COLLECTIVE_BEGIN:
        lane->in_collective = COUNTED_COLLECTIVE;
        return true;
    case TARC_EVENT_MPI_COLLECTIVE_END:
        end_collective(self, lane, values[1]);
        return true;
    case TARC_EVENT_OMP_TASK_CREATE ... TARC_EVENT_OMP_TASK_COMPLETE:
    case TARC_EVENT_THREAD_TASK_CREATE ... TARC_EVENT_THREAD_TASK_COMPLETE:
    case TARC_EVENT_TASK_CREATE ... TARC_EVENT_TASK_END:
        follow_task(self, lane, kind, values);
        return false;
    case TARC_EVENT_SPAN_BEGIN:
    case TARC_EVENT_SPAN_END:
        follow_span(self, lane, kind == TARC_EVENT_SPAN_BEGIN, values);
        return false;
    default:
        return true;
    }
}

bool past_follow(past *self, past_lane *lane, uint32_t kind, const uint64_t *values)
{
    switch (kind) {
    case TARC_EVENT_ENTER:
        return enter(self, lane, (past_call){(tarc_id)values[0], lane->time});
    case TARC_EVENT_LEAVE:
        return leave(lane, (tarc_id)values[0]);
    case TARC_EVENT_CALLING_CONTEXT_ENTER:
        return enter(self, lane, (past_call){IN_CONTEXT | (tarc_id)values[0], lane->time});
    case TARC_EVENT_CALLING_CONTEXT_LEAVE:
        return leave(lane, IN_CONTEXT | (tarc_id)values[0]);
    case TARC_EVENT_WAITS_FOR:
        follow_wait(self, lane, values);
        return true;
    case TARC_EVENT_MPI_REQUEST_TEST:
    case TARC_EVENT_METRIC:
    case TARC_EVENT_CALLING_CONTEXT_SAMPLE:
        return true;
    default:
        lane->waits.count = 0;
        return follow_progress(self, lane, kind, values);
    }
}

void past_end_lane(past *self, past_lane *lane)
{
    suspend_all(self, lane);
    lane->calls.count = lane->recent.count = lane->waits.count = lane->unknown_calls = 0;
    for (const map_entry *entry = NULL;
         !lane->has_counts && (entry = key_map_next(&self->requests, entry));) {
        past_request *open = entry->pointer;
        open->lane = open->lane == lane ? NULL : open->lane;
    }
}

void past_free_lane(past_lane *lane)
{
    free(lane->calls.at);
    free(lane->tasks.at);
    free(lane->waits.at);
    free(lane->recent.at);
    free(lane->opening.at);
}

void past_free(past *self)
{
    forget_messages(self);
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->tasks, entry));)
        free(((past_task *)entry->pointer)->saved.at);
    free_values(&self->tasks);
    key_map_free(&self->spans);
}
