/* MPI's sessions. A program that has only those has no MPI_COMM_WORLD, so the tracer learns the
 * world from a session of its own, which lasts as long as the program has one. */
#ifndef TRACE_MPI_SESSIONS_H
#define TRACE_MPI_SESSIONS_H

#include "hooks.h"

/* Counts a session of the program's. For the first it gives the world's group, which the caller
 * takes over; otherwise, or if MPI refuses, MPI_GROUP_NULL. */
MPI_Group sessions_add(void);

/* Ends the tracer's own, if it has one, and forgets its groups. */
void sessions_release(void);

#endif
