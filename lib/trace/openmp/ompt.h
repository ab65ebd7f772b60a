/* What the wrappers need to know of a runtime that reports through OMPT. */
#ifndef TRACE_OPENMP_OMPT_H
#define TRACE_OPENMP_OMPT_H

#include "trace/openmp/lanes.h"

extern HIDDEN atomic_bool is_ompt_tool;

/* A wrapper that passes a call on leaves word of its place, since the runtime may see the wrapper
 * as the caller, or give that of an earlier call. */
extern HIDDEN THREAD_LOCAL struct passed_on {
    construct what;
    const void *place; /* NULL once it is used */
} passed_on;

#endif
