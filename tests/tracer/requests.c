/* Requests that end in unusual places, never, or among very many. */
#include "scenarios.h"

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

static MPI_Request doorbell, letter;

/* As a library does when its user frees a communicator. Only rank 0 has this callback. */
static int tidy_up(MPI_Comm comm, int key, void *value, void *context)
{
    MPI_Cancel(&doorbell);
    MPI_Wait(&doorbell, MPI_STATUS_IGNORE);
    MPI_Waitall(1, &letter, MPI_STATUSES_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 1, 0, WORLD);
    return MPI_Send(&rank, 1, MPI_INT, 1, 0, comm);
}

static void exchange_on_each(const MPI_Comm comms[2], int (*wait)(MPI_Request *, MPI_Status *))
{
    for (int round = 0; round < 10; round++) {
        int in;
        MPI_Request request;
        MPI_Irecv(&in, 1, MPI_INT, !rank, 0, comms[round % 2], &request);
        MPI_Send(&round, 1, MPI_INT, !rank, 0, comms[round % 2]);
        wait(&request, MPI_STATUS_IGNORE);
    }
}

/* On two ranks: 3 messages, and then 20 each with MPI_Wait and PMPI_Wait. */
void callbacks(void)
{
    MPI_Comm library, later[2] = {WORLD};
    int key, in[2];
    MPI_Comm_dup(WORLD, &library);
    if (rank == 0) {
        MPI_Irecv(&in[0], 1, MPI_INT, MPI_ANY_SOURCE, 99, library, &doorbell);
        MPI_Irecv(&in[1], 1, MPI_INT, 1, 1, library, &letter);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, tidy_up, &key, NULL);
        MPI_Comm_set_attr(library, key, NULL);
    } else {
        MPI_Send(&rank, 1, MPI_INT, 0, 1, library);
        MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 0, library, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&library);
    MPI_Comm_dup(WORLD, &later[1]);
    exchange_on_each(later, MPI_Wait);
    exchange_on_each(later, PMPI_Wait);
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* On two ranks. Prints how much memory grew over the last 50,000. They are complete at once and
 * have one handle, so that MPI keeps nothing for them. */
void unwaited_sends(void)
{
    long before = 0;
    for (int round = 0, in; round < 80000; round++) {
        MPI_Request request;
        MPI_Isend(&round, 1, MPI_INT, round < 10 ? !rank : MPI_PROC_NULL, 0, WORLD, &request);
        if (round < 10)
            MPI_Recv(&in, 1, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (round == 30000)
            before = peak_kibibytes();
    }
    printf("grew by %ld KiB\n", peak_kibibytes() - before);
}

static void end_some(const char *how, int count, MPI_Request *requests, int *left, int *indices)
{
    int ended = 0;
    if (strcmp(how, "Waitany") == 0)
        ended = MPI_Waitany(count, requests, indices, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    else if (strcmp(how, "Testany") == 0)
        MPI_Testany(count, requests, indices, &ended, MPI_STATUS_IGNORE);
    else if (strcmp(how, "Waitsome") == 0)
        MPI_Waitsome(count, requests, &ended, indices, MPI_STATUSES_IGNORE);
    else
        MPI_Testsome(count, requests, &ended, indices, MPI_STATUSES_IGNORE);
    *left -= ended;
}

/* The last handle takes the place of one that has ended, as programs do who keep a pool. */
static void drain(const char *how, int count, MPI_Comm comm)
{
    MPI_Request *requests = calloc((size_t)count, sizeof(MPI_Request));
    int *values = calloc((size_t)count, sizeof *values);
    int *indices = calloc((size_t)count, sizeof *indices);
    for (int tag = 0; tag < count; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, comm, &requests[tag]);
    for (int tag = 0, left = count; tag < count; tag++) {
        MPI_Send(&tag, 1, MPI_INT, 0, tag, comm);
        while (left == count - tag)
            end_some(how, count, requests, &left, indices);
        requests[indices[0]] = requests[count - 1];
        requests[count - 1] = MPI_REQUEST_NULL;
    }
    free(requests);
    free(values);
    free(indices);
}

/* Arguments: the function, and the number of requests. On one rank. */
void one_at_a_time(void)
{
    drain(arguments[2], (int)number_argument(3), WORLD);
}

static void *drain_often(void *comm)
{
    for (int round = 0; round < 20; round++)
        drain("Waitany", 50, *(MPI_Comm *)comm);
    return NULL;
}

/* Each thread gets the handles that the others have just freed. On one rank. */
void threads_with_many(void)
{
    MPI_Comm comms[3];
    pthread_t workers[3];
    for (int index = 0; index < 3; index++)
        MPI_Comm_dup(WORLD, &comms[index]);
    for (int index = 0; index < 3; index++)
        CHECK(pthread_create(&workers[index], NULL, drain_often, &comms[index]) == 0);
    for (int index = 0; index < 3; index++)
        pthread_join(workers[index], NULL);
}
