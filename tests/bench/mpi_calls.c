/* A plain MPI program of two ranks. Rank 0 prints the nanoseconds that one call takes in each of
 * three loops: the best of several batches, each long enough for tarc to compress and write. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 10, CALLS = 100000 };

static int rank;
static MPI_Request pending;

static void test(void)
{
    int done;
    for (int call = 0; call < CALLS && rank == 0; call++)
        MPI_Test(&pending, &done, MPI_STATUS_IGNORE);
}

/* Part of a tracer's work here is done while the ball is with the other rank. */
static void ping_pong(void)
{
    int ball = 0;
    for (int call = 0; call < CALLS; call++)
        if (call % 2 == rank)
            MPI_Send(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Here none of it is hidden. */
static void ping_self(void)
{
    int ball = 0;
    for (int call = 0; call < CALLS && rank == 0; call += 2) {
        MPI_Send(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, void (*batch)(void))
{
    double best = 1e18;
    for (int turn = 0; turn < BATCHES; turn++) {
        double began = nanoseconds();
        batch();
        double each = (nanoseconds() - began) / CALLS;
        best = each < best ? each : best;
    }
    if (rank == 0)
        printf("%s %.2f\n", name, best);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int unused;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(&unused, 1, MPI_INT, !rank, 1, MPI_COMM_WORLD, &pending);
    measure("test", test);
    MPI_Send(&rank, 1, MPI_INT, !rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    measure("ping_pong", ping_pong);
    measure("ping_self", ping_self);
    MPI_Finalize();
    return 0;
}
