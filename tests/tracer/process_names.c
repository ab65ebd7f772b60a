/* Built with the tracer's names.c and library.c: reads the processes of a group in reverse order
 * from a real Open MPI. Where that fails the tracer is still right, but quadratic. */
#include "trace/mpi/hooks/names.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Comm reversed;
    MPI_Group group;
    MPI_Init(&argc, &argv);
    const char *missing = library_bind(RTLD_DEFAULT);
    if (missing)
        errx(1, "no %s", missing);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_group(reversed, &group);
    if (!has_names(group))
        errx(1, "the group has another layout");
    for (int index = 0; index < size; index++) {
        process_name name = name_of(group, index);
        if (name.job != name_of(group, 0).job || name.rank != (uint32_t)(size - 1 - index))
            errx(1, "member %d is %u of job %x", index, name.rank, name.job);
    }
    if (rank == 0)
        printf("%d names\n", size);
    return MPI_Finalize();
}
