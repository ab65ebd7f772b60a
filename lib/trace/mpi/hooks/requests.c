#include "requests.h"

struct request_table requests = {.queues = EMPTY_REGISTRY};

void requests_begin(void)
{
    MPI_Request sends[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int index = 0; index < 2; index++)
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &sends[index]);
    if (sends[0] == sends[1])
        requests.shared_handle = sends[0];
    for (int index = 0; index < 2; index++)
        PMPI_Wait(&sends[index], MPI_STATUS_IGNORE);
}

request_queue *find_queue(MPI_Request handle, bool makes)
{
    const map_entry *entry = key_map_find(&requests.queues.entries, KEY_OF(handle));
    request_queue *queue = entry ? entry->pointer : NULL;
    if (!queue && makes &&
        (queue = find_or_add(&requests.queues.entries, KEY_OF(handle), sizeof *queue)))
        *queue = (request_queue){.handle = handle, .is_shared = handle == requests.shared_handle};
    if (queue)
        *recent_queue(handle) = queue;
    return queue;
}

void discard_request(request *done)
{
    request_queue *queue = done->queue;
    key_map *queues = &requests.queues.entries;
    free(done);
    if (--queue->members > 0 || queues->count <= MOST_SPARES)
        return;
    *recent_queue(queue->handle) = NULL;
    key_map_remove(queues, key_map_find(queues, KEY_OF(queue->handle)));
    free(queue);
}

/* The one after `before`, or with NULL the first. */
static request *unlink_request(request_queue *queue, request *before)
{
    request **link = before ? &before->next : &queue->first, *taken = *link;
    if (!taken)
        return NULL;
    *link = taken->next;
    if (queue->last == taken)
        queue->last = before;
    return taken;
}

/* Requests that share a handle were complete from the start, and some programs never wait. */
void retire_request(moment now, request_queue *queue)
{
    request *ended = unlink_request(queue, queue->is_shared ? NULL : queue->first);
    if (!ended)
        return;
    end_request(now, ended, NULL);
    free_request(ended);
}

request *claim_earlier_request(MPI_Request handle, uint64_t serial)
{
    if (handle == MPI_REQUEST_NULL)
        return NULL;
    lock(&requests.queues.mutex);
    request_queue *queue = queue_of(handle, false);
    request *before = NULL;
    for (request *later = queue && !queue->is_shared ? queue->first : NULL;
         later && later->serial > serial; later = later->next)
        before = later;
    request *claimed = queue ? unlink_request(queue, before) : NULL;
    unlock(&requests.queues.mutex);
    return claimed;
}

void start_persistent(moment now, request *pending)
{
    pending->active = true;
    pending->polls = 0;
    for (unsigned index = 0; index < pending->count; index++)
        start_operation(now, &pending->operations[index]);
}

void hook_cancel(mpi_call *call)
{
    requests.program_cancels = true;
    proceed(call);
}

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    if (status && atomic_load_explicit(&requests.program_cancels, memory_order_relaxed))
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void end_receive(moment now, const operation *ended, const MPI_Status *status)
{
    const tarc_waits_for_fields *wait = &ended->wait;
    if (ended->without_status)
        RECORD(&now, mpi_irecv, wait->peer, wait->communicator, wait->tag, ended->received,
               ended->id);
    else if (status)
        RECORD(&now, mpi_irecv, (uint32_t)status->MPI_SOURCE, wait->communicator,
               (uint32_t)status->MPI_TAG, status_bytes(status), ended->id);
}

static void end_operation(moment now, const operation *ended, const MPI_Status *status)
{
    const tarc_waits_for_fields *wait = &ended->wait;
    switch (ended->kind) {
    case OPERATION_SEND:
    case OPERATION_RECEIVE:
        if (was_cancelled(status))
            RECORD(&now, mpi_request_cancelled, ended->id);
        else if (ended->kind == OPERATION_SEND)
            RECORD(&now, mpi_isend_complete, ended->id);
        else
            end_receive(now, ended, status);
        break;
    case OPERATION_COLLECTIVE:
        RECORD(&now, non_blocking_collective_complete, wait->collective_op, wait->communicator,
               ended->root, ended->sent, ended->received, ended->id);
        break;
    case OPERATION_TRANSFER:
        RECORD(&now, rma_op_complete_non_blocking, ended->handle, ended->id);
        break;
    case OPERATION_ACCESS:
        RECORD(&now, io_operation_complete, ended->handle, status ? status_bytes(status) : 0,
               ended->id);
        break;
    case OPERATION_NONE:
        break;
    }
}

void end_operations(moment now, const request *pending, const MPI_Status *status)
{
    for (unsigned index = 0; index < pending->count; index++)
        if (pending->operations[index].recorded)
            end_operation(now, &pending->operations[index], status);
}

void record_request_test(moment now, const request *pending)
{
    for (unsigned index = 0; index < pending->count; index++) {
        const operation *part = &pending->operations[index];
        if (!part->recorded || part->kind == OPERATION_NONE)
            continue;
        if (part->kind == OPERATION_ACCESS)
            RECORD(&now, io_operation_test, part->handle, part->id);
        else if (part->kind == OPERATION_TRANSFER)
            RECORD(&now, rma_op_test, part->handle, part->id);
        else
            RECORD(&now, mpi_request_test, part->id);
    }
    if (may_block(pending))
        record_request_wait(now, pending);
}
