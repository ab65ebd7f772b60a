#include "victim.h"

#include <tarc/mpi.h>

void launch_begin(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
}

void launch_end(void)
{
    MPI_Finalize();
}

void launch_abort(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}

void launch_job(job_plan plan)
{
    tarc_collective collective;
    MUST(tarc_mpi_collective(MPI_COMM_WORLD, &collective));
    plan.rank = collective.rank;
    plan.options.collective = &collective;
    job_run(&plan);
}

uint32_t launch_rank(uint32_t *size)
{
    int rank, count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    *size = (uint32_t)count;
    return (uint32_t)rank;
}
