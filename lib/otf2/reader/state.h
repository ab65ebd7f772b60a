/* An OTF2 reader of a tarc archive, and the readers that it hands out. */
#ifndef TARC_OTF2_READER_STATE_H
#define TARC_OTF2_READER_STATE_H

#include "flow.h"
#include "otf2/drop_in/texts.h"

/* A reader of definitions or markers. */
typedef struct record_reader {
    uint64_t tag;
    OTF2_Reader *owner;
    callback_table *callbacks; /* NULL until they are set */
    size_t next, problems_seen;
} record_reader;

struct OTF2_GlobalDefReader_struct {
    record_reader records;
};

struct OTF2_MarkerReader_struct {
    record_reader records;
};

struct OTF2_DefReader_struct {
    record_reader records;
    view_location *location;
    bool has_read; /* only then does libotf2 know the location's mapping tables and offsets */
};

struct OTF2_EvtReader_struct {
    uint64_t tag;
    OTF2_Reader *owner;
    const OTF2_DefReader *definitions;
    flow *events;      /* NULL until it is needed */
    uint64_t position; /* of the event given last */
    unsigned declined; /* a cursor's flags: what the program does not want applied */
    unsigned in_force; /* those of `events` */
    bool is_open, is_taken;
};

struct OTF2_GlobalEvtReader_struct {
    uint64_t tag;
    OTF2_Reader *owner;
    flow *events; /* NULL unless it is open */
};

/* These stay allocated until the reader closes, so that a late call does no harm. */
typedef struct location_readers {
    OTF2_DefReader definitions;
    OTF2_EvtReader events;
} location_readers;

struct OTF2_Reader_struct {
    uint64_t tag;
    view source;
    archive_texts texts;
    OTF2_GlobalDefReader definitions;
    OTF2_GlobalEvtReader events;
    OTF2_MarkerReader markers;
    location_readers *locations; /* beside the view's */

    const OTF2_LockingCallbacks *locking;
    void *locking_data;
    const OTF2_CollectiveCallbacks *collectives; /* NULL for the serial ones */
    void *collective_data;
    OTF2_CollectiveContext *global_context, *local_context;
    bool has_collectives, has_hint;
};

/* NULL, and reported, if there is no such location. */
static inline location_readers *readers_of(OTF2_Reader *reader, OTF2_LocationRef id)
{
    const view_location *location = view_find_location(&reader->source, id);
    if (location)
        return &reader->locations[location - reader->source.locations.at];
    FAIL(OTF2_ERROR_INVALID_ARGUMENT, "%s has no location %ju", reader->source.path, (uintmax_t)id);
    return NULL;
}

/* Each leaves it as it was before the program asked for it. */
void close_record_reader(record_reader *reader);
void close_event_reader(OTF2_EvtReader *reader);
void close_global_event_reader(OTF2_GlobalEvtReader *reader);

#endif
