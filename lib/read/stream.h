/* One location's events: decoded a chunk at a time, with unified ids and corrected times. */
#ifndef TARC_READ_STREAM_H
#define TARC_READ_STREAM_H

#include "codec/chunk.h"
#include "read/frames.h"

/* Shared by the streams of one cursor. */
typedef struct {
    decoder unpacker;
    bytes payload;
    unsigned flags;
} stream_tools;

typedef struct {
    chunk events;
    size_t next;            /* in the chunk */
    uint64_t events_before; /* in front of the chunk */
    frame_walk walk;
    bool is_asleep;         /* no chunk is loaded before the cursor nears its first time */
    id_map *mapping_tables; /* NULL, or one for each space that can have one */
} event_stream;

/* `stream` starts zeroed. Call stream_free() after any result. */
tarc_status stream_open(event_stream *stream, tarc_reader *reader, const location_state *location,
                        unsigned flags);
void stream_free(event_stream *stream);

static inline bool stream_has_event(const event_stream *stream)
{
    return stream->next < stream->events.count;
}

/* Loads the next chunk if this one is used up. At the end, the last one stays, for its stack. */
tarc_status stream_refill(event_stream *stream, stream_tools *tools);

/* Back to the beginning, with no chunk. */
void stream_rewind(event_stream *stream);

/* For a stream that has ended: frees its last chunk, and keeps the stack. */
tarc_status stream_retire(event_stream *stream);

/* What readers are given for a reference as it was written. */
uint64_t stream_unified_id(const event_stream *stream, tarc_space space, uint64_t id);

/* Where an Enter of a region, as it was written, is called from; or NULL. */
const call_site *stream_site(const event_stream *stream, uint64_t region);

tarc_status stream_seek_time(event_stream *stream, stream_tools *tools, uint64_t time);
tarc_status stream_seek_event(event_stream *stream, stream_tools *tools, uint64_t index);

#endif
