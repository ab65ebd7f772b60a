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

void replay_location_into_tarc(tarc_archive *archive, const flat_location *location,
                               uint64_t timed_rounds)
{
    tarc_writer *writer = tarc_writer_open(archive, location->id);
    replay_events(location, timed_rounds, writer, enter, leave, other);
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
