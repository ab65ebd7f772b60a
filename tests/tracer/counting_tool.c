/* Another PMPI tool, which shares no code with the tracer. Each rank prints what it sent. */
#include <mpi.h>
#include <stdio.h>

static long messages, bytes;

static void count_send(int count, MPI_Datatype type, int peer)
{
    int size;
    PMPI_Type_size(type, &size);
    messages += peer != MPI_PROC_NULL;
    bytes += peer != MPI_PROC_NULL ? (long)count * size : 0;
}

int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    count_send(count, datatype, dest);
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_send(count, datatype, dest);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    count_send(sendcount, sendtype, dest);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Finalize(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); /* not PMPI, as careless tools do */
    printf("rank %d sent %ld messages of %ld bytes\n", rank, messages, bytes);
    (void)fflush(stdout);
    return PMPI_Finalize();
}
