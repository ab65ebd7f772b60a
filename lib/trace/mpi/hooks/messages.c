/* Point-to-point calls. */
#include "communicators.h"
#include "requests.h"
#include "shortcut.h"

/* Messages that a matched probe has taken, each with the receive that it began. */
static registry matched = EMPTY_REGISTRY;

/* A call with arguments that MPI will refuse sends nothing. */
static ALWAYS_INLINE operation send_of(const mpi_call *call, const communicator *comm)
{
    int peer = integer(call, ROLE_PEER), tag = integer(call, ROLE_TAG);
    if (!comm || peer < 0 || peer >= comm->peers || tag < 0 || count_of(call, ROLE_COUNT) < 0 ||
        HANDLE(MPI_Datatype, call, ROLE_TYPE) == MPI_DATATYPE_NULL)
        return (operation){.kind = OPERATION_NONE};
    return (operation){.kind = OPERATION_SEND,
                       .sent = data_bytes(call, ROLE_COUNT, ROLE_TYPE),
                       .wait = waiting_for(TARC_WAIT_REASON_SEND, comm->id, peer, tag)};
}

static inline operation receive_of(const mpi_call *call, const communicator *comm)
{
    int source = integer(call, ROLE_SOURCE), tag = integer(call, ROLE_IN_TAG);
    if (!comm || source == MPI_PROC_NULL)
        return (operation){.kind = OPERATION_NONE};
    return (operation){.kind = OPERATION_RECEIVE,
                       .wait = waiting_for(TARC_WAIT_REASON_RECEIVE, comm->id, source, tag)};
}

/* For a receive whose status will not describe the message. Its size is that of the buffer. */
static operation receive_without_status(const mpi_call *call, const communicator *comm)
{
    operation receive = receive_of(call, comm);
    receive.without_status = true;
    receive.received = has(call, ROLE_IN_COUNT) ? data_bytes(call, ROLE_IN_COUNT, ROLE_IN_TYPE)
                                                : data_bytes(call, ROLE_COUNT, ROLE_TYPE);
    return receive;
}

/* This event also says whom the call waits for. */
static inline void begin_send(const mpi_call *call, const operation *send)
{
    const tarc_waits_for_fields *wait = &send->wait;
    if (send->kind != OPERATION_NONE)
        RECORD_INLINE(call, mpi_send, MPI_SEND, wait->peer, wait->communicator, wait->tag,
                      send->sent);
}

static inline void proceed_to_receive(mpi_call *call, const operation *receive)
{
    if (receive->kind == OPERATION_NONE) {
        proceed(call);
        return;
    }
    RECORD_WAIT(call, &receive->wait);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    if (took_message(proceed(call)) && status)
        RECORD_INLINE(call, mpi_recv, MPI_RECV, (uint32_t)status->MPI_SOURCE,
                      receive->wait.communicator, (uint32_t)status->MPI_TAG, status_bytes(status));
}

void hook_send(mpi_call *call)
{
    operation send = send_of(call, communicator_of(call));
    if (!has(call, ROLE_REQUEST)) {
        begin_send(call, &send);
        proceed(call);
    } else if (succeeds(call)) {
        track_request(call, &send, 1);
    }
}

void hook_receive(mpi_call *call)
{
    const communicator *comm = communicator_of(call);
    operation receive =
        has(call, ROLE_PARTITIONS) ? receive_without_status(call, comm) : receive_of(call, comm);
    if (!has(call, ROLE_REQUEST))
        proceed_to_receive(call, &receive);
    else if (succeeds(call))
        track_request(call, &receive, 1);
}

void hook_exchange(mpi_call *call)
{
    const communicator *comm = communicator_of(call);
    operation both[] = {send_of(call, comm), receive_of(call, comm)};
    if (!has(call, ROLE_REQUEST)) {
        begin_send(call, &both[0]);
        proceed_to_receive(call, &both[1]);
    } else if (succeeds(call)) {
        both[1] = receive_without_status(call, comm);
        track_request(call, both, 2);
    }
}

/* MPI matches the message now, so this is where its receive is posted. */
static void keep_matched(const mpi_call *call, const operation *receive, const MPI_Status *status)
{
    operation *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    *kept = (operation){.kind = OPERATION_RECEIVE,
                        .recorded = call->writer != NULL,
                        .id = new_operation_id(),
                        .wait = waiting_for(TARC_WAIT_REASON_RECEIVE, receive->wait.communicator,
                                            status->MPI_SOURCE, status->MPI_TAG)};
    RECORD(call, mpi_irecv_request, kept->id);
    if (!registry_put(&matched, KEY_AT(MPI_Message, call, ROLE_MESSAGE), kept))
        free(kept);
}

/* Counts the fruitless polls for each pattern. Patterns that share a counter are merely recorded
 * at other moments. */
static uint8_t *poll_counter(const tarc_waits_for_fields *wait)
{
    static _Thread_local uint8_t counters[61] __attribute__((tls_model("initial-exec")));
    return &counters[(wait->communicator * 31 + wait->peer * 7 + wait->tag) % sizeof counters];
}

void hook_probe(mpi_call *call)
{
    operation receive = receive_of(call, communicator_of(call));
    if (receive.kind == OPERATION_NONE) {
        proceed(call);
        return;
    }
    receive.wait.reason = TARC_WAIT_REASON_PROBE;
    const int *flag = pointer(call, ROLE_FLAG);
    if (!flag)
        record_wait(call, &receive.wait);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    if (!succeeds(call))
        return;
    uint8_t *polls = poll_counter(&receive.wait);
    if (flag && !*flag) {
        if ((*polls)++ == 0)
            record_wait(call, &receive.wait);
        return;
    }
    *polls = 0;
    if (has(call, ROLE_MESSAGE) && status)
        keep_matched(call, &receive, status);
}

SHORTCUT(MPI_Send, hook_send)
SHORTCUT(MPI_Isend, hook_send)
SHORTCUT(MPI_Recv, hook_receive)
SHORTCUT(MPI_Irecv, hook_receive)
SHORTCUT(MPI_Sendrecv, hook_exchange)
SHORTCUT(MPI_Iprobe, hook_probe)

void hook_matched_receive(mpi_call *call)
{
    operation *kept = registry_take(&matched, KEY_AT(MPI_Message, call, ROLE_MESSAGE));
    request pending = {.operations = {kept ? *kept : (operation){0}}, .count = 1, .active = true};
    free(kept);
    if (has(call, ROLE_REQUEST)) {
        if (succeeds(call))
            track_request(call, pending.operations, 1);
        return;
    }
    if (call->in_region)
        record_request_wait(AT_END(call), &pending);
    MPI_Status spare;
    const MPI_Status *status = status_or(call, &spare);
    if (took_message(proceed(call)))
        end_request(AT_END(call), &pending, status);
}
