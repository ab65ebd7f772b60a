#include "format/journal.h"

#include "format/packing.h"
#include "format/record.h"

#include <errno.h>

bool is_damage(tarc_status status)
{
    int cause = tarc_error_errno();
    if (status == TARC_ERROR_IO) /* a name that stands for the wrong kind of thing */
        return cause == ENOTDIR || cause == ELOOP || cause == ENXIO;
    return status == TARC_ERROR_DAMAGED || status == TARC_ERROR_NOT_FOUND;
}

tarc_status journal_tolerate(journal_contents *journal, tarc_status status)
{
    if (!is_damage(status))
        return status;
    failure_keep(&journal->damage, status);
    return TARC_OK;
}

typedef struct {
    journal_contents *journal;
    const frame_file *frames;
    uint64_t sequence; /* of the piece that is due */
    const stage_snapshot *stage;
    size_t next_staged;
    ZSTD_DCtx *zstd;
} journal_walk;

static void check_sequence(journal_walk *walk, uint64_t sequence)
{
    if (sequence != walk->sequence)
        journal_tolerate(walk->journal, tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                                       "'%s' has frames missing or out of order",
                                                       walk->frames->file.name.text));
}

/* Staged records come last, but where a node died they can also stand in for a lost frame. */
static void take_staged_before(journal_walk *walk, uint64_t end)
{
    for (; walk->next_staged < walk->stage->count; walk->next_staged++) {
        const stage_buffer *staged = walk->stage->at[walk->next_staged];
        if (staged->sequence >= end)
            break;
        if (staged->sequence < walk->sequence || staged->stream != JOURNAL_STREAM)
            continue;
        check_sequence(walk, staged->sequence);
        bytes_append(&walk->journal->records, staged->words, staged->used);
        walk->sequence = staged->sequence + 1;
    }
}

static tarc_status take_frame(journal_walk *walk, uint64_t offset, const frame_header *header)
{
    take_staged_before(walk, header->sequence);
    check_sequence(walk, header->sequence);
    if (header->sequence < walk->sequence || header->type != FRAME_RECORDS)
        return TARC_OK;
    bytes piece = {0};
    tarc_status status = records_from_frame(walk->frames, offset, header, walk->zstd, &piece);
    if (status == TARC_OK)
        status = records_check_size(&walk->frames->file, walk->journal->records.size + piece.size);
    if (status == TARC_OK) {
        bytes_append(&walk->journal->records, piece.data, piece.size);
        walk->sequence = header->sequence + 1;
    }
    bytes_free(&piece);
    return status;
}

/* A last frame that is cut short is no damage in itself: its writer may have died in the write, or
 * be in it now. What that leaves unsaid shows as a part that never ended. */
static tarc_status read_frames(journal_walk *walk)
{
    const frame_file *frames = walk->frames;
    uint64_t size = frames->file.size;
    for (uint64_t offset = 0; offset < size && size - offset >= sizeof(frame_header);) {
        frame_header header;
        tarc_status status = frame_read_header(frames, offset, &header);
        if (status != TARC_OK) {
            TRY(journal_tolerate(walk->journal, status));
            TRY(frame_find_next(frames, &offset, size, &header));
        }
        if (offset == NO_OFFSET || offset + frame_size(&header) > size)
            break;
        TRY(journal_tolerate(walk->journal, take_frame(walk, offset, &header)));
        offset += frame_size(&header);
    }
    return TARC_OK;
}

tarc_status journal_read(const frame_file *frames, const stage_snapshot *stage,
                         journal_contents *journal)
{
    journal_walk walk = {
        .journal = journal, .frames = frames, .stage = stage, .zstd = zstd_new_decompressor()};
    journal->file_size = frames->file.size;
    tarc_status status = read_frames(&walk);
    ZSTD_freeDCtx(walk.zstd);
    TRY(journal_tolerate(journal, status));
    take_staged_before(&walk, UINT64_MAX);
    return bytes_status(&journal->records);
}
