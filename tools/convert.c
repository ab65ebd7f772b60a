/* tarc convert: from and to OTF2. */
#include "common/arguments.h"
#include "common/messages.h"
#include "common/progress.h"
#include "common/units.h"
#include "verb.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <tarc/convert.h>

enum { OPTION_EFFORT = 256, OPTION_UNIFY };

typedef struct request {
    const char *input, *output;
    tarc_convert_options options;
} request;

static tarc_effort effort_argument(const char *text)
{
    if (strcasecmp(text, "fast") == 0)
        return TARC_EFFORT_DEFAULT;
    if (strcasecmp(text, "highest") != 0)
        usage_error("--effort is 'fast' or 'highest', not '%s'", text);
    return TARC_EFFORT_HIGHEST;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case 'f':
        wanted->options.force = true;
        return 0;
    case OPTION_EFFORT:
        wanted->options.effort = effort_argument(text);
        return 0;
    case OPTION_UNIFY:
        wanted->options.unify = true;
        return 0;
    case ARGP_KEY_ARG:
        if (wanted->output)
            usage_error("one input and one output are enough, but there is also '%s'", text);
        *(wanted->input ? &wanted->output : &wanted->input) = text;
        return 0;
    case ARGP_KEY_END:
        if (!wanted->output)
            usage_error("name the input and the output");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"force", 'f', NULL, 0, "Replace OUT if it is an archive of that format", 0},
    {"effort", OPTION_EFFORT, "LEVEL", 0,
     "To tarc: compress at the 'highest' level (the default), or 'fast' as a running program does",
     0},
    {"unify", OPTION_UNIFY, NULL, 0,
     "To OTF2: apply mapping tables and clock offsets and mend the definitions, even if the "
     "archive came from OTF2",
     0},
    {0}};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "IN OUT",
    .doc = "Convert an archive from OTF2 to tarc, or back. The ending of OUT picks the format: "
           ".tarc or .otf2. An OTF2 input is its anchor file or the directory that holds it.\v"
           "Examples:\n"
           "  tarc convert scorep-run/traces.otf2 run.tarc\n"
           "  tarc convert run.tarc for-vampir/traces.otf2\n\n"
           "The exit status is 3 if the input is unfinished or damaged, or holds something\n"
           "that the output cannot. The rest is converted, and the messages count the loss.",
};

static volatile sig_atomic_t stop_signal;

static void ask_to_stop(int number)
{
    stop_signal = number;
}

/* The first signal cancels, which cleans up. A second one kills. */
static void stop_gently_on(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
        return;
    action = (struct sigaction){.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(number, &action, NULL);
}

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    progress_update("converting", done, total);
    return stop_signal == 0;
}

static void show_report(void *context, tarc_problem_kind kind, const char *message)
{
    (void)context;
    (kind == TARC_PROBLEM_NOTE ? say : warning)("%s", message);
}

static int explain_failure(tarc_status status)
{
    if (stop_signal)
        (void)raise(stop_signal);
    if (status == TARC_ERROR_ARGUMENT)
        usage_error("%s", tarc_error_message());
    bool would_replace = status == TARC_ERROR_EXISTS && tarc_error_errno() == EEXIST;
    return failure("%s%s", tarc_error_message(),
                   would_replace ? "; --force replaces an archive" : "");
}

static int run(int argc, char **argv)
{
    request wanted = {.options = {.effort = TARC_EFFORT_HIGHEST,
                                  .progress = show_progress,
                                  .report = show_report}};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    stop_gently_on(SIGINT);
    stop_gently_on(SIGTERM);
    stop_gently_on(SIGHUP);
    (void)signal(SIGXFSZ, SIG_IGN);

    tarc_convert_result result;
    tarc_status status = tarc_convert(wanted.input, wanted.output, &wanted.options, &result);
    progress_end();
    if (status != TARC_OK)
        return explain_failure(status);
    say("wrote %s of %s to %s", counted(result.events, "event").text,
        counted(result.locations, "location").text, wanted.output);
    return result.complete ? EXIT_FINE : EXIT_INCOMPLETE;
}

const verb convert_verb = {"convert", "Convert from or to OTF2", &parser, run};
