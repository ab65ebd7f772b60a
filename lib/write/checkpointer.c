#include "write/checkpointer.h"

#include "format/checkpoint.h"

#include <stdlib.h>

/* A round appends the buffers that have changed. A new file costs the server more, and has to hold
 * those of idle threads too, so it is begun only when readers would have too much to skip. */
enum { MOST_TIMES_LARGER = 3, SPARE_BYTES = 256 * 1024 };

typedef struct {
    uint64_t first, last;
} sequence_range;

static sequence_range sequences_of(const stage_snapshot *snapshot, uint32_t stream)
{
    size_t first = stage_snapshot_find(snapshot, stream), end = first;
    while (end < snapshot->count && snapshot->at[end]->stream == stream)
        end++;
    return first == end
               ? (sequence_range){0, 0}
               : (sequence_range){snapshot->at[first]->sequence, snapshot->at[end - 1]->sequence};
}

static bool has_new_frames(const checkpointer *work, const stage_snapshot *now, uint32_t stream)
{
    sequence_range before = sequences_of(&work->known, stream), after = sequences_of(now, stream);
    return before.first != after.first || before.last != after.last;
}

static bool has_news(const checkpointer *work, const stage_snapshot *now)
{
    for (size_t i = 0; i < now->count; i++)
        if (!stage_snapshot_has(&work->known, now->at[i]))
            return true;
    return false;
}

static bool is_overgrown(const checkpointer *work, const stage_snapshot *now)
{
    uint64_t needed = 0;
    for (size_t i = 0; i < now->count; i++)
        needed += sizeof(frame_header) + sizeof(stage_buffer) +
                  stage_buffer_bytes(now->at[i], now->at[i]->used);
    return work->size > MOST_TIMES_LARGER * needed + SPARE_BYTES;
}

/* Those that had ended when it began; others may end faster than they can be synced. */
static tarc_status sync_ended(checkpointer *work, bool *any)
{
    pthread_mutex_lock(&work->lock);
    size_t count = work->ended.count;
    pthread_mutex_unlock(&work->lock);
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&work->lock);
        uint32_t stream = work->ended.at[i];
        pthread_mutex_unlock(&work->lock);
        TRY(store_sync(work->part, stream));
    }
    if (!(*any = count > 0))
        return TARC_OK;
    pthread_mutex_lock(&work->lock);
    work->ended.count -= count;
    memmove(work->ended.at, work->ended.at + count, work->ended.count * sizeof *work->ended.at);
    pthread_mutex_unlock(&work->lock);
    return TARC_OK;
}

/* The journal's buffer is sorted last, so its file has the names for all frames before it. */
static tarc_status sync_files(checkpointer *work, const stage_snapshot *now)
{
    bool any;
    TRY(sync_ended(work, &any));
    for (size_t i = 0; i < now->count; i++) {
        uint32_t stream = now->at[i]->stream;
        if ((i > 0 && now->at[i - 1]->stream == stream) ||
            !(has_new_frames(work, now, stream) || (any && stream == JOURNAL_STREAM)))
            continue;
        any = true;
        TRY(store_sync(work->part, stream));
    }
    return any && work->durable ? store_sync(work->part, WHOLE_PART) : TARC_OK;
}

static tarc_status store_buffers(checkpointer *work, const stage_snapshot *now)
{
    bytes contents = {0};
    bool is_new = work->size == 0;
    work->frames = is_new ? 0 : work->frames;
    work->has_written = true;
    tarc_status status = checkpoint_build(&contents, now, is_new ? NULL : &work->known,
                                          &work->frames, frame_seed(work->part->id));
    if (status == TARC_OK)
        status = store_checkpoint(work->part, &contents, work->size, work->durable);
    work->size = status == TARC_OK ? work->size + contents.size : 0;
    bytes_free(&contents);
    return status;
}

/* The copy comes first: whatever had left the stage by then is in the files that follow. A stream
 * cannot end without news in the journal's buffer. */
static tarc_status store_news(checkpointer *work, stage_snapshot *now)
{
    TRY(stage_copy(work->buffers, work->size > 0 ? &work->known : NULL, now));
    if (!has_news(work, now))
        return TARC_OK;
    if (is_overgrown(work, now)) {
        work->size = 0;
        stage_snapshot_free(now);
        TRY(stage_copy(work->buffers, NULL, now));
    }
    TRY(sync_files(work, now));
    TRY(store_buffers(work, now));
    stage_snapshot_free(&work->known);
    work->known = *now;
    *now = (stage_snapshot){0};
    for (size_t i = 0; i < work->known.count; i++) {
        stage_buffer *header = realloc(work->known.at[i], sizeof *header);
        work->known.at[i] = header ? header : work->known.at[i];
    }
    return TARC_OK;
}

tarc_status checkpointer_run(checkpointer *work)
{
    stage_snapshot now = {0};
    tarc_status status = store_news(work, &now);
    stage_snapshot_free(&now);
    return status;
}

tarc_status checkpointer_note_end(checkpointer *work, uint32_t stream)
{
    pthread_mutex_lock(&work->lock);
    bool noted = ARRAY_PUSH(work->ended, stream);
    pthread_mutex_unlock(&work->lock);
    return noted ? TARC_OK : store_sync(work->part, stream);
}

void checkpointer_retire(checkpointer *work)
{
    bool any;
    if (work->has_written && sync_ended(work, &any) == TARC_OK &&
        store_sync(work->part, JOURNAL_STREAM) == TARC_OK)
        store_remove_checkpoint(work->part);
}

void checkpointer_free(checkpointer *work)
{
    stage_snapshot_free(&work->known);
    free(work->ended.at);
}
