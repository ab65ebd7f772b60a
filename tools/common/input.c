#include "input.h"

#include "arguments.h"
#include "memory.h"
#include "messages.h"
#include "progress.h"
#include "text.h"
#include "units.h"

#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <tarc/archive.h>

enum { MOST_WARNINGS = 5 };

/* People give the OTF2 anchor, or the directory that holds it. */
static void hint_at_conversion(const char *path)
{
    const char *ending = strrchr(path, '.');
    char *pattern = format_text("%s/*.otf2", path);
    glob_t found = {0};
    const char *anchor = ending && strcasecmp(ending, ".otf2") == 0 ? path : NULL;
    if (!anchor && glob(pattern, 0, NULL, &found) == 0)
        anchor = found.gl_pathv[0];
    if (anchor)
        say("this looks like OTF2; convert it first: tarc convert '%s' NAME.tarc", anchor);
    globfree(&found);
    free(pattern);
}

tarc_reader *open_archive_with(const char *path, const tarc_reader_options *options)
{
    tarc_reader *reader = NULL;
    tarc_status status = tarc_reader_open_with(path, options, &reader);
    if (status != TARC_OK)
        failure("%s", tarc_error_message());
    if (status == TARC_ERROR_NOT_ARCHIVE)
        hint_at_conversion(path);
    return reader;
}

tarc_reader *open_archive(const char *path)
{
    return open_archive_with(path, NULL);
}

tarc_analysis *open_analysis(tarc_reader *reader, const tarc_filter *filter)
{
    tarc_analysis *analysis;
    tarc_status status = tarc_analysis_open(
        reader, &(tarc_analysis_options){.progress = progress_shown, .filter = filter}, &analysis);
    if (status == TARC_ERROR_ARGUMENT)
        usage_error("%s", tarc_error_message());
    if (status != TARC_OK)
        exit(failure("%s", tarc_error_message()));
    return analysis;
}

int outcome_of(tarc_status status)
{
    progress_end();
    return status == TARC_OK ? EXIT_FINE : failure("%s", tarc_error_message());
}

static uint64_t bytes_of_processes(const tarc_reader *reader)
{
    uint64_t bytes = 0;
    const tarc_process_info *process;
    const tarc_location_info *location;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++)
        bytes += process->journal_bytes;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        bytes += location->bytes;
    return bytes;
}

/* A parallel file system takes minutes to tell the sizes of 100,000 files, and the index has them.
 */
uint64_t archive_bytes(const tarc_reader *reader, const char *path)
{
    bool indexed = tarc_reader_summary(reader)->indexed;
    uint64_t bytes = indexed ? bytes_of_processes(reader) : 0;
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return bytes;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F && entry->fts_level == FTS_ROOTLEVEL) /* it is packed */
            bytes = (uint64_t)entry->fts_statp->st_size;
        else if (entry->fts_info == FTS_F)
            bytes += (uint64_t)entry->fts_statp->st_size;
        else if (indexed && entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL &&
                 strcmp(entry->fts_name, TARC_HIDDEN_ARCHIVE) != 0)
            fts_set(tree, entry, FTS_SKIP);
    }
    fts_close(tree);
    return bytes;
}

bool archive_has(tarc_reader *reader, tarc_problem_kind kind)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        if (problem->kind == kind)
            return true;
    return false;
}

char *odd_clock_text(const tarc_analysis *analysis, const tarc_reader *reader)
{
    const tarc_place *odd;
    if (tarc_analysis_odd_clock(analysis, &odd) != TARC_OK || !odd)
        return NULL;
    const tarc_summary *summary = tarc_reader_summary(reader);
    const char *name = odd->info->name;
    return format_text("the times of location %" PRIu64 " (%s), from %s to %s, do not fit the run: "
                       "a timestamp is wrong, or its clock was not converted",
                       odd->info->id, name && *name ? name : "no name",
                       human_seconds(seconds_from_start(summary, odd->info->first_time)).text,
                       human_seconds(seconds_from_start(summary, odd->info->last_time)).text);
}

void warn_of_clocks(const tarc_analysis *analysis, const tarc_reader *reader)
{
    char *text = odd_clock_text(analysis, reader);
    if (text)
        warning("%s", text);
    free(text);
}

bool archive_is_whole(tarc_reader *reader)
{
    return strcmp(tarc_archive_state(reader), "complete") == 0;
}

const char *problem_kind_name(tarc_problem_kind kind)
{
    static const char *const names[] = {"unfinished", "dropped", "damaged", "note"};
    return names[kind < TARC_PROBLEM_NOTE ? kind : TARC_PROBLEM_NOTE];
}

int close_archive(tarc_reader *reader, int status)
{
    size_t count = 0;
    for (const tarc_problem *problem; (problem = tarc_reader_problem(reader, count)); count++)
        if (count < MOST_WARNINGS)
            (problem->kind == TARC_PROBLEM_NOTE ? say : warning)(
                "%s: %s", problem_kind_name(problem->kind), problem->message);
    if (count > MOST_WARNINGS)
        warning("and %s; 'tarc verify' lists them all",
                counted(count - MOST_WARNINGS, "more problem").text);
    return close_archive_quietly(reader, status);
}

int close_archive_quietly(tarc_reader *reader, int status)
{
    bool whole = archive_is_whole(reader);
    if (tarc_reader_status(reader) != TARC_OK)
        status = failure("%s", tarc_error_message());
    tarc_reader_close(reader);
    return status == EXIT_FINE && !whole ? EXIT_INCOMPLETE : status;
}

json_object *json_time(const tarc_summary *summary, uint64_t time)
{
    return time == TARC_NO_TIME ? NULL : json_real(seconds_from_start(summary, time));
}

void json_put_location(json_object *object, const tarc_location_info *location)
{
    json_put(object, "location", json_count(location->id));
    json_put(object, "world", json_count(location->world));
    json_put(object, "rank", location->rank == TARC_NO_RANK ? NULL : json_count(location->rank));
}

void json_put_problems(json_object *object, tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    json_object *list = json_put_array(object, "problems");
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++) {
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "kind", json_text(problem_kind_name(problem->kind)));
        json_put(entry, "message", json_text(problem->message));
        json_put(entry, "location",
                 problem->location == TARC_NO_LOCATION ? NULL : json_count(problem->location));
        json_put(entry, "lost_events", json_count(problem->lost_events));
        json_put(entry, "from_seconds", json_time(summary, problem->first_time));
        json_put(entry, "to_seconds", json_time(summary, problem->last_time));
    }
}
