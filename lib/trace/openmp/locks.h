/* What is known of each of the program's locks. */
#ifndef TRACE_OPENMP_LOCKS_H
#define TRACE_OPENMP_LOCKS_H

#include "trace/source.h"

/* The program's lock itself protects it. */
typedef struct lock_state {
    uint32_t id, order, depth;
    bool recorded;
} lock_state;

/* For the thread that holds the lock. NULL if memory ran out. */
lock_state *lock_state_of(const void *lock);

#endif
