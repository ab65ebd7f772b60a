/* tarc report: one page that shows a run. */
#include "common/arguments.h"
#include "common/input.h"
#include "common/messages.h"
#include "report/contents.h"
#include "report/page.h"
#include "verb.h"

#include <signal.h>
#include <string.h>

typedef struct request {
    const char *archive, *output;
    filter filter;
    bool force;
} request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->filter;
        return 0;
    case 'o':
        if (!*text)
            usage_error("-o needs a file name, such as report.html");
        wanted->output = text;
        return 0;
    case 'f':
        wanted->force = true;
        return 0;
    default:
        return parse_archive_path(key, text, &wanted->archive);
    }
}

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write the page there, not to report.html; - is standard output", 0},
    {"force", 'f', NULL, 0, "Replace FILE if it is a report", 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &filter_parser}, {0}},
    .args_doc = "ARCHIVE",
    .doc =
        "Write a web page with a zoomable timeline of all ranks, a sortable profile, the waiting "
        "time and a heat map of the traffic. It is one file of under 10 MB, and needs no "
        "network. For an unfinished archive it starts with where the ranks were stuck.\v"
        "Examples:\n"
        "  tarc report -o app.html app.tarc\n"
        "  tarc report --from=-1s --rank 0-3 app.tarc\n"
        "  ssh cluster tarc report -o - app.tarc > app.html",
};

static int write_report(const request *wanted)
{
    tarc_reader *reader = open_archive(wanted->archive);
    if (!reader)
        return EXIT_FAILED;
    if (!page_may_be_written(wanted->output, wanted->force))
        return close_archive_quietly(reader, EXIT_FAILED);
    json_object *contents = report_contents(reader, wanted->archive, &wanted->filter);
    if (!contents)
        return close_archive(reader, failure("%s", tarc_error_message()));
    if (!page_write(wanted->output, wanted->force, contents))
        return close_archive(reader, EXIT_FAILED);
    if (strcmp(wanted->output, "-") != 0)
        say("wrote %s", wanted->output);
    return close_archive(reader, EXIT_FINE);
}

static int run(int argc, char **argv)
{
    request wanted = {.output = "report.html"};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    (void)signal(SIGXFSZ, SIG_IGN);
    int status = write_report(&wanted);
    tarc_filter_free(&wanted.filter);
    return status;
}

const verb report_verb = {"report", "Write a web page with timeline, profile and traffic", &parser,
                          run};
