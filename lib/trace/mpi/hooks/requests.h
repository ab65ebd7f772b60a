/* The operations behind the program's request handles. */
#ifndef TRACE_MPI_REQUESTS_H
#define TRACE_MPI_REQUESTS_H

#include "registry.h"

typedef enum operation_kind {
    OPERATION_NONE, /* with MPI_PROC_NULL */
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_COLLECTIVE,
    OPERATION_TRANSFER,
    OPERATION_ACCESS
} operation_kind;

typedef struct operation {
    operation_kind kind;
    bool recorded;       /* its start is in the trace, and its end is not yet */
    bool without_status; /* a receive that is described by its arguments, if they are exact */
    tarc_id handle;      /* of the window or file */
    uint64_t id;         /* given when it starts; already set for one that a hook recorded itself */
    uint64_t sent, received;
    tarc_waits_for_fields wait;
} operation;

typedef struct request {
    operation operations[2]; /* MPI_Isendrecv has two */
    unsigned count;
    bool persistent, active;
    uint8_t polls; /* that found it incomplete; it wraps */
    struct request_queue *queue;
    struct request *next;
} request;

/* An MPI may give every request that is complete from the start one and the same handle. So a
 * handle leads to a queue, from which each completion takes the oldest. */
typedef struct request_queue {
    request *first, *last;
    size_t members; /* with those that are claimed */
    tarc_key handle;
} request_queue;

extern HIDDEN registry request_queues;

/* Unique in the process. */
uint64_t new_operation_id(void);

/* After a call that made a request: remembers it, and starts it unless it is persistent. */
void track_request(mpi_call *call, const operation *operations, unsigned count);

void start_request(const mpi_call *call, request *pending);

/* Records the end of its operations, unless that is done. `status` is NULL if there is none. */
void end_request(const mpi_call *call, request *pending, const MPI_Status *status);

void record_request_wait(const mpi_call *call, const request *pending);

void record_request_test(const mpi_call *call, const request *pending);

/* For a test that found it incomplete: now and then, records what it waits for. */
static inline void record_request_poll(const mpi_call *call, request *pending)
{
    if (pending->active && pending->polls++ == 0 && call->in_region)
        record_request_test(call, pending);
}

/* For these two, the caller holds the lock of the queues. */
void free_request(request *done);

static inline request_queue *queue_of(tarc_key handle)
{
    const map_entry *entry = key_map_find(&request_queues.entries, handle);
    return entry ? entry->pointer : NULL;
}

/* Takes the requests of the handles out of the table, before a call that may free them, since
 * another thread can get a freed handle at once. Unknown handles give NULL. */
static inline void claim_requests(const MPI_Request *handles, int count, request **claimed)
{
    lock(&request_queues.mutex);
    for (int index = 0; index < count; index++) {
        request_queue *queue = queue_of(KEY_OF(handles[index]));
        request *first = claimed[index] = queue ? queue->first : NULL;
        if (first)
            queue->first = first->next;
    }
    unlock(&request_queues.mutex);
}

/* Afterwards: puts back those whose handles are still in use, and frees the others. */
static inline void return_requests(const MPI_Request *handles, int count, request *const *claimed)
{
    lock(&request_queues.mutex);
    for (int index = count - 1; index >= 0; index--) {
        request *pending = claimed[index];
        if (!pending)
            continue;
        if (handles[index] == MPI_REQUEST_NULL) {
            free_request(pending);
            continue;
        }
        request_queue *queue = pending->queue;
        if (!queue->first)
            queue->last = pending;
        pending->next = queue->first;
        queue->first = pending;
    }
    unlock(&request_queues.mutex);
}

#endif
