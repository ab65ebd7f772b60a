/* Recording events. A writer belongs to one location, and to one thread at a time; it takes no
 * lock. An event whose call returned TARC_OK survives the death of the process.
 *
 * A writer that meets an I/O or memory failure stays failed and counts what it drops, and
 * tarc_close() reports both, so checking each call is optional. No call changes errno.
 *
 * A call needs at most 3 KiB of stack, and never uses the program's allocator. A signal handler may
 * record, on a writer of its own. */
#ifndef TARC_WRITER_H
#define TARC_WRITER_H

#include <tarc/archive.h>

TARC_BEGIN_C

/* Here only so that Enter and Leave can be inlined. Programs must not touch it. It is in their
 * binaries, as is the word that tarc_write_region() stores, which is therefore frozen too. */
typedef struct tarc_writer /* Frozen */ {
    uint64_t used, room; /* in words */
    uint64_t latest_time;
    uint64_t *words;
    uint64_t *published;
    uint64_t (*now)(void *context);
    void *now_context;
} tarc_writer;

/* The calling thread's writer, on a new location at its first call. It is closed when the thread
 * ends, after the thread's destructors. Not with caller_ids. Never NULL: on failure it is a failed
 * writer. */
TARC_API tarc_writer *tarc_thread_writer(tarc_archive *archive);

/* For guards, which may end on another thread or after close. If `writer` is the calling thread's
 * own, a place that holds its archive until close, and NULL ever after. Otherwise NULL. */
TARC_API tarc_archive *const *tarc_thread_archive(const tarc_writer *writer);

/* The writer of a location from tarc_location(), or with caller_ids of any location. A location
 * gets one writer, once. Never NULL: on failure it is a failed writer. */
TARC_API tarc_writer *tarc_writer_open(tarc_archive *archive, uint64_t location);

/* With caller_ids, writers may be opened for TARC_NO_LOCATION, and be told their location later.
 * Readers give one that never was an id that is free. */
TARC_API tarc_status tarc_writer_set_location(tarc_writer *writer, uint64_t location);

/* TARC_OK, or why the writer drops events; then it also sets the thread's error message. */
TARC_API tarc_status tarc_writer_status(const tarc_writer *writer);

/* The writer's location, and the number of events that it has accepted. */
TARC_API uint64_t tarc_writer_location(const tarc_writer *writer);
TARC_API uint64_t tarc_writer_events(const tarc_writer *writer);

/* Writes the staged events as a frame now. Rarely needed: they are safe in the stage. */
TARC_API tarc_status tarc_writer_flush(tarc_writer *writer);

/* Ends the location and gives back its memory and descriptor, whatever the result. In a shared file
 * on a network, a few last events may stay staged for seconds, to be written with those of others;
 * tarc_close() reports if that fails. */
TARC_API tarc_status tarc_writer_close(tarc_writer *writer);

/* Any event; <tarc/records.h> has a typed form for each kind. Times may step back. An event that
 * is malformed or past a limit is refused and counted as dropped, and the writer carries on. */
TARC_API tarc_status tarc_write(tarc_writer *writer, const tarc_event *event);

/* What the inline functions below do when the event does not fit. */
TARC_API tarc_status tarc_write_region_slowly(tarc_writer *writer, uint32_t kind, uint64_t time,
                                              tarc_id region);

/* The archive's clock. */
TARC_API inline uint64_t tarc_now(const tarc_writer *writer)
{
    return writer->now ? writer->now(writer->now_context) : 0;
}

TARC_API inline tarc_status tarc_write_region(tarc_writer *writer, uint32_t kind, uint64_t time,
                                              tarc_id region)
{
    uint64_t used = writer->used;
    uint64_t step = time - writer->latest_time;
    if (__builtin_expect(used >= writer->room || step >> 30 != 0, 0))
        return tarc_write_region_slowly(writer, kind, time, region);
    uint64_t *published = writer->published;
    writer->words[used] = step << 34 | (uint64_t)region << 2 | (kind == TARC_EVENT_ENTER ? 1u : 2u);
    writer->latest_time = time;
    writer->used = used + 1;
    __atomic_store_n(published, used + 1, __ATOMIC_RELEASE);
    return TARC_OK;
}

TARC_API inline tarc_status tarc_enter_at(tarc_writer *writer, uint64_t time, tarc_id region)
{
    return tarc_write_region(writer, TARC_EVENT_ENTER, time, region);
}

TARC_API inline tarc_status tarc_leave_at(tarc_writer *writer, uint64_t time, tarc_id region)
{
    return tarc_write_region(writer, TARC_EVENT_LEAVE, time, region);
}

/* The rest happen now, by the archive's clock. */

TARC_API inline tarc_status tarc_enter(tarc_writer *writer, tarc_id region)
{
    return tarc_enter_at(writer, tarc_now(writer), region);
}

TARC_API inline tarc_status tarc_leave(tarc_writer *writer, tarc_id region)
{
    return tarc_leave_at(writer, tarc_now(writer), region);
}

/* With attributes, whose ids come from tarc_attribute_name(). */
TARC_API tarc_status tarc_enter_with(tarc_writer *writer, tarc_id region,
                                     const tarc_attribute *attributes, uint32_t count);
TARC_API tarc_status tarc_leave_with(tarc_writer *writer, tarc_id region,
                                     const tarc_attribute *attributes, uint32_t count);

/* A call that may end on another thread of the process, and overlap others: it is on no stack. */
typedef struct tarc_span /* Frozen */ {
    uint64_t id;
    tarc_id region;
} tarc_span;

/* Each records on the thread that calls it. tarc_close() reports a beginning that failed. */
TARC_API tarc_span tarc_span_begin(tarc_archive *archive, tarc_id region);
TARC_API tarc_status tarc_span_end(tarc_archive *archive, tarc_span span);

/* The same on any writer, at any time, and with attributes. Code that may have been moved to
 * another thread calls tarc_thread_writer() anew for the end. */
TARC_API tarc_span tarc_span_begin_at(tarc_writer *writer, uint64_t time, tarc_id region,
                                      const tarc_attribute *attributes, uint32_t count);
TARC_API tarc_status tarc_span_end_at(tarc_writer *writer, uint64_t time, tarc_span span,
                                      const tarc_attribute *attributes, uint32_t count);

/* Peers and roots are ranks in the communicator. Record a send before it starts, and a receive
 * after it ends. A collective without a root has TARC_NO_RANK. */
TARC_API tarc_status tarc_send(tarc_writer *writer, tarc_id communicator, uint32_t receiver,
                               uint32_t tag, uint64_t bytes);
TARC_API tarc_status tarc_receive(tarc_writer *writer, tarc_id communicator, uint32_t sender,
                                  uint32_t tag, uint64_t bytes);
TARC_API tarc_status tarc_collective_begin(tarc_writer *writer);
TARC_API tarc_status tarc_collective_end(tarc_writer *writer, tarc_id communicator,
                                         tarc_collective_op operation, uint32_t root,
                                         uint64_t bytes_sent, uint64_t bytes_received);

/* A sample of a counter from tarc_counter() or tarc_process_counter(). */
TARC_API tarc_status tarc_count(tarc_writer *writer, tarc_id counter, double value);

/* Task ids are the caller's, unique in the process. A task runs from resume to suspend or end,
 * and may resume on another thread. The parent of a root task is TARC_NO_TASK. */
#define TARC_NO_TASK UINT64_MAX
TARC_API tarc_status tarc_task_create(tarc_writer *writer, uint64_t task, uint64_t parent,
                                      tarc_id region);
TARC_API tarc_status tarc_task_resume(tarc_writer *writer, uint64_t task);
TARC_API tarc_status tarc_task_suspend(tarc_writer *writer, uint64_t task);
TARC_API tarc_status tarc_task_end(tarc_writer *writer, uint64_t task);

/* `task` cannot go on before `needed` has ended. Any thread may say so. */
TARC_API tarc_status tarc_task_depend(tarc_writer *writer, uint64_t task, uint64_t needed);

/* For a stream whose device has a clock of its own: that clock read `device_time` when the
 * archive's read `archive_time`. Call it before the first event, and then now and again. Readers
 * correct for the drift, also of earlier events. A reading within 0.1 s of the last is ignored. */
TARC_API tarc_status tarc_device_sync(tarc_writer *writer, uint64_t ticks_per_second,
                                      uint64_t device_time, uint64_t archive_time);

/* The time to give this writer, and no other, for one of its device's clock. */
TARC_API uint64_t tarc_device_time(const tarc_writer *writer, uint64_t device_time);

TARC_END_C

#endif
