/* The stage on disk: a row of buffers, each holding what will become one frame. */
#ifndef TARC_FORMAT_STAGE_H
#define TARC_FORMAT_STAGE_H

#include "format/frame.h"
#include "support/array.h"

#define STAGE_MAGIC 0x475453f7u /* f7 "STG" */
#define UNUSED_BUFFER (UINT32_MAX - 1)

enum { STAGE_VERSION = 1, SMALLEST_BUFFER = 4096, LARGEST_BUFFER = 512 * 1024 };

/* A network file system gets the pages of a mapping in any order, so that another host may see a
 * buffer's new length with its old events. The guard says when there is no such danger. */
typedef struct {
    uint32_t holder; /* 0 if it was never held */
    uint32_t host;   /* the low half of the holder's clock_domain() */
} stage_guard;

enum { GUARD_RELEASED = 1 << 30 /* the writer has ended, and its host outlived it */ };

/* As on disk. Its size is a power of two, and it starts at a multiple of SMALLEST_BUFFER. */
typedef struct {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t stream; /* or JOURNAL_STREAM, or UNUSED_BUFFER */
    uint64_t seed;   /* of its part's frames */
    uint64_t sequence, events_before;
    uint64_t base_time; /* the first event's time step counts from here */
    union {
        uint64_t dropped;
        stage_guard guard; /* in the journal's */
    };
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

/* A stage that may be changing: a file, or the writer's own buffers. */
typedef struct stage_source {
    tarc_status (*refresh)(struct stage_source *self); /* sets the size, before each pass */
    tarc_status (*read)(const struct stage_source *self, void *data, size_t size, uint64_t offset);
    void *context;
    const char *name;
    uint64_t seed, size;
} stage_source;

/* Adds to `snapshot`. With `journal_only` it copies no events. Of a buffer that `known` has, it may
 * copy the header alone; that may be NULL. */
tarc_status stage_snapshot_take(stage_source *source, bool journal_only,
                                const stage_snapshot *known, stage_snapshot *snapshot);

/* Whether it has a buffer with this very header. */
bool stage_snapshot_has(const stage_snapshot *snapshot, const stage_buffer *header);
void stage_snapshot_free(stage_snapshot *snapshot);

/* Puts one in order again, and keeps the fuller of two copies of one buffer. */
void stage_snapshot_sort(stage_snapshot *snapshot);

/* The position of the stream's first buffer, or of whatever would follow it. */
size_t stage_snapshot_find(const stage_snapshot *snapshot, uint32_t stream);

#endif
