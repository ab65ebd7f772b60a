/* Opening streams to read them. What their bytes mean is for lib/format. */
#include "format/checkpoint.h"
#include "format/index.h"
#include "store/layout.h"

tarc_status store_open(const part_place *part, stream_id stream, frame_file *frames)
{
    frames->seed = frame_seed(part->id);
    frames->stream = stream < 0 ? JOURNAL_STREAM : (uint32_t)stream;
    store_name(&frames->file.name, part, stream);
    return input_open(&frames->file);
}

tarc_status store_read_anchor(const store *archive, stream_id stream, anchor *head)
{
    frame_file frames;
    *head = (anchor){0};
    TRY(store_open(WHOLE_ARCHIVE(archive), stream, &frames));
    return input_close(&frames.file, anchor_read(head, &frames, archive->path));
}

tarc_status store_read_index(const store *archive, const anchor *head, bytes *records)
{
    frame_file frames;
    TRY(store_open(&(part_place){archive, 0, head->statement.uuid}, INDEX_STREAM, &frames));
    return input_close(&frames.file, index_read(&frames, head, records));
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
