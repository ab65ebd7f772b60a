/* Every way to send from rank 0 to rank 1. The message with tag T has T integers. */
#include "scenarios.h"

enum { ROOM = 200, MANY = 40 };
static int data[ROOM], inbox[MANY][ROOM];

#define OUT(tag) data, tag, MPI_INT, 1, tag, WORLD
#define IN(tag) inbox[(tag) % MANY], ROOM, MPI_INT, 0, tag, WORLD
#define ANYTHING inbox[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD

static void blocking(void)
{
    static char buffer[4096];
    MPI_Request ready[2];
    MPI_Status status;
    if (rank == 1) {
        MPI_Recv(ANYTHING, MPI_STATUS_IGNORE);
        MPI_Probe(0, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(ANYTHING, &status);
        CHECK(status.MPI_TAG == 2 && status.MPI_SOURCE == 0);
        MPI_Recv(IN(3), MPI_STATUS_IGNORE);
        MPI_Irecv(IN(4), &ready[0]);
        MPI_Irecv(IN(5), &ready[1]);
        MPI_Barrier(WORLD);
    } else {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Send(OUT(1));
        MPI_Ssend(OUT(2));
        MPI_Bsend(OUT(3));
        MPI_Barrier(WORLD);
        MPI_Rsend(OUT(4));
        MPI_Irsend(OUT(5), &ready[0]);
        ready[1] = MPI_REQUEST_NULL;
    }
    MPI_Waitall(2, ready, MPI_STATUSES_IGNORE);
}

static void complete(int form, MPI_Request *requests)
{
    int index, count, indices[3], done = 0;
    MPI_Status statuses[3];
    while (requests[0] != MPI_REQUEST_NULL || requests[2] != MPI_REQUEST_NULL) {
        MPI_Request *one = &requests[requests[0] == MPI_REQUEST_NULL ? 2 : 0];
        if (form == 0)
            MPI_Wait(one, MPI_STATUS_IGNORE);
        else if (form == 1)
            MPI_Waitall(3, requests, statuses);
        else if (form == 2)
            MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
        else if (form == 3)
            MPI_Waitsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
        else if (form == 4)
            MPI_Test(one, &done, statuses);
        else if (form == 5)
            MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE);
        else if (form == 6)
            MPI_Testany(3, requests, &index, &done, statuses);
        else if (form == 7)
            MPI_Testsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
        else if (MPI_Request_get_status(*one, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done)
            MPI_Request_free(one);
    }
}

/* Tags 6 to 23. */
static void completion_forms(void)
{
    for (int form = 0; form < 9; form++) {
        MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        if (rank == 0) {
            MPI_Isend(OUT(6 + 2 * form), &requests[0]);
            MPI_Issend(OUT(7 + 2 * form), &requests[2]);
        } else {
            MPI_Irecv(ANYTHING, &requests[0]);
            MPI_Irecv(IN(7 + 2 * form), &requests[2]);
        }
        complete(form, requests);
    }
}

/* Tags 24 and 25, three times each. */
static void persistent(void)
{
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Send_init(OUT(24), &requests[0]);
        MPI_Ssend_init(OUT(25), &requests[1]);
    } else {
        MPI_Recv_init(IN(24), &requests[0]);
        MPI_Recv_init(IN(25), &requests[1]);
    }
    for (int round = 0; round < 3; round++) {
        if (round == 1) {
            MPI_Start(&requests[0]);
            MPI_Start(&requests[1]);
        } else {
            MPI_Startall(2, requests);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE); /* inactive by now */
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void matched_probes(void)
{
    MPI_Message first, second;
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(OUT(26));
        MPI_Isend(OUT(27), &request);
        MPI_Request_free(&request);
        return;
    }
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        MPI_Improbe(0, MPI_ANY_TAG, WORLD, &found, &second, MPI_STATUS_IGNORE);
    MPI_Imrecv(inbox[1], ROOM, MPI_INT, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox[0], ROOM, MPI_INT, &first, MPI_STATUS_IGNORE);
}

/* These go both ways. */
static void exchanges(void)
{
    MPI_Sendrecv(data, 28, MPI_INT, !rank, 28, inbox, ROOM, MPI_INT, MPI_ANY_SOURCE, 28, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data, 29, MPI_INT, !rank, 29, !rank, MPI_ANY_TAG, WORLD,
                         MPI_STATUS_IGNORE);
}

static void no_messages(void)
{
    MPI_Request requests[3];
    MPI_Message message;
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Irecv(inbox, 1, MPI_INT, !rank, 999, WORLD, &requests[2]);
    MPI_Cancel(&requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* Tags 30 to 69. Small sends complete at once, and then may all have one handle. */
static void many_at_once(void)
{
    MPI_Request requests[MANY];
    for (int index = 0; index < MANY; index++)
        if (rank == 0)
            MPI_Isend(OUT(30 + index), &requests[index]);
        else
            MPI_Irecv(IN(30 + index), &requests[index]);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

#if MPI_VERSION >= 4
/* Tags 70 and 72, and 71 both ways. */
static void newer_forms(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Send_c(OUT(70));
    else
        MPI_Recv_c(ANYTHING, MPI_STATUS_IGNORE);
    MPI_Isendrecv(data, 71, MPI_INT, !rank, 71, inbox, 71, MPI_INT, !rank, 71, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Psend_init(data, 2, 36, MPI_INT, 1, 72, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 2, 36, MPI_INT, 0, 72, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(0, 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}
#endif

void messages(void)
{
    blocking();
    completion_forms();
    persistent();
    matched_probes();
    exchanges();
    no_messages();
    many_at_once();
#if MPI_VERSION >= 4
    newer_forms();
#endif
}

/* 5 GiB, from a type whose elements all lie on the same mebibyte. */
void huge_message(void)
{
    enum { MEBIBYTE = 1 << 20, BLOCKS = 5 * 1024 };
    MPI_Datatype block, overlapping;
    MPI_Type_contiguous(MEBIBYTE, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, 0, &overlapping);
    MPI_Type_commit(&overlapping);
    char *buffer = calloc(1, MEBIBYTE);
    if (rank == 0)
        MPI_Send(buffer, BLOCKS, overlapping, 1, 0, WORLD);
    else
        MPI_Recv(buffer, BLOCKS, overlapping, 0, 0, WORLD, MPI_STATUS_IGNORE);
    free(buffer);
    MPI_Type_free(&overlapping);
    MPI_Type_free(&block);
}
