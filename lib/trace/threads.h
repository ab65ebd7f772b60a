/* A thread's stack of regions, which only the core touches. */
#ifndef TRACE_THREADS_H
#define TRACE_THREADS_H

#include "source.h"

typedef struct frame {
    site *site;
    uint64_t early_time; /* monotonic nanoseconds, if the archive was not open yet; else 0 */
    bool recorded;
} frame;

/* Leaves regions until `depth` are left. */
void thread_unwind(thread *self, size_t depth);

#endif
