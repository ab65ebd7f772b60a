/* The same calls as bindings.F90 makes. */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    int rank, size, index, out[8] = {0}, in[8], sum;
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    MPI_Comm_set_name(comm, "the ring");
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int round = 1; round <= 3; round++) {
        MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
        MPI_Isend(out, round, MPI_INT, next, round, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Sendrecv(out, 4, MPI_INT, next, 4, in, 8, MPI_INT, previous, 4, comm, &status);
    MPI_Irecv(in, 8, MPI_INT, previous, 5, comm, &requests[1]);
    MPI_Send(out, 5, MPI_INT, next, 5, comm);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Send(out, 6, MPI_INT, next, 6, comm);
    MPI_Mprobe(previous, 6, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 8, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Pcontrol(0);
    MPI_Barrier(comm);
    MPI_Pcontrol(1);
    sum = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
    double began = MPI_Wtime(), ended = MPI_Wtime();
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return sum != size * (size + 1) / 2 || status.MPI_TAG != 4 || ended < began ||
           ended > began + 100;
}
