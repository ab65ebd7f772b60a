#include "sessions.h"
#include "members.h"

#include <dlfcn.h>

static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned program_sessions;
static bool has_own;
static word own; /* a handle of any family fits, as it does in the dispatcher */

/* The hooks may have been built with the header of an MPI that has no sessions. */
static void *session_function(const char *name)
{
    return dlsym(mpi_library.handle, name);
}

static MPI_Group open_own(void)
{
    int (*begin)(MPI_Info, MPI_Errhandler, word *) = session_function("PMPI_Session_init");
    int (*group_of)(word, const char *, MPI_Group *) =
        session_function("PMPI_Group_from_session_pset");
    MPI_Group world;
    has_own = begin && group_of && begin(MPI_INFO_NULL, MPI_ERRORS_RETURN, &own) == MPI_SUCCESS;
    return has_own && group_of(own, "mpi://WORLD", &world) == MPI_SUCCESS ? world : MPI_GROUP_NULL;
}

static void close_own(void)
{
    if (!has_own)
        return;
    members_end();
    int (*end)(word *) = session_function("PMPI_Session_finalize");
    end(&own);
    has_own = false;
}

MPI_Group sessions_add(void)
{
    pthread_mutex_lock(&sessions_lock);
    program_sessions++;
    MPI_Group world = has_own ? MPI_GROUP_NULL : open_own();
    pthread_mutex_unlock(&sessions_lock);
    return world;
}

void sessions_release(void)
{
    pthread_mutex_lock(&sessions_lock);
    close_own();
    pthread_mutex_unlock(&sessions_lock);
}

/* Before the program's last, with which MPI itself ends. */
void hook_end_session(mpi_call *call)
{
    pthread_mutex_lock(&sessions_lock);
    if (program_sessions > 0 && --program_sessions == 0)
        close_own();
    pthread_mutex_unlock(&sessions_lock);
    proceed(call);
}
