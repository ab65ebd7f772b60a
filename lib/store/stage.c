/* The stage and its checkpoint: what a part has that is in no frame of its streams yet. */
#include "base/host.h"
#include "format/checkpoint.h"
#include "store/follow.h"
#include "store/layout.h"
#include "support/stale.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
                              "cannot map '%s'", path);
    *start = mapped;
    return TARC_OK;
}

static tarc_status map_more(store_output *output, uint64_t offset, size_t size, uint8_t **start)
{
    const char *path = STREAM_NAME(output->part, output->stream);
    int descriptor;
    TRY(pooled_file_acquire(&output->file, path, &descriptor));
    return pooled_file_release(&output->file, path, descriptor,
                               map_file(descriptor, path, offset, size, start));
}

tarc_status store_map(store_output *output, uint64_t offset, size_t size, uint8_t **start)
{
    return FOLLOWING(output->part->archive, map_more(output, offset, size, start));
}

/* Only its owner may enter it, as the archive may be private. */
bool store_stage_on_node(store *archive, unsigned *choice)
{
    const char *const places[] = {"/dev/shm", getenv("TMPDIR"), "/tmp"};
    free(archive->stages);
    archive->stages = NULL;
    while (*choice < sizeof places / sizeof *places) {
        const char *place = places[(*choice)++];
        file_path path;
        if (!place || *place != '/' || strlen(place) > PATH_MAX / 2 ||
            path_format(&path, "%s/tarc-stage-XXXXXX", place) != TARC_OK || !mkdtemp(path.text))
            continue;
        if ((archive->stages = strdup(path.text)))
            return true;
        rmdir(path.text);
    }
    return false;
}

void store_leave_node(const store *archive)
{
    if (archive->stages)
        rmdir(archive->stages);
}

static tarc_status extend_file(const char *path, const bytes *frames, uint64_t offset)
{
    int descriptor = descriptor_open(path, O_WRONLY);
    if (descriptor < 0)
        return fail_system("open", path);
    tarc_status status = file_write_at(descriptor, path, frames->data, frames->size, offset);
    if (status == TARC_OK)
        status = file_sync_descriptor(descriptor, path);
    descriptor_close(descriptor);
    return status;
}

static tarc_status write_checkpoint(const part_place *part, const bytes *frames, uint64_t offset,
                                    bool durable)
{
    const char *path = STREAM_NAME(part, CHECKPOINT_STREAM);
    const char *next = STREAM_NAME(part, NEXT_CHECKPOINT);
    if (offset > 0)
        return extend_file(path, frames, offset);
    tarc_status status = file_create(next, frames, true);
    if (status == TARC_OK && UNTIL_FRESH(path, rename(next, path)) == 0)
        return durable ? file_sync_name(path) : TARC_OK;
    status = status == TARC_OK ? fail_system("create", path) : status;
    unlink(next);
    return status;
}

tarc_status store_checkpoint(const part_place *part, const bytes *frames, uint64_t offset,
                             bool durable)
{
    return FOLLOWING(part->archive, write_checkpoint(part, frames, offset, durable));
}

void store_remove_checkpoint(const part_place *part)
{
    unlink(STREAM_NAME(part, CHECKPOINT_STREAM));
}

typedef struct {
    const part_place *part;
    stream_id stream;
    frame_file frames;
    bool is_guarded; /* and its host has not died, so that it has all that the checkpoint has */
} stage_file;

/* Without its first page, a stage has reached this host only in part. */
static tarc_status check_guard(stage_file *stage)
{
    static const stage_buffer nothing;
    const input_file *file = &stage->frames.file;
    stage_buffer first;
    if (file->size < sizeof first)
        return TARC_OK;
    TRY(input_read(file, &first, sizeof first, 0));
    bool was_held = first.magic == STAGE_MAGIC && first.seed == stage->frames.seed &&
                    first.stream == JOURNAL_STREAM && first.guard.holder != 0;
    stage->is_guarded = was_held && (first.guard.holder & GUARD_RELEASED ||
                                     first.guard.host == (uint32_t)clock_domain());
    if (was_held != stage->is_guarded || memcmp(&first, &nothing, sizeof first) == 0)
        return tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "'%s' is another host's", file->name.text);
    return TARC_OK;
}

static tarc_status reopen_stage(stage_source *source)
{
    stage_file *stage = source->context;
    input_close(&stage->frames.file, TARC_OK);
    TRY(store_open(stage->part, stage->stream, &stage->frames));
    source->size = stage->frames.file.size;
    return check_guard(stage);
}

static tarc_status read_stage_bytes(const stage_source *source, void *data, size_t size,
                                    uint64_t offset)
{
    const stage_file *stage = source->context;
    return input_read(&stage->frames.file, data, size, offset);
}

/* What has been learnt of a part's stage. */
typedef struct {
    bool journal_only, found, needs_checkpoint;
    stage_snapshot *snapshot;
    failure damage;
} stage_search;

static tarc_status look_at(stage_search *search, const part_place *part, stream_id stream)
{
    stage_file stage = {.part = part, .stream = stream, .frames.file.descriptor = -1};
    stage_source source = {reopen_stage,
                           read_stage_bytes,
                           &stage,
                           stage.frames.file.name.text,
                           frame_seed(part->id),
                           0};
    tarc_status status = stage_snapshot_take(&source, search->journal_only, NULL, search->snapshot);
    input_close(&stage.frames.file, TARC_OK);
    search->found = status != TARC_ERROR_NOT_FOUND;
    search->needs_checkpoint = status != TARC_OK || !stage.is_guarded;
    if (status != TARC_OK && !is_damage(status))
        return status;
    failure_keep(&search->damage, search->found ? status : TARC_OK);
    return TARC_OK;
}

static tarc_status look_in_usual_places(stage_search *search, const part_place *part)
{
    TRY(look_at(search, part, INNER_STAGE));
    return search->found || !part->archive->stages ? TARC_OK : look_at(search, part, STAGE_STREAM);
}

/* Any status but TARC_OK ends the parsing, and only the first record is of interest. */
static tarc_status take_stated_place(void *directory, const record *item)
{
    const char *text = item->kind == STATEMENT_PART ? record_text(item, PART_TEXT_STAGES) : "";
    if (*text == '/' && strlen(text) < PATH_MAX - sizeof "/.stage" - 2 * sizeof(tarc_key))
        path_format(directory, "%s", text);
    return TARC_ERROR_NOT_FOUND;
}

/* The directory is another host's, as a rule, and here it may be anything or forbidden. */
static tarc_status look_where_stated(stage_search *search, const part_place *part,
                                     const bytes *records)
{
    file_path directory = {""};
    if (records_parse(records->data, records->size, take_stated_place, &directory) ==
        TARC_ERROR_MEMORY)
        return TARC_ERROR_MEMORY;
    store stated = *part->archive;
    stated.stages = directory.text;
    part_place there = *part;
    there.archive = &stated;
    if (!*directory.text)
        return TARC_OK;
    const char *path = STREAM_NAME(&there, STAGE_STREAM);
    if (access(path, R_OK) == 0)
        return look_at(search, &there, STAGE_STREAM);
    return errno == EIO || errno == ENOMEM ? fail_system("examine", path) : TARC_OK;
}

/* On a network file system, one that is replaced is gone even for those who have it open. */
static tarc_status add_checkpoint(stage_search *search, const part_place *part)
{
    const char *path = STREAM_NAME(part, CHECKPOINT_STREAM);
    for (unsigned waited = 0; search->needs_checkpoint;) {
        frame_file frames;
        tarc_status status = store_open(part, CHECKPOINT_STREAM, &frames);
        if (status != TARC_OK)
            return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
        status = input_close(&frames.file,
                             checkpoint_merge(&frames, search->journal_only, search->snapshot));
        if (!went_stale(status, path, &waited))
            return status;
    }
    return TARC_OK;
}

/* The stage first: what leaves it meanwhile is then in the file. */
static tarc_status read_behind_stage(stage_search *search, const part_place *part,
                                     journal_contents *journal)
{
    frame_file frames;
    journal->damage = search->damage;
    TRY(journal_tolerate(journal, add_checkpoint(search, part)));
    TRY(journal_tolerate(journal, store_open(part, JOURNAL_STREAM, &frames)));
    return input_close(&frames.file, journal_read(&frames, search->snapshot, journal));
}

static tarc_status read_journal(stage_search *search, const part_place *part,
                                journal_contents *journal)
{
    TRY(look_in_usual_places(search, part));
    TRY(read_behind_stage(search, part, journal));
    if (search->found)
        return TARC_OK;
    TRY(look_where_stated(search, part, &journal->records));
    if (!search->found)
        return TARC_OK;
    bytes_clear(&journal->records);
    return read_behind_stage(search, part, journal);
}

tarc_status store_read_journal(const part_place *part, journal_contents *journal)
{
    *journal = (journal_contents){0};
    stage_snapshot stage = {0};
    tarc_status status =
        read_journal(&(stage_search){.journal_only = true, .snapshot = &stage}, part, journal);
    stage_snapshot_free(&stage);
    return status;
}

tarc_status store_read_journal_file(const part_place *part, journal_contents *journal)
{
    *journal = (journal_contents){0};
    return read_behind_stage(&(stage_search){.snapshot = &(stage_snapshot){0}}, part, journal);
}

static tarc_status look_everywhere(stage_search *search, const part_place *part)
{
    TRY(look_in_usual_places(search, part));
    if (search->found)
        return TARC_OK;
    journal_contents journal;
    tarc_status status = store_read_journal_file(part, &journal);
    if (status == TARC_OK)
        status = look_where_stated(search, part, &journal.records);
    bytes_free(&journal.records);
    return status;
}

tarc_status store_read_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                             bool *found)
{
    stage_search search = {.journal_only = journal_only, .snapshot = snapshot};
    tarc_status status = look_everywhere(&search, part);
    *found = search.found;
    TRY(status);
    TRY(add_checkpoint(&search, part));
    return failure_raise(&search.damage);
}
