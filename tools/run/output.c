#include "output.h"
#include "common/input.h"
#include "common/messages.h"
#include "common/text.h"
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

/* Of waiting for another rank: a pause, and in pauses when to ask why and when to give up. */
enum { PAUSE_MICROSECONDS = 100000, SUSPICION = 20, PATIENCE = 300 };

static bool is_of_job(const char *path, const char *job, uint64_t *processes)
{
    tarc_reader *reader;
    if (tarc_reader_open(path, &reader) != TARC_OK)
        return false;
    const tarc_summary *summary = tarc_reader_summary(reader);
    bool is_ours = strcmp(summary->job, job) == 0;
    *processes = summary->processes;
    tarc_reader_close(reader);
    return is_ours;
}

/* Another rank has created it, and the seats come next. */
static bool is_being_made(const run_output *output)
{
    uint64_t processes;
    return is_of_job(output->path, output->job, &processes) && processes == 0;
}

/* Success if the archive is there afterwards, whoever made it. */
static tarc_status create(run_output *output)
{
    tarc_status status = tarc_create(output->path, output->job, CREATOR);
    output->is_creator = status == TARC_OK;
    if (output->is_creator && (status = seats_create(&output->own)) != TARC_OK)
        tarc_remove(output->path);
    return status == TARC_ERROR_EXISTS ? TARC_OK : status;
}

/* For a path where this rank has found no seat. Success means: try again. *may_replace is for rank
 * 0, and lasts until it has. */
static tarc_status make_way(const run_output *output, seating found, bool force, bool *may_replace,
                            int pauses)
{
    bool is_patient = pauses < PATIENCE && output->own.size != 1;
    if (force && output->own.rank != 0) {
        if (found == NO_SEATS && pauses == SUSPICION &&
            tarc_check_unused(output->path) == TARC_ERROR_EXISTS)
            return TARC_ERROR_EXISTS;
        return is_patient ? TARC_OK
                          : tarc_set_error(TARC_ERROR_EXISTS, 0,
                                           "%s already exists, and rank 0 did not replace it",
                                           output->path);
    }
    if (is_patient && found == NO_SEATS && is_being_made(output))
        return TARC_OK;
    if (!*may_replace)
        return tarc_set_error(TARC_ERROR_EXISTS, 0, "%s already exists; %s", output->path,
                              force ? "another run has just made it"
                                    : "choose another name, or replace an archive with --force");
    /* The others may not be done with this launch's previous command. If none has even begun it,
     * this is rather an interactive shell. */
    bool follows = is_patient && found == SEAT_USED;
    if (follows && output->own.size > 0 && (pauses < SUSPICION || seats_taken(&output->own) > 1))
        return TARC_OK;
    tarc_status status = tarc_check_unused(output->path);
    if (follows && status == TARC_ERROR_EXISTS)
        return TARC_OK;
    TRY(status);
    *may_replace = false;
    return tarc_remove(output->path);
}

static tarc_status create_or_join(run_output *output, bool force)
{
    bool may_replace = force && output->own.rank == 0;
    for (int pauses = 0;; pauses++) {
        TRY(create(output));
        seating found = seat_take(&output->own);
        if (found == SEATED || found == SEAT_FAILED)
            return found == SEATED ? TARC_OK : TARC_ERROR_IO;
        bool could_replace = may_replace;
        tarc_status status = make_way(output, found, force, &may_replace, pauses);
        /* What it refused may be this launch's own archive, made since it looked for a seat. */
        if (status != TARC_OK)
            return seat_take(&output->own) == SEATED ? TARC_OK : status;
        if (could_replace == may_replace)
            usleep(PAUSE_MICROSECONDS);
    }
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
    tarc_launch launch;
    tarc_launcher_describe(&launch);
    *output = (run_output){.path = path};
    name_job(output, launch.rank);
    if (!path)
        return true;
    bool is_alone = launch.rank == TARC_NO_RANK;
    if (seat_locate(&output->own, path, output->job, is_alone ? 0 : launch.rank,
                    is_alone ? 1 : launch.size) != TARC_OK ||
        create_or_join(output, force) != TARC_OK)
        failure("%s", tarc_error_message());
    else if (!(output->absolute_path = realpath(path, NULL)) ||
             !place_hold(&output->archive, output->absolute_path))
        failure("cannot resolve %s: %s", path, strerror(errno));
    else
        return true;
    free(output->absolute_path);
    return false;
}

static uint64_t count_auxiliaries(const tarc_reader *reader)
{
    uint64_t count = 0;
    const tarc_world_info *world;
    for (size_t i = 0; (world = tarc_reader_world(reader, i)); i++)
        count += world->auxiliary;
    return count;
}

/* The caller frees it. */
static char *describe_processes(uint64_t ranks, uint64_t others)
{
    if (ranks > 0 && others > 0)
        return format_text("%s and %s", counted(ranks, "rank").text,
                           counted(others, "other process").text);
    return format_text("%s",
                       others ? counted(others, "process").text : counted(ranks, "rank").text);
}

static uint64_t count_unclosed(const tarc_reader *reader, tarc_liveness liveness)
{
    uint64_t count = 0;
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++)
        count +=
            process->liveness == liveness && tarc_reader_world(reader, process->world)->auxiliary;
    return count;
}

/* Where a command that has worked leaves an incomplete archive. The caller frees it. */
static char *describe_unclosed(const tarc_reader *reader)
{
    uint64_t gone = count_unclosed(reader, TARC_PROCESS_GONE);
    uint64_t alive = count_unclosed(reader, TARC_PROCESS_ALIVE);
    text_buffer buffer;
    FILE *stream = text_begin(&buffer);
    if (gone > 0)
        (void)fprintf(stream, "; %s ended by exec, _exit or a signal",
                      counted(gone, "process").text);
    if (alive > 0)
        (void)fprintf(stream, "; %s still running", counted(alive, "process").text);
    return text_end(&buffer);
}

static void summarise(const run_output *output, const char *name, tarc_reader *reader,
                      uint32_t ended)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    char dropped[64] = "", absent[128] = "";
    if (summary->dropped_events > 0)
        (void)snprintf(dropped, sizeof dropped, "; %s dropped",
                       counted(summary->dropped_events, "event").text);
    if (ended < output->own.size)
        (void)snprintf(absent, sizeof absent,
                       "; `tarc run` has ended on %" PRIu32 " of %" PRIu32
                       " ranks, and others may still run",
                       ended, output->own.size);
    uint64_t others = count_auxiliaries(reader), ranks = summary->ranks - others;
    char *processes = describe_processes(ranks, others), *unclosed = describe_unclosed(reader);
    char *reason = ranks == 0 ? why_no_rank_was_traced(output->own.directory.text) : NULL;
    if (reason)
        warning("no MPI call was traced: %s", reason);
    say("%s: %s from %s, %s%s%s%s%s", name, counted(summary->events, "event").text, processes,
        human_bytes(archive_bytes(reader, output->archive.steady.text)).text, dropped, absent,
        unclosed, summary->complete ? "" : " (incomplete: `tarc verify` says why)");
    free(reason);
    free(unclosed);
    free(processes);
}

/* What the last line calls it. The caller frees it. */
static char *present_name(const run_output *output)
{
    if (place_is_at(&output->archive, output->path))
        return format_text("%s", output->path);
    char *now = place_find(&output->archive, output->absolute_path);
    char *name = now ? format_text("%s (moved from %s)", now, output->path)
                     : format_text("the archive that was moved from %s", output->path);
    free(now);
    return name;
}

/* Returns whether no process ever opened it. */
static bool index_and_report(const run_output *output, const run_outcome *outcome, uint32_t ended)
{
    const place *archive = &output->archive;
    char *name = present_name(output), *text = NULL;
    if (tarc_reindex(archive->steady.text) != TARC_OK) {
        char *message = place_error_message(archive, name);
        warning("%s", message);
        free(message);
    }
    tarc_reader *reader = NULL;
    bool is_empty = false;
    if (tarc_reader_open(archive->steady.text, &reader) != TARC_OK) {
        text = place_error_message(archive, name);
        failure("%s", text);
    } else if (!(is_empty = tarc_reader_summary(reader)->processes == 0)) {
        summarise(output, name, reader, ended);
    } else if (outcome) {
        text = why_nothing_was_traced(output->own.directory.text, outcome);
        say("nothing was traced: %s", text);
    }
    tarc_reader_close(reader);
    free(text);
    free(name);
    return is_empty;
}

static void remove_unused(const run_output *output)
{
    char *now = place_find(&output->archive, output->absolute_path);
    if (now && tarc_check_unused(now) == TARC_OK)
        tarc_remove(now);
    free(now);
}

static void finish_held(run_output *output, const run_outcome *outcome)
{
    /* As one rank of many, it cannot speak for the others. */
    if (tarc_launcher_rank() == TARC_NO_RANK)
        tarc_end_leases(output->archive.steady.text);
    seat_move(&output->own, output->archive.steady.text);
    uint32_t ended;
    bool is_last = seat_leave(&output->own, &ended);
    bool is_empty = is_last && index_and_report(output, outcome, ended);
    seat_release(&output->own, is_last && ended == output->own.size);
    if (is_empty)
        remove_unused(output);
}

/* A script may clear away old results first, and its program then makes the archive again. */
static bool hold_successor(run_output *output)
{
    place next;
    if (!place_hold(&next, output->absolute_path))
        return false;
    uint64_t processes;
    bool is_ours = is_of_job(next.steady.text, output->job, &processes);
    place_release(is_ours ? &output->archive : &next);
    if (is_ours)
        output->archive = next;
    return is_ours;
}

void output_finish(run_output *output, const run_outcome *outcome)
{
    if (!output->absolute_path)
        return;
    if (!place_is_deleted(&output->archive) || hold_successor(output)) {
        finish_held(output, outcome);
    } else {
        failure("%s was deleted, or moved to another file system, while the command ran",
                output->path);
        seat_release(&output->own, false);
    }
    place_release(&output->archive);
    free(output->absolute_path);
}

void output_abandon(run_output *output)
{
    output_finish(output, NULL);
}
