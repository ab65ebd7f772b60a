#include "requests.h"

enum { MOST_SPARES = 1024 };

registry request_queues = EMPTY_REGISTRY;
static request *spares; /* under the same lock */
static unsigned spare_count;
static atomic_bool program_cancels;

uint64_t new_operation_id(void)
{
    static uint64_t latest;
    return tracer.threaded ? __atomic_add_fetch(&latest, 1, __ATOMIC_RELAXED) : ++latest;
}

static request *allocate_request(void)
{
    request *spare = spares;
    if (!spare)
        return malloc(sizeof *spare);
    spares = spare->next;
    spare_count--;
    return spare;
}

static void recycle(request *done)
{
    if (spare_count == MOST_SPARES) {
        free(done);
        return;
    }
    done->next = spares;
    spares = done;
    spare_count++;
}

/* MPI will soon give the handle out again, so its queue is kept unless there are many. */
void free_request(request *done)
{
    request_queue *queue = done->queue;
    if (--queue->members == 0 && request_queues.entries.count > MOST_SPARES) {
        key_map_remove(&request_queues.entries,
                       key_map_find(&request_queues.entries, queue->handle));
        free(queue);
    }
    recycle(done);
}

static void push_back(tarc_key handle, request *pending)
{
    request_queue *queue = queue_of(handle);
    if (!queue) {
        if (!(queue = find_or_add(&request_queues.entries, handle, sizeof *queue))) {
            recycle(pending);
            return;
        }
        queue->handle = handle;
    }
    pending->queue = queue;
    pending->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = pending;
    queue->last = pending;
    queue->members++;
}

static void start_operation(const mpi_call *call, operation *started)
{
    const tarc_waits_for_fields *wait = &started->wait;
    started->id = new_operation_id();
    started->recorded = call->writer != NULL;
    if (started->kind == OPERATION_SEND)
        RECORD(call, mpi_isend, wait->peer, wait->communicator, wait->tag, started->sent,
               started->id);
    else if (started->kind == OPERATION_RECEIVE)
        RECORD(call, mpi_irecv_request, started->id);
    else if (started->kind == OPERATION_COLLECTIVE)
        RECORD(call, non_blocking_collective_request, started->id);
}

void start_request(const mpi_call *call, request *pending)
{
    pending->active = true;
    pending->polls = 0;
    for (operation *part = pending->operations; part < pending->operations + pending->count; part++)
        if (pending->persistent || part->id == 0)
            start_operation(call, part);
}

__attribute__((flatten)) void track_request(mpi_call *call, const operation *operations,
                                            unsigned count)
{
    lock(&request_queues.mutex);
    request *pending = allocate_request();
    unlock(&request_queues.mutex);
    if (!pending)
        return;
    for (unsigned index = 0; index < count; index++)
        pending->operations[index] = operations[index];
    pending->count = count;
    pending->persistent = is(call, FUNCTION_PERSISTENT);
    pending->active = false;
    if (!pending->persistent)
        start_request(&(mpi_call){.writer = call->writer, .time = call->began}, pending);
    lock(&request_queues.mutex);
    push_back(KEY_OF(*(const MPI_Request *)pointer(call, ROLE_REQUEST)), pending);
    unlock(&request_queues.mutex);
}

void hook_cancel(mpi_call *call)
{
    program_cancels = true;
    call->proceed(call);
}

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    if (status && atomic_load_explicit(&program_cancels, memory_order_relaxed))
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void end_receive(const mpi_call *call, const operation *ended, const MPI_Status *status)
{
    const tarc_waits_for_fields *wait = &ended->wait;
    if (ended->without_status)
        RECORD(call, mpi_irecv, wait->peer, wait->communicator, wait->tag, ended->received,
               ended->id);
    else if (status)
        RECORD(call, mpi_irecv, (uint32_t)status->MPI_SOURCE, wait->communicator,
               (uint32_t)status->MPI_TAG, status_bytes(status), ended->id);
}

static void end_operation(const mpi_call *call, const operation *ended, const MPI_Status *status)
{
    const tarc_waits_for_fields *wait = &ended->wait;
    switch (ended->kind) {
    case OPERATION_SEND:
    case OPERATION_RECEIVE:
        if (was_cancelled(status))
            RECORD(call, mpi_request_cancelled, ended->id);
        else if (ended->kind == OPERATION_SEND)
            RECORD(call, mpi_isend_complete, ended->id);
        else
            end_receive(call, ended, status);
        break;
    case OPERATION_COLLECTIVE:
        RECORD(call, non_blocking_collective_complete, wait->collective_op, wait->communicator,
               wait->peer, ended->sent, ended->received, ended->id);
        break;
    case OPERATION_TRANSFER:
        RECORD(call, rma_op_complete_non_blocking, ended->handle, ended->id);
        break;
    case OPERATION_ACCESS:
        RECORD(call, io_operation_complete, ended->handle, status ? status_bytes(status) : 0,
               ended->id);
        break;
    case OPERATION_NONE:
        break;
    }
}

void end_request(const mpi_call *call, request *pending, const MPI_Status *status)
{
    for (unsigned index = 0; pending->active && index < pending->count; index++)
        if (pending->operations[index].recorded)
            end_operation(call, &pending->operations[index], status);
    pending->active = false;
}

void record_request_wait(const mpi_call *call, const request *pending)
{
    for (unsigned index = 0; pending->active && index < pending->count; index++) {
        const operation *part = &pending->operations[index];
        if (part->kind != OPERATION_NONE && part->kind != OPERATION_ACCESS)
            record_wait(call, &part->wait);
    }
}

void record_request_test(const mpi_call *call, const request *pending)
{
    for (unsigned index = 0; index < pending->count; index++) {
        const operation *part = &pending->operations[index];
        if (!part->recorded || part->kind == OPERATION_NONE)
            continue;
        if (part->kind == OPERATION_ACCESS)
            RECORD(call, io_operation_test, part->handle, part->id);
        else if (part->kind == OPERATION_TRANSFER)
            RECORD(call, rma_op_test, part->handle, part->id);
        else
            RECORD(call, mpi_request_test, part->id);
    }
    record_request_wait(call, pending);
}
