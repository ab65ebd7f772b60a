/* Asks which functions its MPI has, as code does that is built for several. A program, or a library
 * whose main() Python calls. */
#include <dlfcn.h>
#include <stdio.h>

#define WEAK(name) extern int name() __attribute__((weak))
WEAK(MPI_Init);
WEAK(MPI_Finalize);
WEAK(MPI_Get_version);
WEAK(MPI_Abi_get_version);
WEAK(MPI_Send_c);
WEAK(MPIX_Bcast_init);
WEAK(MPI_Comm_c2f);
WEAK(MPI_Type_get_value_index);

static int (*volatile in_a_table)() = MPI_Type_get_value_index;

int main(void)
{
    int version = 0, minor;
    printf("loaded: %d %d\n", dlsym(dlopen(NULL, RTLD_LAZY), "MPI_Get_version") != NULL,
           dlsym(dlopen(NULL, RTLD_LAZY), "MPI_Abi_get_version") != NULL);
    if (MPI_Init && (MPI_Init(NULL, NULL) || MPI_Get_version(&version, &minor)))
        return 1;
    printf("MPI %d has: %d %d %d %d %d\n", version, MPI_Abi_get_version != NULL, MPI_Send_c != NULL,
           MPIX_Bcast_init != NULL, MPI_Comm_c2f != NULL, in_a_table != NULL);
    return MPI_Finalize ? MPI_Finalize() : 0;
}
