/* Handing out and closing an archive's writers. */
#include "events.h"

#include <inttypes.h>

/* NULL, and reported, if memory ran out. */
static location_writers *writers_of(OTF2_Archive *archive, OTF2_LocationRef id)
{
    map_entry *entry = key_map_insert(&archive->by_location, (tarc_key){id, 0});
    if (entry && entry->pointer)
        return entry->pointer;
    location_writers *writers = entry ? malloc(sizeof *writers) : NULL;
    if (!writers) {
        FAIL_MEMORY();
        return NULL;
    }
    *writers = (location_writers){id, NULL, {HANDLE_TAG, archive, id, false}, archive->locations};
    return entry->pointer = archive->locations = writers;
}

static OTF2_ErrorCode place_event_writer(OTF2_EvtWriter *writer, OTF2_LocationRef location)
{
    location_writers *writers = writers_of(writer->archive, location);
    if (!writers)
        return OTF2_ERROR_MEM_ALLOC_FAILED;
    if (writers->events)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "location %" PRIu64 " has an event writer already",
                    location);
    tarc_status status =
        writer->stream ? tarc_writer_set_location(writer->stream, location) : TARC_OK;
    if (status != TARC_OK)
        return FAIL_AS_TARC(status);
    writers->events = writer;
    writer->location = location;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_EvtWriter_SetLocationID(OTF2_EvtWriter *writer, OTF2_LocationRef location)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_SetLocationID, writer, location);
    if (location == OTF2_UNDEFINED_LOCATION)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "a writer cannot get the undefined location");
    if (writer->location == location)
        return OTF2_SUCCESS;
    if (writer->location != OTF2_UNDEFINED_LOCATION)
        return FAIL(OTF2_ERROR_INTEGRITY_FAULT, "the writer has another location already");
    OTF2_ErrorCode code = LOCKED(writer->archive, place_event_writer(writer, location));
    return code ? code : release_if_placed(writer);
}

static OTF2_EvtWriter *new_event_writer(OTF2_Archive *archive, OTF2_LocationRef location)
{
    OTF2_EvtWriter *writer = malloc(sizeof *writer);
    if (!writer) {
        FAIL_MEMORY();
        return NULL;
    }
    *writer = (OTF2_EvtWriter){.tag = HANDLE_TAG,
                               .archive = archive,
                               .location = location,
                               .open = true,
                               .next = archive->event_writers};
    return archive->event_writers = writer;
}

static OTF2_EvtWriter *event_writer_of(OTF2_Archive *archive, OTF2_LocationRef location)
{
    if (location == OTF2_UNDEFINED_LOCATION)
        return new_event_writer(archive, location);
    location_writers *writers = writers_of(archive, location);
    if (!writers)
        return NULL;
    if (writers->events)
        writers->events->open = true;
    else
        writers->events = new_event_writer(archive, location);
    return writers->events;
}

OTF2_EvtWriter *OTF2_Archive_GetEvtWriter(OTF2_Archive *archive, OTF2_LocationRef location)
{
    if (!is_ours(archive))
        return CALL_REAL_OR(NULL, OTF2_Archive_GetEvtWriter, archive, location);
    if (lock_archive(archive) != OTF2_SUCCESS)
        return NULL;
    OTF2_EvtWriter *writer = event_writer_of(archive, location);
    unlock_archive(archive);
    return writer;
}

OTF2_DefWriter *OTF2_Archive_GetDefWriter(OTF2_Archive *archive, OTF2_LocationRef location)
{
    if (!is_ours(archive))
        return CALL_REAL_OR(NULL, OTF2_Archive_GetDefWriter, archive, location);
    if (location == OTF2_UNDEFINED_LOCATION) {
        FAIL(OTF2_ERROR_INVALID_ARGUMENT, "a definition writer needs a location");
        return NULL;
    }
    if (lock_archive(archive) != OTF2_SUCCESS)
        return NULL;
    location_writers *writers = writers_of(archive, location);
    if (writers)
        writers->definitions.open = true;
    unlock_archive(archive);
    return writers ? &writers->definitions : NULL;
}

OTF2_GlobalDefWriter *OTF2_Archive_GetGlobalDefWriter(OTF2_Archive *archive)
{
    if (!is_ours(archive))
        return CALL_REAL_OR(NULL, OTF2_Archive_GetGlobalDefWriter, archive);
    if (archive->rank != 0) {
        FAIL(OTF2_ERROR_INVALID_CALL, "only rank 0 writes global definitions; this is rank %u",
             archive->rank);
        return NULL;
    }
    if (lock_archive(archive) != OTF2_SUCCESS)
        return NULL;
    archive->global_definitions.open = true;
    unlock_archive(archive);
    return &archive->global_definitions;
}

static OTF2_ErrorCode close_definition_writer(OTF2_DefWriter *writer)
{
    announce_flush(writer->archive, OTF2_FILETYPE_LOCAL_DEFS, writer->location, writer, true);
    writer->open = false;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode close_global_writer(OTF2_GlobalDefWriter *writer)
{
    announce_flush(writer->archive, OTF2_FILETYPE_GLOBAL_DEFS, OTF2_UNDEFINED_LOCATION, writer,
                   true);
    writer->open = false;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode close_marker_writer(OTF2_MarkerWriter *writer)
{
    announce_flush(writer->archive, OTF2_FILETYPE_MARKER, OTF2_UNDEFINED_LOCATION, writer, true);
    writer->open = false;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode fail_stranger(const char *function)
{
    return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "%s: that is no open writer of this archive",
                function);
}

/* A writer belongs to one thread, so closing it, which may compress a buffer, takes no lock. */
#define CLOSER(name, pointer_type, close_writer)                                                   \
    OTF2_ErrorCode name(OTF2_Archive *archive, pointer_type writer)                                \
    {                                                                                              \
        if (!is_ours(archive) && !is_ours(writer))                                                 \
            return CALL_REAL(name, archive, writer);                                               \
        if (!writer)                                                                               \
            return OTF2_SUCCESS;                                                                   \
        if (!is_ours(writer) || writer->archive != archive || !writer->open)                       \
            return fail_stranger(#name);                                                           \
        return close_writer(writer);                                                               \
    }

CLOSER(OTF2_Archive_CloseEvtWriter, OTF2_EvtWriter *, close_event_writer)
CLOSER(OTF2_Archive_CloseDefWriter, OTF2_DefWriter *, close_definition_writer)
CLOSER(OTF2_Archive_CloseGlobalDefWriter, OTF2_GlobalDefWriter *, close_global_writer)
CLOSER(OTF2_Archive_CloseMarkerWriter, OTF2_MarkerWriter *, close_marker_writer)

OTF2_ErrorCode close_writers(OTF2_Archive *archive)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;
    for (OTF2_EvtWriter *writer = archive->event_writers; writer; writer = writer->next)
        if (writer->open)
            keep_first(&code, close_event_writer(writer));
    for (location_writers *writers = archive->locations; writers; writers = writers->next)
        if (writers->definitions.open)
            close_definition_writer(&writers->definitions);
    if (archive->global_definitions.open)
        close_global_writer(&archive->global_definitions);
    if (archive->markers.open)
        close_marker_writer(&archive->markers);
    return code;
}

void free_writers(OTF2_Archive *archive)
{
    while (archive->event_writers) {
        OTF2_EvtWriter *writer = archive->event_writers;
        archive->event_writers = writer->next;
        free_handle(writer);
    }
    for (map_entry *entry = NULL; (entry = key_map_next(&archive->by_location, entry));)
        free(entry->pointer);
    key_map_free(&archive->by_location);
}
