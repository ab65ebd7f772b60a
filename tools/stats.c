/* tarc stats: what costs most, who is late, and who talks to whom. */
#include "common/arguments.h"
#include "common/filter.h"
#include "common/input.h"
#include "common/messages.h"
#include "stats/output.h"
#include "verb.h"

#define TABLE_NAMES                                                                                \
    "summary, regions, sites, spread, ranks, threads, waits, traffic, sizes, paths, tasks, "       \
    "counters or io"

enum { OPTION_CSV = 0x200 };

typedef struct request {
    archive_arguments archive;
    filter filter;
    bool csv;
    const tarc_table *table;
} request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->archive;
        state->child_inputs[1] = &wanted->filter;
        return 0;
    case OPTION_CSV:
        wanted->csv = true;
        return 0;
    case 't':
        if (!tarc_table_named(text))
            usage_error("there is no table '%s'; choose " TABLE_NAMES, text);
        if (wanted->table && wanted->table != tarc_table_named(text))
            usage_error("one --table at a time; --json without it has them all");
        wanted->table = tarc_table_named(text);
        return 0;
    case ARGP_KEY_END:
        if (wanted->csv && wanted->archive.json)
            usage_error("choose one of --json and --csv");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"csv", OPTION_CSV, NULL, 0, "Write one table as CSV: the regions, or that of --table", 0},
    {"table", 't', "NAME", 0, "Only this table, in full: " TABLE_NAMES, 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children =
        (const struct argp_child[]){{.argp = &archive_parser}, {.argp = &filter_parser}, {0}},
    .doc = "Show time and calls by region, call path and site, and their spread over the ranks; "
           "parallel efficiency; the time spent waiting, and who caused it; messages by pair of "
           "ranks and by size; and tasks, counters and I/O.\v"
           "Examples:\n"
           "  tarc stats app.tarc\n"
           "  tarc stats --table waits app.tarc\n"
           "  tarc stats --from=-1s --rank 0-3 app.tarc\n"
           "  tarc stats --csv --table spread app.tarc > spread.csv\n"
           "  tarc stats --json app.tarc | jq '.ranks | max_by(.caused_seconds)'",
};

static void warn(void *context, const char *text)
{
    (void)context;
    warning("%s", text);
}

static void print_statistics(const statistics *all, const request *wanted)
{
    if (wanted->archive.json)
        print_json(all, wanted->table);
    else if (wanted->csv)
        print_csv(all, wanted->table ? wanted->table : tarc_table_named("regions"));
    else if (wanted->table)
        print_table(all, wanted->table);
    else
        print_overview(all);
    list_caveats(all, warn, NULL);
}

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    statistics all = {.reader = open_archive(wanted.archive.path)};
    if (!all.reader)
        return EXIT_FAILED;
    all.analysis = open_analysis(all.reader, &wanted.filter);
    tarc_filter_free(&wanted.filter);
    int status = outcome_of(tarc_stats_make(all.analysis, NULL, 0, NULL, &all.stats));
    if (status == EXIT_FINE)
        print_statistics(&all, &wanted);
    tarc_stats_free(all.stats);
    tarc_analysis_close(all.analysis);
    return close_archive(all.reader, status);
}

const verb stats_verb = {"stats", "Show what costs most, who is late, and who talks to whom",
                         &parser, run};
