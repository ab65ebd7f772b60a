/* Usage: plug_in LIBRARY
 * Runs the library's main() as Python would a module: neither it nor its MPI is seen by others. */
#include <dlfcn.h>
#include <err.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = library ? dlsym(library, "main") : NULL;
    if (!run)
        errx(1, "%s", dlerror());
    int status = run(argc - 1, argv + 1);
    if (dlsym(RTLD_DEFAULT, "PMPI_Query_thread"))
        errx(1, "the plug-in's MPI has become global");
    return status;
}
