/* Event writers. */
#ifndef TARC_OTF2_DROP_IN_EVENTS_H
#define TARC_OTF2_DROP_IN_EVENTS_H

#include "attributes.h"
#include "held.h"
#include "state.h"

struct OTF2_EvtWriter_struct {
    uint64_t tag;
    tarc_writer *direct; /* the stream, while events can go straight to it */
    tarc_writer *stream; /* opened for the first event that is not held */
    OTF2_Archive *archive;
    OTF2_LocationRef location;
    void *user_data;
    held_events held;
    uint64_t past_events; /* those that no open stream counts */
    OTF2_ErrorCode failure;
    bool open, has_reported;
    OTF2_EvtWriter *next;
};

OTF2_ErrorCode write_event_slowly(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                  tarc_event *event, const void *caller);

/* Reports a writer's first refusal only, since a full disk refuses every event. */
OTF2_ErrorCode refuse_event(OTF2_EvtWriter *writer, tarc_status status) __attribute__((cold));

/* Writes what is held back, once the rank is known. */
OTF2_ErrorCode release_if_placed(OTF2_EvtWriter *writer);
OTF2_ErrorCode close_event_writer(OTF2_EvtWriter *writer);

/* In OTF2, writing an event empties its list. */
static inline void move_attributes(OTF2_AttributeList *list, tarc_event *event)
{
    if (!list)
        return;
    event->attributes = list->items;
    event->attribute_count = (uint32_t)list->count;
    list->count = 0;
}

static inline OTF2_ErrorCode write_directly(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                            tarc_event *event)
{
    move_attributes(list, event);
    tarc_status status = tarc_write(writer->direct, event);
    return status == TARC_OK ? OTF2_SUCCESS : refuse_event(writer, status);
}

static inline OTF2_ErrorCode write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                         tarc_event *event, const void *caller)
{
    if (__builtin_expect(!writer->direct || (list && !is_ours(list)), 0))
        return write_event_slowly(writer, list, event, caller);
    return write_directly(writer, list, event);
}

/* Whether an Enter or a Leave can take one of the two short ways that follow. */
static inline bool is_direct(const OTF2_EvtWriter *writer, const OTF2_AttributeList *list)
{
    return is_ours(writer) && writer->direct && (!list || is_ours(list));
}

OTF2_ErrorCode write_region_with(OTF2_EvtWriter *writer, OTF2_AttributeList *list, uint64_t time,
                                 tarc_id region, uint32_t kind);

static inline OTF2_ErrorCode write_region(OTF2_EvtWriter *writer, uint32_t kind, uint64_t time,
                                          tarc_id region)
{
    tarc_status status = tarc_write_region(writer->direct, kind, time, region);
    return status == TARC_OK ? OTF2_SUCCESS : refuse_event(writer, status);
}

#endif
