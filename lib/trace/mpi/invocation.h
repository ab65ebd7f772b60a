/* The steps of a traced call. They are inline, and use no variable of the core, since the hooks'
 * shortcuts take them too. */
#ifndef TRACE_MPI_INVOCATION_H
#define TRACE_MPI_INVOCATION_H

#include "call.h"

static inline shape shape_for(unsigned words)
{
    return words <= SHORT_WORDS ? SHAPE_SHORT : words <= NARROW_WORDS ? SHAPE_NARROW : SHAPE_WIDE;
}

typedef word short_function(word, word, word, word, word, word);
typedef word narrow_function(word, word, word, word, word, word, word, word);
typedef word wide_function(word, word, word, word, word, word, word, word, word, word, word, word,
                           word, word);

static inline void call_target(mpi_call *call)
{
    const word *a = call->arguments;
    *call->errno_place = call->error_number;
    if (call->shape == SHAPE_SHORT)
        call->result = ((short_function *)call->target)(a[1], a[2], a[3], a[4], a[5], a[6]);
    else if (call->shape == SHAPE_NARROW)
        call->result =
            ((narrow_function *)call->target)(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
    else if (call->shape == SHAPE_WIDE)
        call->result =
            ((wide_function *)call->target)(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                            a[10], a[11], a[12], a[13], a[14]);
    else
        call->result = tarc_double_to_bits(((double (*)(void))call->target)());
    call->error_number = *call->errno_place;
}

/* Makes the real call. A hook does so exactly once; the program gets what it returns. */
static inline int proceed(mpi_call *call)
{
    thread_release(call->thread);
    call_target(call);
    if (thread_hold_with(call->thread, call->state) != SESSION_TRACING)
        call->writer = NULL;
    else if (call->writer)
        call->time = tarc_now(call->writer);
    return (int)call->result;
}

/* The thread is inside, and holds the archive. */
static inline mpi_call new_call(thread *self, const route *way, const mpi_function *function,
                                shape form, word *arguments)
{
    return (mpi_call){.function = function,
                      .arguments = arguments,
                      .shape = form,
                      .target = atomic_load_explicit(&way->target, memory_order_relaxed),
                      .thread = self,
                      .state = way->state,
                      .errno_place = self->errno_place,
                      .error_number = *self->errno_place};
}

static inline void enter_call(mpi_call *call, tarc_writer *writer, tarc_id region)
{
    call->writer = writer;
    call->time = call->began = tarc_now(writer);
    call->in_region = region != TARC_NO_ID;
    if (call->in_region)
        tarc_enter_at(writer, call->began, region);
}

/* A thread's stay in its outermost call. */
typedef struct visit {
    thread *thread;
    const _Atomic session_state *state;
    tarc_id open_region; /* or TARC_NO_ID */
} visit;

static inline word leave_call(const mpi_call *call, visit *inside)
{
    if (call->in_region && call->writer)
        tarc_leave_at(call->writer, call->time, inside->open_region);
    inside->open_region = TARC_NO_ID;
    *call->errno_place = call->error_number;
    return call->result;
}

/* Also runs when an error handler throws a C++ exception through the call. */
static inline void come_out(const visit *inside)
{
    thread *self = inside->thread;
    if (inside->open_region != TARC_NO_ID &&
        thread_hold_with(self, inside->state) == SESSION_TRACING)
        tarc_leave(self->writer, inside->open_region);
    thread_release(self);
    self->inside = false;
}

#endif
