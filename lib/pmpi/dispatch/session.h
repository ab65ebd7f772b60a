/* The life of the trace in this process, from MPI_Init to MPI_Finalize. */
#ifndef PMPI_SESSION_H
#define PMPI_SESSION_H

#include "shared/call.h"

#include <stdatomic.h>

typedef enum session_state {
    SESSION_EARLY, /* MPI has not started */
    SESSION_TRACING,
    SESSION_OVER /* or never to begin */
} session_state;

typedef struct session_data {
    _Atomic session_state state;
    atomic_bool paused;
    tarc_archive *archive;
    const mpi_hooks *hooks;
} session_data;

extern session_data session;

static inline bool session_is(session_state state)
{
    return atomic_load_explicit(&session.state, memory_order_acquire) == state;
}

/* After the real MPI_Init: opens the archive, or ends the session. */
void session_begin(void (*at_finalize)(void));

/* From `at_finalize`. */
void session_end(void);

/* After an MPI_Finalize that did not get that far. The archive stays unfinished. */
void session_abandon(void);

#endif
