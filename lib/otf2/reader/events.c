/* Local and global readers of events. */
#include "state.h"

#include <inttypes.h>

enum { ALL_RAW = TARC_RAW_IDS | TARC_RAW_TIMES };

static view_location *location_of(const OTF2_EvtReader *reader)
{
    return reader->definitions->location;
}

/* A global reader applies what it can, whatever the local ones were told. */
static unsigned cursor_flags(const OTF2_EvtReader *reader)
{
    if (reader->owner->source.unified)
        return 0;
    return !reader->definitions->has_read ? ALL_RAW : reader->is_taken ? 0 : reader->declined;
}

OTF2_EvtReader *OTF2_Reader_GetEvtReader(OTF2_Reader *reader, OTF2_LocationRef location)
{
    if (!is_ours(reader))
        return CALL_REAL_OR(NULL, OTF2_Reader_GetEvtReader, reader, location);
    location_readers *readers = readers_of(reader, location);
    if (!readers)
        return NULL;
    readers->events.is_open = true;
    return &readers->events;
}

/* The next flow may get this one's address, and must not hear of the location's damage. */
static void leave_location(view_location *location, const flow *events)
{
    if (location->reader == events)
        location->reader = NULL;
}

void close_event_reader(OTF2_EvtReader *reader)
{
    leave_location(location_of(reader), reader->events);
    flow_free(reader->events);
    *reader = (OTF2_EvtReader){
        .tag = HANDLE_TAG, .owner = reader->owner, .definitions = reader->definitions};
}

static OTF2_ErrorCode need_flow(OTF2_EvtReader *reader)
{
    if (reader->events)
        return OTF2_SUCCESS;
    if (!(reader->events = flow_new(&reader->owner->source, &reader->position)))
        return OTF2_ERROR_MEM_ALLOC_FAILED;
    reader->events->is_stale = true;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode check_usable(const OTF2_EvtReader *reader)
{
    if (reader->is_open && !reader->is_taken)
        return OTF2_SUCCESS;
    return FAIL(OTF2_ERROR_INVALID_CALL, "the event reader of location %" PRIu64 " %s",
                location_of(reader)->id,
                reader->is_open ? "belongs to the global one" : "is closed");
}

OTF2_ErrorCode OTF2_EvtReader_SetCallbacks(OTF2_EvtReader *reader,
                                           const OTF2_EvtReaderCallbacks *callbacks, void *data)
{
    FORWARD_FOREIGN(OTF2_EvtReader_SetCallbacks, reader, FOR_REAL(callbacks), data);
    OTF2_ErrorCode code = need_flow(reader);
    return code ? code : callbacks_copy(&reader->events->callbacks, callbacks, data);
}

OTF2_ErrorCode OTF2_EvtReader_ReadEvents(OTF2_EvtReader *reader, uint64_t most, uint64_t *count)
{
    FORWARD_FOREIGN(OTF2_EvtReader_ReadEvents, reader, most, count);
    OTF2_ErrorCode code = GIVE(count, 0);
    if (code || (code = check_usable(reader)) || (code = need_flow(reader)))
        return code;
    flow *events = reader->events;
    location_of(reader)->reader = events;
    do { /* a callback may seek */
        if (events->is_stale || reader->in_force != cursor_flags(reader)) {
            reader->in_force = cursor_flags(reader);
            flow_empty(events);
            flow_add(events, location_of(reader), reader->in_force, reader->position);
        }
        code = flow_read(events, most - *count, count);
    } while (code == OTF2_SUCCESS && events->is_stale);
    return code;
}

OTF2_ErrorCode OTF2_EvtReader_Seek(OTF2_EvtReader *reader, uint64_t position)
{
    FORWARD_FOREIGN(OTF2_EvtReader_Seek, reader, position);
    OTF2_ErrorCode code = check_usable(reader);
    if (code != OTF2_SUCCESS)
        return code;
    const view_location *location = location_of(reader);
    uint64_t events = location->stored ? location->stored->events : 0;
    if (position == 0 || position > events)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT,
                    "location %" PRIu64 " has no event %" PRIu64 ": it has %" PRIu64
                    ", counted from 1",
                    location->id, position, events);
    reader->position = position - 1;
    if (reader->events)
        reader->events->is_stale = true;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_EvtReader_GetPos(OTF2_EvtReader *reader, uint64_t *position)
{
    FORWARD_FOREIGN(OTF2_EvtReader_GetPos, reader, position);
    OTF2_ErrorCode code = check_usable(reader);
    return code ? code : GIVE(position, reader->position);
}

OTF2_ErrorCode OTF2_EvtReader_GetLocationID(const OTF2_EvtReader *reader,
                                            OTF2_LocationRef *location)
{
    FORWARD_FOREIGN(OTF2_EvtReader_GetLocationID, reader, location);
    return GIVE(location, location_of(reader)->id);
}

static OTF2_ErrorCode apply(OTF2_EvtReader *reader, unsigned raw_flag, bool applies)
{
    reader->declined = applies ? reader->declined & ~raw_flag : reader->declined | raw_flag;
    if (reader->events && reader->in_force != cursor_flags(reader))
        reader->events->is_stale = true;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_EvtReader_ApplyMappingTables(OTF2_EvtReader *reader, bool applies)
{
    FORWARD_FOREIGN(OTF2_EvtReader_ApplyMappingTables, reader, applies);
    return apply(reader, TARC_RAW_IDS, applies);
}

OTF2_ErrorCode OTF2_EvtReader_ApplyClockOffsets(OTF2_EvtReader *reader, bool applies)
{
    FORWARD_FOREIGN(OTF2_EvtReader_ApplyClockOffsets, reader, applies);
    return apply(reader, TARC_RAW_TIMES, applies);
}

/* As many locations as possible share a cursor, which merges fastest and takes least memory.
 * `together` has room for all. Returns how many readers it took. */
static size_t take_event_readers(OTF2_Reader *owner, unsigned flags, uint64_t *together)
{
    flow *events = owner->events.events;
    size_t taken = 0, count = 0;
    for (size_t i = 0; i < owner->source.locations.count; i++) {
        OTF2_EvtReader *reader = &owner->locations[i].events;
        view_location *location = location_of(reader);
        reader->is_taken = reader->is_open;
        if (!reader->is_taken || cursor_flags(reader) != flags)
            continue;
        taken++;
        location->reader = events;
        if (reader->events)
            flow_empty(reader->events);
        if (location->stored && !location->steps_back && reader->position == 0)
            together[count++] = location->id;
        else
            flow_add(events, location, flags, reader->position);
    }
    if (count > 0)
        flow_add_together(events, together, count, flags);
    return taken;
}

static OTF2_ErrorCode open_global_event_reader(OTF2_Reader *owner)
{
    uint64_t *together = calloc(owner->source.locations.count + 1, sizeof *together);
    if (!together || !(owner->events.events = flow_new(&owner->source, NULL))) {
        free(together);
        return FAIL_MEMORY();
    }
    size_t taken = take_event_readers(owner, 0, together);
    taken += take_event_readers(owner, ALL_RAW, together);
    free(together);
    return taken > 0 ? owner->events.events->failure
                     : FAIL(OTF2_ERROR_INVALID_ARGUMENT,
                            "a global event reader needs the event readers of its locations first");
}

void close_global_event_reader(OTF2_GlobalEvtReader *reader)
{
    OTF2_Reader *owner = reader->owner;
    for (size_t i = 0; reader->events && i < owner->source.locations.count; i++) {
        leave_location(&owner->source.locations.at[i], reader->events);
        if (owner->locations[i].events.is_taken)
            close_event_reader(&owner->locations[i].events);
    }
    flow_free(reader->events);
    reader->events = NULL;
}

OTF2_GlobalEvtReader *OTF2_Reader_GetGlobalEvtReader(OTF2_Reader *reader)
{
    if (!is_ours(reader))
        return CALL_REAL_OR(NULL, OTF2_Reader_GetGlobalEvtReader, reader);
    if (reader->events.events || open_global_event_reader(reader) == OTF2_SUCCESS)
        return &reader->events;
    close_global_event_reader(&reader->events);
    return NULL;
}

static OTF2_ErrorCode fail_closed(void)
{
    return FAIL(OTF2_ERROR_INVALID_CALL, "the global event reader is closed");
}

OTF2_ErrorCode OTF2_GlobalEvtReader_SetCallbacks(OTF2_GlobalEvtReader *reader,
                                                 const OTF2_GlobalEvtReaderCallbacks *callbacks,
                                                 void *data)
{
    FORWARD_FOREIGN(OTF2_GlobalEvtReader_SetCallbacks, reader, FOR_REAL(callbacks), data);
    return reader->events ? callbacks_copy(&reader->events->callbacks, callbacks, data)
                          : fail_closed();
}

OTF2_ErrorCode OTF2_GlobalEvtReader_ReadEvents(OTF2_GlobalEvtReader *reader, uint64_t most,
                                               uint64_t *count)
{
    FORWARD_FOREIGN(OTF2_GlobalEvtReader_ReadEvents, reader, most, count);
    OTF2_ErrorCode code = GIVE(count, 0);
    return code ? code : reader->events ? flow_read(reader->events, most, count) : fail_closed();
}

OTF2_ErrorCode OTF2_GlobalEvtReader_ReadEvent(OTF2_GlobalEvtReader *reader)
{
    FORWARD_FOREIGN(OTF2_GlobalEvtReader_ReadEvent, reader);
    uint64_t count;
    return OTF2_GlobalEvtReader_ReadEvents(reader, 1, &count);
}

OTF2_ErrorCode OTF2_GlobalEvtReader_HasEvent(OTF2_GlobalEvtReader *reader, int *flag)
{
    FORWARD_FOREIGN(OTF2_GlobalEvtReader_HasEvent, reader, flag);
    const flow *events = reader->events;
    OTF2_ErrorCode code = GIVE(flag, events && events->feeds.count > 0 && !events->failure);
    uint64_t count; /* an end may be due to damage */
    return code || *flag ? code : OTF2_GlobalEvtReader_ReadEvents(reader, 0, &count);
}
