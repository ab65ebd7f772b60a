/* Finding the program's MPI, and the hooks that were built for it. */
#include "dispatch.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static Dl_info library_of(const void *address)
{
    Dl_info library;
    if (!dladdr(address, &library))
        library = (Dl_info){.dli_fname = "?"};
    return library;
}

typedef struct nth_library {
    size_t skip;
    char *path;
} nth_library;

static int copy_path(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    nth_library *wanted = context;
    if (wanted->skip-- > 0)
        return 0;
    wanted->path = strdup(library->dlpi_name);
    return 1;
}

/* RTLD_NEXT does not see a library that was opened with RTLD_LOCAL, as Python's modules are.
 * Libraries are opened between walks, since a walk holds one of the loader's locks. */
static void *find_in_any_library(const char *symbol)
{
    void *found = NULL;
    for (size_t index = 1; !found; index++) {
        nth_library wanted = {.skip = index};
        dl_iterate_phdr(copy_path, &wanted);
        if (!wanted.path)
            break;
        void *library = dlopen(wanted.path, RTLD_LAZY | RTLD_NOLOAD);
        free(wanted.path);
        found = library ? dlsym(library, symbol) : NULL;
        if (found && library_of(found).dli_fbase == library_of(mpi_functions).dli_fbase)
            found = NULL;
        if (library && !found) /* the one that has it stays open, since the address is kept */
            dlclose(library);
    }
    return found;
}

static void *find_symbol(const char *symbol)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    if (!found)
        found = find_in_any_library(symbol);
    (void)dlerror();
    return found;
}

/* A program that looks for MPI with dlsym() or a weak symbol finds the tracer's entry points even
 * where there is no MPI. */
static word answer_no(int *flag)
{
    *flag = 0;
    return 0;
}

static word fail(void)
{
    return (word)-1;
}

static void *stand_in(const entry_point *point)
{
    const char *name = mpi_functions[point->function].name;
    if (strcmp(name, "MPI_Initialized") == 0 || strcmp(name, "MPI_Finalized") == 0)
        return (void *)answer_no;
    warn_once("%s was called, but no loaded library has it; if the program is linked with "
              "libtarc-pmpi, link MPI after -Wl,--no-as-needed",
              point->symbols[0]);
    return (void *)fail;
}

void *find_target(unsigned entry)
{
    const entry_point *point = &entry_points[entry];
    void *target = find_symbol(point->symbols[0]);
    if (!target && point->symbols[1])
        target = find_symbol(point->symbols[1]);
    if (!target)
        return stand_in(point);
    routes[entry].target = target;
    return target;
}

/* Hooks fit only if they were linked with the very library that the program uses. */
static const char *flavour_of(const void *mpi_function_address)
{
    static const struct {
        const char *flavour, *soname;
    } built[] = {{"openmpi", OPENMPI_SONAME}, {"mpich", MPICH_SONAME}};
    for (size_t index = 0; index < sizeof built / sizeof *built; index++) {
        const char *soname = built[index].soname;
        void *library = *soname ? dlopen(soname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!library)
            continue;
        bool same = dlsym(library, "PMPI_Query_thread") == mpi_function_address;
        dlclose(library);
        if (same)
            return built[index].flavour;
    }
    (void)dlerror();
    return NULL;
}

static const mpi_hooks *open_hooks(const char *flavour)
{
    const char *own_path = library_of(mpi_functions).dli_fname;
    const char *slash = strrchr(own_path, '/');
    char path[4096];
    (void)snprintf(path, sizeof path, "%.*slibtarc-pmpi-%s.so",
                   slash ? (int)(slash + 1 - own_path) : 0, own_path, flavour);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const mpi_hooks *hooks = library ? dlsym(library, HOOKS_SYMBOL) : NULL;
    if (!hooks) {
        warn_once("running untraced: %s", dlerror());
        return NULL;
    }
    if (strcmp(hooks->version, PACKAGE_VERSION) != 0) {
        warn_once("running untraced: %s is from tarc %s, not %s", path, hooks->version,
                  PACKAGE_VERSION);
        return NULL;
    }
    return hooks;
}

const mpi_hooks *load_hooks(void)
{
    void *sample = find_symbol("PMPI_Query_thread");
    const char *flavour = sample ? flavour_of(sample) : NULL;
    if (flavour)
        return open_hooks(flavour);
    void *init = sample ? sample : find_symbol("MPI_Init");
    if (init)
        warn_once("running untraced: there is no tracer for the MPI in %s; build tarc with that "
                  "MPI's wrapper as MPICC",
                  library_of(init).dli_fname);
    return NULL;
}
