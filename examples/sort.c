/* A plain MPI program that knows nothing of tarc: the ranks sort numbers by trading them with
 * their neighbours.
 *
 *     mpicc sort.c -o sort
 *     tarc run -o sort.tarc -- mpirun -n 4 ./sort
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHARE = 2000, DEALS = 25 };

/* This rank's share, then room for a neighbour's. */
static unsigned numbers[2 * SHARE];

static int compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

/* The lower rank keeps the smaller half. */
static void trade(int rank, int partner)
{
    MPI_Sendrecv(numbers, SHARE, MPI_UNSIGNED, partner, 0, numbers + SHARE, SHARE, MPI_UNSIGNED,
                 partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    qsort(numbers, 2 * SHARE, sizeof *numbers, compare);
    if (rank > partner)
        memcpy(numbers, numbers + SHARE, SHARE * sizeof *numbers);
}

static int is_sorted(int rank, int size)
{
    unsigned below = 0;
    MPI_Exscan(&numbers[SHARE - 1], &below, 1, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD);
    int in_order = rank == 0 || below <= numbers[0], ranks_in_order;
    MPI_Allreduce(&in_order, &ranks_in_order, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return ranks_in_order == size;
}

int main(int argc, char **argv)
{
    int rank, size, sorted = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    unsigned state = (unsigned)rank + 1;
    for (int deal = 0; deal < DEALS; deal++) {
        for (int index = 0; index < SHARE; index++)
            numbers[index] = state = state * 1664525 + 1013904223;
        for (int phase = 0; phase < size; phase++) {
            int partner = (rank + phase) % 2 ? rank - 1 : rank + 1;
            if (partner >= 0 && partner < size)
                trade(rank, partner);
        }
        sorted += is_sorted(rank, size);
    }
    if (rank == 0)
        printf("%d ranks sorted %d of %d deals of %d numbers\n", size, sorted, DEALS, size * SHARE);
    MPI_Finalize();
    return sorted != DEALS;
}
