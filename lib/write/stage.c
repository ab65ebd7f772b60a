#include "write/stage.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older ones refuse it, and fault pages in as usual */
#endif

/* Segments are whole pages on every machine. They double, so that mappings stay few. */
enum { SEGMENT_UNIT = 64 * 1024, LARGEST_SEGMENT = 16 << 20, GROWTH = 8 };
enum { POPULATED_BUFFER = 128 * 1024, DEFAULT_BUDGET = 64 << 20 };

tarc_status stage_close(stage *buffers, bool keep_file)
{
    /* Deleted first, so that the kernel need not write back what was mapped. */
    tarc_status status = keep_file ? TARC_OK : store_discard(&buffers->file);
    for (size_t i = 0; i < buffers->segments.count; i++)
        munmap(buffers->segments.at[i].start, buffers->segments.at[i].size);
    free(buffers->segments.at);
    if (buffers->warning)
        store_leave_node(buffers->file.part->archive);
    free(buffers->warning);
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
    stage_segment segment = {NULL, (size + SEGMENT_UNIT - 1) / SEGMENT_UNIT * SEGMENT_UNIT, 0};
    if (!ARRAY_RESERVE(buffers->segments, buffers->segments.count + 1))
        return fail_memory();
    tarc_status status = map_segment(buffers, &segment);
    if (!segment.start)
        return status;
    madvise(segment.start, segment.size, MADV_DONTFORK);
    buffers->segments.at[buffers->segments.count++] = segment;
    buffers->size += segment.size;
    return status;
}

/* What file systems answer when they never map or allocate. Lustre has let the kernel's own
 * ENOTSUPP through, for which the C library has no name. */
static bool is_refusal(tarc_status status)
{
    enum { KERNEL_ENOTSUPP = 524 };
    int cause = status == TARC_OK ? 0 : tarc_error_errno();
    return cause == ENODEV || cause == EOPNOTSUPP || cause == KERNEL_ENOTSUPP || cause == ENOSYS ||
           cause == EINVAL;
}

static void drop_file(stage *buffers)
{
    store_discard(&buffers->file);
    buffers->file = (store_output){.part = buffers->file.part, .stream = STAGE_STREAM};
}

static tarc_status move_to_node(stage *buffers, store *archive, size_t size, failure *cause)
{
    drop_file(buffers);
    if (!(buffers->warning = malloc(sizeof cause->message)))
        return fail_memory();
    for (unsigned choice = 0;
         buffers->segments.count == 0 && store_stage_on_node(archive, &choice);)
        if (add_segment(buffers, size) != TARC_OK && buffers->segments.count == 0) {
            drop_file(buffers);
            store_leave_node(archive);
        }
    buffers->in_memory = buffers->segments.count == 0;
    if (buffers->in_memory)
        failure_add(cause, ". The latest events are kept in memory instead, so a process that is "
                           "killed loses up to its last 10 s");
    else
        failure_add(cause,
                    ". The latest events are kept on each node instead, under %.*s: after a kill, "
                    "other hosts lack up to the last 10 s",
                    (int)(strrchr(archive->stages, '/') - archive->stages), archive->stages);
    failure_add(cause, ". Set TARC_STAGE to a node-local directory to choose the place yourself");
    memcpy(buffers->warning, cause->message, sizeof cause->message);
    return buffers->in_memory ? add_segment(buffers, size) : TARC_OK;
}

tarc_status stage_open(stage *buffers, store *archive, const part_place *part,
                       const tarc_options *options, size_t first_size)
{
    *buffers = (stage){.in_memory = stage_is_in_memory(options->stage),
                       .budget = options->memory_bytes ? options->memory_bytes : DEFAULT_BUDGET,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .file = {.part = part, .stream = STAGE_STREAM}};
    tarc_status status = add_segment(buffers, first_size);
    if (buffers->segments.count > 0 || !is_refusal(status))
        return status;
    failure cause = {0};
    failure_keep(&cause, status);
    return move_to_node(buffers, archive, first_size, &cause);
}

static tarc_status carve(stage *buffers, size_t size, stage_buffer **buffer)
{
    size_t count = buffers->segments.count;
    if (count == 0 ||
        buffers->segments.at[count - 1].size - buffers->segments.at[count - 1].carved < size)
        TRY(add_segment(buffers, size));
    stage_segment *newest = &buffers->segments.at[buffers->segments.count - 1];
    uint8_t *start = newest->start + newest->carved;
    newest->carved += size;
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

/* As a source, the stage is its buffers without the gaps, whose pages may never have been read. */
static tarc_status measure_buffers(stage_source *source)
{
    stage *buffers = source->context;
    source->size = 0;
    pthread_mutex_lock(&buffers->lock);
    for (size_t i = 0; i < buffers->segments.count; i++)
        source->size += buffers->segments.at[i].carved;
    pthread_mutex_unlock(&buffers->lock);
    return TARC_OK;
}

/* It races with the writers, as a reader of the file does, and the snapshot allows for that. The
 * words are volatile, or the loop would become a memcpy(), which a sanitizer watches. */
__attribute__((no_sanitize_thread)) static void copy_racing(uint8_t *to, const uint8_t *from,
                                                            size_t size)
{
    size_t done = 0;
    for (; size - done >= sizeof(uint64_t); done += sizeof(uint64_t)) {
        uint64_t word = *(const volatile uint64_t *)(from + done);
        __builtin_memcpy(to + done, &word, sizeof word);
    }
    for (; done < size; done++)
        to[done] = *(const volatile uint8_t *)(from + done);
}

/* An unlock and the next lock keep one read behind the other, on any processor. */
static tarc_status read_buffers(const stage_source *source, void *data, size_t size,
                                uint64_t offset)
{
    stage *buffers = source->context;
    pthread_mutex_lock(&buffers->lock);
    const stage_segment *segment = buffers->segments.at;
    for (; offset >= segment->carved; segment++)
        offset -= segment->carved;
    const uint8_t *start = segment->start + offset;
    pthread_mutex_unlock(&buffers->lock);
    copy_racing(data, start, size);
    return TARC_OK;
}

tarc_status stage_copy(stage *buffers, const stage_snapshot *known, stage_snapshot *snapshot)
{
    stage_source source = {
        measure_buffers, read_buffers, buffers, "the stage", frame_seed(buffers->file.part->id), 0};
    TRY(stage_snapshot_take(&source, false, known, snapshot));
    return stage_snapshot_take(&source, true, known, snapshot);
}
