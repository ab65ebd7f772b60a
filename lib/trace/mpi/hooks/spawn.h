/* After a spawn, the two sides tell each other which worlds and ranks they are. */
#ifndef TRACE_MPI_SPAWN_H
#define TRACE_MPI_SPAWN_H

#include "hooks.h"

/* Makes the call, and sees to it that the workers load the tracer. */
bool spawn_succeeds(mpi_call *call, int own_rank);

/* Collective over the spawning communicator. */
void meet_children(MPI_Comm spawners, MPI_Comm children);

/* Collective over the spawned world. */
void meet_parents(MPI_Comm parents);

#endif
