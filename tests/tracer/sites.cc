/* Calls MPI from C++, in places that the tests find by their comments. */
#include <mpi.h>

namespace solver
{
template <typename Number> struct Grid {
    __attribute__((noinline)) Number sum(Number own)
    {
        Number all = 0;
        MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* template */
        return all;
    }

    __attribute__((always_inline)) void meet()
    {
        MPI_Barrier(MPI_COMM_WORLD); /* inlined */
    }
};

static __attribute__((noinline)) int own_rank()
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); /* static */
    return rank;
}
} // namespace solver

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv); /* start */
    solver::Grid<double> grid;
    grid.sum(solver::own_rank());
    grid.meet();
    MPI_Finalize(); /* end */
    return 0;
}
