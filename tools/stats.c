/* tarc stats: what costs most, who is late, and who talks to whom. */
#include "common/arguments.h"
#include "common/input.h"
#include "common/messages.h"
#include "stats/caveats.h"
#include "stats/output.h"
#include "verb.h"

#include <strings.h>

#define SHEET_NAMES "summary, regions, spread, ranks, waits, traffic or sizes"

enum { OPTION_CSV = 0x200 };

typedef struct request {
    archive_arguments archive;
    bool csv;
    const sheet *sheet;
} request;

static const sheet *sheet_argument(const char *text)
{
    for (const sheet *const *sheet = all_sheets; *sheet; sheet++)
        if (strcasecmp((*sheet)->name, text) == 0)
            return *sheet;
    usage_error("there is no table '%s'; choose " SHEET_NAMES, text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->archive;
        return 0;
    case OPTION_CSV:
        wanted->csv = true;
        return 0;
    case 't':
        if (wanted->sheet && wanted->sheet != sheet_argument(text))
            usage_error("one --table at a time; --json without it has them all");
        wanted->sheet = sheet_argument(text);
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
    {"table", 't', "NAME", 0, "Only this table, in full: " SHEET_NAMES, 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &archive_parser}, {0}},
    .doc = "Show time and calls by region and their spread over the ranks, the time spent waiting "
           "for late senders, late receivers and late arrivals at collectives and who caused it, "
           "and the messages by pair of ranks and by size.\v"
           "Examples:\n"
           "  tarc stats app.tarc\n"
           "  tarc stats --table waits app.tarc\n"
           "  tarc stats --csv --table spread app.tarc > spread.csv\n"
           "  tarc stats --json app.tarc | jq '.ranks | max_by(.caused_seconds)'",
};

static void warn(void *context, const char *text)
{
    (void)context;
    warning("%s", text);
}

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    tarc_reader *reader = open_archive(wanted.archive.path);
    if (!reader)
        return EXIT_FAILED;
    statistics *statistics = gather_statistics(reader, (statistics_options){0});
    if (!statistics)
        return close_archive(reader, failure("%s", tarc_error_message()));
    if (wanted.archive.json)
        print_json(statistics, wanted.sheet);
    else if (wanted.csv)
        print_csv(statistics, wanted.sheet ? wanted.sheet : &regions_sheet);
    else if (wanted.sheet)
        print_sheet(statistics, wanted.sheet);
    else
        print_overview(statistics);
    list_caveats(statistics, warn, NULL);
    statistics_free(statistics);
    return close_archive(reader, EXIT_FINE);
}

const verb stats_verb = {"stats", "Show what costs most, who is late, and who talks to whom",
                         &parser, run};
