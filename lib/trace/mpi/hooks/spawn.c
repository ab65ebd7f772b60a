/* The first child speaks first. The first parent answers only if it has heard, so nothing is ever
 * sent to an untraced child, whose own receives could match it. */
#include "spawn.h"
#include "members.h"

#include <stdio.h>
#include <string.h>

enum { INTRODUCTION_TAG = 32767 }; /* the greatest that every MPI has */

/* Adds a line to Open MPI's "env" hint, if it fits. */
static void pass_variable(MPI_Info info, const char *name)
{
    char lines[MPI_MAX_INFO_VAL] = "";
    int found = 0;
    PMPI_Info_get(info, "env", sizeof lines - 1, lines, &found);
    size_t used = found ? strlen(lines) : 0, room = sizeof lines - 1 - used;
    const char *value = getenv(name);
    if (value &&
        (size_t)snprintf(lines + used, room, "%s%s=%s", used ? "\n" : "", name, value) < room)
        PMPI_Info_set(info, "env", lines);
}

static MPI_Info with_tracer(MPI_Info given)
{
    MPI_Info info;
    if ((given == MPI_INFO_NULL ? PMPI_Info_create(&info) : PMPI_Info_dup(given, &info)) !=
        MPI_SUCCESS)
        return MPI_INFO_NULL;
    pass_variable(info, "LD_PRELOAD");
    pass_variable(info, "ASAN_OPTIONS");
    pass_variable(info, "LD_LIBRARY_PATH");
    return info;
}

/* Workers get mpirun's environment, which lacks the tracer if `tarc run` came after mpirun. */
bool spawn_succeeds(mpi_call *call, int own_rank)
{
    bool is_multiple = has(call, ROLE_LENGTH);
    int count = is_multiple ? integer(call, ROLE_LENGTH) : 1;
    MPI_Info single = HANDLE(MPI_Info, call, ROLE_INFO);
    const MPI_Info *given = is_multiple ? pointer(call, ROLE_INFO) : &single;
    bool is_needed = getenv(SPAWN_PREFIX "TARC_OUTPUT") && integer(call, ROLE_ROOT) == own_rank;
    MPI_Info *infos = is_needed && given && count > 0 ? calloc((size_t)count, sizeof *infos) : NULL;
    if (!infos)
        return succeeds(call);
    for (int index = 0; index < count; index++)
        infos[index] = with_tracer(given[index]);
    replace_argument(call, ROLE_INFO, is_multiple ? infos : (void *)(uintptr_t)infos[0]);
    bool spawned = succeeds(call);
    for (int index = 0; index < count; index++)
        if (infos[index] != MPI_INFO_NULL)
            PMPI_Info_free(&infos[index]);
    free(infos);
    return spawned;
}

static void introduce_own_side(MPI_Comm both_sides)
{
    MPI_Group group;
    PMPI_Comm_group(both_sides, &group);
    range_list list = ranges_of(group);
    PMPI_Send(list.at, (int)(list.count * sizeof *list.at), MPI_BYTE, 0, INTRODUCTION_TAG,
              both_sides);
    free(list.at);
    PMPI_Group_free(&group);
}

/* The size of the other side's introduction, or -1 if none came in time. */
static int await_introduction(MPI_Comm both_sides)
{
    uint64_t began = monotonic_nanoseconds();
    MPI_Status status;
    int arrived = 0;
    while (PMPI_Iprobe(0, INTRODUCTION_TAG, both_sides, &arrived, &status) == MPI_SUCCESS &&
           !arrived && monotonic_nanoseconds() - began < tracer.deadline)
        sleep_microseconds(200);
    if (arrived)
        return (int)status_bytes(&status);
    warn_here("the other side of a spawn did not answer in %.3g s, so it seems to be untraced; "
              "with `tarc run --independent` nothing waits for it",
              (double)tracer.deadline / 1e9);
    return -1;
}

static void learn_other_side(MPI_Comm own_side, MPI_Comm both_sides, bool answers)
{
    int rank, bytes = -1;
    PMPI_Comm_rank(own_side, &rank);
    if (rank == 0)
        bytes = await_introduction(both_sides);
    PMPI_Bcast(&bytes, 1, MPI_INT, 0, own_side);
    if (bytes < 0)
        return;
    range_list list = {malloc((size_t)bytes + 1), (size_t)bytes / sizeof(rank_range), 0};
    int all_have_room = list.at != NULL;
    PMPI_Allreduce(MPI_IN_PLACE, &all_have_room, 1, MPI_INT, MPI_LAND, own_side);
    if (all_have_room) {
        if (rank == 0)
            PMPI_Recv(list.at, bytes, MPI_BYTE, 0, INTRODUCTION_TAG, both_sides, MPI_STATUS_IGNORE);
        if (rank == 0 && answers)
            introduce_own_side(both_sides);
        PMPI_Bcast(list.at, bytes, MPI_BYTE, 0, own_side);
        MPI_Group others;
        PMPI_Comm_remote_group(both_sides, &others);
        members_learn(others, list);
    } else {
        free(list.at);
    }
}

void meet_children(MPI_Comm spawners, MPI_Comm children)
{
    if (!tracer.independent)
        learn_other_side(spawners, children, true);
}

void meet_parents(MPI_Comm parents)
{
    if (tracer.independent)
        return;
    if (tarc_about(tracer.archive)->rank == 0)
        introduce_own_side(parents);
    learn_other_side(MPI_COMM_WORLD, parents, false);
}
