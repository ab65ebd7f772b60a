/* Writing streams, and getting them onto stable storage. */
#include "format/index.h"
#include "store/follow.h"
#include "store/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_shared(const part_place *part, stream_id stream)
{
    return part->shared && is_of_events(stream);
}

/* Only that one directory: those above would be made anew where the archive no longer is. */
static tarc_status make_stream_shard(const char *path)
{
    file_path shard;
    TRY(path_format(&shard, "%.*s", (int)(strrchr(path, '/') - path), path));
    tarc_status status = access(shard.text, F_OK) == 0 ? TARC_OK : directory_make(shard.text);
    return status == TARC_ERROR_EXISTS ? TARC_OK : status;
}

static tarc_status append_to_own_file(store_output *output, const bytes *frames)
{
    file_path room;
    const char *path = store_name(&room, output->part, output->stream);
    int descriptor;
    if (!output->file.exists && is_in_stream_shard(output->stream))
        TRY(make_stream_shard(path));
    TRY(pooled_file_acquire(&output->file, path, &descriptor));
    tarc_status status = file_write_at(descriptor, path, frames->data, frames->size, output->size);
    status = pooled_file_release(&output->file, path, descriptor, status);
    /* A frame that failed only at close() would hide the staged copy, which is the good one. */
    if (status != TARC_OK)
        TEMP_FAILURE_RETRY(truncate(path, (off_t)output->size));
    else
        output->size += frames->size;
    return status;
}

tarc_status store_append(store_output *output, const bytes *frames)
{
    return is_shared(output->part, output->stream)
               ? shared_append(output, frames)
               : FOLLOWING(output->part->archive, append_to_own_file(output, frames));
}

static tarc_status sync_own_file(const part_place *part, stream_id stream)
{
    const char *path = STREAM_NAME(part, stream);
    TRY(file_sync(path));
    return is_in_stream_shard(stream) ? file_sync_name(path) : TARC_OK;
}

static tarc_status sync_stream(const part_place *part, stream_id stream)
{
    return FOLLOWING(part->archive,
                     is_shared(part, stream) ? shared_sync(part) : sync_own_file(part, stream));
}

static tarc_status remove_file(const char *path)
{
    return unlink(path) == 0 ? TARC_OK : fail_system("remove", path);
}

tarc_status store_close(store_output *output, bool durable)
{
    failure first = {0};
    if (!output->file.exists && output->size == 0)
        return TARC_OK;
    if (durable)
        failure_keep(&first, sync_stream(output->part, output->stream));
    if (durable && first.status == TARC_OK)
        failure_keep(&first, sync_stream(output->part, WHOLE_PART));
    stream_id file = is_shared(output->part, output->stream) ? SHARED_EVENTS : output->stream;
    failure_keep(&first, pooled_file_close(&output->file, STREAM_NAME(output->part, file)));
    return failure_raise(&first);
}

tarc_status store_discard(store_output *output)
{
    if (!output->file.exists)
        return TARC_OK;
    failure first = {0};
    failure_keep(&first, FOLLOWING(output->part->archive,
                                   remove_file(STREAM_NAME(output->part, output->stream))));
    pooled_file_close(&output->file, STREAM_NAME(output->part, output->stream));
    return failure_raise(&first);
}

/* It is looked for first: another archive may have its old name by now. */
static tarc_status replace_summary(const store *archive, stream_id stream, const bytes *contents,
                                   bool durable)
{
    store_follow(archive);
    const char *path = STREAM_NAME(WHOLE_ARCHIVE(archive), stream);
    file_path temporary;
    TRY(path_temporary(&temporary, path));
    return file_replace(path, temporary.text, contents, durable);
}

tarc_status store_write_summary(const store *archive, stream_id stream, const anchor *head,
                                const bytes *records, bool durable)
{
    if (archive->packed)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "'%s' is packed, and so cannot be changed",
                              archive->path);
    bytes contents = {0};
    tarc_status status = index_build(&contents, head, records);
    if (status == TARC_OK)
        status = FOLLOWING(archive, replace_summary(archive, stream, &contents, durable));
    bytes_free(&contents);
    return status;
}

/* A file of events does not exist until it has a frame. */
tarc_status store_sync(const part_place *part, stream_id stream)
{
    if (part->in_segments && is_of_events(stream))
        return store_sync_segments(part);
    tarc_status status = sync_stream(part, stream);
    return status == TARC_ERROR_NOT_FOUND && stream != JOURNAL_STREAM ? TARC_OK : status;
}

/* Any of the directories above may be new, up to one that is another file system's or that this
 * user cannot read. */
tarc_status store_sync_way_to(const part_place *part)
{
    file_path path;
    struct stat own, above;
    TRY(sync_stream(part, ANCHOR_STREAM));
    if (stat(store_name(&path, part, WHOLE_PART), &own) != 0)
        return fail_system("examine", path.text);
    for (char *slash; (slash = strrchr(path.text, '/'));) {
        *slash = '\0';
        const char *directory = slash == path.text ? "/" : path.text;
        if (stat(directory, &above) != 0)
            return fail_system("examine", directory);
        if (above.st_dev != own.st_dev || access(directory, R_OK) != 0)
            break;
        TRY(file_sync(directory));
    }
    return TARC_OK;
}

tarc_status store_sync_part(const part_place *part, bool keeps_stage)
{
    stream_numbers streams = {0};
    tarc_status status = part->shared ? shared_sync(part) : store_list_streams(part, &streams);
    for (size_t i = 0; i < streams.count && status == TARC_OK; i++)
        status = store_sync(part, streams.at[i]);
    free(streams.at);
    TRY(status);
    if (part->in_segments)
        TRY(store_sync_segments(part));
    TRY(sync_stream(part, JOURNAL_STREAM));
    TRY(sync_stream(part, WHOLE_PART));
    TRY(store_sync_way_to(part));
    if (keeps_stage)
        return sync_stream(part, STAGE_STREAM);
    const char *path = STREAM_NAME(part, CHECKPOINT_STREAM);
    return unlink(path) == 0 || errno == ENOENT ? TARC_OK : fail_system("remove", path);
}
