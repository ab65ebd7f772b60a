/* Usage: ring [hold]
 * Each rank sends the next one 20 messages, tagged 0 to 19, and then prints where it runs. With
 * `hold` it sleeps after that until it is killed.
 *
 * A message is received at least 50 ms after it was sent. A corrected clock may be off by half of
 * the quickest round trip, which on a loaded machine is longer than a message otherwise takes. */
#include <mpi.h>

#include <stdio.h>
#include <unistd.h>

enum { MESSAGES = 20, TRANSIT_MICROSECONDS = 50000 };

int main(int argc, char **argv)
{
    int rank, size, received;
    MPI_Request sends[MESSAGES];
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, tag, MPI_COMM_WORLD, &sends[tag]);
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(TRANSIT_MICROSECONDS);
    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Recv(&received, 1, MPI_INT, (rank + size - 1) % size, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Wait(&sends[tag], MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);

    printf("rank %d is on %s\n", rank, host);
    fflush(stdout);
    while (argc > 1)
        pause();
    MPI_Finalize();
    return 0;
}
