#include "communicators.h"
#include "requests.h"
#include "spawn.h"

#include <string.h>

communicator world_communicator;
static registry communicators = EMPTY_REGISTRY;

/* How a communicator came about. */
typedef struct origin {
    const communicator *parent; /* if all members have it in common */
    const char *name;
    bool is_copy;
    bool is_seen;         /* by the tracer of every member */
    const char *text_tag; /* or NULL; this and the next tell apart creations that threads make at
                             the same time */
    uint8_t tag;
} origin;

/* The one that the thread is freeing. Its attributes' callbacks may still use it. */
static _Thread_local struct departure {
    tarc_key handle;
    communicator *comm;
} departing;

static void describe(MPI_Comm handle, communicator *comm, bool is_seen)
{
    bool in_full = !is_seen;
    int is_inter = 0;
    PMPI_Comm_test_inter(handle, &is_inter);
    comm->is_inter = is_inter;
    PMPI_Comm_rank(handle, &comm->rank);
    for (int side = 0; side <= comm->is_inter; side++) {
        MPI_Group group = MPI_GROUP_NULL;
        if ((side ? PMPI_Comm_remote_group : PMPI_Comm_group)(handle, &group) != MPI_SUCCESS)
            continue;
        range_list list = ranges_of(group);
        in_full = in_full || (side == 0 && is_among_first(list));
        comm->sides[side] = define_members(list, in_full);
        PMPI_Group_size(group, &comm->peers);
        comm->size = side ? comm->size : comm->peers;
        PMPI_Group_free(&group);
    }
}

/* Both sides of an intercommunicator must put the two in the same order. */
static int first_side(const communicator *comm)
{
    return comm->is_inter && comm->sides[1].key.low < comm->sides[0].key.low;
}

tarc_key family_of(const communicator *comm, const char *kind)
{
    int first = first_side(comm);
    tarc_key key = tarc_key_derive(comm->sides[first].key, kind, strlen(kind));
    return tarc_key_derive(key, &comm->sides[!first].key, sizeof key);
}

static tarc_id define(const communicator *comm, const origin *made)
{
    tarc_archive *archive = tracer.archive;
    const tarc_key *key = &comm->identity->key;
    tarc_id name = tarc_string(archive, made->name);
    int first = first_side(comm);
    if (comm->is_inter)
        return tarc_define_inter_comm(archive, key, name, comm->sides[first].group,
                                      comm->sides[!first].group, TARC_NO_ID, TARC_COMM_FLAG_NONE);
    /* OTF2 wants a parent to be an intracommunicator. */
    tarc_id parent = made->parent && !made->parent->is_inter ? made->parent->id : TARC_NO_ID;
    return tarc_define_comm(archive, key, name, comm->sides[0].group, parent, TARC_COMM_FLAG_NONE);
}

/* A copy is not asked about: that of MPI_Comm_idup cannot be used yet. */
static communicator *take_on(MPI_Comm handle, const origin *made)
{
    tarc_key key = KEY_OF(handle);
    thing_settle(&communicators, key, registry_take(&communicators, key), true);
    communicator described = {0};
    if (made->is_copy && made->parent)
        described = *made->parent;
    else
        describe(handle, &described, made->is_seen);
    tarc_key family =
        tarc_key_derive(family_of(&described, made->name), &made->tag, sizeof made->tag);
    if (made->text_tag)
        family = tarc_key_derive(family, made->text_tag, strlen(made->text_tag));
    communicator *comm = thing_register(&communicators, key, &described, sizeof described,
                                        made->parent ? made->parent->identity : NULL, family);
    if (!comm)
        return NULL;
    if (comm->identity->id == TARC_NO_ID)
        comm->identity->id = define(comm, made);
    comm->id = comm->identity->id;
    return comm;
}

communicator *find_communicator(MPI_Comm handle, bool takes_on)
{
    static pthread_mutex_t adoption_lock = PTHREAD_MUTEX_INITIALIZER;
    communicator *comm = registry_get(&communicators, KEY_OF(handle));
    if (comm || !handle || handle == MPI_COMM_NULL)
        return comm;
    if (!takes_on)
        return same_key(departing.handle, KEY_OF(handle)) ? departing.comm : NULL;
    lock(&adoption_lock);
    comm = registry_get(&communicators, KEY_OF(handle));
    if (!comm)
        comm = take_on(
            handle, &(origin){.name = handle == MPI_COMM_SELF ? "MPI_COMM_SELF" : "communicator"});
    unlock(&adoption_lock);
    return comm;
}

/* Until the program names it, a communicator is called after the function that made it. */
static origin origin_of(const mpi_call *call, const communicator *parent)
{
    unsigned kind = call->function->detail;
    if (kind == ORIGIN_SPAWN)
        return (origin){.name = "MPI_Comm_spawn", .is_seen = !tracer.independent};
    bool is_connection = kind == ORIGIN_TWO_SIDES && has(call, ROLE_TEXT);
    return (origin){.parent = kind == ORIGIN_TWO_SIDES ? NULL : parent,
                    .name = is_connection ? "MPI_Comm_connect" : call->function->name,
                    .is_copy = kind == ORIGIN_COPY,
                    .is_seen = !tracer.independent,
                    .text_tag = kind == ORIGIN_MEMBERS ? pointer(call, ROLE_TEXT) : NULL,
                    .tag = (uint8_t)integer(call, ROLE_TAG)};
}

/* It is described by what the archive knows, since with sessions MPI may have none. */
void communicators_begin(MPI_Group world)
{
    static identity world_identity;
    const tarc_archive_info *about = tarc_about(tracer.archive);
    members_begin(world);
    world_identity = (identity){.key = about->world, .lives = 1, .scope = &world_identity};
    world_communicator.identity = &world_identity;
    world_communicator.id = world_identity.id = tarc_world(tracer.archive);
    world_communicator.rank = (int)about->rank;
    world_communicator.size = world_communicator.peers = (int)about->size;
    world_communicator.sides[0] = define_members(ranges_of(world), true);
}

void communicators_meet_parents(void)
{
    MPI_Comm parents = MPI_COMM_NULL;
    PMPI_Comm_get_parent(&parents);
    if (parents != MPI_COMM_NULL) {
        meet_parents(parents);
        take_on(parents, &(origin){.name = "MPI_Comm_spawn", .is_seen = !tracer.independent});
    }
}

static void take_on_result(mpi_call *call, const communicator *parent)
{
    MPI_Comm handle = *(MPI_Comm *)pointer(call, ROLE_RESULT);
    if (handle == MPI_COMM_NULL)
        return;
    if (call->function->detail == ORIGIN_SPAWN)
        meet_children(HANDLE(MPI_Comm, call, ROLE_COMM), handle);
    origin made = origin_of(call, parent);
    take_on(handle, &made);
}

void hook_new_comm(mpi_call *call)
{
    communicator *parent = communicator_of(call);
    if (!parent || call->function->detail == ORIGIN_MEMBERS) {
        if (succeeds(call))
            take_on_result(call, parent);
        return;
    }
    tarc_waits_for_fields wait =
        next_collective(parent->identity, TARC_COLLECTIVE_OP_CREATE_HANDLE, -1);
    if (has(call, ROLE_REQUEST)) {
        if (!succeeds(call))
            return;
        take_on_result(call, parent);
        track_request(
            call, &(operation){.kind = OPERATION_COLLECTIVE, .root = TARC_NO_RANK, .wait = wait},
            1);
        return;
    }
    RECORD(call, mpi_collective_begin);
    record_wait(call, &wait);
    if (call->function->detail == ORIGIN_SPAWN ? spawn_succeeds(call, parent->rank)
                                               : succeeds(call))
        take_on_result(call, parent);
    RECORD(call, mpi_collective_end, wait.collective_op, wait.communicator, TARC_NO_RANK, 0, 0);
}

static void end_departure(const struct departure *outer)
{
    departing = *outer;
}

void hook_free_comm(mpi_call *call)
{
    tarc_key handle = KEY_AT(MPI_Comm, call, ROLE_COMM);
    communicator *comm = registry_take(&communicators, handle);
    if (!comm) {
        proceed(call);
        return;
    }
    tarc_waits_for_fields wait =
        next_collective(comm->identity, TARC_COLLECTIVE_OP_DESTROY_HANDLE, -1);
    RECORD(call, mpi_collective_begin);
    record_wait(call, &wait);
    __attribute__((cleanup(end_departure), unused)) struct departure outer = departing;
    departing = (struct departure){handle, comm};
    thing_settle(&communicators, handle, comm, succeeds(call));
    RECORD(call, mpi_collective_end, wait.collective_op, wait.communicator, TARC_NO_RANK, 0, 0);
}

void hook_name_comm(mpi_call *call)
{
    const communicator *comm = succeeds(call) ? communicator_of(call) : NULL;
    if (comm)
        tarc_define_comm_name(tracer.archive, comm->id,
                              tarc_string(tracer.archive, pointer(call, ROLE_TEXT)));
}
