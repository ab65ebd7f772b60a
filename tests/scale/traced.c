/* Usage: traced RANK RANKS plain|debugging
 *
 * One rank of a large job on the model of an MPI, linked with the tracer. The job was spawned by as
 * many processes, and spawns as many. Prints the name of each step, which callgrind can count from
 * step_begins() to step_ends(). On the way, the last rank sends three messages to the first. */
#include "model_mpi.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;

__attribute__((noinline)) void step_begins(const char *name)
{
    puts(name);
}

__attribute__((noinline)) void step_ends(void)
{
    (void)fflush(stdout);
}

#define STEP(name, calls) (step_begins(name), (calls), step_ends())

/* The model keeps the lists until the end. */
static member *room_for(int count)
{
    static member *lists[32];
    static size_t used;
    if (used == sizeof lists / sizeof *lists ||
        !(lists[used] = calloc((size_t)count, sizeof **lists)))
        errx(1, "no room for a list");
    return lists[used++];
}

static member_list in_order(int job, int first, int count)
{
    member *members = room_for(count);
    for (int index = 0; index < count; index++)
        members[index] = (member){job, first + index};
    return (member_list){members, count};
}

static member_list shuffled(member_list list)
{
    unsigned short seed[3] = {1, 2, 3};
    member *members = room_for(list.count);
    for (int index = 0; index < list.count; index++) {
        long other = nrand48(seed) % (index + 1);
        members[index] = members[other];
        members[other] = list.at[index];
    }
    return (member_list){members, list.count};
}

static member_list joined(member_list low, member_list high)
{
    member *members = room_for(low.count + high.count);
    memcpy(members, low.at, (size_t)low.count * sizeof *members);
    memcpy(members + low.count, high.at, (size_t)high.count * sizeof *members);
    return (member_list){members, low.count + high.count};
}

static int place_of(member_list list, int world_rank)
{
    int place = 0;
    while (list.at[place].job != OWN_JOB || list.at[place].rank != world_rank)
        place++;
    return place;
}

static void pass_message(MPI_Comm comm, member_list peers)
{
    char byte = 0;
    if (rank == size - 1)
        MPI_Send(&byte, 1, MPI_BYTE, place_of(peers, 0), 0, comm);
    else if (rank == 0)
        MPI_Recv(&byte, 1, MPI_BYTE, place_of(peers, size - 1), 0, comm, MPI_STATUS_IGNORE);
}

static void use_halves(void)
{
    int half = size / 2;
    member_list halves[] = {in_order(OWN_JOB, 0, half), in_order(OWN_JOB, half, size - half)};
    member_list own = halves[rank >= half], others = shuffled(halves[rank < half]);
    MPI_Comm comm, across;
    model_prepare(own, (member_list){0});
    STEP("split in halves", MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm));
    model_prepare(shuffled(own), others);
    STEP("intercommunicator", MPI_Intercomm_create(comm, 0, MPI_COMM_WORLD, 0, 0, &across));
    pass_message(across, others);
}

static void use_shuffled(member_list world)
{
    member_list members = shuffled(world);
    MPI_Comm comm, copy;
    model_prepare(members, (member_list){0});
    STEP("split in random order", MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm));
    STEP("dup", MPI_Comm_dup(comm, &copy));
    pass_message(copy, members);

    int *zeros = (int *)room_for(size);
    STEP("all-to-all",
         MPI_Alltoallv(NULL, zeros, zeros, MPI_BYTE, NULL, zeros, zeros, MPI_BYTE, comm));

    MPI_Win window = (MPI_Win)1;
    MPI_File file = (MPI_File)1;
    MPI_Group everyone;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    STEP("window, exposed to all", (MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, comm, &window),
                                    MPI_Win_post(everyone, 0, window)));
    STEP("file", MPI_File_open(comm, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
}

static void use_children(member_list world)
{
    member_list children = in_order(CHILD_JOB, 0, size), all = joined(children, world);
    MPI_Comm across, merged;
    model_prepare(world, children);
    STEP("spawn",
         MPI_Comm_spawn("child", NULL, size, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &across, NULL));
    model_prepare(all, (member_list){0});
    STEP("merge with the spawned", MPI_Intercomm_merge(across, 1, &merged));
    pass_message(merged, all);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: traced RANK RANKS plain|debugging");
    rank = (int)strtol(argv[1], NULL, 10);
    size = (int)strtol(argv[2], NULL, 10);
    if (size < 2 || rank < 0 || rank >= size)
        errx(2, "there must be two ranks or more, and this must be one of them");
    member_list world = in_order(OWN_JOB, 0, size);
    model_begin(rank, world, shuffled(in_order(PARENT_JOB, 0, size)),
                strcmp(argv[3], "debugging") == 0);
    STEP("MPI_Init", MPI_Init(&argc, &argv));
    use_halves();
    use_shuffled(world);
    use_children(world);
    STEP("MPI_Finalize", MPI_Finalize());
    return 0;
}
