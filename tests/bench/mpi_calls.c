/* Usage: mpi_calls LOOP. A plain MPI program. Rank 0 prints the CPU nanoseconds that one call
 * takes: the best of several batches, each long enough for tarc to compress and write several
 * frames. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 10, CALLS = 120000 };

static int rank, ball;

static void test(void)
{
    MPI_Request pending;
    int arrived, done;
    MPI_Irecv(&arrived, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &pending);
    for (int call = 3; call < CALLS; call++)
        MPI_Test(&pending, &done, MPI_STATUS_IGNORE);
    MPI_Send(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
}

/* On two ranks. Part of a tracer's work is done while the ball is with the other one. */
static void ping_pong(void)
{
    for (int call = 0; call < CALLS; call++)
        if (call % 2 == rank)
            MPI_Send(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&ball, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Here none of it is hidden. */
static void exchange(void)
{
    int arrived;
    for (int call = 0; call < CALLS; call += 3) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(&arrived, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
}

static double cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double best_time(void (*batch)(void))
{
    double best = 1e18;
    for (int turn = 0; turn < BATCHES; turn++) {
        double began = cpu_nanoseconds();
        batch();
        double each = (cpu_nanoseconds() - began) / CALLS;
        best = each < best ? each : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*batch)(void);
    } loops[] = {{"test", test}, {"ping_pong", ping_pong}, {"exchange", exchange}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t index = 0; argc == 2 && index < sizeof loops / sizeof *loops; index++) {
        if (strcmp(argv[1], loops[index].name) != 0)
            continue;
        double each = best_time(loops[index].batch);
        if (rank == 0)
            printf("nanoseconds %.2f\n", each);
    }
    MPI_Finalize();
    return 0;
}
