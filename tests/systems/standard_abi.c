/* A program for the binary interface of the MPI 5.0 standard, which is neither family's. */
#include <stdio.h>

#define WORLD ((void *)0x101)

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_size(void *comm, int *size);
int MPI_Barrier(void *comm);
int MPI_Finalize(void);

int main(int argc, char **argv)
{
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(WORLD, &size);
    MPI_Barrier(WORLD);
    printf("%d ranks\n", size);
    return MPI_Finalize();
}
