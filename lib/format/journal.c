#include "format/journal.h"

#include "format/record.h"

#include <errno.h>
#include <stdlib.h>

bool is_damage(tarc_status status)
{
    if (status == TARC_ERROR_IO)
        return tarc_error_errno() != EMFILE && tarc_error_errno() != ENFILE;
    return status == TARC_ERROR_DAMAGED || status == TARC_ERROR_NOT_FOUND;
}

tarc_status part_snapshot_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                                bool *found)
{
    file_path path;
    *found = false;
    TRY(layout_part_path(&path, part, STAGE_NAME));
    tarc_status status =
        stage_snapshot_take(path.text, frame_seed(part->id), journal_only, snapshot);
    const char *directory = getenv("TARC_STAGE");
    if (status == TARC_ERROR_NOT_FOUND && directory && *directory) {
        TRY(layout_outside_stage_path(&path, directory, part->id));
        status = stage_snapshot_take(path.text, frame_seed(part->id), journal_only, snapshot);
    }
    *found = status != TARC_ERROR_NOT_FOUND;
    return *found ? status : TARC_OK;
}

static tarc_status note_damage(journal_contents *journal, tarc_status status)
{
    if (!is_damage(status))
        return status;
    failure_keep(&journal->damage, status);
    return TARC_OK;
}

static tarc_status fail_sequence(const char *path)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' has frames missing or out of order", path);
}

static tarc_status take_frame(const frame_file *frames, uint64_t offset, const frame_header *header,
                              journal_contents *journal, uint64_t *sequence)
{
    if (header->sequence != *sequence)
        note_damage(journal, fail_sequence(frames->file.path));
    if (header->sequence < *sequence || header->type != FRAME_RECORDS)
        return TARC_OK;
    bytes piece = {0};
    tarc_status status = records_from_frame(frames, offset, header, &piece);
    if (status == TARC_OK) {
        bytes_append(&journal->records, piece.data, piece.size);
        *sequence = header->sequence + 1;
    }
    bytes_free(&piece);
    return status;
}

/* A last frame that is cut short is no damage in itself: its writer may have died in the write, or
 * be in it now. What that leaves unsaid shows as a part that never ended. */
static tarc_status read_frames(const frame_file *frames, journal_contents *journal,
                               uint64_t *sequence)
{
    uint64_t size = frames->file.size;
    for (uint64_t offset = 0; offset < size && size - offset >= sizeof(frame_header);) {
        frame_header header;
        tarc_status status = frame_read_header(frames, offset, &header);
        if (status != TARC_OK) {
            TRY(note_damage(journal, status));
            TRY(frame_find_next(frames, &offset, size, &header));
        }
        if (offset == NO_OFFSET || offset + frame_size(&header) > size)
            break;
        TRY(note_damage(journal, take_frame(frames, offset, &header, journal, sequence)));
        offset += frame_size(&header);
    }
    return TARC_OK;
}

static tarc_status read_file(const part_place *part, const char *path, journal_contents *journal,
                             uint64_t *sequence)
{
    frame_file frames = {.seed = frame_seed(part->id), .stream = JOURNAL_STREAM};
    TRY(input_open(&frames.file, path));
    journal->file_size = frames.file.size;
    tarc_status status = read_frames(&frames, journal, sequence);
    input_close(&frames.file);
    return status;
}

tarc_status journal_read(const part_place *part, journal_contents *journal)
{
    *journal = (journal_contents){0};
    file_path path;
    TRY(layout_part_path(&path, part, JOURNAL_NAME));

    /* The stage first: what leaves it meanwhile is then in the file. */
    stage_snapshot stage = {0};
    bool found;
    uint64_t sequence = 0;
    tarc_status status = note_damage(journal, part_snapshot_stage(part, true, &stage, &found));
    if (status == TARC_OK)
        status = note_damage(journal, read_file(part, path.text, journal, &sequence));
    const stage_buffer *staged = stage.count > 0 ? stage.at[0] : NULL;
    if (status == TARC_OK && staged && staged->sequence >= sequence) {
        if (staged->sequence > sequence)
            note_damage(journal, fail_sequence(path.text));
        bytes_append(&journal->records, staged->words, staged->used);
    }
    stage_snapshot_free(&stage);
    return status == TARC_OK ? bytes_status(&journal->records) : status;
}
