/* The operations behind the program's request handles. What nearly every request goes through is
 * inline, and gives the rest no pointer to the call: see shortcut.h. */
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
    union {
        tarc_id handle; /* of the window or file */
        uint32_t root;  /* of a collective */
    };
    uint64_t id; /* given when it starts; already set for one that a hook recorded itself */
    uint64_t sent, received;
    tarc_waits_for_fields wait;
} operation;

typedef struct request {
    operation operations[2]; /* MPI_Isendrecv has two */
    unsigned count;
    bool persistent, active;
    uint8_t polls;   /* that found it incomplete; it wraps */
    uint64_t serial; /* counts up */
    struct request_queue *queue;
    struct request *next;
} request;

/* A handle leads to a queue. An MPI may give all sends that are complete from the start one and the
 * same handle, and there a completion takes the oldest. Elsewhere it takes the newest: an older one
 * has ended, but the thread that ended it has yet to come for it. */
typedef struct request_queue {
    request *first, *last;
    size_t members; /* with those that are claimed */
    MPI_Request handle;
    bool is_shared;
} request_queue;

enum { MOST_SPARES = 1024, RECENT_QUEUES = 256, LONGEST_QUEUE = 16384 };

/* All under the lock of the queues. */
extern HIDDEN struct request_table {
    registry queues;
    request_queue *recent[RECENT_QUEUES];
    request *spares;
    unsigned spare_count;
    uint64_t serial, latest_id;
    MPI_Request shared_handle; /* 0 if none is known */
    atomic_bool program_cancels;
} requests;

/* Finds the shared handle. */
void requests_begin(void);

/* Unique in the process. */
static inline uint64_t new_operation_id(void)
{
    return tracer.threaded ? __atomic_add_fetch(&requests.latest_id, 1, __ATOMIC_RELAXED)
                           : ++requests.latest_id;
}

/* Where and when events go. */
typedef struct moment {
    tarc_writer *writer;
    uint64_t time;
} moment;

#define AT_START(call) ((moment){(call)->writer, (call)->began})
#define AT_END(call) ((moment){(call)->writer, (call)->time})

static inline void start_operation(moment now, operation *started)
{
    const tarc_waits_for_fields *wait = &started->wait;
    started->id = new_operation_id();
    started->recorded = now.writer != NULL;
    if (started->kind == OPERATION_SEND)
        RECORD_INLINE(&now, mpi_isend, MPI_ISEND, wait->peer, wait->communicator, wait->tag,
                      started->sent, started->id);
    else if (started->kind == OPERATION_RECEIVE)
        RECORD_INLINE(&now, mpi_irecv_request, MPI_IRECV_REQUEST, started->id);
    else if (started->kind == OPERATION_COLLECTIVE)
        RECORD(&now, non_blocking_collective_request, started->id);
}

void start_persistent(moment now, request *pending);

void end_operations(moment now, const request *pending, const MPI_Status *status);

/* Records the end of its operations, unless that is done. `status` is NULL if there is none. */
static inline void end_request(moment now, request *pending, const MPI_Status *status)
{
    const operation *first = pending->operations;
    if (!pending->active)
        return;
    pending->active = false;
    bool is_plain = pending->count == 1 && first->recorded &&
                    !atomic_load_explicit(&requests.program_cancels, memory_order_relaxed);
    if (is_plain && first->kind == OPERATION_SEND)
        RECORD_INLINE(&now, mpi_isend_complete, MPI_ISEND_COMPLETE, first->id);
    else if (is_plain && first->kind == OPERATION_RECEIVE && !first->without_status && status)
        RECORD_INLINE(&now, mpi_irecv, MPI_IRECV, (uint32_t)status->MPI_SOURCE,
                      first->wait.communicator, (uint32_t)status->MPI_TAG, status_bytes(status),
                      first->id);
    else
        end_operations(now, pending, status);
}

static inline bool may_block(const request *pending)
{
    return pending->active && !(pending->queue && pending->queue->is_shared);
}

static inline void record_request_wait(moment now, const request *pending)
{
    for (unsigned index = 0; index < pending->count; index++) {
        const operation *part = &pending->operations[index];
        if (part->kind != OPERATION_NONE && part->kind != OPERATION_ACCESS)
            RECORD_WAIT(&now, &part->wait);
    }
}

void record_request_test(moment now, const request *pending);

/* For a test that found it incomplete: now and then, records what it waits for. */
static inline void record_request_poll(const mpi_call *call, request *pending)
{
    if (pending->active && pending->polls++ == 0 && call->in_region)
        record_request_test(AT_END(call), pending);
}

/* From here to track_request(), the caller holds the lock of the queues. */

request_queue *find_queue(MPI_Request handle, bool makes);
void discard_request(request *done);

/* Ends one of a queue that has grown too long. */
void retire_request(moment now, request_queue *queue);

static inline request_queue **recent_queue(MPI_Request handle)
{
    return &requests.recent[(uint32_t)(uintptr_t)handle * 0x9e3779b1u >> 24];
}

static inline request_queue *queue_of(MPI_Request handle, bool makes)
{
    request_queue *queue = *recent_queue(handle);
    return __builtin_expect(queue && queue->handle == handle, 1) ? queue
                                                                 : find_queue(handle, makes);
}

/* MPI will soon give the handle out again, so its queue is kept unless there are many. */
static inline void free_request(request *done)
{
    if (requests.spare_count == MOST_SPARES || requests.queues.entries.count > MOST_SPARES) {
        discard_request(done);
        return;
    }
    done->queue->members--;
    done->next = requests.spares;
    requests.spares = done;
    requests.spare_count++;
}

static inline request *allocate_request(void)
{
    request *spare = requests.spares;
    if (!spare)
        return malloc(sizeof *spare);
    requests.spares = spare->next;
    requests.spare_count--;
    return spare;
}

static inline void push_front(request_queue *queue, request *pending)
{
    if (!queue->first)
        queue->last = pending;
    pending->next = queue->first;
    queue->first = pending;
}

static inline void enqueue(request_queue *queue, request *pending)
{
    pending->queue = queue;
    pending->serial = ++requests.serial;
    queue->members++;
    if (queue->first && queue->is_shared) {
        pending->next = NULL;
        queue->last = queue->last->next = pending;
    } else {
        push_front(queue, pending);
    }
}

/* After a call that made a request: remembers it, and starts it unless it is persistent. */
static inline void track_request(const mpi_call *call, operation *operations, unsigned count)
{
    bool persistent = is(call, FUNCTION_PERSISTENT);
    for (unsigned index = 0; !persistent && index < count; index++)
        if (operations[index].id == 0)
            start_operation(AT_START(call), &operations[index]);
    lock(&requests.queues.mutex);
    request_queue *queue = queue_of(*(const MPI_Request *)pointer(call, ROLE_REQUEST), true);
    request *pending = queue ? allocate_request() : NULL;
    if (pending) {
        for (unsigned index = 0; index < count; index++)
            pending->operations[index] = operations[index];
        pending->count = count;
        pending->persistent = persistent;
        pending->active = !persistent;
        pending->polls = 0;
        enqueue(queue, pending);
        if (queue->members > LONGEST_QUEUE)
            retire_request(AT_END(call), queue);
    }
    unlock(&requests.queues.mutex);
}

/* Takes the requests of the handles out of the table, before a call that may free them, since
 * another thread can get a freed handle at once. Unknown handles give NULL. */
static inline void claim_requests(const MPI_Request *handles, int count, request **claimed)
{
    lock(&requests.queues.mutex);
    for (int index = 0; index < count; index++) {
        request_queue *queue =
            handles[index] == MPI_REQUEST_NULL ? NULL : queue_of(handles[index], false);
        request *first = claimed[index] = queue ? queue->first : NULL;
        if (first)
            queue->first = first->next;
    }
    unlock(&requests.queues.mutex);
}

/* The same after the call, for the request that had the handle when `requests.serial` was this. */
request *claim_earlier_request(MPI_Request handle, uint64_t serial);

/* Afterwards: puts back those whose handles are still in use, and frees the others. */
static inline void return_requests(const MPI_Request *handles, int count, request *const *claimed)
{
    lock(&requests.queues.mutex);
    for (int index = count - 1; index >= 0; index--) {
        request *pending = claimed[index];
        if (pending && handles[index] == MPI_REQUEST_NULL)
            free_request(pending);
        else if (pending)
            push_front(pending->queue, pending);
    }
    unlock(&requests.queues.mutex);
}

#endif
