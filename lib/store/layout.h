/* Where each file lives in an archive. Every name is made from numbers, never from stored text. */
#ifndef TARC_STORE_LAYOUT_H
#define TARC_STORE_LAYOUT_H

#include "store/store.h"

#define ANCHOR_NAME "anchor"
#define INDEX_NAME "index"
#define NAMES_NAME "names"
#define PARTS_NAME "parts"
#define LEASE_ENDING ".lease"

enum { SHARD_ENTRIES = 1000 };

/* More for store_name(), which gives the path. STAGE_STREAM is outside if the store says so. */
enum { INNER_STAGE = -5, CHECKPOINT_STREAM = -6, NEXT_CHECKPOINT = -7, ALL_PARTS = -8 };
enum { SHARED_EVENTS = -9 };

static inline bool is_in_stream_shard(stream_id stream)
{
    return stream >= SHARD_ENTRIES && stream < JOURNAL_STREAM;
}

/* What is in PARTS_NAME, from the top down. All from ENTRY_EVENTS on are files. */
typedef enum {
    ENTRY_PARTS,
    ENTRY_SHARD,
    ENTRY_PART,
    ENTRY_STREAM_SHARD,
    ENTRY_EVENTS,
    ENTRY_SHARED_EVENTS,
    ENTRY_SEGMENT,
    ENTRY_OTHER_FILE,
    ENTRY_LEASE,
    ENTRY_FOREIGN
} entry_kind;

typedef struct {
    entry_kind kind;
    part_place part;
    uint64_t number; /* of the stream, its shard or the segment */
    const char *path;
} layout_entry;

/* Visits `top`, which is ENTRY_PARTS or ENTRY_PART, and what is below it down to `deepest`: each
 * directory after its contents. It passes over names that tarc would not have made. */
typedef tarc_status layout_visitor(void *context, const layout_entry *entry);
tarc_status layout_walk(const part_place *part, entry_kind top, entry_kind deepest,
                        layout_visitor *visit, void *context);

/* input_open() for a path below the archive's. */
tarc_status open_inside(const store *archive, input_file *file);

/* store_open() for the file that store_name() gives. */
tarc_status open_own_file(const part_place *part, stream_id stream, frame_file *frames);

#endif
