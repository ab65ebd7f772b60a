/* The MPI back end. This file is compiled once for each MPI. */
#include <tarc/mpi.h>

enum { TAG = 1 };

static tarc_status check_running(void)
{
    int initialized = 0, finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    if (finalized)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "MPI has ended: open and close archives before MPI_Finalize()");
    if (!initialized)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "MPI has not started: open archives after MPI_Init()");
    return TARC_OK;
}

static tarc_status check_call(const char *function, int code)
{
    if (code == MPI_SUCCESS)
        return TARC_OK;
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int length = 0;
    PMPI_Error_string(code, text, &length);
    return tarc_set_error(TARC_ERROR_COLLECTIVE, 0, "%s failed: %s", function, text);
}

/* The context is the communicator's integer handle. An allocation could fail on one rank alone,
 * and leave the others waiting for it. */
static void *context_of(MPI_Comm communicator)
{
    return (void *)(intptr_t)PMPI_Comm_c2f(communicator);
}

static MPI_Comm communicator_of(void *context)
{
    return PMPI_Comm_f2c((MPI_Fint)(intptr_t)context);
}

static tarc_status check_message(size_t size)
{
    if (size > TARC_MAX_MESSAGE_BYTES)
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "a message of %zu bytes is too long", size);
    return check_running();
}

static int send_bytes(void *context, uint32_t to, const void *bytes, size_t size)
{
    tarc_status status = check_message(size);
    if (status != TARC_OK)
        return status;
    return check_call(
        "MPI_Send", PMPI_Send(bytes, (int)size, MPI_BYTE, (int)to, TAG, communicator_of(context)));
}

static int receive_bytes(void *context, uint32_t from, void *bytes, size_t size)
{
    tarc_status status = check_message(size);
    if (status != TARC_OK)
        return status;
    return check_call("MPI_Recv", PMPI_Recv(bytes, (int)size, MPI_BYTE, (int)from, TAG,
                                            communicator_of(context), MPI_STATUS_IGNORE));
}

static void release(void *context)
{
    int finalized = 0;
    PMPI_Finalized(&finalized);
    if (finalized)
        return;
    MPI_Comm communicator = communicator_of(context);
    PMPI_Comm_free(&communicator);
}

static tarc_status check_communicator(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "cannot open an archive on MPI_COMM_NULL");
    int inter = 0;
    tarc_status status =
        check_call("MPI_Comm_test_inter", PMPI_Comm_test_inter(communicator, &inter));
    if (status == TARC_OK && inter)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "cannot open an archive on an intercommunicator: "
                              "merge it first with MPI_Intercomm_merge()");
    return status;
}

tarc_status tarc_mpi_collective(MPI_Comm communicator, tarc_collective *collective)
{
    if (!collective)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "tarc_mpi_collective: collective is NULL");
    *collective = (tarc_collective){0};

    MPI_Comm duplicate = MPI_COMM_NULL;
    tarc_status status = check_running();
    if (status == TARC_OK)
        status = check_communicator(communicator);
    if (status == TARC_OK)
        status = check_call("MPI_Comm_dup", PMPI_Comm_dup(communicator, &duplicate));
    if (status != TARC_OK)
        return status;

    int rank = 0, size = 0;
    PMPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN);
    PMPI_Comm_set_name(duplicate, "tarc");
    PMPI_Comm_rank(duplicate, &rank);
    PMPI_Comm_size(duplicate, &size);
    *collective = (tarc_collective){.rank = (uint32_t)rank,
                                    .size = (uint32_t)size,
                                    .context = context_of(duplicate),
                                    .send = send_bytes,
                                    .receive = receive_bytes,
                                    .release = release};
    return TARC_OK;
}
