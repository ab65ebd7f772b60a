/* Opening and closing the archive with the other ranks, and the table of hooks. */
#include "communicators.h"
#include "shared/clock.h"
#include "shared/warn.h"

#include <stdlib.h>
#include <tarc/launcher.h>
#include <tarc/mpi.h>

tracer_state tracer;

static bool completes_in_time(MPI_Request *pending)
{
    uint64_t began = monotonic_nanoseconds(), waited = 0;
    int complete = 0;
    while (PMPI_Test(pending, &complete, MPI_STATUS_IGNORE) == MPI_SUCCESS && !complete &&
           waited < tracer.settings.deadline) {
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
    if (tracer.settings.independent)
        warn_once("%s: %s", consequence, tarc_error_message());
    else if (rank == 0)
        warn_here("%s: %s", consequence, tarc_error_message());
}

static tarc_status open_for_world(int rank, int size)
{
    tarc_options options = {.join = true, .creator = "tarc " PACKAGE_VERSION " MPI tracer"};
    options.clock = tracer.settings.clock;
    char launch[TARC_LAUNCH_NAME_BYTES];
    tarc_launch_name(launch);
    /* Without `tarc run` nothing made the archive for this job, and an old one must be refused. */
    const char *job = getenv("TARC_JOB");
    if (!job || !*job)
        options.job = launch;
    if (!tracer.settings.independent)
        return tarc_mpi_open(tracer.settings.output, MPI_COMM_WORLD, &options, &tracer.archive);
    options.rank = (uint32_t)rank;
    options.size = (uint32_t)size;
    options.world = launch;
    return tarc_open(tracer.settings.output, &options, &tracer.archive);
}

static int announce_finalize(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    tracer.settings.at_finalize();
    return MPI_SUCCESS;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the latest first. Other ranks
 * may need a message from the program's callbacks, so the tracer must not wait for them any
 * earlier. */
static void watch_for_finalize(void)
{
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, announce_finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

static tarc_archive *open_archive(const tracer_settings *settings)
{
    int running = 0, level, rank, size;
    PMPI_Initialized(&running);
    if (!running)
        return NULL;
    PMPI_Query_thread(&level);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    tracer = (tracer_state){.settings = *settings, .threaded = level == MPI_THREAD_MULTIPLE};
    if (!settings->independent && !all_ranks_are_traced()) {
        warn_once("not all %d ranks reached the tracer within %.3g s, so some seem to be untraced. "
                  "Going on without them, which may disturb the job: to trace only some of its "
                  "programs, use `tarc run --independent`",
                  size, (double)settings->deadline / 1e9);
        tracer.settings.independent = true;
    }
    if (open_for_world(rank, size) != TARC_OK) {
        report("running untraced", rank);
        return NULL;
    }
    if (!tracer.settings.independent)
        PMPI_Comm_dup(MPI_COMM_WORLD, &tracer.own_world);
    members_begin();
    communicators_begin();
    watch_for_finalize();
    return tracer.archive;
}

/* The barrier makes the wait for late ranks part of the trace, and not of closing it. */
static void await_all_ranks(mpi_call *call)
{
    record_collective_wait(call, world_communicator.identity, TARC_COLLECTIVE_OP_DESTROY_HANDLE);
    if (!tracer.settings.independent)
        PMPI_Barrier(tracer.own_world);
}

static void close_archive(void)
{
    tarc_archive *archive = tracer.archive;
    tracer.archive = NULL;
    members_end();
    if (tarc_close(archive) != TARC_OK)
        report("the trace is incomplete", world_communicator.rank);
    if (!tracer.settings.independent)
        PMPI_Comm_free(&tracer.own_world);
}

TARC_API const mpi_hooks tarc_pmpi_hooks = {
    .version = PACKAGE_VERSION,
    .open = open_archive,
    .close = close_archive,
    .hooks =
        {
            [BEHAVIOUR_FINALIZE] = await_all_ranks,
            [BEHAVIOUR_SEND] = hook_send,
            [BEHAVIOUR_RECEIVE] = hook_receive,
            [BEHAVIOUR_EXCHANGE] = hook_exchange,
            [BEHAVIOUR_PROBE] = hook_probe,
            [BEHAVIOUR_MATCHED_RECEIVE] = hook_matched_receive,
            [BEHAVIOUR_START] = hook_start,
            [BEHAVIOUR_COMPLETE] = hook_complete,
            [BEHAVIOUR_PEEK] = hook_peek,
            [BEHAVIOUR_CANCEL] = hook_cancel,
            [BEHAVIOUR_FREE_REQUEST] = hook_free_request,
            [BEHAVIOUR_COLLECTIVE] = hook_collective,
            [BEHAVIOUR_NEW_COMM] = hook_new_comm,
            [BEHAVIOUR_FREE_COMM] = hook_free_comm,
            [BEHAVIOUR_NAME_COMM] = hook_name_comm,
            [BEHAVIOUR_NEW_WINDOW] = hook_new_window,
            [BEHAVIOUR_FREE_WINDOW] = hook_free_window,
            [BEHAVIOUR_TRANSFER] = hook_transfer,
            [BEHAVIOUR_SYNCHRONISE] = hook_synchronise,
            [BEHAVIOUR_OPEN_FILE] = hook_open_file,
            [BEHAVIOUR_CLOSE_FILE] = hook_close_file,
            [BEHAVIOUR_SET_FILE] = hook_set_file,
            [BEHAVIOUR_DELETE_FILE] = hook_delete_file,
            [BEHAVIOUR_ACCESS] = hook_access,
            [BEHAVIOUR_END_ACCESS] = hook_end_access,
        },
};
