/* Frames: the self-checking unit of every file but the stage. */
#ifndef TARC_FORMAT_FRAME_H
#define TARC_FORMAT_FRAME_H

#include "base/file.h"

#include <tarc/schema.h>

enum { FRAME_RECORDS = 1, FRAME_CHUNK = 2, FRAME_SEEK_TABLE = 3, FRAME_STAGE_BUFFER = 4 };
enum { FRAME_PIECE = 5 };
enum { FRAME_LEASE = 8 };

#define JOURNAL_STREAM UINT32_MAX
#define ANY_STREAM (UINT32_MAX - 2) /* for a file that streams share */
#define NO_OFFSET UINT64_MAX
#define MAX_FRAME_PAYLOAD (1u << 28)

typedef struct {
    uint64_t least, greatest;
} time_range;

#define NO_TIMES ((time_range){UINT64_MAX, 0})

static inline time_range time_range_union(time_range left, time_range right)
{
    return (time_range){left.least < right.least ? left.least : right.least,
                        left.greatest > right.greatest ? left.greatest : right.greatest};
}

/* As on disk. */
typedef struct {
    uint32_t magic;
    uint32_t type;
    uint32_t stream;
    uint32_t payload_size;
    uint64_t sequence;
    uint64_t previous_offset;
    uint64_t events_before, events;
    time_range times;
    time_range stream_times; /* of this frame and all before it */
    uint64_t payload_checksum, header_checksum;
} frame_header;

_Static_assert(sizeof(frame_header) == 96, "a frame header has no padding");

static inline uint64_t frame_size(const frame_header *header)
{
    return sizeof *header + (uint64_t)header->payload_size;
}

/* Header checksums are seeded with the owner of the file, so that a foreign frame never passes. */
static inline uint64_t frame_seed(tarc_key owner)
{
    return owner.low ^ owner.high;
}

/* Leaves room for a header at the end of `output`, and returns where. The payload follows. */
size_t frame_begin(bytes *output);

/* Completes `header` for the payload since `start`, and puts it in its place. */
tarc_status frame_end(bytes *output, size_t start, frame_header *header, uint64_t seed);

/* The frames of one stream in a file. */
typedef struct {
    input_file file;
    uint64_t seed;
    uint32_t stream;
} frame_file;

/* TARC_ERROR_DAMAGED unless a good header of this stream is at `offset`. */
tarc_status frame_read_header(const frame_file *frames, uint64_t offset, frame_header *header);

/* Replaces `payload`, which then has 8 readable bytes past its end. */
tarc_status frame_read_payload(const frame_file *frames, uint64_t offset,
                               const frame_header *header, bytes *payload);

/* The first good header at or after *offset and before `end`. Otherwise *offset is NO_OFFSET. */
tarc_status frame_find_next(const frame_file *frames, uint64_t *offset, uint64_t end,
                            frame_header *header);

/* The last frame of `type` that lies wholly within the file. Otherwise *offset is NO_OFFSET. */
tarc_status frame_find_last(const frame_file *frames, uint32_t type, uint64_t *offset,
                            frame_header *header);

/* The payload of a seek table is an array of these. Each stands for a run of chunks. */
typedef struct {
    uint64_t offset, sequence, events_before; /* of the run's first chunk */
    uint64_t greatest_before;                 /* the greatest time in front of the run */
} seek_entry;

#endif
