/* OpenMP on two ranks of MPI. */
#include "constructs.h"

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Rank 0's threads work 150 ms each, and rank 1's 50 and 250. Prints how long they really slept. */
static void work_unevenly(int rank)
{
    double worked[2] = {0};
    for (int step = 0, sum; step < 5; step++) {
#pragma omp parallel num_threads(2)
        {
            double began = omp_get_wtime();
            usleep(rank == 0 ? 30000 : omp_get_thread_num() ? 50000 : 10000);
            worked[omp_get_thread_num()] += omp_get_wtime() - began;
        }
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    printf("%d %f %f\n", rank, worked[0], worked[1]);
}

/* Rank 0 waits outside any region, and rank 1 inside one. */
static void deadlock(int rank)
{
    int nothing;
#pragma omp parallel num_threads(2)
    if (rank == 1 && omp_get_thread_num() == 0)
        MPI_Recv(&nothing, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&nothing, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void talk_from_workers(int rank)
{
#pragma omp parallel num_threads(2)
    {
        int member = omp_get_thread_num(), other;
        MPI_Sendrecv(&member, 1, MPI_INT, 1 - rank, member, &other, 1, MPI_INT, 1 - rank, member,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void pause_across_regions(void)
{
    MPI_Pcontrol(0);
    run_constructs("known");
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp master
        MPI_Pcontrol(1);
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp master
        MPI_Pcontrol(0);
    }
}

int main(int argc, char **argv)
{
    const char *part = argv[1];
    int provided, rank;
    if (strcmp(part, "early") == 0)
        run_constructs(part = "known");
    MPI_Init_thread(&argc, &argv,
                    strcmp(part, "talk") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(part, "uneven") == 0)
        work_unevenly(rank);
    else if (strcmp(part, "deadlock") == 0)
        deadlock(rank);
    else if (strcmp(part, "talk") == 0)
        talk_from_workers(rank);
    else if (strcmp(part, "pause") == 0)
        pause_across_regions();
    else
        run_constructs(part);
    MPI_Finalize();
    run_constructs("vary");
    return 0;
}
