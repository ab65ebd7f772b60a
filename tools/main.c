/* The tarc command: finds the verb and hands over to it. */
#include "common/arguments.h"
#include "common/messages.h"
#include "common/text.h"
#include "verb.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* In the order of `tarc --help`. */
static const verb *const verbs[] = {
    /* clang-format off */
    &info_verb,
    &print_verb,
    &stats_verb, &diff_verb,
    &report_verb,
    &stuck_verb,
    &verify_verb,
    &recover_verb,
    &merge_verb,
    &pack_verb,
    &convert_verb,
    &run_verb,
    NULL
    /* clang-format on */
};

typedef struct choice {
    const verb *verb;
    int position; /* of the verb among the arguments */
    bool help;
} choice;

static const verb *find_verb(const char *name)
{
    for (const verb *const *entry = verbs; *entry; entry++)
        if (strcasecmp((*entry)->name, name) == 0)
            return *entry;
    return NULL;
}

static error_t parse_verb(int key, char *text, struct argp_state *state)
{
    choice *chosen = state->input;
    if (key == ARGP_KEY_NO_ARGS) {
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
        exit(EXIT_USAGE);
    }
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (strcasecmp(text, "help") == 0) {
        if (state->next == state->argc)
            argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        chosen->help = true;
        return 0;
    }
    chosen->verb = find_verb(text);
    if (!chosen->verb)
        usage_error("there is no verb '%s'", text);
    chosen->position = state->next - 1;
    state->next = state->argc;
    return 0;
}

static char *add_verbs_to_help(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_PRE_DOC)
        return (char *)text;
    char *help = format_text("%s\n\nVerbs:", text);
    for (const verb *const *entry = verbs; *entry; entry++) {
        char *longer = format_text("%s\n  %-9s %s", help, (*entry)->name, (*entry)->summary);
        free(help);
        help = longer;
    }
    return help;
}

static const struct argp parser = {
    .parser = parse_verb,
    .args_doc = "VERB [ARGUMENT...]",
    .help_filter = add_verbs_to_help,
    .doc = "Record, inspect and convert trace archives of parallel programs.\v"
           "Examples:\n"
           "  tarc run -o app.tarc -- mpirun -n 4 ./app\n"
           "  tarc info app.tarc\n"
           "  tarc print --help\n\n"
           "Exit status: 0 fine; 1 failed; 2 wrong usage; 3 done, but the archive is\n"
           "unfinished or damaged.",
};

int main(int argc, char **argv)
{
    static char name[32] = "tarc";
    /* Names in archives are UTF-8 whatever the user's locale; numbers keep the C format. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    fail_at_exit_if_output_is_lost();
    argp_program_version = "tarc " PACKAGE_VERSION;
    argp_err_exit_status = EXIT_USAGE;
    argv[0] = program_invocation_short_name = name;

    choice chosen = {0};
    parse_arguments(&parser, argc, argv, ARGP_IN_ORDER, &chosen);
    if (!chosen.verb)
        usage_error("which verb?");
    (void)snprintf(name, sizeof name, "tarc %s", chosen.verb->name);
    if (chosen.help)
        return chosen.verb->run(2, (char *[]){name, "--help", NULL});
    argv[chosen.position] = name;
    return chosen.verb->run(argc - chosen.position, argv + chosen.position);
}
