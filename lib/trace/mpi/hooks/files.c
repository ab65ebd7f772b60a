/* MPI-IO. */
#include "communicators.h"
#include "requests.h"

typedef struct open_file {
    identity *identity, *communicator;
    tarc_id id;
    uint64_t split_access; /* the id of the one between _begin and _end, or 0 */
} open_file;

static registry files = EMPTY_REGISTRY;

/* These two are value definitions: asking again gives the same id. */
static uint8_t io_paradigm(void)
{
    tarc_id name = tarc_string(tracer.archive, "MPI-IO");
    return tarc_define_io_paradigm(tracer.archive, name, name, TARC_IO_PARADIGM_CLASS_PARALLEL,
                                   TARC_IO_PARADIGM_FLAG_NONE, NULL, 0);
}

static tarc_id file_named(const char *path)
{
    return tarc_define_io_regular_file(tracer.archive, tarc_string(tracer.archive, path),
                                       TARC_NO_ID);
}

static open_file *take_on(const mpi_call *call, const communicator *comm)
{
    const char *path = pointer(call, ROLE_TEXT);
    open_file *file = thing_register(
        &files, KEY_AT(MPI_File, call, ROLE_RESULT), &(open_file){.communicator = comm->identity},
        sizeof *file, comm->identity, tarc_key_derive(family_of(comm, path), "/", 1));
    if (!file)
        return NULL;
    if (file->identity->id == TARC_NO_ID)
        file->identity->id = tarc_define_io_handle(
            tracer.archive, &file->identity->key, tarc_string(tracer.archive, path),
            file_named(path), io_paradigm(), TARC_IO_HANDLE_FLAG_NONE, comm->id, TARC_NO_ID);
    file->id = file->identity->id;
    return file;
}

static void record_creation(const mpi_call *call, const open_file *file)
{
    int mode = integer(call, ROLE_MODE);
    tarc_io_access_mode access = mode & MPI_MODE_RDONLY   ? TARC_IO_ACCESS_MODE_READ_ONLY
                                 : mode & MPI_MODE_WRONLY ? TARC_IO_ACCESS_MODE_WRITE_ONLY
                                                          : TARC_IO_ACCESS_MODE_READ_WRITE;
    uint32_t creation = (mode & MPI_MODE_CREATE ? TARC_IO_CREATION_FLAG_CREATE : 0) |
                        (mode & MPI_MODE_EXCL ? TARC_IO_CREATION_FLAG_EXCLUSIVE : 0) |
                        (mode & MPI_MODE_UNIQUE_OPEN ? TARC_IO_CREATION_FLAG_UNIQUE : 0) |
                        (mode & MPI_MODE_SEQUENTIAL ? TARC_IO_CREATION_FLAG_NO_SEEK : 0);
    uint32_t status = (mode & MPI_MODE_APPEND ? TARC_IO_STATUS_FLAG_APPEND : 0) |
                      (mode & MPI_MODE_DELETE_ON_CLOSE ? TARC_IO_STATUS_FLAG_DELETE_ON_CLOSE : 0);
    RECORD(call, io_create_handle, file->id, access, creation, status);
}

void hook_open_file(mpi_call *call)
{
    communicator *comm = communicator_of(call);
    if (comm)
        record_collective_wait(call, comm->identity, TARC_COLLECTIVE_OP_CREATE_HANDLE);
    const open_file *file = succeeds(call) && comm ? take_on(call, comm) : NULL;
    if (file)
        record_creation(call, file);
}

void hook_close_file(mpi_call *call)
{
    tarc_key handle = KEY_AT(MPI_File, call, ROLE_FILE);
    open_file *file = registry_take(&files, handle);
    if (file)
        record_collective_wait(call, file->communicator, TARC_COLLECTIVE_OP_DESTROY_HANDLE);
    bool closed = succeeds(call);
    if (file && closed)
        RECORD(call, io_destroy_handle, file->id);
    thing_settle(&files, handle, file, closed);
}

void hook_delete_file(mpi_call *call)
{
    if (succeeds(call))
        RECORD(call, io_delete_file, io_paradigm(), file_named(pointer(call, ROLE_TEXT)));
}

static open_file *file_of(const mpi_call *call)
{
    return registry_get(&files, KEY_OF(HANDLE(MPI_File, call, ROLE_FILE)));
}

/* The archive has no operations for files. Like a gather, these need not hold every rank back. */
static void record_file_wait(const mpi_call *call, const open_file *file)
{
    record_collective_wait(call, file->communicator, TARC_COLLECTIVE_OP_GATHER);
}

void hook_set_file(mpi_call *call)
{
    const open_file *file = file_of(call);
    if (file)
        record_file_wait(call, file);
    proceed(call);
}

static void proceed_to_completion(mpi_call *call, const open_file *file, uint64_t id)
{
    MPI_Status spare;
    const MPI_Status *status = has(call, ROLE_STATUS) ? status_or(call, &spare) : NULL;
    uint64_t bytes = succeeds(call) && status ? status_bytes(status) : 0;
    RECORD(call, io_operation_complete, file->id, bytes, id);
}

static void proceed_to_issue(mpi_call *call, open_file *file, uint64_t id)
{
    if (!succeeds(call)) {
        RECORD(call, io_operation_complete, file->id, 0, id);
        return;
    }
    RECORD(call, io_operation_issued, file->id, id);
    if (has(call, ROLE_REQUEST))
        track_request(
            call,
            &(operation){.kind = OPERATION_ACCESS, .recorded = true, .handle = file->id, .id = id},
            1);
    else
        file->split_access = id;
}

void hook_access(mpi_call *call)
{
    open_file *file = file_of(call);
    if (!file) {
        proceed(call);
        return;
    }
    tarc_io_operation_mode mode = call->function->detail;
    bool blocks = has(call, ROLE_STATUS) || mode == TARC_IO_OPERATION_MODE_FLUSH;
    uint32_t flags = (blocks ? 0 : TARC_IO_OPERATION_FLAG_NON_BLOCKING) |
                     (is(call, FUNCTION_COLLECTIVE) ? TARC_IO_OPERATION_FLAG_COLLECTIVE : 0);
    uint64_t id = new_operation_id();
    RECORD(call, io_operation_begin, file->id, mode, flags, data_bytes(call, ROLE_COUNT, ROLE_TYPE),
           id);
    if (blocks && is(call, FUNCTION_COLLECTIVE))
        record_file_wait(call, file);
    if (!call->writer)
        proceed(call);
    else if (blocks)
        proceed_to_completion(call, file, id);
    else
        proceed_to_issue(call, file, id);
}

void hook_end_access(mpi_call *call)
{
    open_file *file = file_of(call);
    if (!file || !file->split_access) {
        proceed(call);
        return;
    }
    proceed_to_completion(call, file, file->split_access);
    file->split_access = 0;
}
