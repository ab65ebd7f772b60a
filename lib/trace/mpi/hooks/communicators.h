#ifndef TRACE_MPI_COMMUNICATORS_H
#define TRACE_MPI_COMMUNICATORS_H

#include "identity.h"
#include "members.h"

typedef struct communicator {
    identity *identity;
    tarc_id id;
    int rank, size;
    int peers; /* the size of the group that its messages go to */
    bool is_inter;
    members sides[2]; /* local and remote */
} communicator;

extern HIDDEN communicator world_communicator;

/* NULL for a null handle. One that was made out of the tracer's sight is taken on now, or else
 * gives NULL too. */
communicator *find_communicator(MPI_Comm handle, bool takes_on);

static inline communicator *communicator_of(const mpi_call *call)
{
    MPI_Comm handle = HANDLE(MPI_Comm, call, ROLE_COMM);
    return handle == MPI_COMM_WORLD ? &world_communicator
                                    : find_communicator(handle, !call->is_inner);
}

/* Counts the communicator's next collective, and describes the wait for it. Those of its windows
 * and files count too, which is why this takes an identity: that outlives the communicator. */
static inline tarc_waits_for_fields next_collective(identity *comm, tarc_collective_op operation,
                                                    int root)
{
    tarc_waits_for_fields wait = waiting_for(TARC_WAIT_REASON_COLLECTIVE, comm->id, root, -1);
    wait.collective_op = operation;
    wait.ordinal = tracer.threaded ? __atomic_fetch_add(&comm->collectives, 1, __ATOMIC_RELAXED)
                                   : comm->collectives++;
    return wait;
}

static inline void record_collective_wait(const mpi_call *call, identity *comm,
                                          tarc_collective_op operation)
{
    tarc_waits_for_fields wait = next_collective(comm, operation, -1);
    record_wait(call, &wait);
}

/* The family of the windows or files that a communicator makes; `kind` tells which. */
tarc_key family_of(const communicator *comm, const char *kind);

/* Takes over the group. */
void communicators_begin(MPI_Group world);
void communicators_meet_parents(void);

#endif
