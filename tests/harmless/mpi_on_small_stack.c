/* Usage: mpi_on_small_stack. For each group of calls, each rank prints the bytes of stack that they
 * use by their PMPI_ names, which are not recorded, and then by their own. */
#include "small_stack.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

enum { ROOMY_STACK = 1 << 20, MANY = 100 };

static bool is_rehearsal;
static int rank, value, values[MANY];

#define CALL(name, ...) (is_rehearsal ? PMPI_##name : MPI_##name)(__VA_ARGS__)

static void messages(void)
{
    static MPI_Request requests[MANY];
    for (int step = 0; step < (is_rehearsal ? 100 : 20000); step++) {
        CALL(Irecv, &values[0], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
        CALL(Test, &requests[0], &values[1], MPI_STATUS_IGNORE);
        CALL(Send, &value, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        CALL(Wait, &requests[0], MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < MANY; i += 2) {
        CALL(Irecv, &values[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
        CALL(Isend, &value, 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i + 1]);
    }
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    CALL(Waitall, MANY, requests, ignored);
}

static void collectives(void)
{
    CALL(Barrier, MPI_COMM_WORLD);
    CALL(Bcast, &value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CALL(Allreduce, &value, values, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void communicators(void)
{
    MPI_Comm copy, half;
    CALL(Comm_dup, MPI_COMM_WORLD, &copy);
    CALL(Comm_split, copy, rank, 0, &half);
    CALL(Comm_set_name, half, "half");
    CALL(Barrier, half);
    CALL(Comm_free, &half);
    CALL(Comm_free, &copy);
}

static void rehearse_and_measure(void (*calls)(void), size_t stack)
{
    is_rehearsal = true;
    calls();
    size_t untraced = run_on_stack(ROOMY_STACK, calls);
    is_rehearsal = false;
    size_t traced = run_on_stack(stack, calls);
    printf("%zu %zu\n", untraced, traced);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rehearse_and_measure(messages, SMALL_STACK);
    rehearse_and_measure(collectives, ROOMY_STACK);
    rehearse_and_measure(communicators, ROOMY_STACK);
    return MPI_Finalize();
}
