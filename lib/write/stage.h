/* The writer's side of the stage: hands out and takes back its buffers. Any thread may call. */
#ifndef TARC_WRITE_STAGE_H
#define TARC_WRITE_STAGE_H

#include "store/store.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BUFFER_CLASSES = 8 };
_Static_assert(SMALLEST_BUFFER << (BUFFER_CLASSES - 1) == LARGEST_BUFFER, "a class for each size");

typedef struct {
    uint8_t *start;
    size_t size, carved;
} stage_segment;

typedef struct {
    bool in_memory; /* the buffers are plain memory, and `file` is never made */
    char *warning;  /* NULL unless it could not be where it should */
    uint64_t budget;
    atomic_uint_least64_t bytes_in_use;
    pthread_mutex_t lock;
    store_output file;
    ARRAY(stage_segment) segments;
    uint64_t size;
    stage_buffer *unused[BUFFER_CLASSES];
} stage;

/* Maps the first buffer, for the next stage_take() of that size. Where the file system refuses, it
 * goes to the node, as the part's store then says. Follow any result with stage_close(). */
tarc_status stage_open(stage *buffers, store *archive, const part_place *part,
                       const tarc_options *options, size_t first_size);

/* Unmaps the buffers, and deletes the file unless it holds something that is nowhere else. */
tarc_status stage_close(stage *buffers, bool keep_file);

/* A buffer of `size` bytes, a power of two, marked as unused. */
tarc_status stage_take(stage *buffers, size_t size, stage_buffer **buffer);
void stage_give_back(stage *buffers, stage_buffer *buffer);

/* stage_snapshot_take() while writers record, from memory, with the names for all that it gets. */
tarc_status stage_copy(stage *buffers, const stage_snapshot *known, stage_snapshot *snapshot);

/* The size that a full buffer should grow to, which is its own when the budget is spent. */
size_t stage_next_size(stage *buffers, size_t size, size_t largest);

static inline size_t stage_words_in(size_t buffer_size)
{
    return (buffer_size - sizeof(stage_buffer)) / sizeof(uint64_t);
}

/* The protocol. Readers see these stores in this order, whenever the process dies. */

static inline void stage_publish(stage_buffer *buffer, uint64_t used)
{
    __atomic_store_n(&buffer->used, used, __ATOMIC_RELEASE);
}

/* Gives an unused buffer, whose other fields are filled in, to a stream. */
static inline void stage_assign(stage_buffer *buffer, uint32_t stream)
{
    __atomic_store_n(&buffer->stream, stream, __ATOMIC_RELEASE);
}

/* After the buffer's frame has been written. */
static inline void stage_advance(stage_buffer *buffer, uint64_t events_before, uint64_t base_time)
{
    stage_publish(buffer, 0);
    __atomic_store_n(&buffer->events_before, events_before, __ATOMIC_RELEASE);
    __atomic_store_n(&buffer->base_time, base_time, __ATOMIC_RELEASE);
    __atomic_exchange_n(&buffer->sequence, buffer->sequence + 1, __ATOMIC_ACQ_REL);
}

#endif
