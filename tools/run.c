/* tarc run: starts a command with the MPI tracer preloaded. */
#include "common/arguments.h"
#include "common/messages.h"
#include "run/child.h"
#include "run/environment.h"
#include "run/output.h"
#include "verb.h"

#include <strings.h>

enum { KEY_FORCE = 256, KEY_INDEPENDENT, KEY_INCLUDE, KEY_EXCLUDE, KEY_CLOCK, KEY_DEADLINE };

typedef struct run_arguments {
    const char *output;
    bool force;
    char **command;
} run_arguments;

static const struct argp_option options[] = {
    {"output", 'o', "ARCHIVE", 0, "The archive to write", 0},
    {"force", KEY_FORCE, NULL, 0, "Replace an archive that is there", 0},
    {"exclude", KEY_EXCLUDE, "PATTERNS", 0,
     "Leave out the regions that match these shell patterns, separated by commas", 0},
    {"include", KEY_INCLUDE, "PATTERNS", 0,
     "Record these regions even if they are excluded, or off by default like MPI_Wtime", 0},
    {"independent", KEY_INDEPENDENT, NULL, 0,
     "Let the tracer send no messages of its own, so that only some programs of a job need be "
     "traced",
     0},
    {"deadline", KEY_DEADLINE, "TIME", 0,
     "How long the tracer waits for ranks that may be untraced (30s)", 0},
    {"clock", KEY_CLOCK, "NAME", 0, "cycles (the default) or monotonic", 0},
    {0}};

/* The tracer's settings are environment variables, so its options go straight there. */
static error_t parse_option(int key, char *text, struct argp_state *state)
{
    run_arguments *arguments = state->input;
    switch (key) {
    case 'o':
        arguments->output = text;
        return 0;
    case KEY_FORCE:
        arguments->force = true;
        return 0;
    case KEY_INDEPENDENT:
        set_variable("TARC_INDEPENDENT", "1");
        return 0;
    case KEY_INCLUDE:
    case KEY_EXCLUDE:
        add_to_variable(key == KEY_INCLUDE ? "TARC_INCLUDE" : "TARC_EXCLUDE", text, ",");
        return 0;
    case KEY_CLOCK:
        if (strcasecmp(text, "cycles") != 0 && strcasecmp(text, "monotonic") != 0)
            usage_error("--clock is cycles or monotonic, not '%s'", text);
        set_variable("TARC_CLOCK", text);
        return 0;
    case KEY_DEADLINE:
        if (duration_argument("--deadline", text) == 0)
            usage_error("--deadline must be more than 0");
        set_variable("TARC_DEADLINE", text);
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
    .args_doc = "-o ARCHIVE [--] COMMAND [ARGUMENT...]",
    .doc = "Trace an MPI program, without rebuilding it.\v"
           "Examples:\n"
           "  tarc run -o app.tarc -- mpirun -n 4 ./app\n"
           "  srun tarc run -o app.tarc -- ./app\n"
           "  tarc run -o app.tarc --exclude 'MPI_Test*,MPI_Iprobe' -- mpirun ./app\n\n"
           "The exit status is the command's: 128 plus the number of a signal that ended it, 127 "
           "if it does not exist and 126 if it cannot be run.",
};

static int run_main(int argc, char **argv)
{
    run_arguments arguments = {0};
    parse_arguments(&parser, argc, argv, ARGP_IN_ORDER, &arguments);
    if (!arguments.command)
        usage_error("which command? Give it after --");
    if (!arguments.output || !*arguments.output)
        usage_error("which archive? Name it with -o, before the command");

    int status = check_command(arguments.command[0]);
    if (status != EXIT_FINE)
        return status;
    if (!preload("libtarc-pmpi.so.0"))
        return EXIT_FAILED;
    run_output output;
    if (!output_prepare(&output, arguments.output, arguments.force))
        return EXIT_FAILED;
    set_variable("TARC_OUTPUT", output.absolute_path);
    set_variable("TARC_JOB", output.job);
    forward_settings(arguments.command);

    child started;
    status = child_start(&started, arguments.command);
    if (status != EXIT_FINE) {
        output_abandon(&output);
        return status;
    }
    status = child_wait(&started);
    output_finish(&output, status == 0 ? "no process reached MPI_Init through the tracer; it "
                                         "needs a dynamically linked MPI that tarc was built for"
                                       : "the command failed before any process had started MPI "
                                         "through the tracer");
    return status;
}

const verb run_verb = {"run", "Trace an MPI program", &parser, run_main};
