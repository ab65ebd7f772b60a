/* Finding the program's MPI, and the hooks of its family. */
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
        if (found && is_in_tracer(found))
            found = NULL;
        if (library && !found) /* the one that has it stays open, since the address is kept */
            dlclose(library);
    }
    return found;
}

void *find_symbol(const char *symbol)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    if (!found)
        found = find_in_any_library(symbol);
    (void)dlerror();
    return found;
}

/* A program that looks for MPI with dlsym() finds the tracer's entry points even where there is no
 * MPI. */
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

/* MPICH's handles are of 32 bits, of which four give the kind. The standard's interface, which
 * MPICH also offers under its own name, has pointers. */
static bool has_mpich_handles(void *library)
{
    enum { KIND_SHIFT = 26, KIND_MASK = 0xf, COMMUNICATOR = 1 };
    int (*get_parent)(void *) = dlsym(library, "PMPI_Comm_get_parent");
    uint32_t handle[2] = {0, UINT32_MAX};
    return get_parent && get_parent(handle) == 0 && handle[1] == UINT32_MAX &&
           (handle[0] >> KIND_SHIFT & KIND_MASK) == COMMUNICATOR;
}

/* Vendors rename the file and the product, but must keep the handles that programs were built with.
 */
static const char *family_of(void *library)
{
    if (dlsym(library, "ompi_mpi_comm_world"))
        return "openmpi";
    return has_mpich_handles(library) ? "mpich" : NULL;
}

/* The start of what the library calls itself. The caller frees it. */
static char *description_of(void *library)
{
    enum { ROOM = 64 * 1024, SHOWN = 80 }; /* MPIs ask for up to 8 KiB */
    int (*get_version)(char *, int *) = dlsym(library, "PMPI_Get_library_version");
    char *text = get_version ? calloc(ROOM, 1) : NULL;
    int length;
    if (!text || get_version(text, &length) != 0) {
        free(text);
        return NULL;
    }
    text[SHOWN] = text[strcspn(text, ",\n")] = '\0';
    for (char *tab; (tab = strchr(text, '\t'));)
        *tab = ' ';
    return text;
}

static bool is_built_for(const char *family)
{
    return family && strstr(MPI_FLAVOURS, family);
}

static const mpi_hooks *open_hooks(const char *family)
{
    const char *own_path = library_of(mpi_functions).dli_fname;
    const char *slash = strrchr(own_path, '/');
    char path[4096];
    (void)snprintf(path, sizeof path, "%.*slibtarc-pmpi-%s.so",
                   slash ? (int)(slash + 1 - own_path) : 0, own_path, family);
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

static void warn_of_no_hooks(const char *path, const char *description, const char *advice)
{
    warn_once("running untraced: there is no tracer for the MPI in %s (%s): %s", path,
              description ? description : "which gives no version", advice);
}

static const mpi_hooks *hooks_for(void *library, const char *path, const char *description)
{
    static const char rebuild[] = "build tarc with that MPI's wrapper as MPICC";
    const char *family = family_of(library);
    if (!is_built_for(family)) {
        warn_of_no_hooks(path, description,
                         family ? rebuild
                                : "it has neither Open MPI's binary interface nor MPICH's");
        return NULL;
    }
    const mpi_hooks *hooks = open_hooks(family);
    if (!hooks)
        return NULL;
    if (description && !hooks->fit(description)) {
        warn_of_no_hooks(path, description, rebuild);
        return NULL;
    }
    const char *missing = hooks->bind(library);
    if (missing)
        warn_once("running untraced: the MPI in %s lacks %s", path, missing);
    return missing ? NULL : hooks;
}

static bool has_failed_to_start(void *library)
{
    int (*ask)(int *) = dlsym(library, "PMPI_Initialized");
    int started = 0;
    return ask && (ask(&started) != 0 || !started);
}

const mpi_hooks *load_hooks(bool by_session)
{
    /* Other tools stand in for PMPI_Init, and have no reason to for this one. */
    void *sample = find_symbol("PMPI_Query_thread");
    if (!sample && !(sample = find_symbol("MPI_Init")))
        return NULL;
    const char *path = library_of(sample).dli_fname;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD); /* stays open, for the hooks */
    const mpi_hooks *hooks = NULL;
    if (!library) {
        warn_once("running untraced: the MPI in %s is not a shared library", path);
    } else if (by_session || !has_failed_to_start(library)) {
        char *description = description_of(library);
        hooks = hooks_for(library, path, description);
        free(description);
    }
    (void)dlerror();
    return hooks;
}
