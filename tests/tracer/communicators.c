#include "scenarios.h"

#include <sys/resource.h>

/* Names it, and sends one message from each rank to the next, or to the other side. */
static void use(MPI_Comm comm, const char *name)
{
    int me, count, is_inter, value = 0;
    if (comm == MPI_COMM_NULL)
        return;
    if (name)
        MPI_Comm_set_name(comm, name);
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &count);
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, is_inter ? me : (me + 1) % count, 0, MPI_ANY_SOURCE, 0,
                         comm, MPI_STATUS_IGNORE);
}

static int free_attached(MPI_Comm comm, int key, void *attached, void *context)
{
    (void)comm, (void)key, (void)context;
    return MPI_Comm_free(attached);
}

/* As libraries do: an inner communicator that is freed by the outer one's attribute. */
static void freed_in_a_callback(void)
{
    MPI_Comm outer, inner, later[2];
    int key;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(outer, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attached, &key, NULL);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
    for (int index = 0; index < 2; index++) { /* out of the tracer's sight, on the freed handles */
        PMPI_Comm_split(WORLD, rank / 2, 0, &later[index]);
        use(later[index], "unseen");
    }
}

/* On 4 ranks. */
void communicators(void)
{
    MPI_Comm halves, comm, inter, grid;
    MPI_Group world_group, group;
    MPI_Request request;
    use(MPI_COMM_SELF, NULL);
    MPI_Comm_split(WORLD, rank % 2, -rank, &halves);
    use(halves, "halves");
    MPI_Comm_dup(WORLD, &comm);
    use(comm, NULL);
    MPI_Comm_idup(halves, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use(comm, "idup");

    MPI_Comm_group(WORLD, &world_group);
    MPI_Group_incl(world_group, 3, (const int[]){3, 0, 1}, &group);
    MPI_Comm_create(WORLD, group, &comm);
    use(comm, "created");
    if (rank != 2) {
        MPI_Comm_create_group(WORLD, group, 5, &comm);
        use(comm, "by members");
    }
    MPI_Cart_create(WORLD, 2, (const int[]){2, 2}, (const int[]){0, 0}, 0, &grid);
    MPI_Cart_sub(grid, (const int[]){0, 1}, &comm);
    use(comm, "rows");

    MPI_Intercomm_create(halves, 0, WORLD, rank % 2 ? 2 : 3, 9, &inter);
    use(inter, "inter");
    MPI_Bcast(&size, 1, MPI_INT, rank % 2 ? 0 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Comm_dup(inter, &comm);
    use(comm, "inter copy");
    MPI_Intercomm_merge(inter, rank % 2, &comm);
    use(comm, "merged");
    freed_in_a_callback();
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Makes and frees so many communicators: siblings, their children, and a chain of copies. One
 * sibling lives throughout, and the ranks free at different moments. Prints the growth of memory
 * over the last three quarters. */
void churn(void)
{
    long rounds = number_argument(2) / 3, settled = 0;
    MPI_Comm lasting, chain, sibling = MPI_COMM_NULL, next, child;
    MPI_Comm_dup(WORLD, &lasting);
    MPI_Comm_dup(WORLD, &chain);
    for (long round = 0; round < rounds; round++) {
        if (rank == 0 && sibling != MPI_COMM_NULL)
            MPI_Comm_free(&sibling);
        MPI_Comm_dup(WORLD, &next);
        if (sibling != MPI_COMM_NULL)
            MPI_Comm_free(&sibling);
        sibling = next;
        MPI_Comm_split(sibling, 0, -rank, &child);
        use(child, NULL);
        MPI_Comm_free(&child);
        MPI_Comm_dup(chain, &next);
        MPI_Comm_free(&chain);
        chain = next;
        use(chain, NULL);
        settled = round <= rounds / 4 ? peak_kibibytes() : settled;
    }
    use(lasting, NULL);
    if (rank == 0)
        printf("grew by %ld KiB\n", peak_kibibytes() - settled);
}

static void work_with_other_side(MPI_Comm inter, int is_child)
{
    MPI_Comm merged, reversed;
    use(inter, NULL);
    MPI_Intercomm_merge(inter, is_child, &merged);
    use(merged, "merged");
    MPI_Comm_split(merged, 0, -(2 * is_child + rank), &reversed);
    use(reversed, "reversed");
    MPI_Comm_free(&reversed);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
}

/* Two ranks start two more, twice. */
void spawn(void)
{
    for (int round = 0; round < 2; round++) {
        MPI_Comm children;
        MPI_Comm_spawn(arguments[0], (char *[]){"spawned", NULL}, 2, MPI_INFO_NULL, round, WORLD,
                       &children, MPI_ERRCODES_IGNORE);
        work_with_other_side(children, 0);
    }
}

void spawned(void)
{
    MPI_Comm parents;
    MPI_Comm_get_parent(&parents);
    work_with_other_side(parents, 1);
}

void failed_spawn(void)
{
    MPI_Comm children;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_spawn(arguments[0], MPI_ARGV_NULL, -1, MPI_INFO_NULL, 0, WORLD, &children,
                              MPI_ERRCODES_IGNORE);
    CHECK(code != MPI_SUCCESS);
    MPI_Error_class(code, &code);
    printf("error %d\n", code);
}
