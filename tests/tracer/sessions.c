/* Usage: sessions STEP... A program of MPI 4, whose steps are: open and close, for a session; ring,
 * on a communicator of the latest; init, world and finalize, for the older model; and kill. */
#include <mpi.h>
#include <signal.h>
#include <string.h>

#if MPI_VERSION >= 4
static void ring(MPI_Comm comm)
{
    int rank, size, in;
    MPI_Request request;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Irecv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, comm, &request);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

/* Backwards, so that a rank in it is not that in the world. */
static void ring_of(MPI_Session session)
{
    MPI_Group world, backwards;
    MPI_Comm comm;
    int size;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_size(world, &size);
    MPI_Group_range_incl(world, 1, (int[][3]){{size - 1, 0, -1}}, &backwards);
    MPI_Comm_create_from_group(backwards, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&backwards);
    MPI_Group_free(&world);
    ring(comm);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Session sessions[8];
    int count = 0;
    for (char **step = argv + 1; step < argv + argc; step++) {
        if (strcmp(*step, "open") == 0)
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[count++]);
        else if (strcmp(*step, "close") == 0 && count > 0)
            MPI_Session_finalize(&sessions[--count]);
        else if (strcmp(*step, "ring") == 0 && count > 0)
            ring_of(sessions[count - 1]);
        else if (strcmp(*step, "init") == 0)
            MPI_Init(NULL, NULL);
        else if (strcmp(*step, "world") == 0)
            ring(MPI_COMM_WORLD);
        else if (strcmp(*step, "finalize") == 0)
            MPI_Finalize();
        else
            (void)raise(SIGKILL);
    }
    return 0;
}
#endif
