/* delayed_rank [CALL RANK]...: each rank sleeps while the others wait in that call. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 300000, TOO_LARGE_TO_BUFFER = 1 << 20 };

static char buffer[TOO_LARGE_TO_BUFFER];

static void exchange(const char *call, int rank, int size, int late)
{
    if (strcmp(call, "MPI_Allreduce") == 0) {
        MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        return;
    }
    if (strcmp(call, "MPI_Wait") == 0) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    if (strcmp(call, "MPI_File_open") == 0) {
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, "late.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file);
        if (rank == late)
            usleep(PAUSE_MICROSECONDS);
        MPI_File_write_at_all(file, rank, buffer, 1, MPI_CHAR, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
        return;
    }
    if (strcmp(call, "ring") == 0) {
        MPI_Sendrecv_replace(buffer, 1, MPI_CHAR, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    int late_one_receives = strcmp(call, "MPI_Send") == 0;
    int count = late_one_receives ? TOO_LARGE_TO_BUFFER : 1;
    for (int peer = 0; peer < size; peer++) {
        if ((peer == late) == (rank == late))
            continue;
        if (strcmp(call, "MPI_Probe") == 0 && rank != late)
            MPI_Probe(peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if ((rank == late) == late_one_receives)
            MPI_Recv(buffer, count, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(buffer, count, MPI_CHAR, peer, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i + 1 < argc; i += 2) {
        int late = (int)strtol(argv[i + 1], NULL, 10);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == late)
            usleep(PAUSE_MICROSECONDS);
        if (strcmp(argv[i], "MPI_Finalize") == 0)
            return MPI_Finalize();
        exchange(argv[i], rank, size, late);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
