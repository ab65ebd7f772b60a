#include "format/stage.h"

#include <stdlib.h>

enum { COPY_TRIES = 8 };

static bool is_buffer(const stage_buffer *header, uint64_t seed, uint64_t left)
{
    return header->magic == STAGE_MAGIC && header->version == STAGE_VERSION &&
           header->seed == seed && header->size >= SMALLEST_BUFFER &&
           header->size <= LARGEST_BUFFER && header->size % SMALLEST_BUFFER == 0 &&
           header->size <= left;
}

static bool same_contents(const stage_buffer *earlier, const stage_buffer *later)
{
    return earlier->stream == later->stream && earlier->sequence == later->sequence;
}

/* A header is not read atomically, so the data counts only between three that agree: the middle
 * one then has the length that belongs to it. *copy stays NULL if the buffer moved on. */
static tarc_status try_copy(const input_file *file, uint64_t offset, stage_buffer *first,
                            stage_buffer **copy)
{
    stage_buffer middle, last;
    TRY(input_read(file, &middle, sizeof middle, offset));
    size_t room = first->size - sizeof middle;
    size_t size = middle.used <= room ? stage_buffer_bytes(&middle, middle.used) : SIZE_MAX;
    if (size > room)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s': a buffer has an impossible length",
                              file->path);
    stage_buffer *taken = malloc(sizeof middle + size);
    if (!taken)
        return fail_memory();
    *taken = middle;
    tarc_status status = input_read(file, taken->words, size, offset + sizeof middle);
    if (status == TARC_OK)
        status = input_read(file, &last, sizeof last, offset);
    if (status == TARC_OK && same_contents(first, &middle) && same_contents(&middle, &last) &&
        last.used >= middle.used) {
        *copy = taken;
        return TARC_OK;
    }
    free(taken);
    if (status == TARC_OK) {
        first->stream = last.stream;
        first->sequence = last.sequence;
    }
    return status;
}

static tarc_status copy_buffer(const input_file *file, uint64_t offset, stage_buffer header,
                               stage_snapshot *snapshot)
{
    stage_buffer *copy = NULL;
    for (int i = 0; i < COPY_TRIES && !copy && header.stream != UNUSED_BUFFER; i++)
        TRY(try_copy(file, offset, &header, &copy));
    if (!copy || ARRAY_PUSH(*snapshot, copy))
        return TARC_OK;
    free(copy);
    return fail_memory();
}

/* Whether the first `count` buffers, which are sorted, hold a later one of the header's stream. */
static bool has_successor(const stage_snapshot *snapshot, size_t count, const stage_buffer *header)
{
    const stage_snapshot sorted = {.at = snapshot->at, .count = count};
    size_t end = stage_snapshot_find(&sorted, header->stream + 1);
    return end > 0 && sorted.at[end - 1]->stream == header->stream &&
           sorted.at[end - 1]->sequence > header->sequence;
}

/* Into a snapshot that is not empty, it copies only the buffers that have a successor there. Damage
 * to one buffer is reported after the others have been copied. */
static tarc_status copy_buffers(const input_file *file, uint64_t seed, bool journal_only,
                                stage_snapshot *snapshot)
{
    size_t earlier = snapshot->count;
    tarc_status result = TARC_OK;
    for (uint64_t offset = 0; offset + SMALLEST_BUFFER <= file->size;) {
        stage_buffer header;
        TRY(input_read(file, &header, sizeof header, offset));
        if (!is_buffer(&header, seed, file->size - offset)) {
            if (header.magic == STAGE_MAGIC || (header.seed == seed && header.used != 0))
                result = tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                        "'%s': a buffer is damaged, or belongs to another process",
                                        file->path);
            offset += SMALLEST_BUFFER;
            continue;
        }
        if ((!journal_only || header.stream == JOURNAL_STREAM) &&
            (earlier == 0 || has_successor(snapshot, earlier, &header))) {
            tarc_status status = copy_buffer(file, offset, header, snapshot);
            if (status != TARC_OK && (result = status) != TARC_ERROR_DAMAGED)
                break;
        }
        if (journal_only)
            break; /* the journal's is the first buffer */
        offset += header.size;
    }
    return result;
}

/* Of two copies of one buffer, made while it grew, the fuller comes first. */
static int compare_buffers(const void *left_pointer, const void *right_pointer)
{
    const stage_buffer *left = *(stage_buffer *const *)left_pointer;
    const stage_buffer *right = *(stage_buffer *const *)right_pointer;
    if (left->stream != right->stream)
        return left->stream < right->stream ? -1 : 1;
    if (left->sequence != right->sequence)
        return left->sequence < right->sequence ? -1 : 1;
    return (left->used < right->used) - (left->used > right->used);
}

static void sort_and_drop_doubles(stage_snapshot *snapshot)
{
    if (snapshot->count == 0)
        return;
    qsort(snapshot->at, snapshot->count, sizeof(stage_buffer *), compare_buffers);
    size_t kept = 1;
    for (size_t i = 1; i < snapshot->count; i++)
        if (same_contents(snapshot->at[kept - 1], snapshot->at[i]))
            free(snapshot->at[i]);
        else
            snapshot->at[kept++] = snapshot->at[i];
    snapshot->count = kept;
}

tarc_status stage_snapshot_take(const char *path, uint64_t seed, bool journal_only,
                                stage_snapshot *snapshot)
{
    input_file file;
    TRY(input_open(&file, path));
    tarc_status status = copy_buffers(&file, seed, journal_only, snapshot);
    sort_and_drop_doubles(snapshot);
    /* A stream with a helper thread has two buffers, and the first may have filled up after it was
     * copied. By now it is whole, or in the file. */
    if (status == TARC_OK && !journal_only && snapshot->count > 0)
        status = copy_buffers(&file, seed, false, snapshot);
    input_close(&file);
    sort_and_drop_doubles(snapshot);
    return status;
}

void stage_snapshot_free(stage_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        free(snapshot->at[i]);
    free(snapshot->at);
    *snapshot = (stage_snapshot){0};
}

size_t stage_snapshot_find(const stage_snapshot *snapshot, uint32_t stream)
{
    size_t low = 0;
    for (size_t high = snapshot->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (snapshot->at[middle]->stream < stream)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
