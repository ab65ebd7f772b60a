/* Where an archive's bytes are. Only this folder knows in which files.
 *
 * Callers name a stream by its part and its number. A position in it counts the stream's own bytes
 * from 0, and is the same whether it has a file to itself or lies in pieces in one that the part's
 * streams share. Every offset in a frame, a seek table or a statement is such a position, and so
 * are store_output's `size` and what input_read() takes. */
#ifndef TARC_STORE_STORE_H
#define TARC_STORE_STORE_H

#include "base/descriptor.h"
#include "format/anchor.h"
#include "format/journal.h"
#include "format/pieces.h"

#include <tarc/archive.h>

typedef struct {
    char *path;   /* absolute; callers only show it, or hand it to another rank */
    char *stages; /* NULL, or a directory outside the archive */
    struct piece_maps *maps;
    struct packed *packed; /* NULL for a directory */
    struct trail *trail;   /* NULL unless it is held */
} store;

/* What one tarc_open() writes. */
typedef struct {
    const store *archive;
    uint64_t shard;
    tarc_key id;
    struct shared_file *shared; /* NULL, unless it is being written with one file of events */
    bool in_segments;           /* it is being written with a bounded tail */
} part_place;

/* The number of a location's events, JOURNAL_STREAM, or one of those below. The last three belong
 * to no part, but to WHOLE_ARCHIVE. */
typedef int64_t stream_id;
enum { WHOLE_PART = -1, STAGE_STREAM = -2, ANCHOR_STREAM = -3, INDEX_STREAM = -4 };
enum { NAMES_STREAM = -10 };
#define SEGMENT_STREAM(number)                                                                     \
    (((stream_id)1 << 32) + (stream_id)(number)) /* of a bounded tail                              \
                                                  */
#define WHOLE_ARCHIVE(files) (&(part_place){.archive = (files)})

/* For messages. It lasts until the end of the block. */
#define STREAM_NAME(part, stream) store_name(&(file_path){""}, part, stream)
const char *store_name(file_path *room, const part_place *part, stream_id stream);

/* Names an archive, and touches nothing. `stage` is as in tarc_options, with NULL for "". The
 * second is for one that must exist, which may be packed or TARC_HIDDEN_ARCHIVE. Free it after
 * any result. */
tarc_status store_locate(store *archive, const char *path, const char *stage);
tarc_status store_find(store *archive, const char *path, const char *stage);
void store_free(store *archive);
bool stage_is_in_memory(const char *stage);

/* For a writer: from now on the archive is found again if its directory is renamed or moved. A
 * write that fails for that reason looks for it, and so does the second call. The third gives a
 * path that stays right through later moves if it can, for as long as no descriptor is closed. */
tarc_status store_hold(store *archive);
void store_follow(const store *archive);
const char *store_steady_path(const store *archive, file_path *room);

/* Creates it, with `flags` in its anchor, or joins it, as the completed `options` say. A failure
 * leaves what was there untouched. Free `head` after any result. */
tarc_status store_create(const store *archive, const tarc_options *options, uint64_t flags,
                         anchor *head, bool *created);

/* Waits, within a bound, until this host sees the archive that another has just created. */
tarc_status store_await(const store *archive, tarc_key uuid);

/* Fails with TARC_ERROR_EXISTS if a `tarc run` that uses the archive is alive, on any host. */
tarc_status store_check_unattended(const store *archive);

/* Creating in two steps. Between them it has no anchor, and so reads as damaged. */
tarc_status store_create_unsealed(const store *archive);
tarc_status store_seal(const store *archive, const anchor *head);

/* Parts whose `number`s are close, such as ranks, lie together. *part is set after any result. */
tarc_status store_create_part(const store *archive, uint64_t number, tarc_key id, part_place *part);
tarc_status store_remove_part(const part_place *part);

/* Has the new part's streams of events share a file, which threads may append to at once. End it
 * when those are closed, and before the journal ends. Free the part after any result, when nothing
 * syncs it any more. The last two do nothing for a part with a file a stream. */
tarc_status store_share_file(part_place *part);
tarc_status store_end_shared_file(const part_place *part);
void store_free_part(part_place *part);
tarc_status store_has_shared_file(const part_place *part, bool *has);

/* Both append, in no particular order. The streams are those of events that have a frame. */
typedef ARRAY(part_place) part_places;
typedef ARRAY(uint32_t) stream_numbers;
tarc_status store_list_parts(const store *archive, part_places *parts);
tarc_status store_list_streams(const part_place *part, stream_numbers *streams);

/* A segment holds frames of all streams of its part. They are listed by rising number. */
typedef ARRAY(uint64_t) segment_numbers;
tarc_status store_list_segments(const part_place *part, segment_numbers *numbers);
tarc_status store_remove_segment(const part_place *part, uint64_t number);
tarc_status store_sync_segments(const part_place *part);

/* The stream as it is now; one in a shared file, as it was when the part's streams were first
 * opened or last listed. After a failure it is empty, and input_close() does nothing. */
tarc_status store_open(const part_place *part, stream_id stream, frame_file *frames);

/* The next opening finds what has been written since. For this and for listing streams, no other
 * thread may be reading. */
void store_look_again(const part_place *part);

/* Finds damage, in a finished part, that lies outside its streams. */
tarc_status store_check_part(const part_place *part);

/* Visits each of the archive's files but the leases. `name` is its path from the top. */
typedef tarc_status file_visitor(void *context, const char *name, const input_file *file);
tarc_status store_visit_files(const store *archive, file_visitor *visit, void *context);

/* From ANCHOR_STREAM, or its copy in INDEX_STREAM. Free `head` after any result. */
tarc_status store_read_anchor(const store *archive, stream_id stream, anchor *head);

/* For INDEX_STREAM or NAMES_STREAM. Reading appends its records, if it is whole and belongs to
 * `head`. A write that fails leaves the old one, or none. */
tarc_status store_read_summary(const store *archive, stream_id stream, const anchor *head,
                               bytes *records);
tarc_status store_write_summary(const store *archive, stream_id stream, const anchor *head,
                                const bytes *records, bool durable);

/* Fails only for reasons other than damage, such as memory. Free `records` after any result. */
tarc_status store_read_journal(const part_place *part, journal_contents *journal);

/* The same, without looking for a stage or a checkpoint. */
tarc_status store_read_journal_file(const part_place *part, journal_contents *journal);

/* Looks for the stage in the part, in the store's directory for stages, and where the journal says.
 * *found is false if it is absent, or if this host cannot trust it. A checkpoint is taken in too.
 */
tarc_status store_read_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                             bool *found);

/* Frames of several streams, on their way into a part's shared file by one call. Zero is empty. */
typedef struct {
    bytes frames;
    ARRAY(piece) pieces;
} store_batch;

/* If it fails, none of the frames counts as written. */
tarc_status store_write_batch(const part_place *part, store_batch *batch);
void store_free_batch(store_batch *batch);

/* A stream that is being written. Zero but for the first two is one that does not exist yet. */
typedef struct {
    const part_place *part;
    stream_id stream;
    pooled_file file;
    uint64_t size;
    store_batch *batch; /* unless NULL, what is appended only goes there */
} store_output;

/* On failure the stream keeps its earlier frames, and the same frames may be tried again. */
tarc_status store_append(store_output *output, const bytes *frames);

/* Maps new room in the stage. *start may be set in spite of a failure, and is then good. */
tarc_status store_map(store_output *output, uint64_t offset, size_t size, uint8_t **start);

/* Makes the next directory on this node, counted in *choice from 0, the store's one for stages.
 * False when there is none left. The second removes it, if it is empty. */
bool store_stage_on_node(store *archive, unsigned *choice);
void store_leave_node(const store *archive);

/* Syncs `frames` into the checkpoint: at its end, or at offset 0 as a new one, whose name is synced
 * too if `durable`. A failure leaves what was there readable. */
tarc_status store_checkpoint(const part_place *part, const bytes *frames, uint64_t offset,
                             bool durable);
void store_remove_checkpoint(const part_place *part);

/* With `durable` it waits until the stream is on stable storage. The second deletes it. */
tarc_status store_close(store_output *output, bool durable);
tarc_status store_discard(store_output *output);

/* These wait for stable storage: a stream, or the names in a WHOLE_PART; the way to a part; and all
 * of a closed part, whose checkpoint then goes unless the stage stays. */
tarc_status store_sync(const part_place *part, stream_id stream);
tarc_status store_sync_way_to(const part_place *part);
tarc_status store_sync_part(const part_place *part, bool keeps_stage);

#endif
