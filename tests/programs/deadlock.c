/* Usage: deadlock HOW. An MPI program that hangs in one of the usual ways, or only seems to. */
#include <mpi.h>

#include <string.h>
#include <unistd.h>

enum { TAG = 7, SLOW_ROUNDS = 30, PAUSE_MICROSECONDS = 50000 };

static int rank, size, value;

static void poll_for(int source)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, source, TAG, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

/* Nearly all of its events are polls, but it gets somewhere. */
static void progress_slowly(void)
{
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        if (rank == 0) {
            poll_for(1);
        } else {
            usleep(PAUSE_MICROSECONDS);
            MPI_Send(&rank, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *how = argc > 1 ? argv[1] : "";
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    /* Traffic that went well, on the channels that are about to hang. */
    MPI_Sendrecv(&rank, 1, MPI_INT, next, TAG, &value, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(how, "receive") == 0)
        MPI_Recv(&value, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(how, "send") == 0)
        MPI_Ssend(&rank, 1, MPI_INT, next, TAG, MPI_COMM_WORLD);
    if (strcmp(how, "poll") == 0)
        poll_for(previous);
    if (strcmp(how, "slow") == 0)
        progress_slowly();
    while (strcmp(how, "barrier") == 0 && rank == 1)
        pause();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
