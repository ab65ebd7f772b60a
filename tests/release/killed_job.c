/* An MPI program whose ranks are killed when they have all done some work. */
#include <mpi.h>
#include <signal.h>

int main(int argc, char **argv)
{
    int value = 0;
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 10; round++)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return raise(SIGKILL);
}
