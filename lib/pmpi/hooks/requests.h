/* The operations behind the program's request handles. */
#ifndef PMPI_REQUESTS_H
#define PMPI_REQUESTS_H

#include "hooks.h"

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
    uint64_t handle;
    struct request *next, *last; /* in the queue of those that share the handle */
} request;

/* Unique in the process. */
uint64_t new_operation_id(void);

/* After a call that made a request: remembers it, and starts it unless it is persistent. */
void track_request(mpi_call *call, const operation *operations, unsigned count);

void start_request(const mpi_call *call, request *pending);

/* Records the end of its operations, unless that is done. `status` is NULL if there is none. */
void end_request(const mpi_call *call, request *pending, const MPI_Status *status);

void record_request_wait(const mpi_call *call, const request *pending);

/* For a test that found it incomplete: now and then, records what it waits for. */
void record_request_poll(const mpi_call *call, request *pending);

/* Takes the requests of the handles out of the table, before a call that may free them, since
 * another thread can get a freed handle at once. Unknown handles give NULL. */
void claim_requests(const MPI_Request *handles, int count, request **claimed);

/* Afterwards: puts back those whose handles are still in use, and frees the others. */
void return_requests(const MPI_Request *handles, int count, request *const *claimed);

#endif
