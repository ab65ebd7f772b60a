/* Where an archive's bytes are. Callers name a stream by its part and its number, and see it as
 * bytes from offset 0. Only this folder knows that it is a file, and which. */
#ifndef TARC_STORE_STORE_H
#define TARC_STORE_STORE_H

#include "base/descriptor.h"
#include "format/anchor.h"
#include "format/journal.h"

#include <tarc/archive.h>

typedef struct {
    char *path;   /* absolute; callers only show it, or hand it to another rank */
    char *stages; /* NULL, or a directory outside the archive */
} store;

/* What one tarc_open() writes. */
typedef struct {
    const store *archive;
    uint64_t shard;
    tarc_key id;
} part_place;

/* The number of a location's events, JOURNAL_STREAM, or one of those below. The last two belong to
 * no part, but to WHOLE_ARCHIVE. */
typedef int64_t stream_id;
enum { WHOLE_PART = -1, STAGE_STREAM = -2, ANCHOR_STREAM = -3, INDEX_STREAM = -4 };
#define WHOLE_ARCHIVE(files) (&(part_place){.archive = (files)})

/* For messages. It lasts until the end of the block. */
#define STREAM_NAME(part, stream) store_name(&(file_path){""}, part, stream)
const char *store_name(file_path *room, const part_place *part, stream_id stream);

/* Names an archive, and touches nothing. `stage` is as in tarc_options, with NULL for "". The
 * second is for one that must exist, and looks for TARC_HIDDEN_ARCHIVE. Free it after any result.
 */
tarc_status store_locate(store *archive, const char *path, const char *stage);
tarc_status store_find(store *archive, const char *path, const char *stage);
void store_free(store *archive);
bool stage_is_in_memory(const char *stage);

/* Creates it, with `flags` in its anchor, or joins it, as the completed `options` say. A failure
 * leaves what was there untouched. Free `head` after any result. */
tarc_status store_create(const store *archive, const tarc_options *options, uint64_t flags,
                         anchor *head, bool *created);

/* Creating in two steps. Between them it has no anchor, and so reads as damaged. */
tarc_status store_create_unsealed(const store *archive);
tarc_status store_seal(const store *archive, const anchor *head);

/* Parts whose `number`s are close, such as ranks, lie together. *part is set after any result. */
tarc_status store_create_part(const store *archive, uint64_t number, tarc_key id, part_place *part);
tarc_status store_remove_part(const part_place *part);

/* Both append, in no particular order. The streams are those of events that have a frame. */
typedef ARRAY(part_place) part_places;
typedef ARRAY(uint32_t) stream_numbers;
tarc_status store_list_parts(const store *archive, part_places *parts);
tarc_status store_list_streams(const part_place *part, stream_numbers *streams);

/* The stream as it is now. After a failure it is empty, and input_close() does nothing. */
tarc_status store_open(const part_place *part, stream_id stream, frame_file *frames);

/* From ANCHOR_STREAM, or its copy in INDEX_STREAM. Free `head` after any result. */
tarc_status store_read_anchor(const store *archive, stream_id stream, anchor *head);

/* Reading appends its records, if it is whole and belongs to `head`. A write that fails leaves the
 * old index, or none. */
tarc_status store_read_index(const store *archive, const anchor *head, bytes *records);
tarc_status store_write_index(const store *archive, const anchor *head, const bytes *records,
                              bool durable);

/* Fails only for reasons other than damage, such as memory. Free `records` after any result. */
tarc_status store_read_journal(const part_place *part, journal_contents *journal);

/* Looks for the stage in the part, and then outside. One that is absent leaves *found false. A
 * checkpoint is taken in too. The second is for the stage's writer, and takes the stage alone. */
tarc_status store_read_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                             bool *found);
tarc_status store_read_own_stage(const part_place *part, stage_snapshot *snapshot);

/* A stream that is being written. Zero but for the first two is one that does not exist yet. */
typedef struct {
    const part_place *part;
    stream_id stream;
    pooled_file file;
    uint64_t size;
} store_output;

/* On failure the stream keeps its earlier frames, and the same frames may be tried again. */
tarc_status store_append(store_output *output, const bytes *frames);

/* Maps new room in the stage. *start may be set in spite of a failure, and is then good. */
tarc_status store_map(store_output *output, uint64_t offset, size_t size, uint8_t **start);

/* With `durable` it waits until the stream is on stable storage. The second deletes it. */
tarc_status store_close(store_output *output, bool durable);
tarc_status store_discard(store_output *output);

/* These wait for stable storage: a stream; the way to a part; a new checkpoint, with the names of
 * the part's streams; and all of a closed part, whose checkpoint then goes unless the stage stays.
 */
tarc_status store_sync(const part_place *part, stream_id stream);
tarc_status store_sync_way_to(const part_place *part);
tarc_status store_checkpoint(const part_place *part, const stage_snapshot *snapshot);
tarc_status store_sync_part(const part_place *part, bool keeps_stage);

#endif
