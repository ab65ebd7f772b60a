/* A thread's stack of regions, which only the core touches. */
#ifndef TRACE_THREADS_H
#define TRACE_THREADS_H

#include "source.h"

typedef struct frame {
    site *site;
    bool recorded; /* or held */
} frame;

/* Leaves regions until `depth` are left. */
void thread_unwind(thread *self, size_t depth);

#endif
