/* Usage: mpirun -n 4 communicators
 * Uses and misuses the MPI back end. Rank 0 prints the status and message of each attempt. */
#include <stdio.h>
#include <stdlib.h>
#include <tarc/mpi.h>

/* More than the 2,048 communicators that MPICH can have at once. */
enum { MANY_DUPLICATES = 2100 };

static int rank;

static void report(const char *attempt, tarc_status status)
{
    if (rank == 0)
        printf("%s\t%d\t%s\n", attempt, (int)status, status ? tarc_error_message() : "");
}

static tarc_status open_and_visit(const char *path, MPI_Comm communicator, tarc_archive **archive)
{
    char name[32];
    snprintf(name, sizeof name, "world rank %d", rank);
    tarc_status status = tarc_mpi_open(path, communicator, NULL, archive);
    if (status != TARC_OK)
        return status;
    tarc_enter(tarc_thread_writer(*archive), tarc_region(*archive, name));
    tarc_leave(tarc_thread_writer(*archive), tarc_region(*archive, name));
    return status;
}

static tarc_status write_archive(const char *path, MPI_Comm communicator)
{
    tarc_archive *archive;
    tarc_status status = open_and_visit(path, communicator, &archive);
    return status == TARC_OK ? tarc_close(archive) : status;
}

/* A receive from anyone would take tarc's messages if they went over the same communicator. */
static tarc_status write_beside_wildcard(const char *path)
{
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    tarc_status status = write_archive(path, MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (received != rank)
        abort();
    return status;
}

static tarc_status take_and_release_many(void)
{
    for (int i = 0; i < MANY_DUPLICATES; i++) {
        tarc_collective collective;
        tarc_status status = tarc_mpi_collective(MPI_COMM_SELF, &collective);
        if (status != TARC_OK)
            return status;
        collective.release(collective.context);
    }
    return TARC_OK;
}

static tarc_status send_to_nobody(void)
{
    tarc_collective collective;
    tarc_status status = tarc_mpi_collective(MPI_COMM_WORLD, &collective);
    if (status != TARC_OK)
        return status;
    status = (tarc_status)collective.send(collective.context, collective.size, "x", 1);
    collective.release(collective.context);
    return status;
}

int main(int argc, char **argv)
{
    tarc_status too_early = write_archive("early.tarc", MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    report("early", too_early);
    report("null", write_archive("null.tarc", MPI_COMM_NULL));

    MPI_Comm half, between;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank % 2 ? 2 : 3, 0, &between);
    report("inter", write_archive("inter.tarc", between));
    MPI_Comm_free(&between);

    tarc_archive *archive;
    open_and_visit(rank % 2 ? "odd.tarc" : "even.tarc", half, &archive);
    MPI_Comm_free(&half);
    report("wildcard", write_beside_wildcard("wildcard.tarc"));
    report("half", tarc_close(archive));
    report("many", take_and_release_many());
    report("nobody", send_to_nobody());

    open_and_visit("unclosed.tarc", MPI_COMM_WORLD, &archive);
    MPI_Finalize();
    report("late close", tarc_close(archive));
    report("late", write_archive("late.tarc", MPI_COMM_WORLD));
    return 0;
}
