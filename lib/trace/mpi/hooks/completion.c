/* Starting, waiting for, testing and freeing requests. */
#include "requests.h"
#include "shortcut.h"

#include <string.h>

enum {
    ON_STACK = 32,
    MOST_WAITS = 64,  /* WaitsFor events in one call */
    MOST_LOOKS = 1024 /* for those, in a call that may be repeated for each of its requests */
};

/* The requests that one call is about. */
typedef struct batch {
    const MPI_Request *handles;
    int count;
    request **claimed; /* or NULL: then each is claimed if it has ended, by the next two */
    const MPI_Request *earlier_handles;
    uint64_t serial;
} batch;

void hook_start(mpi_call *call)
{
    const MPI_Request *handles = pointer(call, ROLE_REQUEST);
    int count = has(call, ROLE_LENGTH) ? integer(call, ROLE_LENGTH) : 1;
    if (!succeeds(call))
        return;
    for (int index = 0; index < count; index++) {
        request *pending;
        claim_requests(&handles[index], 1, &pending);
        if (pending && pending->persistent)
            start_persistent(AT_START(call), pending);
        return_requests(&handles[index], 1, &pending);
    }
}

/* `code` is the call's. Only if that is MPI_ERR_IN_STATUS do statuses hold codes of their own. */
static void end_with_error(moment now, request *pending, const MPI_Status *status, int code)
{
    if (error_class(code) == MPI_ERR_IN_STATUS)
        code = status->MPI_ERROR;
    if (took_message(code))
        end_request(now, pending, status);
    else if (error_class(code) != MPI_ERR_PENDING)
        end_request(now, pending, NULL);
}

static inline void end_one(const mpi_call *call, const batch *all, int index,
                           const MPI_Status *status, int code)
{
    if (index < 0 || index >= all->count)
        return;
    request *pending = all->claimed
                           ? all->claimed[index]
                           : claim_earlier_request(all->earlier_handles[index], all->serial);
    if (pending && __builtin_expect(code == MPI_SUCCESS, 1))
        end_request(AT_END(call), pending, status);
    else if (pending)
        end_with_error(AT_END(call), pending, status, code);
    if (!all->claimed)
        return_requests(&all->handles[index], 1, &pending);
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

static inline bool polls(const mpi_call *call)
{
    return has(call, ROLE_FLAG) || call->function->detail == COMPLETION_POLLS;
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
        proceed(call);
        return;
    }
    const int *flag = pointer(call, ROLE_FLAG);
    if (!has(call, ROLE_FLAG) && may_block(pending))
        record_request_wait(AT_END(call), pending);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    int code = proceed(call);
    if (code == MPI_SUCCESS && flag && !*flag)
        record_request_poll(call, pending);
    else if (took_message(code))
        end_request(AT_END(call), pending, status);
    return_requests(handle, 1, &pending);
}

static void complete_few(mpi_call *call, const MPI_Request *handles, int count)
{
    request *claimed[ON_STACK];
    MPI_Status spares[ON_STACK];
    claim_requests(handles, count, claimed);
    for (int index = 0; !polls(call) && index < count; index++)
        if (claimed[index] && may_block(claimed[index]))
            record_request_wait(AT_END(call), claimed[index]);
    const MPI_Status *statuses = status_or(call, spares);
    int code = proceed(call);
    if (statuses && has_outputs(code) &&
        !end_completed(call, &(batch){handles, count, .claimed = claimed}, code))
        for (int index = 0; index < count; index++)
            if (claimed[index])
                record_request_poll(call, claimed[index]);
    return_requests(handles, count, claimed);
}

static void record_first_waits(const mpi_call *call, const batch *all)
{
    int written = 0, looks = has(call, ROLE_INDEX) || polls(call) ? MOST_LOOKS : all->count;
    lock(&requests.queues.mutex);
    MPI_Request null = MPI_REQUEST_NULL, shared = requests.shared_handle;
    for (const MPI_Request *at = all->handles, *end = at + all->count; at < end; at++) {
        if (*at == null || *at == shared)
            continue;
        const request_queue *queue = queue_of(*at, false);
        const request *pending = queue ? queue->first : NULL;
        if (pending && may_block(pending)) {
            (polls(call) ? record_request_test : record_request_wait)(AT_END(call), pending);
            written++;
        }
        if (written == MOST_WAITS || --looks == 0)
            break;
    }
    unlock(&requests.queues.mutex);
}

static void forget_freed(const batch *all)
{
    for (int index = 0; index < all->count; index++) {
        if (all->handles[index] != MPI_REQUEST_NULL)
            continue;
        request *freed = claim_earlier_request(all->earlier_handles[index], all->serial);
        return_requests(&all->handles[index], 1, &freed);
    }
}

/* A program may make this call once for each of its requests, so only those that end are looked up.
 * MPI overwrites their handles, hence the copy. */
static __attribute__((noinline)) void complete_many(mpi_call *call, const MPI_Request *handles,
                                                    int count)
{
    static _Thread_local uint8_t fruitless_polls __attribute__((tls_model("initial-exec")));
    bool has_one_status = has(call, ROLE_INDEX) && !has(call, ROLE_OUT_COUNT);
    size_t handle_bytes = (size_t)count * sizeof *handles;
    size_t spare_count = has_one_status ? 1 : (size_t)count;
    MPI_Status *spares = malloc(spare_count * sizeof *spares + handle_bytes);
    if (!spares) {
        proceed(call);
        return;
    }
    lock(&requests.queues.mutex);
    batch all = {handles, count, .serial = requests.serial};
    unlock(&requests.queues.mutex);
    all.earlier_handles = memcpy(spares + spare_count, handles, handle_bytes);
    if (!polls(call))
        record_first_waits(call, &all);
    const MPI_Status *statuses = status_or(call, spares);
    int code = proceed(call);
    if (!statuses || !has_outputs(code))
        forget_freed(&all);
    else if (end_completed(call, &all, code))
        fruitless_polls = 0;
    else if (fruitless_polls++ == 0 && call->in_region)
        record_first_waits(call, &all);
    free(spares);
}

void hook_complete(mpi_call *call)
{
    const MPI_Request *handles = pointer(call, ROLE_REQUEST);
    int count = integer(call, ROLE_LENGTH);
    if (handles && !has(call, ROLE_LENGTH)) {
        complete_one(call, handles);
    } else if (!handles || count <= 0) {
        proceed(call);
    } else if (count <= ON_STACK) {
        complete_few(call, handles, count);
    } else {
        mpi_call copy;
        copy_call(&copy, call);
        complete_many(&copy, handles, count);
        copy_call(call, &copy);
    }
}

SHORTCUT(MPI_Test, hook_complete)
SHORTCUT(MPI_Testany, hook_complete)
SHORTCUT(MPI_Wait, hook_complete)
SHORTCUT(MPI_Waitall, hook_complete)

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
            end_request(AT_END(call), pending, status);
        else
            record_request_poll(call, pending);
    }
    return_requests(&handle, 1, &pending);
}

/* A freed send goes on, and this is the last that is heard of it. A receive may be complete
 * already; one that is not has no end in the trace, since nobody will learn what it got. */
void hook_free_request(mpi_call *call)
{
    const MPI_Request *handle = pointer(call, ROLE_REQUEST);
    request *pending = NULL;
    if (handle)
        claim_requests(handle, 1, &pending);
    MPI_Status status;
    int is_complete = 0;
    if (pending && pending->active && pending->operations[0].kind == OPERATION_RECEIVE)
        PMPI_Request_get_status(*handle, &is_complete, &status);
    if (succeeds(call) && pending)
        end_request(AT_END(call), pending, is_complete ? &status : NULL);
    return_requests(handle, 1, &pending);
}
