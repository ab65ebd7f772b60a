#include "write/stage.h"

#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older ones refuse it, and fault pages in as usual */
#endif

/* Segments are whole pages on every machine. They double, so that mappings stay few. */
enum { SEGMENT_UNIT = 64 * 1024, LARGEST_SEGMENT = 16 << 20, GROWTH = 8 };
enum { POPULATED_BUFFER = 128 * 1024 };

void stage_open(stage *buffers, const part_place *part, bool in_memory, uint64_t budget)
{
    *buffers = (stage){.in_memory = in_memory,
                       .budget = budget,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .file = {.part = part, .stream = STAGE_STREAM}};
}

tarc_status stage_close(stage *buffers, bool keep_file)
{
    /* Deleted first, so that the kernel need not write back what was mapped. */
    tarc_status status = keep_file ? TARC_OK : store_discard(&buffers->file);
    for (size_t i = 0; i < buffers->segments.count; i++)
        munmap(buffers->segments.at[i].start, buffers->segments.at[i].size);
    free(buffers->segments.at);
    return keep_file ? store_close(&buffers->file, false) : status;
}

static tarc_status map_segment(stage *buffers, stage_segment *segment)
{
    if (!buffers->in_memory)
        return store_map(&buffers->file, buffers->size, segment->size, &segment->start);
    void *start =
        mmap(NULL, segment->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    segment->start = start == MAP_FAILED ? NULL : start;
    return segment->start ? TARC_OK : fail_memory();
}

static tarc_status add_segment(stage *buffers, size_t needed)
{
    size_t size = buffers->size < LARGEST_SEGMENT ? buffers->size : LARGEST_SEGMENT;
    size = size > needed ? size : needed;
    stage_segment segment = {NULL, (size + SEGMENT_UNIT - 1) / SEGMENT_UNIT * SEGMENT_UNIT};
    if (!ARRAY_RESERVE(buffers->segments, buffers->segments.count + 1))
        return fail_memory();
    tarc_status status = map_segment(buffers, &segment);
    if (!segment.start)
        return status;
    madvise(segment.start, segment.size, MADV_DONTFORK);
    buffers->segments.at[buffers->segments.count++] = segment;
    buffers->size += segment.size;
    buffers->carved = 0;
    return status;
}

static tarc_status carve(stage *buffers, size_t size, stage_buffer **buffer)
{
    if (buffers->segments.count == 0 ||
        buffers->segments.at[buffers->segments.count - 1].size - buffers->carved < size)
        TRY(add_segment(buffers, size));
    uint8_t *start = buffers->segments.at[buffers->segments.count - 1].start + buffers->carved;
    buffers->carved += size;
    /* Only a busy location asks for so much, and one call is cheaper than a fault for each page. */
    if (size >= POPULATED_BUFFER)
        madvise(start, size, MADV_POPULATE_WRITE);
    *buffer = (stage_buffer *)start;
    **buffer = (stage_buffer){.version = STAGE_VERSION,
                              .size = (uint32_t)size,
                              .stream = UNUSED_BUFFER,
                              .seed = frame_seed(buffers->file.part->id)};
    __atomic_store_n(&(*buffer)->magic, STAGE_MAGIC, __ATOMIC_RELEASE);
    return TARC_OK;
}

/* Unused buffers are chained through their first word. */
static stage_buffer **unused_list(stage *buffers, size_t size)
{
    return &buffers->unused[__builtin_ctzl(size / SMALLEST_BUFFER)];
}

tarc_status stage_take(stage *buffers, size_t size, stage_buffer **buffer)
{
    tarc_status status = TARC_OK;
    pthread_mutex_lock(&buffers->lock);
    stage_buffer **list = unused_list(buffers, size);
    if ((*buffer = *list))
        memcpy(list, (*buffer)->words, sizeof(stage_buffer *));
    else
        status = carve(buffers, size, buffer);
    pthread_mutex_unlock(&buffers->lock);
    if (status == TARC_OK)
        atomic_fetch_add(&buffers->bytes_in_use, size);
    return status;
}

void stage_give_back(stage *buffers, stage_buffer *buffer)
{
    __atomic_exchange_n(&buffer->stream, UNUSED_BUFFER, __ATOMIC_ACQ_REL);
    atomic_fetch_sub(&buffers->bytes_in_use, buffer->size);
    pthread_mutex_lock(&buffers->lock);
    stage_buffer **list = unused_list(buffers, buffer->size);
    memcpy(buffer->words, list, sizeof(stage_buffer *));
    *list = buffer;
    pthread_mutex_unlock(&buffers->lock);
}

size_t stage_next_size(stage *buffers, size_t size, size_t largest)
{
    size_t next = size * GROWTH < largest ? size * GROWTH : largest;
    bool affordable = atomic_load(&buffers->bytes_in_use) + next <= buffers->budget;
    return affordable && next > size ? next : size;
}
