#include "write/durability.h"

#include "base/host.h"

#include <stdlib.h>

struct syncer {
    const part_place *part;
    uint64_t interval;
    stage_snapshot synced; /* what the checkpoint holds; only the headers are used */
    failure fault;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
};

/* Whether a stream has the same buffers in both, by their headers. */
static bool is_unchanged(const stage_snapshot *before, const stage_snapshot *now, uint32_t stream)
{
    for (size_t i = stage_snapshot_find(before, stream), j = stage_snapshot_find(now, stream);;
         i++, j++) {
        bool had = i < before->count && before->at[i]->stream == stream;
        bool has = j < now->count && now->at[j]->stream == stream;
        if (!had || !has)
            return had == has;
        if (memcmp(before->at[i], now->at[j], sizeof(stage_buffer)) != 0)
            return false;
    }
}

/* The snapshot comes first: whatever had left the stage by then is in the files that follow. The
 * old checkpoint is replaced only when they are safe, with their names. */
static tarc_status sync_changes(const syncer *work, stage_snapshot *now)
{
    TRY(store_read_own_stage(work->part, now));
    bool changed = false;
    for (size_t i = 0; i < now->count; i++) {
        uint32_t stream = now->at[i]->stream;
        if ((i > 0 && now->at[i - 1]->stream == stream) || is_unchanged(&work->synced, now, stream))
            continue;
        changed = true;
        TRY(store_sync(work->part, stream));
    }
    return changed ? store_checkpoint(work->part, now) : TARC_OK;
}

static tarc_status sync_once(syncer *work)
{
    stage_snapshot now = {0};
    tarc_status status = sync_changes(work, &now);
    stage_snapshot_free(status == TARC_OK ? &work->synced : &now);
    if (status != TARC_OK)
        return status;
    work->synced = now;
    for (size_t i = 0; i < now.count; i++) {
        stage_buffer *header = realloc(now.at[i], sizeof *header);
        now.at[i] = header ? header : now.at[i];
    }
    return TARC_OK;
}

static bool wait_for_next_round(syncer *work)
{
    uint64_t due;
    if (__builtin_add_overflow(clock_monotonic(NULL), work->interval, &due))
        due = UINT64_MAX;
    struct timespec deadline = {(time_t)(due / NANOSECONDS_PER_SECOND),
                                (long)(due % NANOSECONDS_PER_SECOND)};
    pthread_mutex_lock(&work->lock);
    while (!work->stopping && pthread_cond_timedwait(&work->wake, &work->lock, &deadline) == 0)
        continue;
    bool go_on = !work->stopping;
    pthread_mutex_unlock(&work->lock);
    return go_on;
}

static void *run_rounds(void *context)
{
    syncer *work = context;
    pthread_setname_np(pthread_self(), "tarc sync");
    while (wait_for_next_round(work))
        failure_keep(&work->fault, sync_once(work));
    return NULL;
}

static tarc_status start_thread(syncer *work)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&work->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    int error = thread_start(&work->thread, run_rounds, work);
    return error == 0 ? TARC_OK
                      : tarc_set_error(TARC_ERROR_MEMORY, error, "cannot start a thread to sync");
}

static void syncer_free(syncer *work)
{
    stage_snapshot_free(&work->synced);
    free(work);
}

tarc_status syncer_start(const part_place *part, uint64_t interval, syncer **started)
{
    *started = NULL;
    if (interval == 0)
        return TARC_OK;
    TRY(store_sync_way_to(part));
    syncer *work = malloc(sizeof *work);
    if (!work)
        return fail_memory();
    *work = (syncer){.part = part, .interval = interval, .lock = PTHREAD_MUTEX_INITIALIZER};
    tarc_status status = sync_once(work);
    if (status == TARC_OK)
        status = start_thread(work);
    if (status == TARC_OK)
        *started = work;
    else
        syncer_free(work);
    return status;
}

tarc_status syncer_stop(syncer *work)
{
    if (!work)
        return TARC_OK;
    pthread_mutex_lock(&work->lock);
    work->stopping = true;
    pthread_cond_signal(&work->wake);
    pthread_mutex_unlock(&work->lock);
    UNCANCELLED(pthread_join(work->thread, NULL));
    tarc_status status = failure_raise(&work->fault);
    syncer_free(work);
    return status;
}
