/* Usage: deadlock HOW. An MPI program that hangs in one of the usual ways, or only seems to. */
#include <mpi.h>

#include <stdlib.h>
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

static void skip_fence(void)
{
    MPI_Win window;
    MPI_Win_allocate(sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &window);
    while (rank == 1)
        pause();
    MPI_Win_fence(0, window);
}

static void skip_file_view(const char *path)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    while (rank == 1)
        pause();
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

static void exchange(int next, int previous, long round)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, next, TAG, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (round % 16 == 0)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *how = argc > 1 ? argv[1] : "";
    const char *rounds = getenv("ROUNDS_BEFORE");
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    /* Traffic that went well, on the channels that are about to hang. */
    MPI_Sendrecv(&rank, 1, MPI_INT, next, TAG, &value, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (long round = rounds ? strtol(rounds, NULL, 10) : 0; round > 0; round--)
        exchange(next, previous, round);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(how, "receive") == 0)
        MPI_Recv(&value, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(how, "send") == 0)
        MPI_Ssend(&rank, 1, MPI_INT, next, TAG, MPI_COMM_WORLD);
    if (strcmp(how, "poll") == 0)
        poll_for(previous);
    if (strcmp(how, "slow") == 0)
        progress_slowly();
    if (strcmp(how, "fence") == 0)
        skip_fence();
    if (strcmp(how, "file") == 0)
        skip_file_view(argv[2]);
    while (strcmp(how, "barrier") == 0 && rank == 1)
        pause();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
