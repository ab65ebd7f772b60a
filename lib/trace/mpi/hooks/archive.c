/* Opening and closing the archive with the other ranks, and the table of hooks. */
#include "communicators.h"
#include "requests.h"
#include "sessions.h"
#include "shortcut.h"

#include <tarc/launcher.h>
#include <tarc/mpi.h>

static void (*at_finalize)(void); /* set once MPI_Init has opened the archive */

static void read_settings(void)
{
    const char *independent = setting("TARC_INDEPENDENT"), *deadline = setting("TARC_DEADLINE");
    tracer.independent = independent != NULL;
    if (independent && parse_switch(independent, &tracer.independent) != TARC_OK)
        warn_once("TARC_INDEPENDENT is '%s', not 0 or 1; taking it as 1", independent);
    tracer.deadline = 30 * NANOSECONDS_PER_SECOND;
    if (deadline && parse_duration(deadline, &tracer.deadline) != TARC_OK)
        warn_once("TARC_DEADLINE is ignored: %s", tarc_error_message());
}

static bool completes_in_time(MPI_Request *pending)
{
    uint64_t began = monotonic_nanoseconds(), waited = 0;
    int complete = 0;
    while (PMPI_Test(pending, &complete, MPI_STATUS_IGNORE) == MPI_SUCCESS && !complete &&
           waited < tracer.deadline) {
        waited = monotonic_nanoseconds() - began;
        if (waited > 1000000)
            sleep_microseconds(100);
    }
    return complete;
}

/* An untraced rank would leave a collective open waiting for ever. Every traced rank votes, even
 * after its deadline; so whoever saw all ranks arrive can wait for the votes, and all agree. */
static bool all_ranks_are_traced(void)
{
    static int vote, verdict; /* an abandoned request may use them at any time */
    static MPI_Request arrival, ballot;
    PMPI_Ibarrier(MPI_COMM_WORLD, &arrival);
    vote = completes_in_time(&arrival);
    PMPI_Iallreduce(&vote, &verdict, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD, &ballot);
    if (vote)
        PMPI_Wait(&ballot, MPI_STATUS_IGNORE);
    return vote && verdict;
}

static void report(const char *consequence, int rank)
{
    if (tracer.independent || rank == 0)
        warn_of(tracer.independent, "%s: %s", consequence, tarc_error_message());
}

static tarc_status open_for_world(const char *path, tarc_options options, int rank, int size,
                                  tarc_archive **archive)
{
    options.creator = "tarc " PACKAGE_VERSION " MPI tracer";
    if (!tracer.independent)
        return tarc_mpi_open(path, MPI_COMM_WORLD, &options, archive);
    char launch[TARC_LAUNCH_NAME_BYTES];
    tarc_launch_name(launch);
    options.rank = (uint32_t)rank;
    options.size = (uint32_t)size;
    options.world = launch;
    return tarc_open(path, &options, archive);
}

static bool open_or_warn(const char *path, tarc_options options, int rank, int size)
{
    tarc_archive *archive;
    if (open_for_world(path, options, rank, size, &archive) != TARC_OK) {
        report("running untraced", rank);
        return false;
    }
    tracer.archive = archive;
    if (rank == 0 && tarc_about(archive)->warning)
        warn_once("%s", tarc_about(archive)->warning);
    return true;
}

static int announce_finalize(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    at_finalize();
    return MPI_SUCCESS;
}

static int copy_nothing(MPI_Comm comm, int key, void *context, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)context, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the latest first. Other ranks
 * may need a message from the program's callbacks, so the tracer must not wait for them any
 * earlier. */
static void watch_for_finalize(void)
{
    int key;
    PMPI_Comm_create_keyval(copy_nothing, announce_finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static tarc_archive *open_archive(const char *path, tarc_options options, void (*finalizer)(void))
{
    int level, rank, size;
    PMPI_Query_thread(&level);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    tracer.threaded |= level == MPI_THREAD_MULTIPLE;
    read_settings();
    if (!tracer.independent && !all_ranks_are_traced()) {
        warn_once("not all %d ranks reached the tracer within %.3g s, so some seem to be untraced. "
                  "Going on without them, which may disturb the job: to trace only some of its "
                  "programs, use `tarc run --independent`",
                  size, (double)tracer.deadline / 1e9);
        tracer.independent = true;
    }
    if (!open_or_warn(path, options, rank, size))
        return NULL;
    at_finalize = finalizer;
    if (!tracer.independent)
        PMPI_Comm_dup(MPI_COMM_WORLD, &tracer.own_world);
    sessions_release();
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    communicators_begin(world);
    communicators_meet_parents();
    requests_begin();
    watch_for_finalize();
    return tracer.archive;
}

/* No process need have a session when another does, so none waits for the others. */
static tarc_archive *open_for_session(const char *path, tarc_options options)
{
    MPI_Group world = at_finalize ? MPI_GROUP_NULL : sessions_add();
    tracer.threaded = true; /* each session has a level of its own */
    if (world == MPI_GROUP_NULL)
        return tracer.archive;
    if (tracer.archive) {
        members_begin(world);
        return tracer.archive;
    }
    int rank, size;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &size);
    read_settings();
    tracer.independent = true;
    if (open_or_warn(path, options, rank, size)) {
        communicators_begin(world);
    } else {
        PMPI_Group_free(&world);
        sessions_release();
    }
    return tracer.archive;
}

/* The barrier makes the wait for late ranks part of the trace, and not of closing it. */
void hook_finalize(mpi_call *call)
{
    record_collective_wait(call, world_communicator.identity, TARC_COLLECTIVE_OP_DESTROY_HANDLE);
    if (!tracer.independent)
        PMPI_Barrier(tracer.own_world);
}

static void close_archive(void)
{
    tarc_archive *archive = tracer.archive;
    tracer.archive = NULL;
    members_end();
    if (tarc_close(archive) != TARC_OK)
        report("the trace is incomplete", world_communicator.rank);
    if (!tracer.independent)
        PMPI_Comm_free(&tracer.own_world);
}

#define AS_ENTRY(NAME, function, ROLE) [BEHAVIOUR_##NAME] = (function),
#define AS_SHORTCUT(NAME) {#NAME, run_##NAME},
static const shortcut shortcuts[] = {EACH_HOT_FUNCTION(AS_SHORTCUT){0}};

TARC_API const mpi_hooks tarc_pmpi_hooks = {.version = PACKAGE_VERSION,
                                            .fit = library_fits,
                                            .bind = library_bind,
                                            .open = open_archive,
                                            .open_for_session = open_for_session,
                                            .close = close_archive,
                                            .hooks = {EACH_HOOK(AS_ENTRY)},
                                            .shortcuts = shortcuts};
