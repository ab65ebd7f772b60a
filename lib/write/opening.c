#include "write/opening.h"

#include <tarc/records.h>

enum { RESTATED_EVENTS_WORD = RAW_PREFIX_WORDS + 1 };

typedef struct {
    const past *known;
    past_lane *const *lanes;
    size_t count;
    past_lane *first; /* whose opening is earliest, and has what belongs to no one lane */
    past_lane *last;  /* whose opening is latest */
    bool failed;
} opener;

void recent_trim(past_lane *lane, size_t words)
{
    timed_words *recent = &lane->recent;
    size_t start = 0;
    while (recent->count - start > words)
        start += raw_general_words(recent->at[start]);
    recent->count -= start;
    if (start > 0)
        memmove(recent->at, recent->at + start, recent->count * sizeof *recent->at);
}

static uint64_t opening_time(const past_lane *lane)
{
    return lane->recent.count > 0 ? lane->recent.at[1] : lane->time;
}

static void append(opener *self, past_lane *lane, const uint64_t *words, size_t count)
{
    timed_words *opening = &lane->opening;
    if (count == 0 || (self->failed |= !ARRAY_RESERVE(*opening, opening->count + count)))
        return;
    memcpy(opening->at + opening->count, words, count * sizeof *words);
    opening->count += count;
}

static void restate(opener *self, past_lane *lane, uint32_t kind, const uint64_t *values)
{
    size_t count = tarc_kind_of(kind)->field_count;
    append(self, lane, (uint64_t[]){raw_general_head(kind, count, 0), opening_time(lane)},
           RAW_PREFIX_WORDS);
    append(self, lane, values, count);
    if (!self->failed && kind != TARC_EVENT_TAIL_BEGINS)
        lane->opening.at[RESTATED_EVENTS_WORD]++;
}

static int compare_stream(const void *stream, const void *lane)
{
    ORDER(*(const uint32_t *)stream, (*(past_lane *const *)lane)->stream);
    return 0;
}

static past_lane *lane_or(const opener *self, uint32_t stream, past_lane *otherwise)
{
    past_lane *const *found =
        bsearch(&stream, self->lanes, self->count, sizeof(past_lane *), compare_stream);
    return found ? *found : otherwise;
}

static past_lane *owner_of_count(const opener *self, uint32_t stream)
{
    return self->known->counts_by_lane ? lane_or(self, stream, self->first) : self->first;
}

/* On its own lane, whose opening is no earlier than the span. */
static void restate_spans(opener *self)
{
    for (const map_entry *at = NULL; (at = key_map_next(&self->known->spans, at));)
        if (at->number != ENDED_FIRST)
            restate(self, lane_or(self, (uint32_t)(at->number >> 32), self->last),
                    TARC_EVENT_SPAN_BEGIN, (uint64_t[]){(tarc_id)at->number, at->key.low});
}

static void restate_counts(opener *self)
{
    const past *known = self->known;
    for (const map_entry *at = NULL; (at = key_map_next(&known->channels, at));)
        restate(self, owner_of_count(self, past_channel_stream(at->key)),
                TARC_EVENT_EARLIER_MESSAGES,
                (uint64_t[]){at->key.low >> 32, (uint32_t)at->key.low, at->key.high >> 32,
                             at->key.high & 1, at->number});
    for (const map_entry *at = NULL; (at = key_map_next(&known->collectives, at));) {
        const past_collectives *made = at->pointer;
        restate(self, owner_of_count(self, (uint32_t)at->key.high), TARC_EVENT_EARLIER_COLLECTIVES,
                (uint64_t[]){at->key.low, made->counted, made->operation, made->next_ordinal});
    }
    for (const map_entry *at = NULL; (at = key_map_next(&known->requests, at));) {
        const past_request *open = at->pointer;
        restate(self, open->lane ? open->lane : self->first, TARC_EVENT_EARLIER_REQUEST,
                (uint64_t[]){open->peer, open->communicator, open->tag, open->sends, open->id});
    }
}

static void restate_call(opener *self, past_lane *lane, uint64_t what)
{
    restate(self, lane, what & IN_CONTEXT ? TARC_EVENT_CALLING_CONTEXT_ENTER : TARC_EVENT_ENTER,
            (uint64_t[]){(tarc_id)what, 1});
}

/* In each family, the event that runs a task follows the one that creates it. */
static void restate_turn(opener *self, past_lane *lane, const past_task *task)
{
    restate(self, lane, task->kind, task->fields);
    restate(self, lane, task->kind + 1, task->fields);
}

/* A task with open calls gets a turn of no length in which to enter them. */
static void restate_waiting_task(opener *self, const past_task *task)
{
    past_lane *lane = self->first;
    if (task->saved.count == 0) {
        restate(self, lane, task->kind, task->fields);
        return;
    }
    restate_turn(self, lane, task);
    for (size_t i = 0; i < task->saved.count; i++)
        restate_call(self, lane, task->saved.at[i].what);
    if (task->kind == TARC_EVENT_TASK_CREATE)
        restate(self, lane, TARC_EVENT_TASK_SUSPEND, task->fields);
    else if (task->kind == TARC_EVENT_OMP_TASK_CREATE)
        restate(self, lane, TARC_EVENT_OMP_TASK_SWITCH, &(uint64_t){UINT64_MAX});
    else
        restate(self, lane, TARC_EVENT_THREAD_TASK_SWITCH,
                (uint64_t[]){task->fields[0], UINT32_MAX, 0});
}

/* The stack in front of the recent events is today's, less the calls that they enter, and then with
 * those that they leave. */
static void restate_stack(opener *self, past_lane *lane)
{
    ARRAY(uint64_t) left = {0};
    size_t entered = 0;
    for (size_t at = 0; at < lane->recent.count; at += raw_general_words(lane->recent.at[at])) {
        uint32_t kind = raw_kind(lane->recent.at[at]);
        entered += kind == TARC_EVENT_ENTER || kind == TARC_EVENT_CALLING_CONTEXT_ENTER;
        if (kind != TARC_EVENT_LEAVE && kind != TARC_EVENT_CALLING_CONTEXT_LEAVE)
            continue;
        uint64_t what = (tarc_id)lane->recent.at[at + RAW_PREFIX_WORDS];
        if (entered > 0)
            entered--;
        else
            self->failed |= !ARRAY_PUSH(left, kind == TARC_EVENT_LEAVE ? what : what | IN_CONTEXT);
    }
    size_t kept = lane->calls.count - entered;
    for (size_t depth = 0, task = 0; depth <= kept; depth++) {
        for (; task < lane->tasks.count && lane->tasks.at[task]->base == depth; task++)
            restate_turn(self, lane, lane->tasks.at[task]);
        if (depth == kept)
            break;
        restate_call(self, lane, lane->calls.at[depth].what);
        restate(self, lane, TARC_EVENT_EARLIER_ENTER, &lane->calls.at[depth].entered);
    }
    while (left.count > 0)
        restate_call(self, lane, left.at[--left.count]);
    free(left.at);
}

static void finish_lane(opener *self, past_lane *lane)
{
    restate_stack(self, lane);
    for (size_t i = 0; i < lane->waits.count; i++)
        restate(self, lane, TARC_EVENT_EARLIER_WAIT, lane->waits.at[i].values);
    append(self, lane, lane->recent.at, lane->recent.count);
    append(self, lane,
           (uint64_t[]){raw_general_head(TARC_EVENT_TAIL_JOINS, 1, 0), lane->time,
                        lane->in_collective},
           RAW_PREFIX_WORDS + 1);
}

static void begin_lane(opener *self, past_lane *lane)
{
    uint64_t earlier = lane->events;
    for (size_t at = 0; at < lane->recent.count; at += raw_general_words(lane->recent.at[at]))
        earlier--;
    restate(self, lane, TARC_EVENT_TAIL_BEGINS,
            (uint64_t[]){earlier, 0, self->known->latest_time,
                         (self->known->forgot & FORGOT_MESSAGES) != 0});
    if (!self->first || opening_time(lane) < opening_time(self->first))
        self->first = lane;
    if (!self->last || opening_time(lane) > opening_time(self->last))
        self->last = lane;
}

tarc_status openings_make(const past *known, past_lane *const *lanes, size_t count,
                          size_t recent_words)
{
    opener self = {known, lanes, count, NULL, NULL, false};
    for (size_t i = 0; i < count; i++) {
        lanes[i]->opening.count = 0;
        recent_trim(lanes[i], recent_words);
        if (lanes[i]->events > 0)
            begin_lane(&self, lanes[i]);
    }
    if (!self.first)
        return TARC_OK;
    restate_counts(&self);
    restate_spans(&self);
    for (const map_entry *entry = NULL; (entry = key_map_next(&known->tasks, entry));)
        if (!((past_task *)entry->pointer)->lane)
            restate_waiting_task(&self, entry->pointer);
    for (size_t i = 0; i < count; i++)
        if (lanes[i]->events > 0)
            finish_lane(&self, lanes[i]);
    NEED(!self.failed);
    return TARC_OK;
}
