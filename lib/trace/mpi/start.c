/* What is done once: when the tracer is loaded, and when MPI has started. */
#include "dispatch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

const mpi_hooks *_Atomic loaded_hooks;

/* The priority puts it before the core's constructor, which reads the settings. */
__attribute__((constructor(101))) static void inherit_settings_from_spawner(void)
{
    for (size_t index = 0; environ && environ[index]; index++) {
        if (strncmp(environ[index], SPAWN_PREFIX, strlen(SPAWN_PREFIX)) != 0)
            continue;
        const char *entry = environ[index] + strlen(SPAWN_PREFIX);
        size_t length = strcspn(entry, "=");
        char *name = strndup(entry, length);
        if (name && entry[length])
            setenv(name, entry + length + 1, 0);
        free(name);
    }
}

__attribute__((constructor(102))) static void look_for_mpi(void)
{
    hide_absent_functions();
    if (!session_output())
        return;
    session.expects_ranks = dlsym(RTLD_NEXT, "PMPI_Init") != NULL;
    while (dlerror()) /* the second call frees the text, which a leak checker could report */
        continue;
}

static tarc_region_role collective_role(tarc_collective_op operation)
{
    switch (operation) {
    case TARC_COLLECTIVE_OP_BARRIER:
        return TARC_REGION_ROLE_BARRIER;
    case TARC_COLLECTIVE_OP_BCAST:
    case TARC_COLLECTIVE_OP_SCATTER:
    case TARC_COLLECTIVE_OP_SCATTERV:
        return TARC_REGION_ROLE_COLL_ONE2ALL;
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
    case TARC_COLLECTIVE_OP_REDUCE:
        return TARC_REGION_ROLE_COLL_ALL2ONE;
    case TARC_COLLECTIVE_OP_SCAN:
    case TARC_COLLECTIVE_OP_EXSCAN:
        return TARC_REGION_ROLE_COLL_OTHER;
    default:
        return TARC_REGION_ROLE_COLL_ALL2ALL;
    }
}

static tarc_region_role role_of(const mpi_function *function)
{
#define AS_ROLE(NAME, function, ROLE) [BEHAVIOUR_##NAME] = TARC_REGION_ROLE_##ROLE,
    static const uint8_t roles[BEHAVIOUR_COUNT] = {EACH_HOOK(AS_ROLE)};
    if (function->behaviour == BEHAVIOUR_COLLECTIVE)
        return collective_role(function->detail);
    return roles[function->behaviour] ? roles[function->behaviour] : TARC_REGION_ROLE_FUNCTION;
}

static const mpi_hooks *prepare(bool by_session)
{
    const mpi_hooks *hooks = session_output() ? load_hooks(by_session) : NULL;
    for (unsigned index = 0; hooks && index < mpi_function_count; index++) {
        const mpi_function *function = &mpi_functions[index];
        mpi_sites[index] =
            (site){function->name, function->name, TARC_PARADIGM_MPI, .role = role_of(function)};
        site_set_up(&mpi_sites[index], function->flags & FUNCTION_TRIVIA);
    }
    return hooks;
}

void begin_with_mpi(bool by_session, void (*at_finalize)(void))
{
    static pthread_mutex_t starting_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting_lock);
    const mpi_hooks *hooks = loaded_hooks;
    hooks = hooks ? hooks : prepare(by_session);
    bool is_first = session_claim();
    tarc_options options = session_options();
    options.continued = session.archive;
    tarc_archive *archive = !hooks       ? NULL
                            : by_session ? hooks->open_for_session(session_output(), options)
                                         : hooks->open(session_output(), options, at_finalize);
    if (archive && !by_session)
        session.closes_together = true;
    if (archive)
        loaded_hooks = hooks;
    if (is_first)
        recording_begin(archive);
    pthread_mutex_unlock(&starting_lock);
}
