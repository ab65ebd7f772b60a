/* tarc diff: why one run is slower than another. */
#include "common/arguments.h"
#include "common/filter.h"
#include "common/input.h"
#include "common/messages.h"
#include "diff/output.h"
#include "verb.h"

#include <strings.h>

#define TABLE_NAMES "regions, sites, waits, tasks, io, traffic or sizes"

enum { OPTION_CSV = 0x200, OPTION_JSON };

typedef struct request {
    const char *paths[2], *table;
    filter filter;
    bool json, csv;
} request;

static const char *table_named(const char *text)
{
    const char *name;
    for (size_t i = 0; (name = tarc_comparable_table(i)); i++)
        if (strcasecmp(name, text) == 0)
            return name;
    usage_error("there is no table '%s'; choose " TABLE_NAMES, text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->filter;
        return 0;
    case OPTION_CSV:
    case OPTION_JSON:
        *(key == OPTION_CSV ? &wanted->csv : &wanted->json) = true;
        return 0;
    case 't':
        if (wanted->table && wanted->table != table_named(text))
            usage_error("one --table at a time; --json without it has them all");
        wanted->table = table_named(text);
        return 0;
    case ARGP_KEY_ARG:
        if (wanted->paths[1])
            usage_error("two archives at a time: '%s' is a third", text);
        wanted->paths[wanted->paths[0] != NULL] = text;
        return 0;
    case ARGP_KEY_END:
        if (!wanted->paths[1])
            usage_error("which archives? Give the paths of two");
        if (wanted->csv && wanted->json)
            usage_error("choose one of --json and --csv");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"json", OPTION_JSON, NULL, 0, "Write JSON, for scripts", 0},
    {"csv", OPTION_CSV, NULL, 0, "Write one table as CSV: the regions, or that of --table", 0},
    {"table", 't', "NAME", 0, "Only this table, in full: " TABLE_NAMES, 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "A B",
    .children = (const struct argp_child[]){{.argp = &filter_parser}, {0}},
    .doc = "Show the regions, call sites, waits and traffic that changed most from run A to run B. "
           "Times are means over the ranks, so the runs may have different numbers of them. "
           "Filters apply to both.\v"
           "Examples:\n"
           "  tarc diff before.tarc after.tarc\n"
           "  tarc diff --from 10s --table sites before.tarc after.tarc\n"
           "  tarc diff --json 64.tarc 128.tarc | jq '.regions[0]'",
};

static void warn(void *path, const char *text)
{
    warning("%s: %s", (const char *)path, text);
}

static int gather(statistics *all, const char *path, const filter *filter)
{
    if (!(all->reader = open_archive(path)))
        return EXIT_FAILED;
    all->analysis = open_analysis(all->reader, filter);
    return outcome_of(tarc_stats_make(all->analysis, NULL, 0, NULL, &all->stats));
}

static void print_difference(const statistics *runs, const request *wanted)
{
    if (wanted->json)
        print_changes_json(runs, wanted->table);
    else if (wanted->csv)
        print_changes_csv(runs, wanted->table ? wanted->table : "regions");
    else if (wanted->table)
        print_changes(runs, wanted->table);
    else
        print_what_changed(runs, wanted->paths);
    for (size_t i = 0; i < 2; i++)
        list_caveats(&runs[i], warn, (void *)wanted->paths[i]);
}

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    statistics runs[2] = {{0}};
    int status = EXIT_FINE;
    for (size_t i = 0; i < 2 && status == EXIT_FINE; i++)
        status = gather(&runs[i], wanted.paths[i], &wanted.filter);
    if (status == EXIT_FINE)
        print_difference(runs, &wanted);
    for (size_t i = 0; i < 2 && runs[i].reader; i++) {
        tarc_stats_free(runs[i].stats);
        tarc_analysis_close(runs[i].analysis);
        if (!archive_is_whole(runs[i].reader))
            warning("%s is %s", wanted.paths[i], tarc_archive_state(runs[i].reader));
        status = close_archive(runs[i].reader, status);
    }
    tarc_filter_free(&wanted.filter);
    return status;
}

const verb diff_verb = {"diff", "Show why one run is slower than another", &parser, run};
