/* Each thread's writer, and the regions of the program's own that it is in. */
#ifndef PMPI_THREADS_H
#define PMPI_THREADS_H

#include "session.h"
#include "shared/map.h"
#include "sites.h"

typedef struct frame {
    site *site;
    uint64_t early_time; /* monotonic nanoseconds, if the archive was not open yet; else 0 */
    bool recorded;
} frame;

typedef struct thread {
    bool inside;         /* in the tracer or in MPI: what is called from here is not recorded */
    atomic_bool writing; /* the archive must stay open */
    tarc_writer *writer;
    int *errno_place;           /* once it is listed; asking for it each time would be a call */
    struct invocation *fortran; /* the Fortran call that is about to reach the C library */

    frame *frames;
    size_t depth, capacity;
    map known; /* sites and counters that it has looked up before */

    bool listed;
    struct thread *next, **link;
} thread;

extern _Thread_local thread this_thread __attribute__((tls_model("initial-exec")));

bool thread_enlist(thread *self);

/* thread_hold(), for a thread that is listed. */
static inline session_state thread_hold_again(thread *self)
{
    atomic_store_explicit(&self->writing, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&session.state, memory_order_acquire);
}

/* Until thread_release() the archive cannot be closed. The thread that closes it pays for the
 * memory barrier. Returns the state of the session, as far as this thread is concerned. */
static inline session_state thread_hold(thread *self)
{
    if (__builtin_expect(!self->listed, 0) && !thread_enlist(self))
        return SESSION_OVER;
    return thread_hold_again(self);
}

static inline void thread_release(thread *self)
{
    atomic_store_explicit(&self->writing, false, memory_order_release);
}

/* Also records the regions that the thread entered before the archive was open. */
tarc_writer *thread_open_writer(thread *self);

static inline tarc_writer *thread_writer(thread *self)
{
    return self->writer ? self->writer : thread_open_writer(self);
}

/* The archive's time for an earlier reading of the monotonic clock. */
uint64_t earlier_time(uint64_t nanoseconds);

/* Leaves regions until `depth` are left. */
void thread_unwind(thread *self, size_t depth);

/* Once the session is over: waits until no thread is writing, and leaves their regions. */
void threads_stop(void);

/* In a forked child, which has none of the other threads and none of the writers. */
void threads_forget(void);

#endif
