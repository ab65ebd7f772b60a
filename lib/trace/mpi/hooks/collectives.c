/* Collectives. A rank has sent the data in its send buffer and received that in its receive
 * buffer, its own share included, and the same with MPI_IN_PLACE. Arguments that MPI ignores on
 * this rank may hold anything, and are not looked at. */
#include "communicators.h"
#include "requests.h"

typedef struct direction {
    role buffer, count, counts, type, types;
} direction;

static const direction outgoing = {ROLE_BUFFER, ROLE_COUNT, ROLE_COUNTS, ROLE_TYPE, ROLE_TYPES};
static const direction incoming = {ROLE_IN_BUFFER, ROLE_IN_COUNT, ROLE_IN_COUNTS, ROLE_IN_TYPE,
                                   ROLE_IN_TYPES};

typedef struct volume {
    uint64_t sent, received;
} volume;

/* The bytes of `blocks` blocks of a buffer, from the block of peer `first`. */
static uint64_t block_bytes(const mpi_call *call, const direction *way, int first, int blocks)
{
    if (has(call, way->count))
        return (uint64_t)blocks * data_bytes(call, way->count, way->type);
    const void *counts = pointer(call, way->counts);
    const MPI_Datatype *types = pointer(call, way->types);
    uint64_t bytes = 0;
    int64_t elements = 0;
    for (int peer = first; counts && peer < first + blocks; peer++) {
        int64_t count = is(call, FUNCTION_LARGE) ? ((const MPI_Count *)counts)[peer]
                                                 : ((const int *)counts)[peer];
        if (types)
            bytes += bytes_of(count, types[peer]);
        else
            elements += count;
    }
    return bytes + bytes_of(elements, HANDLE(MPI_Datatype, call, way->type));
}

static bool is_in_place(const mpi_call *call, const direction *way)
{
    return has(call, way->buffer) && pointer(call, way->buffer) == MPI_IN_PLACE;
}

/* This rank's single block. In place, it lies in the other buffer. */
static uint64_t own_block(const mpi_call *call, const communicator *comm, const direction *way)
{
    if (is_in_place(call, way))
        return block_bytes(call, way == &outgoing ? &incoming : &outgoing, comm->rank, 1);
    return block_bytes(call, way, 0, 1);
}

static volume rooted_volume(const mpi_call *call, const communicator *comm)
{
    int root = integer(call, ROLE_ROOT);
    bool is_root = root == (comm->is_inter ? MPI_ROOT : comm->rank);
    bool has_share = !comm->is_inter || root >= 0;
    switch (call->function->detail) {
    case TARC_COLLECTIVE_OP_BCAST: {
        uint64_t bytes = is_root || has_share ? own_block(call, comm, &outgoing) : 0;
        return is_root ? (volume){.sent = bytes} : (volume){.received = bytes};
    }
    case TARC_COLLECTIVE_OP_REDUCE: {
        uint64_t bytes = is_root || has_share ? own_block(call, comm, &outgoing) : 0;
        return (volume){has_share ? bytes : 0, is_root ? bytes : 0};
    }
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
        return (volume){has_share ? own_block(call, comm, &outgoing) : 0,
                        is_root ? block_bytes(call, &incoming, 0, comm->peers) : 0};
    default:
        return (volume){is_root ? block_bytes(call, &outgoing, 0, comm->peers) : 0,
                        has_share ? own_block(call, comm, &incoming) : 0};
    }
}

typedef struct degrees {
    int in, out;
} degrees;

static degrees count_neighbours(MPI_Comm handle, int rank)
{
    int topology = MPI_UNDEFINED, in = 0, out = 0, weighted;
    PMPI_Topo_test(handle, &topology);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(handle, &in);
        out = in *= 2;
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(handle, rank, &in);
        out = in;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(handle, &in, &out, &weighted);
    }
    return (degrees){in, out};
}

static volume exchanged_volume(const mpi_call *call, const communicator *comm, bool one_block_out)
{
    degrees peers = {comm->peers, comm->peers};
    if (is(call, FUNCTION_NEIGHBOURS))
        peers = count_neighbours(HANDLE(MPI_Comm, call, ROLE_COMM), comm->rank);
    uint64_t received = block_bytes(call, &incoming, 0, peers.in);
    if (one_block_out)
        return (volume){peers.out > 0 ? own_block(call, comm, &outgoing) : 0, received};
    if (is_in_place(call, &outgoing))
        return (volume){received, received};
    return (volume){block_bytes(call, &outgoing, 0, peers.out), received};
}

static volume volume_of(const mpi_call *call, const communicator *comm)
{
    if (has(call, ROLE_ROOT))
        return rooted_volume(call, comm);
    switch (call->function->detail) {
    case TARC_COLLECTIVE_OP_BARRIER:
        return (volume){0};
    case TARC_COLLECTIVE_OP_ALLGATHER:
    case TARC_COLLECTIVE_OP_ALLGATHERV:
        return exchanged_volume(call, comm, true);
    case TARC_COLLECTIVE_OP_ALLTOALL:
    case TARC_COLLECTIVE_OP_ALLTOALLV:
    case TARC_COLLECTIVE_OP_ALLTOALLW:
        return exchanged_volume(call, comm, false);
    case TARC_COLLECTIVE_OP_REDUCE_SCATTER:
    case TARC_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return (volume){block_bytes(call, &outgoing, 0, comm->size),
                        block_bytes(call, &outgoing, comm->rank, 1)};
    default: {
        uint64_t bytes = own_block(call, comm, &outgoing);
        bool gets_nothing = call->function->detail == TARC_COLLECTIVE_OP_EXSCAN && comm->rank == 0;
        return (volume){bytes, gets_nothing ? 0 : bytes};
    }
    }
}

static uint32_t recorded_root(const mpi_call *call, const communicator *comm)
{
    if (!has(call, ROLE_ROOT))
        return TARC_NO_RANK;
    int root = integer(call, ROLE_ROOT);
    if (comm->is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL))
        return root == MPI_ROOT ? TARC_ROOT_SELF : TARC_ROOT_THIS_GROUP;
    return root < 0 ? TARC_NO_RANK : (uint32_t)root;
}

/* Sizes are asked for afterwards, when MPI has found the arguments good. */
void hook_collective(mpi_call *call)
{
    communicator *comm = communicator_of(call);
    if (!comm) {
        proceed(call);
        return;
    }
    int root = has(call, ROLE_ROOT) ? integer(call, ROLE_ROOT) : -1;
    tarc_waits_for_fields wait = next_collective(comm->identity, call->function->detail, root);
    if (has(call, ROLE_REQUEST)) {
        if (!succeeds(call))
            return;
        volume moved = volume_of(call, comm);
        track_request(call,
                      &(operation){.kind = OPERATION_COLLECTIVE,
                                   .root = recorded_root(call, comm),
                                   .sent = moved.sent,
                                   .received = moved.received,
                                   .wait = wait},
                      1);
        return;
    }
    RECORD(call, mpi_collective_begin);
    RECORD_WAIT(call, &wait);
    volume moved = succeeds(call) && call->writer ? volume_of(call, comm) : (volume){0};
    RECORD(call, mpi_collective_end, wait.collective_op, wait.communicator,
           recorded_root(call, comm), moved.sent, moved.received);
}
