/* Many threads write one file, and none waits for another: each takes room at the end by an atomic
 * addition, fills it, and reports it on a lock-free stack. Whoever reports the last of so
 * many pieces writes the table. */
#include "format/pieces.h"
#include "store/follow.h"
#include "store/shared.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

/* A reader of a running job walks over this many frames at most, and a table for each such run. */
enum { PIECES_PER_TABLE = 256 };

/* Room that is done with. A table, and a write that failed, has the stream PIECE_TABLE. */
typedef struct report {
    struct report *earlier;
    size_t count;
    piece rooms[];
} report;

struct shared_file {
    pooled_file file;
    atomic_bool was_closed; /* by the program: from then on each stream opens the file itself */
    atomic_uint_least64_t end, written_end, latest_table;
    atomic_uint_least64_t reported, synced;
    _Atomic(report *) reports;

    atomic_flag is_listing; /* over the rest; a thread that finds it set moves on */
    ARRAY(piece) unlisted;
    uint64_t listed_end;
    bool lost_track; /* for lack of memory; readers then walk over the rest */
};

tarc_status store_share_file(part_place *part)
{
    struct shared_file *shared = part->shared = calloc(1, sizeof *shared);
    NEED(shared);
    shared->latest_table = NO_OFFSET;
    const char *path = STREAM_NAME(part, SHARED_EVENTS);
    int descriptor;
    TRY(pooled_file_acquire(&shared->file, path, &descriptor));
    return pooled_file_release(&shared->file, path, descriptor, TARC_OK);
}

/* The flag is read last: a stream that has opened the file may have got the very same number. */
static int common_descriptor(struct shared_file *shared)
{
    int descriptor = atomic_load(&shared->was_closed) ? -1 : pooled_file_peek(&shared->file);
    if (descriptor < 0)
        atomic_store(&shared->was_closed, true);
    return atomic_load(&shared->was_closed) ? -1 : descriptor;
}

static tarc_status write_at(const part_place *part, pooled_file *own, const bytes *frame,
                            uint64_t offset)
{
    const char *path = STREAM_NAME(part, SHARED_EVENTS);
    int descriptor = common_descriptor(part->shared);
    if (descriptor >= 0)
        return file_write_at(descriptor, path, frame->data, frame->size, offset);
    own->exists = true;
    TRY(pooled_file_acquire(own, path, &descriptor));
    return pooled_file_release(own, path, descriptor,
                               file_write_at(descriptor, path, frame->data, frame->size, offset));
}

static void raise_to(atomic_uint_least64_t *value, uint64_t least)
{
    uint64_t now = atomic_load(value);
    while (now < least && !atomic_compare_exchange_weak(value, &now, least))
        continue;
}

/* Gives the pieces their offsets. Room that could not be filled stays a gap. */
static tarc_status place(const part_place *part, pooled_file *own, store_batch *batch)
{
    struct shared_file *shared = part->shared;
    size_t count = batch->pieces.count;
    report *done = malloc(sizeof *done + count * sizeof *done->rooms);
    NEED(done);
    uint64_t start = atomic_fetch_add(&shared->end, batch->frames.size), end = start;
    tarc_status status = FOLLOWING(part->archive, write_at(part, own, &batch->frames, start));
    done->count = count;
    for (size_t i = 0; i < count; i++) {
        batch->pieces.at[i].offset = end;
        done->rooms[i] = batch->pieces.at[i];
        done->rooms[i].stream = status == TARC_OK ? done->rooms[i].stream : PIECE_TABLE;
        end = piece_end_offset(&done->rooms[i]);
    }
    if (status == TARC_OK)
        raise_to(&shared->written_end, end);
    done->earlier = atomic_load(&shared->reports);
    while (!atomic_compare_exchange_weak(&shared->reports, &done->earlier, done))
        continue;
    return status;
}

static tarc_status add_piece(const part_place *part, store_batch *batch, piece item,
                             const void *data)
{
    TRY(piece_build(&batch->frames, &item, data, atomic_load(&part->shared->latest_table),
                    frame_seed(part->id)));
    return ARRAY_PUSH(batch->pieces, item) ? TARC_OK : fail_memory();
}

void store_free_batch(store_batch *batch)
{
    bytes_free(&batch->frames);
    free(batch->pieces.at);
}

static tarc_status write_piece(const part_place *part, pooled_file *own, piece *item,
                               const void *data)
{
    store_batch alone = {0};
    tarc_status status = add_piece(part, &alone, *item, data);
    if (status == TARC_OK && (status = place(part, own, &alone)) == TARC_OK)
        item->offset = alone.pieces.at->offset;
    store_free_batch(&alone);
    return status;
}

static int compare_offsets(const void *left, const void *right)
{
    ORDER(((const piece *)left)->offset, ((const piece *)right)->offset);
    return 0;
}

static void take_reports(struct shared_file *shared)
{
    for (report *next = atomic_exchange(&shared->reports, NULL), *done; (done = next);) {
        for (size_t i = 0; i < done->count; i++)
            shared->lost_track =
                shared->lost_track || !ARRAY_PUSH(shared->unlisted, done->rooms[i]);
        next = done->earlier;
        free(done);
    }
    SORT(shared->unlisted, compare_offsets);
}

/* Lists the pieces up to the first room that is still being filled. Readers manage without tables,
 * so failing to write one is no failure. */
static void write_table(const part_place *part, pooled_file *own)
{
    struct shared_file *shared = part->shared;
    take_reports(shared);
    piece *rooms = shared->unlisted.at, table = {0, shared->listed_end, 0, PIECE_TABLE};
    bytes entries = {0};
    size_t count = 0;
    for (; count < shared->unlisted.count && rooms[count].offset == table.position; count++) {
        table.position = piece_end_offset(&rooms[count]);
        if (rooms[count].stream != PIECE_TABLE)
            bytes_append(&entries, &rooms[count], sizeof *rooms);
    }
    table.size = (uint32_t)entries.size;
    if (entries.size > 0 && entries.size <= MAX_FRAME_PAYLOAD && !entries.failed &&
        write_piece(part, own, &table, entries.data) == TARC_OK) {
        atomic_store(&shared->latest_table, table.offset);
        shared->listed_end = table.position;
        shared->unlisted.count -= count;
        memmove(rooms, rooms + count, shared->unlisted.count * sizeof *rooms);
    }
    bytes_free(&entries);
}

static void count_written(const part_place *part, pooled_file *own, size_t pieces)
{
    struct shared_file *shared = part->shared;
    if (atomic_fetch_add(&shared->reported, pieces) % PIECES_PER_TABLE + pieces >=
            PIECES_PER_TABLE &&
        !atomic_flag_test_and_set(&shared->is_listing)) {
        write_table(part, own);
        atomic_flag_clear(&shared->is_listing);
    }
}

tarc_status shared_append(store_output *output, const bytes *frames)
{
    piece item = {0, output->size, (uint32_t)frames->size, (uint32_t)output->stream};
    if (output->batch) {
        TRY(add_piece(output->part, output->batch, item, frames->data));
    } else {
        TRY(write_piece(output->part, &output->file, &item, frames->data));
        count_written(output->part, &output->file, 1);
    }
    output->size += frames->size;
    return TARC_OK;
}

tarc_status store_write_batch(const part_place *part, store_batch *batch)
{
    pooled_file own = {0};
    tarc_status status = place(part, &own, batch);
    if (status == TARC_OK)
        count_written(part, &own, batch->pieces.count);
    failure first = {0};
    failure_keep(&first, status);
    failure_keep(&first, pooled_file_close(&own, STREAM_NAME(part, SHARED_EVENTS)));
    return failure_raise(&first);
}

/* One call serves every stream that was written before it. */
tarc_status shared_sync(const part_place *part)
{
    uint64_t reported = atomic_load(&part->shared->reported);
    if (atomic_load(&part->shared->synced) >= reported)
        return TARC_OK;
    TRY(file_sync(STREAM_NAME(part, SHARED_EVENTS)));
    raise_to(&part->shared->synced, reported);
    return TARC_OK;
}

tarc_status store_end_shared_file(const part_place *part)
{
    struct shared_file *shared = part->shared;
    if (!shared)
        return TARC_OK;
    pooled_file own = {0};
    write_table(part, &own);
    atomic_fetch_add(&shared->reported, 1);
    const char *path = STREAM_NAME(part, SHARED_EVENTS);
    /* What failed writes have left at the end would pass for damage. */
    if (atomic_load(&shared->written_end) < atomic_load(&shared->end))
        TEMP_FAILURE_RETRY(truncate(path, (off_t)atomic_load(&shared->written_end)));
    failure first = {0};
    failure_keep(&first, pooled_file_close(&own, path));
    failure_keep(&first, pooled_file_close(&shared->file, path));
    return failure_raise(&first);
}

void store_free_part(part_place *part)
{
    struct shared_file *shared = part->shared;
    if (!shared)
        return;
    if (shared->file.slot != 0)
        pooled_file_close(&shared->file, STREAM_NAME(part, SHARED_EVENTS));
    shared->lost_track = true;
    take_reports(shared);
    free(shared->unlisted.at);
    free(shared);
    part->shared = NULL;
}
