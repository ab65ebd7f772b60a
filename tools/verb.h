/* A verb of the tarc command. Each has a file of its own, and a line here and in main.c. */
#ifndef TOOLS_VERB_H
#define TOOLS_VERB_H

#include <argp.h>

typedef struct verb {
    const char *name;
    const char *summary; /* one line for `tarc --help` */

    /* The one description of the verb's options. Its doc is "What it does.\vExamples:\n...". */
    const struct argp *parser;

    /* argv[0] is "tarc VERB". It calls parse_arguments() and returns an exit status. */
    int (*run)(int argc, char **argv);
} verb;

extern const verb info_verb;
extern const verb print_verb;
extern const verb stats_verb, diff_verb;
extern const verb report_verb;
extern const verb stuck_verb;
extern const verb verify_verb;
extern const verb recover_verb;
extern const verb merge_verb;
extern const verb pack_verb;
extern const verb convert_verb;
extern const verb run_verb;

#endif
