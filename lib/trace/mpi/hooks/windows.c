/* One-sided communication. The transfers to one target between two synchronisations share a
 * matching id and one completion, so an epoch of any length takes no memory. */
#include "communicators.h"
#include "requests.h"

typedef struct window {
    identity *identity, *communicator;
    tarc_id id;
    tarc_collective_op creation;
    tarc_id exposed_to, accessing; /* the groups of MPI_Win_post and MPI_Win_start */
    registry epochs;               /* by target; each value is a matching id */
} window;

static registry windows = EMPTY_REGISTRY;

enum { FULL_SYNC = TARC_RMA_SYNC_LEVEL_PROCESS | TARC_RMA_SYNC_LEVEL_MEMORY };

static window *take_on(const mpi_call *call, const communicator *comm)
{
    window made = {.communicator = comm->identity,
                   .creation = call->function->detail,
                   .exposed_to = TARC_NO_ID,
                   .accessing = TARC_NO_ID,
                   .epochs = EMPTY_REGISTRY};
    window *win = thing_register(&windows, KEY_AT(MPI_Win, call, ROLE_RESULT), &made, sizeof made,
                                 comm->identity, family_of(comm, "window"));
    if (!win)
        return NULL;
    if (win->identity->id == TARC_NO_ID)
        win->identity->id = tarc_define_rma_win(tracer.archive, &win->identity->key,
                                                tarc_string(tracer.archive, "MPI window"), comm->id,
                                                TARC_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    win->id = win->identity->id;
    return win;
}

static void record_window_wait(const mpi_call *call, const window *win, int peer)
{
    tarc_waits_for_fields wait =
        waiting_for(TARC_WAIT_REASON_WINDOW, win->communicator->id, peer, -1);
    record_wait(call, &wait);
}

void hook_new_window(mpi_call *call)
{
    communicator *comm = communicator_of(call);
    if (comm)
        record_collective_wait(call, comm->identity, call->function->detail);
    const window *win = succeeds(call) && comm ? take_on(call, comm) : NULL;
    if (!win || !call->writer)
        return;
    tarc_write_rma_collective_begin(call->writer, call->began);
    RECORD(call, rma_win_create, win->id);
    RECORD(call, rma_collective_end, win->creation, TARC_RMA_SYNC_LEVEL_PROCESS, win->id,
           TARC_NO_RANK, 0, 0);
}

/* A negative target means all of them. */
static void end_epochs(const mpi_call *call, window *win, int target)
{
    if (target >= 0) {
        uintptr_t id = (uintptr_t)registry_take(&win->epochs, KEY_OF(target));
        if (id)
            RECORD(call, rma_op_complete_non_blocking, win->id, id);
        return;
    }
    lock(&win->epochs.mutex);
    key_map ended = win->epochs.entries;
    win->epochs.entries = (key_map){0};
    unlock(&win->epochs.mutex);
    for (const map_entry *epoch = NULL; (epoch = key_map_next(&ended, epoch));)
        RECORD(call, rma_op_complete_non_blocking, win->id, epoch->number);
    key_map_free(&ended);
}

void hook_free_window(mpi_call *call)
{
    tarc_key handle = KEY_AT(MPI_Win, call, ROLE_WINDOW);
    window *win = registry_take(&windows, handle);
    if (!win) {
        proceed(call);
        return;
    }
    RECORD(call, rma_collective_begin);
    record_collective_wait(call, win->communicator, TARC_COLLECTIVE_OP_DESTROY_HANDLE);
    bool freed = succeeds(call);
    if (freed)
        RECORD(call, rma_win_destroy, win->id);
    RECORD(call, rma_collective_end,
           win->creation == TARC_COLLECTIVE_OP_CREATE_HANDLE
               ? TARC_COLLECTIVE_OP_DESTROY_HANDLE
               : TARC_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE,
           TARC_RMA_SYNC_LEVEL_PROCESS, win->id, TARC_NO_RANK, 0, 0);
    if (freed)
        key_map_free(&win->epochs.entries);
    thing_settle(&windows, handle, win, freed);
}

static window *window_of(const mpi_call *call)
{
    return registry_get(&windows, KEY_OF(HANDLE(MPI_Win, call, ROLE_WINDOW)));
}

static uint64_t epoch_id(window *win, int target)
{
    lock(&win->epochs.mutex);
    uint64_t id;
    if (!key_map_get(&win->epochs.entries, KEY_OF(target), &id))
        key_map_put(&win->epochs.entries, KEY_OF(target), id = new_operation_id());
    unlock(&win->epochs.mutex);
    return id;
}

/* The functions without counts move one element. */
static void record_atomic(const mpi_call *call, tarc_id win, uint32_t target, uint64_t id)
{
    unsigned kind = call->function->detail;
    bool is_single = !has(call, ROLE_COUNT);
    uint64_t sent = 0, received = 0;
    if (kind == TRANSFER_SWAP || HANDLE(MPI_Op, call, ROLE_OP) != MPI_NO_OP)
        sent = bytes_of(is_single ? 1 + (kind == TRANSFER_SWAP) : count_of(call, ROLE_COUNT),
                        HANDLE(MPI_Datatype, call, ROLE_TYPE));
    if (kind != TRANSFER_ACCUMULATE)
        received = is_single ? bytes_of(1, HANDLE(MPI_Datatype, call, ROLE_TYPE))
                             : data_bytes(call, ROLE_IN_COUNT, ROLE_IN_TYPE);
    static const uint8_t types[] = {[TRANSFER_ACCUMULATE] = TARC_RMA_ATOMIC_TYPE_ACCUMULATE,
                                    [TRANSFER_FETCH] = TARC_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
                                    [TRANSFER_SWAP] = TARC_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
    tarc_write_rma_atomic(call->writer, call->began, win, target, types[kind], sent, received, id);
}

static operation record_transfer(const mpi_call *call, window *win, int target)
{
    uint64_t id = has(call, ROLE_REQUEST) ? new_operation_id() : epoch_id(win, target);
    if (call->function->detail == TRANSFER_PUT)
        tarc_write_rma_put(call->writer, call->began, win->id, (uint32_t)target,
                           data_bytes(call, ROLE_COUNT, ROLE_TYPE), id);
    else if (call->function->detail == TRANSFER_GET)
        tarc_write_rma_get(call->writer, call->began, win->id, (uint32_t)target,
                           data_bytes(call, ROLE_IN_COUNT, ROLE_IN_TYPE), id);
    else
        record_atomic(call, win->id, (uint32_t)target, id);
    return (operation){.kind = OPERATION_TRANSFER,
                       .recorded = true,
                       .handle = win->id,
                       .id = id,
                       .wait =
                           waiting_for(TARC_WAIT_REASON_WINDOW, win->communicator->id, target, -1)};
}

void hook_transfer(mpi_call *call)
{
    if (!succeeds(call))
        return;
    window *win = window_of(call);
    int target = integer(call, ROLE_PEER);
    operation transfer = {.kind = OPERATION_NONE};
    if (win && target >= 0 && call->writer)
        transfer = record_transfer(call, win, target);
    if (has(call, ROLE_REQUEST))
        track_request(call, &transfer, 1);
}

static void record_lock(const mpi_call *call, const window *win, uint32_t target)
{
    bool is_exclusive = has(call, ROLE_MODE) && integer(call, ROLE_MODE) == MPI_LOCK_EXCLUSIVE;
    RECORD(call, rma_request_lock, win->id, target, 0,
           is_exclusive ? TARC_LOCK_EXCLUSIVE : TARC_LOCK_SHARED);
}

static void record_group_sync(const mpi_call *call, window *win)
{
    unsigned kind = call->function->detail;
    tarc_id *group = kind == SYNC_POST || kind == SYNC_WAIT ? &win->exposed_to : &win->accessing;
    bool opens = has(call, ROLE_GROUP);
    if (opens)
        *group = define_members(ranges_of(HANDLE(MPI_Group, call, ROLE_GROUP)), true).group;
    RECORD(call, rma_group_sync, opens ? TARC_RMA_SYNC_LEVEL_NONE : FULL_SYNC, win->id, *group);
}

static void record_synchronisation(const mpi_call *call, window *win, int target)
{
    unsigned kind = call->function->detail;
    const int *flag = pointer(call, ROLE_FLAG);
    if (kind == SYNC_FENCE || kind == SYNC_COMPLETE || kind == SYNC_UNLOCK || kind == SYNC_FLUSH)
        end_epochs(call, win, target);
    uint32_t remote = target < 0 ? TARC_NO_RANK : (uint32_t)target;
    if (kind == SYNC_LOCK)
        record_lock(call, win, remote);
    else if (kind == SYNC_UNLOCK)
        RECORD(call, rma_release_lock, win->id, remote, 0);
    else if (kind == SYNC_FLUSH || kind == SYNC_MEMORY)
        RECORD(call, rma_sync, win->id, remote, TARC_RMA_SYNC_TYPE_MEMORY);
    else if (kind != SYNC_FENCE && (!flag || *flag))
        record_group_sync(call, win);
}

void hook_synchronise(mpi_call *call)
{
    window *win = window_of(call);
    int target = has(call, ROLE_PEER) ? integer(call, ROLE_PEER) : -1;
    if (!win || (has(call, ROLE_PEER) && target < 0)) {
        proceed(call);
        return;
    }
    unsigned kind = call->function->detail;
    if (kind == SYNC_FENCE) {
        RECORD(call, rma_collective_begin);
        record_collective_wait(call, win->communicator, TARC_COLLECTIVE_OP_BARRIER);
    } else if (kind != SYNC_POST && kind != SYNC_MEMORY && !has(call, ROLE_FLAG)) {
        record_window_wait(call, win, target);
    }
    if (succeeds(call))
        record_synchronisation(call, win, target);
    if (kind == SYNC_FENCE)
        RECORD(call, rma_collective_end, TARC_COLLECTIVE_OP_BARRIER, FULL_SYNC, win->id,
               TARC_NO_RANK, 0, 0);
}
