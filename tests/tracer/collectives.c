/* Each collective on 3 ranks, with root 1. Where counts vary, rank R's is R + 1 integers. */
#include "scenarios.h"

static int out[64], in[64];
static const int counts[] = {1, 2, 3}, places[] = {0, 8, 16};

#if MPI_VERSION >= 4
#define PERSISTENT(name, ...)                                                                      \
    MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request);                                       \
    MPI_Start(&request);                                                                           \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
    MPI_Request_free(&request)
#else
#define PERSISTENT(name, ...)
#endif

#define EACH_FORM(name, immediate, ...)                                                            \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        MPI_##name(__VA_ARGS__);                                                                   \
        MPI_##immediate(__VA_ARGS__, &request);                                                    \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
        PERSISTENT(name, __VA_ARGS__);                                                             \
    } while (0)

static void rooted(void)
{
    /* What MPI ignores away from the root is invalid there. */
    MPI_Datatype at_root = rank == 1 ? MPI_INT : MPI_DATATYPE_NULL;
    const int *root_counts = rank == 1 ? counts : NULL;
    EACH_FORM(Bcast, Ibcast, in, 5, MPI_INT, 1, WORLD);
    EACH_FORM(Reduce, Ireduce, out, in, 5, MPI_INT, MPI_SUM, 1, WORLD);
    EACH_FORM(Gather, Igather, out, 2, MPI_INT, in, 2, at_root, 1, WORLD);
    EACH_FORM(Gatherv, Igatherv, out, rank + 1, MPI_INT, in, root_counts, places, at_root, 1,
              WORLD);
    EACH_FORM(Scatter, Iscatter, out, 2, at_root, in, 2, MPI_INT, 1, WORLD);
    EACH_FORM(Scatterv, Iscatterv, out, root_counts, places, at_root, in, rank + 1, MPI_INT, 1,
              WORLD);
}

static void unrooted(void)
{
    const int mine[] = {rank + 1, rank + 1, rank + 1}, bytes[] = {0, 32, 64};
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
    EACH_FORM(Barrier, Ibarrier, WORLD);
    EACH_FORM(Allreduce, Iallreduce, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    EACH_FORM(Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
    EACH_FORM(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    EACH_FORM(Alltoallv, Ialltoallv, out, mine, places, MPI_INT, in, counts, places, MPI_INT,
              WORLD);
    EACH_FORM(Alltoallw, Ialltoallw, out, mine, bytes, types, in, counts, bytes, types, WORLD);
    EACH_FORM(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Scan, Iscan, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Exscan, Iexscan, out, in, 5, MPI_INT, MPI_SUM, WORLD);
}

static void in_place(void)
{
    MPI_Datatype off_root = rank == 1 ? MPI_DATATYPE_NULL : MPI_INT;
    int count = rank == 1 ? 0 : rank + 1;
    MPI_Gatherv(rank == 1 ? MPI_IN_PLACE : out, count, off_root, in, counts, places, MPI_INT, 1,
                WORLD);
    MPI_Scatterv(out, counts, places, MPI_INT, rank == 1 ? MPI_IN_PLACE : in, count, off_root, 1,
                 WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
#if MPI_VERSION >= 4
    MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, (const MPI_Count[]){1, 2, 3},
                     (const MPI_Aint[]){0, 8, 16}, MPI_INT, WORLD);
#endif
}

/* Rank 0 sends to both others. */
static void neighbours(void)
{
    MPI_Comm star;
    const int ones[] = {1, 1}, sizes[] = {2, 3};
    MPI_Dist_graph_create_adjacent(WORLD, rank != 0, (const int[]){0}, ones, rank == 0 ? 2 : 0,
                                   (const int[]){1, 2}, ones, MPI_INFO_NULL, 0, &star);
    EACH_FORM(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, star);
    EACH_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, out, sizes, places, MPI_INT, in,
              &counts[rank], places, MPI_INT, star);
    MPI_Comm_free(&star);
}

void collectives(void)
{
    rooted();
    unrooted();
    in_place();
    neighbours();
}

/* On three ranks, of which the last is the other group. */
void roots_between_groups(void)
{
    MPI_Comm side, across;
    MPI_Request request;
    int in[2], out = 0, root = rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 1;
    MPI_Comm_split(WORLD, rank < 2, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 5, &across);
    MPI_Bcast(&out, 1, MPI_INT, root, across);
    MPI_Gather(&out, 1, MPI_INT, in, 1, MPI_INT, root, across);
    MPI_Ireduce(&out, in, 1, MPI_INT, MPI_SUM, root, across, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(across, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
