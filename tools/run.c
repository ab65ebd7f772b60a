/* tarc run: starts a command with the MPI tracer, or the OTF2 drop-in, preloaded. */
#include "common/arguments.h"
#include "common/messages.h"
#include "run/child.h"
#include "run/environment.h"
#include "run/output.h"
#include "run/slurm.h"
#include "stuck/watch.h"
#include "support/run_notes.h"
#include "verb.h"

#include <strings.h>
#include <tarc/archive.h>
#include <unistd.h>

enum {
    KEY_OTF2 = 256,
    KEY_HANG_AFTER,
    KEY_FILES,
    KEY_KEEP_LAST,
    KEY_INDEPENDENT,
    KEY_NO_OPENMP,
    KEY_INCLUDE,
    KEY_EXCLUDE,
    KEY_NO_SITES,
    KEY_CLOCK,
    KEY_DEADLINE
};

/* What is preloaded. */
typedef struct recorder {
    const char *library, *output_variable;
    const char *unreached, *unreached_after_failure;
} recorder;

static const recorder mpi_tracer = {
    "libtarc-pmpi.so.0", "TARC_OUTPUT",
    "no process had an event: the command runs no MPI program, unless its MPI is linked "
    "statically, and none with OpenMP (unless that is turned off), instrumented functions or "
    "regions of its own",
    "before tracing had begun in any process"};

static const recorder otf2_drop_in = {
    "libtarc-otf2.so.0", "TARC_OTF2_OUTPUT",
    "no process wrote an archive through a dynamically linked OTF2",
    "before any process had opened an OTF2 archive"};

typedef struct run_arguments {
    const recorder *recorder;
    const char *output;
    bool force;
    uint64_t hang_after;       /* in nanoseconds, or 0 */
    const char *tracer_option; /* one that was given, of those that only the MPI tracer has */
    char **command;
} run_arguments;

static const struct argp_option options[] = {
    {"output", 'o', "ARCHIVE", 0, "The archive to write", 0},
    {"force", 'f', NULL, 0, "Replace an archive whose job has ended", 0},
    {"hang-after", KEY_HANG_AFTER, "TIME", 0,
     "Say where the job is stuck when no rank has made progress for this long", 0},
    {"files", KEY_FILES, "EACH", 0,
     "Write a file of events for each location (the default) or process", 0},
    {"keep-last", KEY_KEEP_LAST, "SIZE", 0,
     "Keep only the end of the run: about this much of each process's events", 0},
    {"otf2", KEY_OTF2, NULL, 0,
     "Do not trace MPI, but have a program that writes OTF2 write tarc; without -o, to "
     "PATH/NAME.tarc. One that reads OTF2 can open ARCHIVE/traces.otf2",
     0},
    {NULL, 0, NULL, 0, "For the MPI tracer:", 1},
    {"exclude", KEY_EXCLUDE, "PATTERNS", 0,
     "Leave out the regions that match these shell patterns, separated by commas", 0},
    {"include", KEY_INCLUDE, "PATTERNS", 0,
     "Record these regions even if they are excluded, or off by default like MPI_Wtime", 0},
    {"no-sites", KEY_NO_SITES, NULL, 0, "Do not record where calls are made", 0},
    {"no-openmp", KEY_NO_OPENMP, NULL, 0, "Record nothing of OpenMP", 0},
    {"independent", KEY_INDEPENDENT, NULL, 0,
     "Let the tracer send no messages of its own, so that only some programs of a job need be "
     "traced",
     0},
    {"deadline", KEY_DEADLINE, "TIME", 0,
     "How long the tracer waits for ranks that may be untraced (30s)", 0},
    {"clock", KEY_CLOCK, "NAME", 0, "cycles (the default) or monotonic", 0},
    {0}};

static uint64_t positive_duration(const char *option, const char *text)
{
    uint64_t nanoseconds = duration_argument(option, text);
    if (nanoseconds == 0)
        usage_error("%s must be more than 0", option);
    return nanoseconds;
}

/* The tracer's settings are environment variables, so its options go straight there. Returns the
 * option's name, or NULL if the key is none of them. */
static const char *take_tracer_option(int key, const char *text)
{
    switch (key) {
    case KEY_INDEPENDENT:
        set_variable("TARC_INDEPENDENT", "1");
        return "--independent";
    case KEY_NO_OPENMP:
        set_variable("TARC_OPENMP", "0");
        return "--no-openmp";
    case KEY_INCLUDE:
        add_to_variable("TARC_INCLUDE", text, ",");
        return "--include";
    case KEY_EXCLUDE:
        add_to_variable("TARC_EXCLUDE", text, ",");
        return "--exclude";
    case KEY_NO_SITES:
        set_variable("TARC_SITES", "0");
        return "--no-sites";
    case KEY_CLOCK:
        if (strcasecmp(text, "cycles") != 0 && strcasecmp(text, "monotonic") != 0)
            usage_error("--clock is cycles or monotonic, not '%s'", text);
        set_variable("TARC_CLOCK", text);
        return "--clock";
    case KEY_DEADLINE:
        positive_duration("--deadline", text);
        set_variable("TARC_DEADLINE", text);
        return "--deadline";
    default:
        return NULL;
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    run_arguments *arguments = state->input;
    const char *tracer_option = take_tracer_option(key, text);
    if (tracer_option) {
        arguments->tracer_option = tracer_option;
        return 0;
    }
    switch (key) {
    case 'o':
        arguments->output = text;
        return 0;
    case 'f':
        arguments->force = true;
        return 0;
    case KEY_OTF2:
        arguments->recorder = &otf2_drop_in;
        return 0;
    case KEY_HANG_AFTER:
        arguments->hang_after = positive_duration("--hang-after", text);
        return 0;
    case KEY_FILES:
        if (strcasecmp(text, "location") != 0 && strcasecmp(text, "process") != 0)
            usage_error("--files is location or process, not '%s'", text);
        set_variable("TARC_FILES", text);
        return 0;
    case KEY_KEEP_LAST:
        if (size_argument("--keep-last", text) < TARC_MIN_KEEP_LAST)
            usage_error("--keep-last must be at least 64K");
        set_variable("TARC_KEEP_LAST", text);
        return 0;
    case ARGP_KEY_ARG:
        arguments->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "-o ARCHIVE [--] COMMAND [ARGUMENT...]\n"
                "--otf2 [-o ARCHIVE] [--] COMMAND [ARGUMENT...]",
    .doc = "Trace a program's MPI, OpenMP and instrumented functions, or redirect one that writes "
           "OTF2, without rebuilding it.\v"
           "Examples:\n"
           "  tarc run -o app.tarc -- mpirun -n 4 ./app\n"
           "  srun tarc run -o app.tarc -- ./app\n"
           "  tarc run -o app.tarc --exclude 'MPI_Test*,MPI_Iprobe' -- mpirun ./app\n"
           "  tarc run -o app.tarc --hang-after 60s -- mpirun ./app\n"
           "  tarc run --otf2 -o app.tarc -- ./writes-otf2\n"
           "  tarc run --otf2 -- otf2-print app.tarc/traces.otf2\n\n"
           "The exit status is the command's: 128 plus the number of a signal that ended it, 127 "
           "if it does not exist and 126 if it cannot be run.",
};

static void check_usage(const run_arguments *arguments)
{
    bool redirects = arguments->recorder == &otf2_drop_in;
    if (!arguments->command)
        usage_error("which command? Give it after --");
    if (arguments->output ? !*arguments->output : !redirects)
        usage_error("which archive? Name it with -o, before the command");
    if (redirects && arguments->tracer_option)
        usage_error("%s is for the MPI tracer, which --otf2 does not use",
                    arguments->tracer_option);
    if (!arguments->output && (arguments->force || arguments->hang_after))
        usage_error("%s needs the archive's name: give it with -o",
                    arguments->force ? "--force" : "--hang-after");
}

static int run_into(run_output *output, const run_arguments *arguments)
{
    const recorder *used = arguments->recorder;
    if (output->absolute_path) {
        set_variable(used->output_variable, output->absolute_path);
        set_variable(RUN_DIRECTORY_VARIABLE, output->own.directory.text);
    }
    set_variable("TARC_JOB", output->job);
    forward_settings(arguments->command);
    export_settings_to_tasks(arguments->command);

    child started;
    int status = child_start(&started, arguments->command);
    if (status != EXIT_FINE) {
        output_abandon(output);
        return status;
    }
    /* Only now: its thread must inherit the mask that keeps signals for child_wait(). */
    watch *watcher =
        arguments->hang_after && output->is_creator
            ? watch_start(output->archive.steady.text, output->path, arguments->hang_after)
            : NULL;
    status = child_wait(&started);
    watch_stop(watcher);
    output_finish(output, &(run_outcome){arguments->command, status, used->unreached,
                                         used->unreached_after_failure});
    return status;
}

static int run_main(int argc, char **argv)
{
    run_arguments arguments = {.recorder = &mpi_tracer};
    parse_arguments(&parser, argc, argv, ARGP_IN_ORDER, &arguments);
    check_usage(&arguments);
    int status = check_command(arguments.command[0]);
    if (status == EXIT_FINE && arguments.force && access(arguments.output, F_OK) == 0)
        status = try_command(arguments.command);
    if (status != EXIT_FINE)
        return status;
    run_output output;
    if (!preload(arguments.recorder->library) ||
        !output_prepare(&output, arguments.output, arguments.force))
        return EXIT_FAILED;
    return run_into(&output, &arguments);
}

const verb run_verb = {"run", "Trace a program", &parser, run_main};
