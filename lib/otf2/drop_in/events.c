#include "events.h"

OTF2_ErrorCode refuse_event(OTF2_EvtWriter *writer, tarc_status status)
{
    if (writer->has_reported)
        return code_of(status);
    writer->has_reported = true;
    return FAIL_AS_TARC(status);
}

static OTF2_ErrorCode fail_closed(OTF2_EvtWriter *writer)
{
    return refuse_event(writer, tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                               "an event writer of %s is used after it was closed",
                                               writer->archive->world));
}

/* Where there is no storage the stream stays NULL, and writer->failure says why, if anything. */
static void open_stream(OTF2_EvtWriter *writer)
{
    if (writer->stream || writer->failure)
        return;
    writer->failure = need_storage(writer->archive);
    if (!writer->failure && writer->archive->storage)
        writer->stream = tarc_writer_open(writer->archive->storage, writer->location);
}

/* Writes the held events that no rewind can undo. */
static OTF2_ErrorCode release(OTF2_EvtWriter *writer)
{
    open_stream(writer);
    OTF2_ErrorCode code = writer->failure;
    for (tarc_event event; held_take(&writer->held, &event);) {
        tarc_status status = writer->stream ? tarc_write(writer->stream, &event) : TARC_OK;
        if (status != TARC_OK)
            keep_first(&code, refuse_event(writer, status));
        writer->past_events += !writer->stream && !writer->failure;
    }
    if (writer->stream && writer->held.points.count == 0) {
        held_free(&writer->held);
        writer->direct = writer->stream;
    }
    return code;
}

OTF2_ErrorCode release_if_placed(OTF2_EvtWriter *writer)
{
    return writer->archive->has_rank && held_count(&writer->held) > 0 ? release(writer)
                                                                      : OTF2_SUCCESS;
}

/* As in OTF2, a flush ends all rewind points. */
static OTF2_ErrorCode flush(OTF2_EvtWriter *writer, bool final)
{
    writer->held.points.count = 0;
    announce_flush(writer->archive, OTF2_FILETYPE_EVENTS, writer->location, writer, final);
    OTF2_ErrorCode code = held_count(&writer->held) > 0 ? release(writer) : OTF2_SUCCESS;
    if (!final)
        announce_flush_end(writer->archive, writer->location);
    return code;
}

static OTF2_ErrorCode hold(OTF2_EvtWriter *writer, const tarc_event *event)
{
    if (held_is_full(&writer->held)) {
        OTF2_ErrorCode code = flush(writer, false);
        if (code != OTF2_SUCCESS)
            return code;
    }
    if (!held_add(&writer->held, event))
        return refuse_event(writer, tarc_set_error(TARC_ERROR_MEMORY, 0,
                                                   "no memory to hold back an event of %s",
                                                   writer->archive->world));
    return release_if_placed(writer);
}

static OTF2_ErrorCode hold_with(OTF2_EvtWriter *writer, OTF2_AttributeList *list, tarc_event *event)
{
    move_attributes(list, event);
    return hold(writer, event);
}

OTF2_ErrorCode write_event_slowly(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                  tarc_event *event, const void *caller)
{
    if (!writer->open)
        return fail_closed(writer);
    if (!list || is_ours(list))
        return hold_with(writer, list, event);
    OTF2_AttributeList *copy = take_real_attributes(list, caller);
    if (!copy)
        return OTF2_ERROR_INVALID_ARGUMENT;
    OTF2_ErrorCode code =
        writer->direct ? write_directly(writer, copy, event) : hold_with(writer, copy, event);
    OTF2_AttributeList_Delete(copy);
    return code;
}

OTF2_ErrorCode write_region_with(OTF2_EvtWriter *writer, OTF2_AttributeList *list, uint64_t time,
                                 tarc_id region, uint32_t kind)
{
    const uint64_t field = region;
    return write_directly(writer, list,
                          &(tarc_event){.time = time, .kind = kind, .fields = &field});
}

static uint64_t count_events(const OTF2_EvtWriter *writer)
{
    return writer->past_events + held_count(&writer->held) +
           (writer->stream ? tarc_writer_events(writer->stream) : 0);
}

OTF2_ErrorCode close_event_writer(OTF2_EvtWriter *writer)
{
    OTF2_ErrorCode code = flush(writer, true);
    held_free(&writer->held);
    writer->past_events = count_events(writer);
    tarc_status status = writer->stream ? tarc_writer_close(writer->stream) : TARC_OK;
    if (status != TARC_OK)
        keep_first(&code, refuse_event(writer, status));
    writer->stream = writer->direct = NULL;
    writer->open = false;
    return code;
}

OTF2_ErrorCode OTF2_EvtWriter_GetNumberOfEvents(OTF2_EvtWriter *writer, uint64_t *count)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_GetNumberOfEvents, writer, count);
    return GIVE(count, count_events(writer));
}

OTF2_ErrorCode OTF2_EvtWriter_GetLocationID(const OTF2_EvtWriter *writer,
                                            OTF2_LocationRef *location)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_GetLocationID, writer, location);
    return GIVE(location, writer->location);
}

OTF2_ErrorCode OTF2_EvtWriter_SetUserData(OTF2_EvtWriter *writer, void *data)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_SetUserData, writer, data);
    writer->user_data = data;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_EvtWriter_GetUserData(const OTF2_EvtWriter *writer, void **data)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_GetUserData, writer, data);
    return GIVE(data, writer->user_data);
}

OTF2_ErrorCode OTF2_EvtWriter_StoreRewindPoint(OTF2_EvtWriter *writer, uint32_t id)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_StoreRewindPoint, writer, id);
    if (!writer->open)
        return fail_closed(writer);
    if (!held_store_point(&writer->held, id))
        return FAIL_MEMORY();
    writer->direct = NULL;
    return release_if_placed(writer);
}

OTF2_ErrorCode OTF2_EvtWriter_ClearRewindPoint(OTF2_EvtWriter *writer, uint32_t id)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_ClearRewindPoint, writer, id);
    if (!held_clear_point(&writer->held, id))
        FAIL(OTF2_WARNING, "there is no rewind point %u to clear", id);
    return release_if_placed(writer);
}

OTF2_ErrorCode OTF2_EvtWriter_Rewind(OTF2_EvtWriter *writer, uint32_t id)
{
    FORWARD_FOREIGN(OTF2_EvtWriter_Rewind, writer, id);
    if (!held_rewind(&writer->held, id))
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "there is no rewind point %u", id);
    return OTF2_SUCCESS;
}
