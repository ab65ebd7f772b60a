/* Usage: unseen [LIBRARY]
 * Starts the MPI in LIBRARY through its handle. Without one it does nothing. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return 0;
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return 1;
    int (*start)(int *, char ***) = dlsym(library, "MPI_Init");
    int (*end)(void) = dlsym(library, "MPI_Finalize");
    return start(NULL, NULL) != 0 || end() != 0;
}
