/* Opening an archive with the ranks of an MPI communicator. Its pkg-config name is tarc-mpi. */
#ifndef TARC_MPI_H
#define TARC_MPI_H

#include <mpi.h>
#include <tarc/tarc.h>

/* An MPI_Comm of one MPI means nothing to another: the wrong back end must not even link. */
#ifdef OPEN_MPI
#define tarc_mpi_collective tarc_mpi_collective_openmpi
#else
#define tarc_mpi_collective tarc_mpi_collective_mpich
#endif

TARC_BEGIN_C

/* Fills in a back end that talks on a duplicate of `communicator`, through PMPI, so that its
 * traffic is neither seen by tools nor mixed with the program's. Collective. Pass the result to
 * exactly one tarc_open(), which takes it over. On failure nothing is left to release. */
TARC_API tarc_status tarc_mpi_collective(MPI_Comm communicator, tarc_collective *collective);

/* tarc_open() for all ranks of an intracommunicator. Call tarc_close() before MPI_Finalize(). */
static inline tarc_status tarc_mpi_open(const char *path, MPI_Comm communicator,
                                        const tarc_options *options, tarc_archive **archive)
{
    tarc_options shared;
    tarc_collective collective;
    *archive = NULL;
    tarc_status status = tarc_mpi_collective(communicator, &collective);
    if (status != TARC_OK)
        return status;
    if (options)
        shared = *options;
    else
        __builtin_memset(&shared, 0, sizeof shared);
    shared.collective = &collective;
    return tarc_open(path, &shared, archive);
}

TARC_END_C

#endif
