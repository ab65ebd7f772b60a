/* write_otf2 FLAT DIRECTORY [MODE [NUMBER]]: writes DIRECTORY/traces.otf2. replay.h has the modes.
 * Linked with the drop-in it is write_drop_in, and writes DIRECTORY/traces.tarc. */
#include "otf2/convert/records.h"
#include "replay.h"

#include <stdlib.h>
#include <time.h>

static OTF2_AttributeList *attributes;

static void check(OTF2_ErrorCode code)
{
    if (code != OTF2_SUCCESS)
        errx(1, "libotf2: %s", OTF2_Error_GetDescription(code));
}

ALWAYS_INLINE void enter(void *writer, uint64_t time, tarc_id region)
{
    OTF2_EvtWriter_Enter(writer, NULL, time, region);
}

ALWAYS_INLINE void leave(void *writer, uint64_t time, tarc_id region)
{
    OTF2_EvtWriter_Leave(writer, NULL, time, region);
}

/* otf2_write_event() is a jump table in front of the typed writers. */
ALWAYS_INLINE void other(void *writer, const tarc_event *event)
{
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        const tarc_attribute *attribute = &event->attributes[i];
        OTF2_AttributeList_AddAttribute(attributes, attribute->id, (OTF2_Type)attribute->type,
                                        otf2_value(attribute->value));
    }
    otf2_write_event(writer, event->attribute_count ? attributes : NULL, event);
}

ALWAYS_INLINE void with_task(void *writer, uint32_t kind, uint64_t time, tarc_id region,
                             uint64_t task, uint64_t parent)
{
    OTF2_AttributeList_AddUint64(attributes, TASK_ATTRIBUTE, task);
    OTF2_AttributeList_AddUint64(attributes, PARENT_ATTRIBUTE, parent);
    if (kind == TARC_EVENT_ENTER)
        OTF2_EvtWriter_Enter(writer, attributes, time, region);
    else
        OTF2_EvtWriter_Leave(writer, attributes, time, region);
}

ALWAYS_INLINE uint64_t now(void *writer)
{
    struct timespec time;
    (void)writer;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void *writer, bool last)
{
    (void)context, (void)type, (void)location, (void)writer, (void)last;
    return OTF2_FLUSH;
}

/* libotf2 clears a whole chunk for each definition file, so it gets the smallest that will do. */
static OTF2_Archive *open_archive(const char *directory, const flat_trace *trace)
{
    static const OTF2_FlushCallbacks flushing = {flush, NULL};
    uint64_t definition_chunk = OTF2_CHUNK_SIZE_MIN;
    while (definition_chunk < 2 * trace->largest_definition_bytes &&
           definition_chunk < OTF2_CHUNK_SIZE_MAX)
        definition_chunk *= 2;
    OTF2_Archive *archive =
        OTF2_Archive_Open(directory, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                          definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    check(OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    check(OTF2_Archive_OpenEvtFiles(archive));
    check(OTF2_Archive_OpenDefFiles(archive));
    return archive;
}

static void write_location(OTF2_Archive *archive, const flat_location *location, replay_plan plan)
{
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, location->id);
    replay_events(location, plan, events, (replay_calls){enter, leave, other, with_task, now});
    if (plan.way == ALL_OPEN)
        return;
    check(OTF2_Archive_CloseEvtWriter(archive, events));
    OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(archive, location->id);
    for (const flat_record *at = location->definitions.begin; at < location->definitions.end;) {
        tarc_definition definition;
        at = unpack_definition(at, &definition);
        check(otf2_write_local(writer, &definition));
    }
    check(OTF2_Archive_CloseDefWriter(archive, writer));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: write_otf2 FLAT DIRECTORY [MODE [NUMBER]]");
    flat_trace *trace = trace_load(argv[1]);
    replay_plan plan = argc > 3 ? replay_plan_for(trace, argv[3], argv[4]) : (replay_plan){0};
    attributes = OTF2_AttributeList_New();

    measure_start();
    OTF2_Archive *archive = open_archive(argv[2], trace);
    for (size_t i = 0; i < trace->location_count; i++)
        write_location(archive, &trace->locations[i], plan);
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    for (const flat_record *at = trace->definitions.begin; at < trace->definitions.end;) {
        tarc_definition definition;
        at = unpack_definition(at, &definition);
        check(otf2_write_global(writer, &definition));
    }
    check(OTF2_Archive_Close(archive));
    measure_stop(trace->event_count);
    OTF2_AttributeList_Delete(attributes);
    return 0;
}
