#include "model_mpi.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(readability-*,misc-unused-parameters): the parameters are MPI's */

enum { RANKS_PER_HOST = 64, MOST_OBJECTS = 64, FIRST_COMM = 0x44000010, FIRST_GROUP = 0x48000010 };

/* The next two begin as Open MPI's ompi_proc_t and ompi_group_t do. */
typedef struct process {
    uint64_t list_item[5];
    uint32_t job, rank;
} process;

typedef struct group {
    uint64_t object[2];
    int size, own_rank, index;
    uintptr_t *processes;
    const member *members;
} group;

/* A build for debugging has a longer header on every object. */
typedef struct group_object {
    uint64_t debugging[3];
    group plain;
} group_object;

typedef struct communicator {
    group *local, *remote;
} communicator;

static group_object groups[MOST_OBJECTS];
static communicator communicators[MOST_OBJECTS], world, parents;
static int group_count, communicator_count, own_rank, is_debugging;
static MPI_Comm_delete_attr_function *at_finalize;

static void *allocate(int count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        err(1, "calloc");
    return memory;
}

/* Open MPI has objects only for the processes of its own host. */
static uintptr_t entry_of(member who)
{
    static process neighbours[RANKS_PER_HOST];
    uint32_t family = 0xbeef, job = (uint32_t)who.job + 1;
    if (who.job != OWN_JOB || who.rank / RANKS_PER_HOST != own_rank / RANKS_PER_HOST)
        return (uintptr_t)who.rank << 32 | family << 16 | job << 1 | 1;
    process *neighbour = &neighbours[who.rank % RANKS_PER_HOST];
    *neighbour = (process){.job = family << 16 | job, .rank = (uint32_t)who.rank};
    return (uintptr_t)neighbour;
}

static group *new_group(member_list list)
{
    if (list.count == 0)
        return NULL;
    group *made = &groups[group_count].plain;
    *made = (group){.size = list.count,
                    .own_rank = MPI_UNDEFINED,
                    .index = group_count++,
                    .processes = allocate(list.count, sizeof(uintptr_t)),
                    .members = list.at};
    for (int rank = 0; rank < list.count; rank++) {
        made->processes[rank] = entry_of(list.at[rank]);
        if (list.at[rank].job == OWN_JOB && list.at[rank].rank == own_rank)
            made->own_rank = rank;
    }
    return made;
}

void model_begin(int rank, member_list everyone, member_list spawners, int debugging)
{
    own_rank = rank;
    is_debugging = debugging;
    world.local = parents.local = new_group(everyone);
    parents.remote = new_group(spawners);
    communicators[communicator_count++] = parents;
}

void model_prepare(member_list local, member_list remote)
{
    communicators[communicator_count++] = (communicator){new_group(local), new_group(remote)};
}

static MPI_Comm comm_handle(int index)
{
    return (MPI_Comm)(intptr_t)(FIRST_COMM + index);
}

static communicator *comm_of(MPI_Comm handle)
{
    return handle == MPI_COMM_WORLD ? &world : &communicators[(intptr_t)handle - FIRST_COMM];
}

#define GIVE(place, value) (*(place) = (value), MPI_SUCCESS)
#define GIVE_PREPARED(place) GIVE(place, comm_handle(communicator_count - 1))

#ifdef OPEN_MPI
static MPI_Group group_handle(group *known)
{
    return is_debugging ? (MPI_Group)&groups[known->index] : (MPI_Group)known;
}

static group *group_of(MPI_Group handle)
{
    return is_debugging ? &((group_object *)handle)->plain : (group *)handle;
}

/* As ompi_group_translate_ranks(): a search from the start, for each rank. */
int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *found)
{
    const group *source = group_of(from), *target = group_of(to);
    for (int index = 0; index < count; index++) {
        int rank = 0;
        while (rank < target->size && target->processes[rank] != source->processes[ranks[index]])
            rank++;
        found[index] = rank < target->size ? rank : MPI_UNDEFINED;
    }
    return MPI_SUCCESS;
}

MPI_Fint PMPI_Group_c2f(MPI_Group handle)
{
    return group_of(handle)->index;
}
MPI_Fint PMPI_Comm_c2f(MPI_Comm handle)
{
    return (MPI_Fint)(intptr_t)handle;
}
MPI_Comm PMPI_Comm_f2c(MPI_Fint number)
{
    return (MPI_Comm)(intptr_t)number;
}

#define PREDEFINED(name) TARC_API char model_##name __asm__("ompi_" #name);
/* clang-format off */
PREDEFINED(mpi_byte) PREDEFINED(mpi_comm_null) PREDEFINED(mpi_comm_self) PREDEFINED(mpi_comm_world)
PREDEFINED(mpi_datatype_null) PREDEFINED(mpi_errors_return) PREDEFINED(mpi_group_null)
PREDEFINED(mpi_info_null) PREDEFINED(mpi_int) PREDEFINED(mpi_op_land) PREDEFINED(mpi_op_no_op)
PREDEFINED(request_null)
/* clang-format on */
#else
static MPI_Group group_handle(group *known)
{
    return FIRST_GROUP + known->index;
}

static group *group_of(MPI_Group handle)
{
    return &groups[handle - FIRST_GROUP].plain;
}

/* As MPICH 4.0's MPIR_Group_translate_ranks_impl(): a subtraction if the target is the world, and
 * otherwise a walk along the target in rising order, which starts again when it has gone too far.
 * Here such a target is a whole job. */
int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to,
                               int *found)
{
    const group *source = group_of(from), *target = group_of(to);
    int *by_rank = allocate(target->size, sizeof *by_rank);
    for (int rank = 0; target != world.local && rank < target->size; rank++)
        by_rank[target->members[rank].rank] = rank;
    volatile int walked = 0;
    for (int index = 0; index < count; index++) {
        member who = source->members[ranks[index]];
        int job = target->members[0].job;
        int place = who.job == job ? who.rank : who.job < job ? 0 : target->size;
        if (target != world.local)
            for (walked = place < walked ? 0 : walked; walked < place;)
                walked++;
        found[index] = who.job != job          ? MPI_UNDEFINED
                       : target == world.local ? place
                                               : by_rank[place];
        walked = walked == target->size ? 0 : walked;
    }
    free(by_rank);
    return MPI_SUCCESS;
}
#endif

                int PMPI_Get_library_version(char *text, int *length)
{
    const char *claimed = getenv("MODEL_MPI_VERSION");
    return GIVE(length, sprintf(text, "%s", claimed ? claimed : "A vendor's MPI"));
}

/* The ranks cannot talk, so those that are run join the archive one after another. */
tarc_status tarc_open_sized(const char *path, const tarc_options *options, size_t size,
                            tarc_archive **archive)
{
    __typeof__(tarc_open_sized) *real = dlsym(RTLD_NEXT, "tarc_open_sized");
    tarc_options alone = *options;
    alone.collective = NULL;
    alone.join = true;
    alone.rank = (uint32_t)own_rank;
    alone.size = (uint32_t)world.local->size;
    alone.job = alone.world = "model";
    return real(path, &alone, size, archive);
}

/* What the tracer on the other side of the latest spawn says of its processes. */
typedef struct introduction {
    tarc_key world;
    int64_t first, count, stride;
} introduction;

static const group *latest_remote(void)
{
    int index = communicator_count - 1;
    while (!communicators[index].remote)
        index--;
    return communicators[index].remote;
}

static int introduction_bytes(void)
{
    return latest_remote()->size * (int)sizeof(introduction);
}

static int introduce(introduction *ranges)
{
    const group *others = latest_remote();
    for (int rank = 0; rank < others->size; rank++)
        ranges[rank] = (introduction){
            {1, (uint64_t)others->members[rank].job}, others->members[rank].rank, 1, 1};
    return MPI_SUCCESS;
}

int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    return type == MPI_INT ? GIVE((int *)buffer, introduction_bytes()) : introduce(buffer);
}

static MPI_Status status_of(int source, int tag, int bytes)
{
#ifdef OPEN_MPI
    return (MPI_Status){.MPI_SOURCE = source, .MPI_TAG = tag, ._ucount = (size_t)bytes};
#else
    return (MPI_Status){.MPI_SOURCE = source, .MPI_TAG = tag, .count_lo = bytes};
#endif
}

int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    *status = status_of(source, tag, introduction_bytes());
    return GIVE(flag, 1);
}

int PMPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    return introduce(buffer);
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        *status = status_of(source, tag, count);
    return MPI_SUCCESS;
}

int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    communicators[communicator_count++] = *comm_of(comm);
    return GIVE_PREPARED(copy);
}

int PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                            MPI_Comm_delete_attr_function *delete, int *key, void *context)
{
    at_finalize = delete;
    return GIVE(key, 1);
}

/* clang-format off */
int MPI_Finalize(void) { return at_finalize ? at_finalize(MPI_COMM_SELF, 1, NULL, NULL) : 0; }
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) { return PMPI_Comm_dup(comm, copy); }
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *made) { return GIVE_PREPARED(made); }
int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm *made) { return GIVE_PREPARED(made); }
int MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm bridge, int other, int tag,
                         MPI_Comm *made) { return GIVE_PREPARED(made); }
int MPI_Comm_spawn(const char *command, char **arguments, int count, MPI_Info info, int root,
                   MPI_Comm comm, MPI_Comm *made, int *errors) { return GIVE_PREPARED(made); }
int PMPI_Initialized(int *flag) { return GIVE(flag, 1); }
int PMPI_Finalized(int *flag) { return GIVE(flag, 0); }
int PMPI_Query_thread(int *level) { return GIVE(level, MPI_THREAD_SINGLE); }
int PMPI_Comm_get_parent(MPI_Comm *comm) { return GIVE(comm, comm_handle(0)); }
int PMPI_Comm_rank(MPI_Comm comm, int *rank) { return GIVE(rank, comm_of(comm)->local->own_rank); }
int PMPI_Comm_size(MPI_Comm comm, int *size) { return GIVE(size, comm_of(comm)->local->size); }
int PMPI_Comm_test_inter(MPI_Comm comm, int *flag) { return GIVE(flag, !!comm_of(comm)->remote); }
int PMPI_Comm_group(MPI_Comm comm, MPI_Group *own) {
    return GIVE(own, group_handle(comm_of(comm)->local)); }
int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group *remote) {
    return GIVE(remote, group_handle(comm_of(comm)->remote)); }
int PMPI_Group_size(MPI_Group handle, int *size) { return GIVE(size, group_of(handle)->size); }
int PMPI_Group_rank(MPI_Group handle, int *rank) { return GIVE(rank, group_of(handle)->own_rank); }
int PMPI_Type_size_x(MPI_Datatype type, MPI_Count *size) { return GIVE(size, 1); }
int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status) { return GIVE(flag, 1); }
int PMPI_Iallreduce(const void *vote, void *verdict, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request) { return GIVE((int *)verdict, 1); }

#define DEFINE(name, result) TARC_API int model_##name(void) __asm__(#name); \
    int model_##name(void) { return result; }
#define IDLE(name) DEFINE(name, MPI_SUCCESS)
#define UNUSED(name) DEFINE(PMPI_##name, (errx(1, "the model has no MPI_" #name), 1))
IDLE(MPI_Init) IDLE(MPI_Send) IDLE(MPI_Win_create) IDLE(MPI_Win_post) IDLE(MPI_File_open)
IDLE(MPI_Alltoallv) IDLE(PMPI_Allreduce) IDLE(PMPI_Barrier) IDLE(PMPI_Comm_free)
IDLE(PMPI_Comm_free_keyval) IDLE(PMPI_Comm_set_attr) IDLE(PMPI_Comm_set_errhandler)
IDLE(PMPI_Comm_set_name) IDLE(PMPI_Group_free) IDLE(PMPI_Ibarrier) IDLE(PMPI_Isend) IDLE(PMPI_Send)
IDLE(PMPI_Wait)
UNUSED(Cartdim_get) UNUSED(Dist_graph_neighbors_count) UNUSED(Error_class) UNUSED(Error_string)
UNUSED(Get_elements_x) UNUSED(Graph_neighbors_count) UNUSED(Info_create) UNUSED(Info_dup)
UNUSED(Info_free) UNUSED(Info_get) UNUSED(Info_set) UNUSED(Request_get_status)
UNUSED(Get_count) UNUSED(Test_cancelled) UNUSED(Topo_test)
    /* clang-format on */
    /* NOLINTEND(readability-*,misc-unused-parameters) */
