/* Usage: sites [hang|long|crowd]
 * Calls MPI from places that the tests find by their comments. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define FOUR(call) (call, call, call, call)

static int value;

static inline __attribute__((always_inline)) void send_inlined(void)
{
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD); /* inlined */
}

static APART void exchange(int times)
{
    for (int turn = 0; turn < times; turn++)
        MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD); /* in a loop */
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 2, MPI_COMM_WORLD);     /* once */
    send_inlined();
    value++;
}

APART void end_in_a_jump(int which)
{
    if (which)
        MPI_Barrier(MPI_COMM_SELF); /* first jump */
    else
        MPI_Comm_size(MPI_COMM_SELF, &value); /* second jump */
}

static void reduce_slowly(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    usleep(200000);
}

static APART void take_long(void)
{
    MPI_Op slow;
    MPI_Op_create(reduce_slowly, 1, &slow);
    MPI_Reduce_local(&(int){0}, &value, 1, MPI_INT, slow); /* first long */
    MPI_Reduce_local(&(int){0}, &value, 1, MPI_INT, slow); /* second long */
    MPI_Op_free(&slow);
}

static APART void hang(void)
{
    printf("%d\n", (int)getpid());
    (void)fflush(stdout);
    exchange(300000);
    MPI_Recv(&value, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* hang */
    value++;
}

static APART void crowd(void)
{
#ifdef CROWD
    FOUR(FOUR(FOUR(FOUR(FOUR(MPI_Comm_rank(MPI_COMM_WORLD, &value))))));
#endif
    value++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv); /* start */
    const char *what = argc > 1 ? argv[1] : "";
    exchange(3);
    for (volatile int which = 0; which < 2; which++)
        end_in_a_jump(which);
    if (strcmp(what, "hang") == 0)
        hang();
    if (strcmp(what, "long") == 0)
        take_long();
    for (int turn = 0; turn < 3 && strcmp(what, "crowd") == 0; turn++)
        crowd();
    MPI_Finalize(); /* end */
    return 0;
}
