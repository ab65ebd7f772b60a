/* Usage: mpirun -n RANKS together PATH SCENARIO [NUMBER...] */
#include "together.h"

#include <stdio.h>
#include <tarc/mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    tarc_collective collective;
    if (tarc_mpi_collective(MPI_COMM_WORLD, &collective) != TARC_OK) {
        fprintf(stderr, "%s\n", tarc_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    run_rank(&collective, argc - 1, argv + 1);
    MPI_Finalize();
    return 0;
}
