#include "replay.h"

ALWAYS_INLINE void enter(void *writer, uint64_t time, tarc_id region)
{
    tarc_enter_at(writer, time, region);
}

ALWAYS_INLINE void leave(void *writer, uint64_t time, tarc_id region)
{
    tarc_leave_at(writer, time, region);
}

ALWAYS_INLINE void other(void *writer, const tarc_event *event)
{
    tarc_write(writer, event);
}

ALWAYS_INLINE void with_task(void *writer, uint32_t kind, uint64_t time, tarc_id region,
                             uint64_t task, uint64_t parent)
{
    const tarc_attribute attributes[] = {{TASK_ATTRIBUTE, TARC_TYPE_UINT64, task},
                                         {PARENT_ATTRIBUTE, TARC_TYPE_UINT64, parent}};
    tarc_write(writer, &(tarc_event){time, 0, kind, 0, &(uint64_t){region}, NULL, attributes, 2});
}

ALWAYS_INLINE uint64_t now(void *writer)
{
    return tarc_now(writer);
}

void replay_location_into_tarc(tarc_archive *archive, const flat_location *location,
                               replay_plan plan)
{
    tarc_writer *writer = tarc_writer_open(archive, location->id);
    replay_events(location, plan, writer, (replay_calls){enter, leave, other, with_task, now});
    if (plan.way != ALL_OPEN)
        must(tarc_writer_close(writer));
    for (const flat_record *at = location->definitions.begin; at < location->definitions.end;) {
        tarc_definition definition;
        at = unpack_definition(at, &definition);
        must(tarc_declare_local(archive, location->id, &definition));
    }
}

void replay_definitions_into_tarc(tarc_archive *archive, const flat_trace *trace)
{
    for (const flat_record *at = trace->definitions.begin; at < trace->definitions.end;) {
        tarc_definition definition;
        at = unpack_definition(at, &definition);
        must(tarc_declare(archive, &definition));
    }
}
