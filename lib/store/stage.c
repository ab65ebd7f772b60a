/* The stage and its checkpoint: what a part has that is in no frame of its streams yet. */
#include "format/checkpoint.h"
#include "store/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

/* Blocks are allocated before they are mapped, or a full disk would arrive as SIGBUS. */
static tarc_status map_file(int descriptor, const char *path, uint64_t offset, size_t size,
                            uint8_t **start)
{
    TRY(file_may_grow(path, offset + size));
    do
        errno = posix_fallocate(descriptor, (off_t)offset, (off_t)size);
    while (errno == EINTR);
    if (errno != 0)
        return fail_system("allocate room in", path);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (mapped == MAP_FAILED)
        return tarc_set_error(errno == ENOMEM ? TARC_ERROR_MEMORY : TARC_ERROR_IO, errno,
                              "cannot map '%s' (TARC_STAGE names another place for it)", path);
    *start = mapped;
    return TARC_OK;
}

tarc_status store_map(store_output *output, uint64_t offset, size_t size, uint8_t **start)
{
    const char *path = STREAM_NAME(output->part, output->stream);
    int descriptor;
    TRY(pooled_file_acquire(&output->file, path, &descriptor));
    return pooled_file_release(&output->file, path, descriptor,
                               map_file(descriptor, path, offset, size, start));
}

/* A failure leaves the old one. */
tarc_status store_checkpoint(const part_place *part, const stage_snapshot *snapshot)
{
    TRY(file_sync(STREAM_NAME(part, WHOLE_PART)));
    bytes contents = {0};
    tarc_status status = checkpoint_build(&contents, snapshot, frame_seed(part->id));
    if (status == TARC_OK)
        status = file_replace(STREAM_NAME(part, CHECKPOINT_STREAM),
                              STREAM_NAME(part, NEXT_CHECKPOINT), &contents, true);
    bytes_free(&contents);
    return status;
}

static tarc_status open_own_stage(const void *part, frame_file *stage)
{
    return store_open(part, STAGE_STREAM, stage);
}

static tarc_status open_any_stage(const void *context, frame_file *stage)
{
    const part_place *part = context;
    tarc_status status = store_open(part, INNER_STAGE, stage);
    return status == TARC_ERROR_NOT_FOUND && part->archive->stages ? open_own_stage(part, stage)
                                                                   : status;
}

tarc_status store_read_own_stage(const part_place *part, stage_snapshot *snapshot)
{
    return stage_snapshot_take(open_own_stage, part, false, snapshot);
}

tarc_status store_read_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                             bool *found)
{
    tarc_status status = stage_snapshot_take(open_any_stage, part, journal_only, snapshot);
    *found = status != TARC_ERROR_NOT_FOUND;
    if (status != TARC_OK && !is_damage(status))
        return status;
    failure first = {0};
    failure_keep(&first, *found ? status : TARC_OK);
    frame_file frames;
    if ((status = store_open(part, CHECKPOINT_STREAM, &frames)) == TARC_OK)
        status = input_close(&frames.file, checkpoint_merge(&frames, journal_only, snapshot));
    return status == TARC_OK || status == TARC_ERROR_NOT_FOUND ? failure_raise(&first) : status;
}

/* The stage first: what leaves it meanwhile is then in the file. */
tarc_status store_read_journal(const part_place *part, journal_contents *journal)
{
    *journal = (journal_contents){0};
    stage_snapshot stage = {0};
    frame_file frames;
    bool found;
    tarc_status status = journal_tolerate(journal, store_read_stage(part, true, &stage, &found));
    if (status == TARC_OK)
        status = journal_tolerate(journal, store_open(part, JOURNAL_STREAM, &frames));
    if (status == TARC_OK)
        status = input_close(&frames.file, journal_read(&frames, &stage, journal));
    stage_snapshot_free(&stage);
    return status;
}
