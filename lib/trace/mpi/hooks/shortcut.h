/* A hook serves many functions, and looks up where each has its arguments. For those that programs
 * call most, marked +hot in the table, it is compiled once more with the function's description as
 * a constant and the whole call around it. The mpi_call then lives in registers, as long as nothing
 * that is not inline gets a pointer to it. */
#ifndef TRACE_MPI_SHORTCUT_H
#define TRACE_MPI_SHORTCUT_H

#include "hooks.h"

/* For what is not inline. Copied as a whole, the original would have to be in memory too. */
static inline void copy_call(mpi_call *to, const mpi_call *from)
{
    to->function = from->function;
    to->arguments = from->arguments;
    to->writer = from->writer;
    to->in_region = from->in_region;
    to->is_inner = from->is_inner;
    to->began = from->began;
    to->time = from->time;
    to->shape = from->shape;
    to->target = from->target;
    to->result = from->result;
    to->thread = from->thread;
    to->state = from->state;
    to->errno_place = from->errno_place;
    to->error_number = from->error_number;
}

#define AS_RUNNER(NAME) HIDDEN runner run_##NAME;
EACH_HOT_FUNCTION(AS_RUNNER)

#define SHORTCUT(NAME, hook)                                                                       \
    __attribute__((flatten))                                                                       \
    word run_##NAME(thread *self, const route *way, word *arguments, tarc_id region)               \
    {                                                                                              \
        static const mpi_function function = DESCRIPTION_OF_##NAME;                                \
        tarc_writer *writer = self->writer;                                                        \
        if (!writer || region == TARC_NO_ID)                                                       \
            __builtin_unreachable();                                                               \
        __attribute__((cleanup(come_out))) visit inside = {self, way->state, region};              \
        mpi_call call = new_call(self, way, &function, shape_for(WORDS_OF_##NAME), arguments);     \
        enter_call(&call, writer, region);                                                         \
        hook(&call);                                                                               \
        return leave_call(&call, &inside);                                                         \
    }

#endif
