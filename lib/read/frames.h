/* Walks through one location's chunks, without decoding them, and steps over damage. */
#ifndef TARC_READ_FRAMES_H
#define TARC_READ_FRAMES_H

#include "read/reader.h"

typedef struct {
    tarc_reader *reader;
    const location_state *location;
    uint64_t offset;        /* where the next frame should be */
    uint64_t sequence;      /* and its number */
    uint64_t events_before; /* read, passed over or reported as lost */
    uint64_t latest_time;   /* as written; TARC_NO_TIME if unknown */
    size_t next_staged;
    bool overtaken; /* by a writer that dropped the next chunk, so it has ended */
} frame_walk;

void walk_start(frame_walk *walk, tarc_reader *reader, const location_state *location);

/* Says whether a chunk can be passed over unread. The last one never is. */
typedef bool chunk_filter(const void *context, const frame_header *header);

/* The next chunk whose payload is whole, or header->events == 0 at the end. `skip` may be NULL.
 * `payload` gets 8 readable bytes past its end. */
tarc_status walk_next(frame_walk *walk, chunk_filter *skip, const void *context,
                      frame_header *header, bytes *payload);

/* Reports a chunk that walk_next() gave as lost, for the reason in the thread's error message. */
tarc_status walk_report_loss(const frame_walk *walk, const frame_header *header);

/* Both jump from the start to a chunk at or in front of the one wanted, where they can: by the seek
 * table, for as long as `in_front` holds for the greatest time so far; or back from the end. */
tarc_status walk_jump_by_time(frame_walk *walk,
                              bool (*in_front)(const void *context, uint64_t time),
                              const void *context);
tarc_status walk_jump_to_event(frame_walk *walk, uint64_t index);

#endif
