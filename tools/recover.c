/* tarc recover: a clean, closed archive from an unfinished or damaged one. */
#include "common/arguments.h"
#include "common/input.h"
#include "common/progress.h"
#include "common/table.h"
#include "common/text.h"
#include "common/units.h"
#include "merge/writing.h"
#include "verb.h"

#include <inttypes.h>

/* The reader only gives ranks and times a meaning. */
typedef struct losses {
    tarc_reader *reader;
    ARRAY(tarc_problem) of_locations;
} losses;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "The archive to write", 0},
    {"force", 'f', NULL, 0, "Replace OUT if it is a tarc archive", 0},
    {0}};

static const struct argp parser = {
    .options = options,
    .parser = parse_copying,
    .args_doc = "-o OUT ARCHIVE",
    .doc = "Write a clean, closed archive with all that can be read of an unfinished or damaged "
           "one, which stays as it is. List what was lost, by location and time.\v"
           "Examples:\n"
           "  tarc recover -o saved.tarc killed.tarc\n"
           "  TARC_STAGE=/scratch/stages tarc recover -o saved.tarc killed.tarc\n\n"
           "The exit status is 0 if nothing was lost, and 3 if something was or may have been.",
};

static void take_problem(void *context, const tarc_problem *problem)
{
    losses *found = context;
    if (problem->location == TARC_NO_LOCATION) {
        progress_end();
        print_line(stdout, "%s: %s", problem_kind_name(problem->kind), problem->message);
        return;
    }
    tarc_problem kept = *problem;
    kept.message = format_text("%s", problem->message);
    APPEND(found->of_locations, kept);
}

static int compare_places(const void *left_pointer, const void *right_pointer)
{
    const tarc_problem *left = left_pointer, *right = right_pointer;
    if (left->location != right->location)
        return left->location < right->location ? -1 : 1;
    return (left->first_time > right->first_time) - (left->first_time < right->first_time);
}

static void add_time(table *rows, const tarc_reader *reader, uint64_t time)
{
    if (time == TARC_NO_TIME)
        table_cell(rows, "?");
    else
        table_cell(rows, "%.9f", seconds_from_start(tarc_reader_summary(reader), time));
}

static void print_losses(losses *found)
{
    tarc_problem *problems = found->of_locations.at;
    if (!problems)
        return;
    qsort(problems, found->of_locations.count, sizeof *problems, compare_places);
    table rows = {.columns = "rrrrrl"};
    table_row(&rows, "location", "rank", "events lost", "from (s)", "to (s)", "cause");
    for (tarc_problem *lost = problems; lost < problems + found->of_locations.count; lost++) {
        const tarc_location_info *where = tarc_reader_find_location(found->reader, lost->location);
        table_cell(&rows, "%" PRIu64, lost->location);
        table_cell(&rows, "%s", where ? human_count(where->rank).text : "?");
        table_cell(&rows, "%s", human_count(lost->lost_events).text);
        add_time(&rows, found->reader, lost->first_time);
        add_time(&rows, found->reader, lost->last_time);
        table_cell(&rows, "%s", lost->message);
        free((void *)lost->message);
    }
    table_print(&rows, stdout);
    free(problems);
}

static int run(int argc, char **argv)
{
    copying wanted = {.writing.options.check = true};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    losses found = {.reader = open_archive(wanted.input)};
    if (!found.reader)
        return EXIT_FAILED;
    writing_begin(&wanted.writing);
    wanted.writing.options.context = &found;
    wanted.writing.options.report = take_problem;

    tarc_merge_result result;
    tarc_status status =
        tarc_merge(&wanted.input, 1, wanted.output, &wanted.writing.options, &result);
    progress_end();
    print_losses(&found);
    tarc_reader_close(found.reader);
    if (result.lossless)
        print_line(stdout, "nothing was lost");
    (void)fflush(stdout);
    result.complete = result.lossless;
    return writing_end(&wanted.writing, status, &result, wanted.output);
}

const verb recover_verb = {"recover", "Save what an unfinished or damaged archive holds", &parser,
                           run};
