#include "format/stage.h"

#include <stdlib.h>
#include <xxhash.h>

enum { COPY_TRIES = 8, PASSES = 4 };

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
static tarc_status try_copy(const stage_source *source, uint64_t offset, stage_buffer *first,
                            stage_buffer **copy)
{
    stage_buffer middle, last;
    TRY(source->read(source, &middle, sizeof middle, offset));
    size_t room = first->size - sizeof middle;
    size_t size = middle.used <= room ? stage_buffer_bytes(&middle, middle.used) : SIZE_MAX;
    if (size > room)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s': a buffer has an impossible length",
                              source->name);
    stage_buffer *taken = malloc(sizeof middle + size);
    if (!taken)
        return fail_memory();
    *taken = middle;
    tarc_status status = source->read(source, taken->words, size, offset + sizeof middle);
    if (status == TARC_OK)
        status = source->read(source, &last, sizeof last, offset);
    if (status == TARC_OK && same_contents(first, &middle) && same_contents(&middle, &last) &&
        last.used >= middle.used && last.base_time == middle.base_time) {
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

/* A buffer that keeps moving on has its events in frames, and counts as empty. */
static tarc_status copy_buffer(const stage_source *source, uint64_t offset, stage_buffer *header,
                               const stage_snapshot *known, stage_snapshot *snapshot)
{
    stage_buffer *copy = NULL;
    bool is_known = known && stage_snapshot_has(known, header);
    for (int i = 0; i < COPY_TRIES && !is_known && !copy && header->stream != UNUSED_BUFFER; i++)
        TRY(try_copy(source, offset, header, &copy));
    if (header->stream == UNUSED_BUFFER)
        return TARC_OK;
    if (!copy && (copy = malloc(sizeof *copy))) {
        *copy = *header;
        copy->used = is_known ? header->used : 0;
    }
    if (copy && ARRAY_PUSH(*snapshot, copy))
        return TARC_OK;
    free(copy);
    return fail_memory();
}

typedef struct {
    bool journal_only;
    const stage_snapshot *known;
    stage_snapshot *snapshot;
    bool is_second;  /* it copies only the buffers that have a successor among the first ones */
    size_t first;    /* how many those are; they are sorted */
    uint64_t owners; /* a hash of which stream had which buffer */
} stage_pass;

static bool is_wanted(const stage_pass *pass, const stage_buffer *header)
{
    if (!pass->is_second)
        return !pass->journal_only || header->stream == JOURNAL_STREAM;
    const stage_snapshot sorted = {.at = pass->snapshot->at, .count = pass->first};
    size_t end = stage_snapshot_find(&sorted, header->stream + 1);
    return end > 0 && sorted.at[end - 1]->stream == header->stream &&
           sorted.at[end - 1]->sequence > header->sequence;
}

/* A buffer gets its magic last, so that one without it is only damaged if it has been used. */
static bool was_a_buffer(const stage_buffer *header, uint64_t seed)
{
    return header->magic == STAGE_MAGIC ||
           (header->seed == seed && header->stream != UNUSED_BUFFER && header->used != 0);
}

/* Damage to one buffer is reported after the others have been copied. */
static tarc_status pass_over(const stage_source *source, stage_pass *pass)
{
    const uint64_t seed = source->seed;
    tarc_status result = TARC_OK;
    pass->owners = 0;
    for (uint64_t offset = 0; offset + SMALLEST_BUFFER <= source->size;) {
        stage_buffer header;
        TRY(source->read(source, &header, sizeof header, offset));
        /* Again, as a read that races with the making of a buffer can get half of it. */
        if (!is_buffer(&header, seed, source->size - offset) && header.magic == STAGE_MAGIC)
            TRY(source->read(source, &header, sizeof header, offset));
        bool good = is_buffer(&header, seed, source->size - offset);
        if (!good && was_a_buffer(&header, seed))
            result = tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                    "'%s': a buffer is damaged, or belongs to another process",
                                    source->name);
        if (good && is_wanted(pass, &header)) {
            tarc_status status = copy_buffer(source, offset, &header, pass->known, pass->snapshot);
            if (status != TARC_OK && (result = status) != TARC_ERROR_DAMAGED)
                break;
        }
        if (pass->journal_only)
            break; /* the journal's is the first buffer */
        if (good && header.stream != UNUSED_BUFFER)
            pass->owners = XXH3_64bits_withSeed((uint64_t[]){offset, header.stream},
                                                2 * sizeof(uint64_t), pass->owners);
        offset += good ? header.size : SMALLEST_BUFFER;
    }
    return result;
}

static tarc_status refresh_and_pass_over(stage_source *source, stage_pass *pass)
{
    TRY(source->refresh(source));
    tarc_status status = pass_over(source, pass);
    stage_snapshot_sort(pass->snapshot);
    return status;
}

/* Of two copies of one buffer, made while it grew, the fuller comes first. */
static int compare_buffers(const void *left_pointer, const void *right_pointer)
{
    const stage_buffer *left = *(stage_buffer *const *)left_pointer;
    const stage_buffer *right = *(stage_buffer *const *)right_pointer;
    ORDER(left->stream, right->stream);
    ORDER(left->sequence, right->sequence);
    ORDER(right->used, left->used);
    return 0;
}

void stage_snapshot_sort(stage_snapshot *snapshot)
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

/* A writer can outrun one pass in two ways. With a helper thread it has two buffers, and the first
 * may fill up after it was copied: by the second pass it is whole, or in the file. And events that
 * move to another buffer can slip behind the pass, so it starts again if any has changed hands. */
tarc_status stage_snapshot_take(stage_source *source, bool journal_only,
                                const stage_snapshot *known, stage_snapshot *snapshot)
{
    for (int passes = 1;; passes++) {
        stage_pass first = {.journal_only = journal_only, .known = known, .snapshot = snapshot};
        tarc_status status = refresh_and_pass_over(source, &first);
        stage_pass second = {
            .known = known, .snapshot = snapshot, .is_second = true, .first = snapshot->count};
        if (status == TARC_OK && !journal_only)
            status = refresh_and_pass_over(source, &second);
        /* The writer has closed meanwhile. */
        if (status == TARC_ERROR_NOT_FOUND && snapshot->count > 0)
            return TARC_OK;
        if (status != TARC_OK || second.owners == first.owners || passes == PASSES)
            return status;
    }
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

bool stage_snapshot_has(const stage_snapshot *snapshot, const stage_buffer *header)
{
    for (size_t i = stage_snapshot_find(snapshot, header->stream);
         i < snapshot->count && snapshot->at[i]->stream == header->stream; i++)
        if (memcmp(snapshot->at[i], header, sizeof *header) == 0)
            return true;
    return false;
}
