/* Tells `tarc run` of a process that ends without the tracer having seen it start MPI. */
#include "dispatch.h"
#include "support/run_notes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <string.h>

static int find_by_name(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (fnmatch("libmpi*.so*", basename(library->dlpi_name), 0) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* Not in every library: opening one whose destructors have run would run its constructors again.
 * The tracer is preloaded first, so that it ends before an MPI does. */
static void *find_at_exit(const char *symbol)
{
    const char *path = NULL;
    void *found = dlsym(RTLD_NEXT, symbol), *library;
    if (!found && dl_iterate_phdr(find_by_name, &path) &&
        (library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD)))
        found = dlsym(library, symbol);
    return found;
}

__attribute__((destructor)) static void note_unseen_mpi(void)
{
    if (session_is(SESSION_OVER) || loaded_hooks || !run_is_listening())
        return;
    int (*is_started)(int *) = find_at_exit("PMPI_Initialized");
    int started = 0;
    if (!is_started || is_started(&started) != 0)
        return;
    if (started)
        run_note(NOTE_BYPASSED,
                 "%s started MPI out of the tracer's sight: through the handle that dlopen() gave "
                 "it, or a tool of its own that calls PMPI_Init",
                 program_invocation_short_name);
    else
        run_note(NOTE_UNSTARTED, "%s has an MPI library, but ended without calling MPI_Init",
                 program_invocation_short_name);
}
