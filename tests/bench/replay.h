/* The one loop that feeds a location's events to either library. It is inlined with its three
 * calls, so each library is called as directly as a tracer would call it. */
#ifndef BENCH_REPLAY_H
#define BENCH_REPLAY_H

#include "measure.h"
#include "trace.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef void region_call(void *writer, uint64_t time, tarc_id region);
typedef void event_call(void *writer, const tarc_event *event);

ALWAYS_INLINE const flat_record *replay_record(const flat_record *record, uint64_t delay,
                                               void *writer, region_call *enter, region_call *leave,
                                               event_call *other)
{
    if (record->kind == FLAT_ENTER) {
        enter(writer, record->number + delay, record->operand);
        return record + 1;
    }
    if (record->kind == FLAT_LEAVE) {
        leave(writer, record->number + delay, record->operand);
        return record + 1;
    }
    tarc_event event;
    record = unpack_event(record, &event);
    event.time += delay;
    other(writer, &event);
    return record;
}

/* Once, or else `timed_rounds` times in a row with the pauses timed. */
ALWAYS_INLINE void replay_events(const flat_location *location, uint64_t timed_rounds, void *writer,
                                 region_call *enter, region_call *leave, event_call *other)
{
    const flat_range events = location->events;
    if (timed_rounds == 0) {
        for (const flat_record *record = events.begin; record < events.end;)
            record = replay_record(record, 0, writer, enter, leave, other);
        return;
    }
    uint64_t span = location->last_time - events.begin->number + 1;
    uint64_t count = 0;
    pause_begin();
    for (uint64_t round = 0; round < timed_rounds; round++) {
        for (const flat_record *record = events.begin; record < events.end;) {
            record = replay_record(record, round * span, writer, enter, leave, other);
            if (++count % EVENTS_PER_PAUSE == 0)
                pause_end_and_begin();
        }
    }
    pause_end_and_begin();
}

/* In replay_tarc.c, for an archive with caller_ids. */
void replay_definitions_into_tarc(tarc_archive *archive, const flat_trace *trace);
void replay_location_into_tarc(tarc_archive *archive, const flat_location *location,
                               uint64_t timed_rounds);

#endif
