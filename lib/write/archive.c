#include "write/archive.h"

#include "base/host.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SLAB_BYTES = 64 * 1024, SLAB_SLOTS = SLAB_BYTES / sizeof(writer_slot) };

/* A slot is reused only after so many more writers have closed. Until then, a pointer that was kept
 * too long is refused, where it would record onto another location, from a second thread. */
enum { RESTING_SLOTS = SLAB_SLOTS };

static THREAD_LOCAL const tarc_archive *volatile locked;

const tarc_archive_info *tarc_about(const tarc_archive *archive)
{
    static const tarc_archive_info nothing = {.path = "", .job = ""};
    return archive ? &archive->info : &nothing;
}

tarc_status archive_check(const tarc_archive *archive)
{
    /* Not formatted: a program that runs on untraced comes here for every event. */
    static const failure not_open = {TARC_ERROR_ARGUMENT, 0, -1, "no archive is open"};
    static const failure interrupted = {
        TARC_ERROR_ARGUMENT, 0, -1,
        "a signal handler called tarc while its thread was in another call on that archive"};
    if (!archive)
        return failure_raise_constant(&not_open);
    if (archive == locked)
        return failure_raise_constant(&interrupted);
    if (!archive->failed_writer->archive)
        return tarc_set_error(TARC_ERROR_FORKED, 0,
                              "'%s' was opened by the parent of this process, so this one cannot "
                              "write to it through that handle",
                              archive->info.path);
    return TARC_OK;
}

void archive_lock(tarc_archive *archive)
{
    const tarc_archive *before = locked;
    locked = archive;
    own_memory_begin();
    pthread_mutex_lock(&archive->lock);
    archive->locked_before = before;
}

void archive_unlock(tarc_archive *archive)
{
    const tarc_archive *before = archive->locked_before;
    pthread_mutex_unlock(&archive->lock);
    own_memory_end();
    locked = before;
}

tarc_status archive_note(tarc_archive *archive, tarc_status status)
{
    if (status == TARC_OK || archive == locked)
        return status;
    archive_lock(archive);
    failure_keep(&archive->first_failure, status);
    archive_unlock(archive);
    return status;
}

tarc_status archive_journal(tarc_archive *archive, const record *item)
{
    int saved_errno = errno;
    archive_lock(archive);
    tarc_status status = journal_add(&archive->journal, item);
    failure_keep(&archive->first_failure, status);
    archive_unlock(archive);
    errno = saved_errno;
    return status;
}

void archive_calibrate(tarc_archive *archive, bool now)
{
    if (archive->options.clock != TARC_CLOCK_CYCLES ||
        (!now && clock_cycles(NULL) < atomic_load(&archive->next_calibration)))
        return;
    uint64_t cycles, nanoseconds;
    clock_sample(&cycles, &nanoseconds);
    if (archive->first_calibration == 0) {
        archive->first_calibration = cycles;
        archive->first_calibration_ns = nanoseconds;
    }
    atomic_store(&archive->next_calibration, cycles + (cycles - archive->first_calibration));
    clock_point point = {cycles, nanoseconds - cycles};
    archive_journal(archive, &STATEMENT(STATEMENT_CALIBRATION, &point));
}

encoder *archive_take_encoder(tarc_archive *archive)
{
    for (size_t i = 0; i < IDLE_ENCODERS; i++) {
        encoder *coder = atomic_exchange(&archive->idle_encoders[i], NULL);
        if (coder)
            return coder;
    }
    return encoder_new(archive->options.effort);
}

void archive_return_encoder(tarc_archive *archive, encoder *coder)
{
    for (size_t i = 0; i < IDLE_ENCODERS; i++) {
        encoder *none = NULL;
        if (atomic_compare_exchange_strong(&archive->idle_encoders[i], &none, coder))
            return;
    }
    encoder_free(coder);
}

static tarc_status add_slab(tarc_archive *archive)
{
    void *slab = mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED)
        return fail_memory();
    tarc_status status = TARC_OK;
    if (madvise(slab, SLAB_BYTES, MADV_WIPEONFORK) != 0)
        status = fail_system("guard against fork(), which needs Linux 4.14, for", "the writers");
    else if (!ARRAY_PUSH(archive->slabs, slab))
        status = fail_memory();
    if (status != TARC_OK)
        munmap(slab, SLAB_BYTES);
    return status;
}

tarc_status archive_take_slot(tarc_archive *archive, writer_slot **slot)
{
    if (archive->unused_slot_count > RESTING_SLOTS) {
        *slot = archive->oldest_unused_slot;
        archive->oldest_unused_slot = (*slot)->next_unused;
        archive->unused_slot_count--;
    } else {
        if (archive->slot_count % SLAB_SLOTS == 0)
            TRY(add_slab(archive));
        *slot = archive->slabs.at[archive->slabs.count - 1] + archive->slot_count++ % SLAB_SLOTS;
    }
    **slot = (writer_slot){
        .fast = {.now = archive->options.now, .now_context = archive->options.now_context},
        .archive = archive};
    return TARC_OK;
}

void archive_give_back_slot(tarc_archive *archive, writer_slot *slot)
{
    *slot = (writer_slot){.archive = archive};
    if (archive->unused_slot_count++ == 0)
        archive->oldest_unused_slot = slot;
    else
        archive->newest_unused_slot->next_unused = slot;
    archive->newest_unused_slot = slot;
}

tarc_writer *archive_failed_writer(tarc_archive *archive)
{
    static writer_slot nowhere;
    return archive ? &archive->failed_writer->fast : &nowhere.fast;
}

/* Scope guards and exit handlers use writers after the close. They find zeros, as a forked child
 * does, which take addresses but no memory. */
static void retire_slab(void *slab)
{
    (void)mmap(slab, SLAB_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void archive_free(tarc_archive *archive)
{
    helper_stop(archive->helper);
    tail_free(archive->tail);
    for (size_t i = 0; i < archive->slabs.count; i++)
        retire_slab(archive->slabs.at[i]);
    free(archive->slabs.at);
    key_map_free(&archive->id_by_fingerprint);
    key_map_free(&archive->long_declarations);
    id_map_free(&archive->stream_by_location);
    anchor_free(&archive->head);
    store_free(&archive->files);
    free((char *)archive->info.job);
    free(archive);
}
