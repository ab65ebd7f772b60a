/* The stage on disk: a row of buffers, each holding what will become one frame. */
#ifndef TARC_FORMAT_STAGE_H
#define TARC_FORMAT_STAGE_H

#include "format/frame.h"
#include "support/array.h"

#define STAGE_MAGIC 0x475453f7u /* f7 "STG" */
#define UNUSED_BUFFER (UINT32_MAX - 1)

enum { STAGE_VERSION = 1, SMALLEST_BUFFER = 4096, LARGEST_BUFFER = 512 * 1024 };

/* As on disk. Its size is a power of two, and it starts at a multiple of SMALLEST_BUFFER. */
typedef struct {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t stream; /* or JOURNAL_STREAM, or UNUSED_BUFFER */
    uint64_t seed;   /* of its part's frames */
    uint64_t sequence, events_before;
    uint64_t base_time; /* the first event's time step counts from here */
    uint64_t dropped;
    uint64_t used; /* words of events, or bytes of journal records */
    uint64_t words[];
} stage_buffer;

_Static_assert(sizeof(stage_buffer) == 64, "a buffer's header has no padding");

static inline size_t stage_buffer_bytes(const stage_buffer *buffer, uint64_t used)
{
    return buffer->stream == JOURNAL_STREAM ? used : used * sizeof(uint64_t);
}

/* Copies of the buffers in use, sorted by stream and sequence, with each pair once. */
typedef ARRAY(stage_buffer *) stage_snapshot;

/* Safe while the writer runs, and so opens the stage afresh for each pass over it. With
 * `journal_only` it copies no events. */
typedef tarc_status stage_opener(const void *context, frame_file *stage);
tarc_status stage_snapshot_take(stage_opener *open_stage, const void *context, bool journal_only,
                                stage_snapshot *snapshot);
void stage_snapshot_free(stage_snapshot *snapshot);

/* Puts one in order again, and keeps the fuller of two copies of one buffer. */
void stage_snapshot_sort(stage_snapshot *snapshot);

/* The position of the stream's first buffer, or of whatever would follow it. */
size_t stage_snapshot_find(const stage_snapshot *snapshot, uint32_t stream);

#endif
