#include "merge/writing.h"

#include "common/arguments.h"
#include "common/messages.h"
#include "common/progress.h"
#include "common/units.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>

enum { OPTION_EFFORT = 0x200, OPTION_RECOMPRESS, OPTION_REGION, OPTION_EXCLUDE_REGION };
enum { MOST_WARNINGS = 40 };

static const struct argp_option options[] = {
    {"effort", OPTION_EFFORT, "LEVEL", 0,
     "Compress what has to be encoded at the 'highest' level (the default), or 'fast' as a running "
     "program does",
     0},
    {"recompress", OPTION_RECOMPRESS, NULL, 0, "Also encode again what could be copied", 0},
    {"region", OPTION_REGION, "PATTERN", 0,
     "Only the regions with such a name, such as 'MPI_*'; may be repeated", 0},
    {"exclude-region", OPTION_EXCLUDE_REGION, "PATTERN", 0,
     "Leave out the regions with such a name; may be repeated", 0},
    {0}};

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
    writing *self = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->filter;
        self->options.effort = TARC_EFFORT_HIGHEST;
        return 0;
    case OPTION_EFFORT:
        self->options.effort = effort_argument(text);
        return 0;
    case OPTION_RECOMPRESS:
        self->options.recompress = true;
        return 0;
    case OPTION_REGION:
        APPEND(self->regions, text);
        return 0;
    case OPTION_EXCLUDE_REGION:
        APPEND(self->excluded_regions, text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp writing_parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &cut_parser}, {0}},
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static _Atomic int stop_signal;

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

void writing_stop_abruptly(void)
{
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++)
        if (signal(stop_signals[i], SIG_DFL) == SIG_IGN)
            (void)signal(stop_signals[i], SIG_IGN);
    if (stop_signal)
        (void)raise(stop_signal);
}

static bool show_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    return progress_shown(context, activity, done, total) && stop_signal == 0;
}

static void show_problem(void *context, const tarc_problem *problem)
{
    writing *self = context;
    if (problem->kind == TARC_PROBLEM_NOTE)
        say("%s", problem->message);
    else if (++self->warnings <= MOST_WARNINGS)
        warning("%s", problem->message);
}

error_t parse_copying(int key, char *text, struct argp_state *state)
{
    copying *wanted = state->input;
    if (key == 'o')
        wanted->output = text;
    else if (key == 'f')
        wanted->writing.options.force = true;
    else if (key == ARGP_KEY_END && !wanted->output)
        usage_error("name the output with -o; the archive itself is never changed");
    else
        return parse_archive_path(key, text, &wanted->input);
    return 0;
}

void writing_begin(writing *self)
{
    tarc_merge_options *wanted = &self->options;
    wanted->from = self->filter.from.nanoseconds;
    wanted->to = self->filter.to.nanoseconds;
    wanted->has_to = self->filter.to.is_given;
    wanted->locations = self->filter.locations.at;
    wanted->location_count = self->filter.locations.count;
    wanted->ranks = self->filter.ranks.at;
    wanted->rank_count = self->filter.ranks.count;
    wanted->regions = self->regions.at;
    wanted->region_count = self->regions.count;
    wanted->excluded_regions = self->excluded_regions.at;
    wanted->excluded_region_count = self->excluded_regions.count;
    wanted->context = self;
    wanted->progress = show_progress;
    wanted->report = show_problem;
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++)
        stop_gently_on(stop_signals[i]);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static int explain_failure(tarc_status status)
{
    if (stop_signal)
        (void)raise(stop_signal);
    if (status == TARC_ERROR_ARGUMENT)
        usage_error("%s", tarc_error_message());
    bool would_replace = status == TARC_ERROR_EXISTS && tarc_error_errno() == EEXIST;
    return failure("%s%s", tarc_error_message(),
                   would_replace ? "; --force replaces an earlier output" : "");
}

int writing_end(writing *self, tarc_status status, const tarc_merge_result *result,
                const char *output)
{
    progress_end();
    free((void *)self->regions.at);
    free((void *)self->excluded_regions.at);
    tarc_filter_free(&self->filter);
    if (status != TARC_OK)
        return explain_failure(status);
    if (self->warnings > MOST_WARNINGS)
        warning("and %s", counted(self->warnings - MOST_WARNINGS, "more problem").text);
    say("wrote %s of %s to %s", counted(result->events, "event").text,
        counted(result->locations, "location").text, output);
    return result->complete ? EXIT_FINE : EXIT_INCOMPLETE;
}
