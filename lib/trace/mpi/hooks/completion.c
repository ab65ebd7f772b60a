/* Starting, waiting for, testing and freeing requests. */
#include "requests.h"

enum {
    ON_STACK = 32,
    MOST_WAITS = 64 /* WaitsFor events in one call */
};

/* The requests that one call is about. */
typedef struct batch {
    const MPI_Request *handles;
    int count;
    request **requests;
    MPI_Status *spare_statuses;
    void *heap;
    request *few_requests[ON_STACK];
    MPI_Status few_statuses[ON_STACK];
} batch;

/* If it cannot, the call is made and this returns false. */
static inline bool claim_batch(mpi_call *call, batch *all)
{
    all->handles = pointer(call, ROLE_REQUEST);
    all->count = has(call, ROLE_LENGTH) ? integer(call, ROLE_LENGTH) : 1;
    all->requests = all->few_requests;
    all->spare_statuses = all->few_statuses;
    all->heap = NULL;
    if (all->count > ON_STACK) {
        all->requests = all->heap =
            reallocarray(NULL, (size_t)all->count, sizeof(request *) + sizeof(MPI_Status));
        all->spare_statuses = all->heap ? (MPI_Status *)(all->requests + all->count) : NULL;
    }
    if (!all->handles || all->count <= 0 || !all->requests) {
        free(all->heap);
        call->proceed(call);
        return false;
    }
    claim_requests(all->handles, all->count, all->requests);
    return true;
}

static inline void return_batch(const batch *all)
{
    return_requests(all->handles, all->count, all->requests);
    if (all->heap)
        free(all->heap);
}

void hook_start(mpi_call *call)
{
    batch all;
    if (!claim_batch(call, &all))
        return;
    bool started = succeeds(call);
    const mpi_call at_start = {.writer = call->writer, .time = call->began};
    for (int index = 0; started && index < all.count; index++)
        if (all.requests[index] && all.requests[index]->persistent)
            start_request(&at_start, all.requests[index]);
    return_batch(&all);
}

static void record_waits(const mpi_call *call, const batch *all)
{
    int written = 0;
    for (int index = 0; index < all->count && written < MOST_WAITS; index++) {
        const request *pending = all->requests[index];
        if (pending && pending->active) {
            record_request_wait(call, pending);
            written++;
        }
    }
}

/* `code` is the call's. Only if that is MPI_ERR_IN_STATUS do statuses hold codes of their own. */
static void end_one(const mpi_call *call, const batch *all, int index, const MPI_Status *status,
                    int code)
{
    if (index < 0 || index >= all->count || !all->requests[index])
        return;
    if (error_class(code) == MPI_ERR_IN_STATUS)
        code = status->MPI_ERROR;
    if (took_message(code))
        end_request(call, all->requests[index], status);
    else if (error_class(code) != MPI_ERR_PENDING)
        end_request(call, all->requests[index], NULL);
}

/* Returns whether anything was complete. */
static inline bool end_completed(const mpi_call *call, const batch *all, int code)
{
    const MPI_Status *statuses = pointer(call, ROLE_STATUS);
    const int *flag = pointer(call, ROLE_FLAG), *indices = pointer(call, ROLE_INDEX);
    if (flag && !*flag)
        return false;
    if (has(call, ROLE_OUT_COUNT)) {
        int ended = *(const int *)pointer(call, ROLE_OUT_COUNT);
        for (int place = 0; place < ended; place++)
            end_one(call, all, indices[place], &statuses[place], code);
        return ended != 0;
    }
    if (indices)
        end_one(call, all, *indices, statuses, code);
    for (int index = 0; !indices && index < all->count; index++)
        end_one(call, all, index, &statuses[index], code);
    return true;
}

/* After other errors, such as a bad argument, the call's outputs mean nothing. */
static bool has_outputs(int code)
{
    return took_message(code) || error_class(code) == MPI_ERR_IN_STATUS;
}

/* MPI_Test and MPI_Wait. Programs that poll make millions of these calls. */
static void complete_one(mpi_call *call, const MPI_Request *handle)
{
    request *pending;
    claim_requests(handle, 1, &pending);
    if (!pending) {
        call->proceed(call);
        return;
    }
    const int *flag = pointer(call, ROLE_FLAG);
    if (!flag)
        record_request_wait(call, pending);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    int code = call->proceed(call);
    if (code == MPI_SUCCESS && flag && !*flag)
        record_request_poll(call, pending);
    else if (took_message(code))
        end_request(call, pending, status);
    return_requests(handle, 1, &pending);
}

static __attribute__((noinline)) void complete_many(mpi_call *call)
{
    batch all;
    if (!claim_batch(call, &all))
        return;
    bool polls = has(call, ROLE_FLAG) || call->function->detail == COMPLETION_POLLS;
    if (!polls && call->in_region)
        record_waits(call, &all);
    const MPI_Status *statuses = status_or(call, all.spare_statuses);
    int code = call->proceed(call);
    if (statuses && has_outputs(code) && !end_completed(call, &all, code))
        for (int index = 0; index < all.count; index++)
            if (all.requests[index])
                record_request_poll(call, all.requests[index]);
    return_batch(&all);
}

void hook_complete(mpi_call *call)
{
    const MPI_Request *handle = pointer(call, ROLE_REQUEST);
    if (handle && !has(call, ROLE_LENGTH))
        complete_one(call, handle);
    else
        complete_many(call);
}

/* MPI_Request_get_status: the program has its answer, and may never wait for the request. */
void hook_peek(mpi_call *call)
{
    MPI_Request handle = HANDLE(MPI_Request, call, ROLE_REQUEST);
    request *pending;
    claim_requests(&handle, 1, &pending);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    if (succeeds(call) && pending) {
        if (*(const int *)pointer(call, ROLE_FLAG))
            end_request(call, pending, status);
        else
            record_request_poll(call, pending);
    }
    return_requests(&handle, 1, &pending);
}

/* A freed send goes on, and this is the last that is heard of it. A receive may be complete
 * already; one that is not has no end in the trace, since nobody will learn what it got. */
void hook_free_request(mpi_call *call)
{
    batch all;
    if (!claim_batch(call, &all))
        return;
    request *pending = all.requests[0];
    MPI_Status status;
    int is_complete = 0;
    if (pending && pending->active && pending->operations[0].kind == OPERATION_RECEIVE)
        PMPI_Request_get_status(*all.handles, &is_complete, &status);
    if (succeeds(call) && pending)
        end_request(call, pending, is_complete ? &status : NULL);
    return_batch(&all);
}
