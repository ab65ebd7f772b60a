/* A thread's stack of regions, which only the core touches. */
#ifndef TRACE_THREADS_H
#define TRACE_THREADS_H

#include "source.h"

typedef struct frame {
    site *site;
    uintptr_t position; /* 0 unless it is a compiled function's */
    tarc_id region;     /* TARC_NO_ID unless its Enter went straight to the writer */
    bool recorded;      /* or held */
} frame;

/* In `known`: how many of the tallied frames are of this site. */
static inline tarc_key tally_key(const site *place)
{
    return (tarc_key){(uintptr_t)place, 1};
}

/* For a hook that finds its thread inside. */
void thread_count_unrecorded(thread *self);

/* For a signal handler that never returns to the hook that it has interrupted. That hook's event
 * may be lost. False, with no change, unless `inside` is a position. */
bool thread_abandon_hook(thread *self);

#endif
