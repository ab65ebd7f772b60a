#include "convert/json_file.h"

#include "common/text.h"
#include "convert/trace_events.h"
#include "support/path.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool names_json_file(const char *output)
{
    return fnmatch("?*.json", basename(output), FNM_CASEFOLD) == 0;
}

static tarc_status check_output(const char *output, bool force)
{
    struct stat about;
    if (lstat(output, &about) != 0)
        return fail_unless_absent(output);
    if (!force)
        return tarc_set_error(TARC_ERROR_EXISTS, EEXIST, "cannot create %s", output);
    char head[sizeof TRACE_EVENTS_HEAD] = "";
    FILE *file = S_ISREG(about.st_mode) ? fopen(output, "re") : NULL;
    bool is_ours = file && fgets(head, sizeof head, file) && strcmp(head, TRACE_EVENTS_HEAD) == 0;
    if (file)
        (void)fclose(file);
    return is_ours ? TARC_OK
                   : tarc_set_error(TARC_ERROR_EXISTS, 0,
                                    "will not replace %s: tarc convert did not write it", output);
}

/* OTF2 and filters go through a temporary archive. */
static tarc_status open_input(const char *input, const char *temporary, tarc_merge_options how,
                              tarc_merge_result *result, tarc_reader **reader)
{
    *result = (tarc_merge_result){.complete = true};
    bool filters = how.from > 0 || how.has_to || how.location_count > 0 || how.rank_count > 0 ||
                   how.region_count > 0 || how.excluded_region_count > 0;
    if (!filters && tarc_reader_open(input, reader) == TARC_OK)
        return TARC_OK;
    how.effort = TARC_EFFORT_DEFAULT;
    tarc_status status = tarc_merge(&input, 1, temporary, &how, result);
    return status == TARC_OK ? tarc_reader_open(temporary, reader) : status;
}

static tarc_status write_file(tarc_reader *reader, const char *path, const char *output,
                              const tarc_merge_options *options, uint64_t *events)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail_system("create", output);
    *events = 0;
    tarc_status status = write_trace_events(reader, file, options, events);
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return fail_system("write", output);
    return status;
}

static void report_problems(tarc_reader *reader, const tarc_merge_options *options,
                            tarc_merge_result *result)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++) {
        result->complete &= problem->kind == TARC_PROBLEM_NOTE;
        options->report(options->context, problem);
    }
    result->locations = tarc_reader_summary(reader)->locations;
}

static void remove_keeping_error(const char *archive, tarc_status status)
{
    char *message = format_text("%s", tarc_error_message());
    tarc_remove(archive);
    tarc_set_error(status, 0, "%s", message);
    free(message);
}

static tarc_status convert_in(const char *directory, const char *input, const char *output,
                              const tarc_merge_options *options, tarc_merge_result *result)
{
    char *archive = format_text("%s/input", directory),
         *built = format_text("%s/output", directory);
    tarc_reader *reader = NULL;
    tarc_status status = open_input(input, archive, *options, result, &reader);
    if (status == TARC_OK)
        status = write_file(reader, built, output, options, &result->events);
    if (status == TARC_OK)
        status = check_output(output, options->force);
    if (status == TARC_OK && rename(built, output) != 0)
        status = fail_system("create", output);
    if (status == TARC_OK)
        report_problems(reader, options, result);
    tarc_reader_close(reader);
    unlink(built);
    if (access(archive, F_OK) == 0)
        remove_keeping_error(archive, status);
    free(archive);
    free(built);
    return status;
}

tarc_status convert_to_json(const char *input, const char *output,
                            const tarc_merge_options *options, tarc_merge_result *result)
{
    tarc_status status = check_output(output, options->force);
    if (status != TARC_OK)
        return status;
    const char *name = basename(output);
    char *directory = format_text("%.*s%.200s.partial-XXXXXX", (int)(name - output), output, name);
    if (directory_make_parents(directory) == TARC_OK && mkdtemp(directory)) {
        status = convert_in(directory, input, output, options, result);
        rmdir(directory);
    } else {
        status = fail_system("create", output);
    }
    free(directory);
    return status;
}
