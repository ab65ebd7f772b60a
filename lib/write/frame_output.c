#include "write/frame_output.h"

#include "format/frame.h"

#include <errno.h>
#include <unistd.h>

static tarc_status find_path(const frame_output *output, file_path *path)
{
    if (output->stream == JOURNAL_STREAM)
        return layout_part_path(path, output->part, JOURNAL_NAME);
    return layout_stream_path(path, output->part, output->stream);
}

tarc_status frame_output_append(frame_output *output, const bytes *frames)
{
    file_path path;
    int descriptor;
    TRY(find_path(output, &path));
    if (!output->file.exists && output->stream >= SHARD_ENTRIES && output->stream != JOURNAL_STREAM)
        TRY(directory_make_parents(path.text));
    TRY(pooled_file_acquire(&output->file, path.text, &descriptor));
    tarc_status status =
        file_write_at(descriptor, path.text, frames->data, frames->size, output->size);
    status = pooled_file_release(&output->file, path.text, descriptor, status);
    /* A frame that failed only at close() would hide the staged copy, which is the good one. */
    if (status != TARC_OK)
        TEMP_FAILURE_RETRY(truncate(path.text, (off_t)output->size));
    else
        output->size += frames->size;
    return status;
}

tarc_status frame_output_sync(frame_output *output)
{
    file_path path;
    if (!output->file.exists)
        return TARC_OK;
    TRY(find_path(output, &path));
    TRY(file_sync(path.text));
    TRY(file_sync_name(path.text));
    if (output->stream < SHARD_ENTRIES || output->stream == JOURNAL_STREAM)
        return TARC_OK;
    TRY(layout_part_path(&path, output->part, NULL));
    return file_sync(path.text);
}

tarc_status frame_output_close(frame_output *output)
{
    file_path path;
    TRY(find_path(output, &path));
    return pooled_file_close(&output->file, path.text);
}
