/* Opening streams to read them. What their bytes mean is for lib/format. */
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
