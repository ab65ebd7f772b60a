/* The one loop that feeds a location's events to either library. It is inlined with its calls, so
 * each library is called as directly as a tracer would call it. */
#ifndef BENCH_REPLAY_H
#define BENCH_REPLAY_H

#include "measure.h"
#include "trace.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    enum {
        AS_RECORDED,
        WITH_CLOCK,      /* each event's time is read from the library's clock */
        WITH_ATTRIBUTES, /* Enter and Leave carry a task's id and its parent's, as in APEX */
        TIMING_PAUSES,
        ALL_OPEN /* no writer is closed before the archive */
    } way;
    uint64_t rounds; /* of each location's events; 0 means 1 */
} replay_plan;

/* Understands "clock", "attributes", "pauses EVENTS", "repeat EVENTS" and "locations COUNT". The
 * last three change the trace. */
replay_plan replay_plan_for(flat_trace *trace, const char *mode, const char *number);

typedef struct {
    void (*enter)(void *writer, uint64_t time, tarc_id region);
    void (*leave)(void *writer, uint64_t time, tarc_id region);
    void (*other)(void *writer, const tarc_event *event);
    void (*with_task)(void *writer, uint32_t kind, uint64_t time, tarc_id region, uint64_t task,
                      uint64_t parent);
    uint64_t (*now)(void *writer);
} replay_calls;

enum { TASK_ATTRIBUTE = 1000000, PARENT_ATTRIBUTE, REMEMBERED_TASKS = 256 };

/* Each Enter starts a new task, a child of the one that is open. */
typedef struct {
    uint64_t latest, open[REMEMBERED_TASKS];
    size_t depth;
} task_stack;

ALWAYS_INLINE void replay_task(const flat_record *record, task_stack *tasks, void *writer,
                               replay_calls calls)
{
    bool enters = record->kind == FLAT_ENTER;
    if (enters)
        tasks->open[++tasks->depth % REMEMBERED_TASKS] = ++tasks->latest;
    calls.with_task(writer, enters ? TARC_EVENT_ENTER : TARC_EVENT_LEAVE, record->number,
                    record->operand, tasks->open[tasks->depth % REMEMBERED_TASKS],
                    tasks->open[(tasks->depth - 1) % REMEMBERED_TASKS]);
    tasks->depth -= !enters;
}

ALWAYS_INLINE const flat_record *replay_record(const flat_record *record, uint64_t time,
                                               void *writer, replay_calls calls)
{
    if (record->kind == FLAT_ENTER) {
        calls.enter(writer, time, record->operand);
        return record + 1;
    }
    if (record->kind == FLAT_LEAVE) {
        calls.leave(writer, time, record->operand);
        return record + 1;
    }
    tarc_event event;
    record = unpack_event(record, &event);
    event.time = time;
    calls.other(writer, &event);
    return record;
}

ALWAYS_INLINE void replay_round(flat_range events, replay_plan plan, uint64_t delay, void *writer,
                                replay_calls calls)
{
    const flat_record *at = events.begin;
    if (plan.way == WITH_CLOCK) {
        while (at < events.end)
            at = replay_record(at, calls.now(writer), writer, calls);
    } else if (plan.way == WITH_ATTRIBUTES) {
        task_stack tasks = {0};
        while (at < events.end)
            if (at->kind == FLAT_ENTER || at->kind == FLAT_LEAVE)
                replay_task(at++, &tasks, writer, calls);
            else
                at = replay_record(at, at->number, writer, calls);
    } else if (plan.way == TIMING_PAUSES) {
        pause_begin();
        for (uint64_t count = 1; at < events.end; count++) {
            at = replay_record(at, at->number + delay, writer, calls);
            if (count % EVENTS_PER_PAUSE == 0)
                pause_end_and_begin();
        }
        pause_end_and_begin();
    } else {
        while (at < events.end)
            at = replay_record(at, at->number + delay, writer, calls);
    }
}

ALWAYS_INLINE void replay_events(const flat_location *location, replay_plan plan, void *writer,
                                 replay_calls calls)
{
    uint64_t span =
        location->event_count ? location->last_time - location->events.begin->number : 0;
    for (uint64_t round = 0; round == 0 || round < plan.rounds; round++)
        replay_round(location->events, plan, round * (span + 1), writer, calls);
}

/* In replay_tarc.c, for an archive with caller_ids. */
void replay_definitions_into_tarc(tarc_archive *archive, const flat_trace *trace);
void replay_location_into_tarc(tarc_archive *archive, const flat_location *location,
                               replay_plan plan);

#endif
