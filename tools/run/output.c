#include "output.h"
#include "common/input.h"
#include "common/messages.h"
#include "common/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/launcher.h>
#include <tarc/tarc.h>
#include <time.h>
#include <unistd.h>

#define CREATOR "tarc " PACKAGE_VERSION " run"

typedef enum occupant { THIS_JOB, OTHER_JOB, NO_ARCHIVE } occupant;

/* Where launches can have the same name, a process that has closed marks an earlier one. Elsewhere
 * it may be a quick rank of this one: without MPI, ranks do not wait for each other. */
static occupant occupant_of(const run_output *output)
{
    tarc_reader *reader;
    if (tarc_reader_open(output->path, &reader) != TARC_OK)
        return NO_ARCHIVE;
    bool is_ours = strcmp(tarc_reader_summary(reader)->job, output->job) == 0;
    const tarc_process_info *first = tarc_reader_process(reader, 0);
    tarc_launch launch;
    tarc_launcher_describe(&launch);
    is_ours = is_ours && (launch.job_is_unique || !(first && first->closed));
    tarc_reader_close(reader);
    return is_ours ? THIS_JOB : OTHER_JOB;
}

/* While another rank creates the archive, or with `force` while rank 0 replaces it. */
static bool is_made_by_another_rank(const run_output *output, bool force)
{
    for (int tenths = force ? 300 : 20; tenths > 0; tenths--) {
        occupant found = occupant_of(output);
        if (found == THIS_JOB || (found == OTHER_JOB && !force))
            return found == THIS_JOB;
        usleep(100000);
    }
    return false;
}

static tarc_status create(run_output *output)
{
    tarc_status status = tarc_create(output->path, output->job, CREATOR);
    output->is_creator = status == TARC_OK;
    return status;
}

static tarc_status create_or_replace(run_output *output, uint32_t rank, bool force)
{
    tarc_status status = create(output);
    bool replaces = force && (rank == 0 || rank == TARC_NO_RANK);
    if (status == TARC_ERROR_EXISTS && rank != TARC_NO_RANK &&
        is_made_by_another_rank(output, force && !replaces))
        return TARC_OK;
    if (status != TARC_ERROR_EXISTS || !replaces)
        return status;
    status = tarc_remove(output->path);
    return status == TARC_OK ? create_or_replace(output, rank, false) : status;
}

/* Process ids come round again, so on its own it adds the time. */
static void name_job(run_output *output, uint32_t rank)
{
    char launch[TARC_LAUNCH_NAME_BYTES];
    tarc_launch_name(launch);
    struct timespec now = {0};
    if (rank == TARC_NO_RANK)
        clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(output->job, sizeof output->job, "%s-%jx%lx", launch, (intmax_t)now.tv_sec,
                   now.tv_nsec);
}

bool output_prepare(run_output *output, const char *path, bool force)
{
    uint32_t rank = tarc_launcher_rank();
    *output = (run_output){.path = path};
    name_job(output, rank);
    if (!path)
        return true;
    tarc_status status = create_or_replace(output, rank, force);
    if (status == TARC_ERROR_EXISTS && !force)
        failure("%s already exists; choose another name, or replace an archive with --force", path);
    else if (status == TARC_ERROR_EXISTS && rank != 0 && rank != TARC_NO_RANK)
        failure("%s already exists, and rank 0 did not replace it", path);
    else if (status != TARC_OK)
        failure("%s", tarc_error_message());
    else if (!(output->absolute_path = realpath(path, NULL)))
        failure("cannot resolve %s: %s", path, strerror(errno));
    return output->absolute_path != NULL;
}

void output_abandon(run_output *output)
{
    if (output->is_creator)
        tarc_remove(output->absolute_path);
    free(output->absolute_path);
}

static void summarise(const run_output *output, tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    say("%s: %s from %s, %s%s", output->path, counted(summary->events, "event").text,
        counted(summary->ranks, "rank").text,
        human_bytes(archive_bytes(reader, output->absolute_path)).text,
        summary->complete ? "" : " (incomplete: `tarc verify` says why)");
}

/* Returns whether no process ever opened it. */
static bool index_and_report(const run_output *output)
{
    if (tarc_reindex(output->absolute_path) != TARC_OK)
        warning("%s", tarc_error_message());
    tarc_reader *reader;
    if (tarc_reader_open(output->absolute_path, &reader) != TARC_OK) {
        failure("%s", tarc_error_message());
        return false;
    }
    bool is_empty = tarc_reader_summary(reader)->processes == 0;
    if (!is_empty)
        summarise(output, reader);
    tarc_reader_close(reader);
    return is_empty;
}

void output_finish(run_output *output, const char *why_empty)
{
    if (output->is_creator && index_and_report(output)) {
        say("nothing was traced: %s", why_empty);
        tarc_remove(output->absolute_path);
    }
    free(output->absolute_path);
}
