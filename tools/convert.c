/* tarc convert: between tarc and OTF2, and to Trace Event JSON. */
#include "common/arguments.h"
#include "common/messages.h"
#include "common/text.h"
#include "convert/json_file.h"
#include "merge/writing.h"
#include "verb.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tarc/convert.h>

enum { OPTION_UNIFY = 0x100 };

typedef struct request {
    const char *input, *output;
    writing writing;
} request;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->writing;
        return 0;
    case 'f':
        wanted->writing.options.force = true;
        return 0;
    case OPTION_UNIFY:
        wanted->writing.options.unify = true;
        return 0;
    case ARGP_KEY_ARG:
        if (wanted->output)
            usage_error("one input and one output are enough, but there is also '%s'", text);
        *(wanted->input ? &wanted->output : &wanted->input) = text;
        return 0;
    case ARGP_KEY_END:
        if (!wanted->output)
            usage_error("name the input and the output");
        if (*wanted->output && fnmatch("*?.@(tarc*(/)|otf2*(/)|json)", wanted->output,
                                       FNM_EXTMATCH | FNM_CASEFOLD) != 0)
            usage_error("cannot tell the format of %s: name it NAME.tarc, NAME.otf2 or NAME.json",
                        wanted->output);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"force", 'f', NULL, 0, "Replace OUT if it is an earlier output of that format", 0},
    {"unify", OPTION_UNIFY, NULL, 0,
     "To OTF2: apply mapping tables and clock offsets and mend the definitions, even if the "
     "archive came from OTF2",
     0},
    {0}};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &writing_parser}, {0}},
    .args_doc = "IN OUT",
    .doc = "Convert an archive. The ending of OUT picks the format: .tarc, .otf2, or .json for "
           "Perfetto. An OTF2 input is its anchor file or the directory that holds it.\v"
           "Examples:\n"
           "  tarc convert scorep-run/traces.otf2 run.tarc\n"
           "  tarc convert run.tarc for-vampir/traces.otf2\n"
           "  tarc convert --from 2s --to 3s --rank 0-7 run.tarc step.json\n\n"
           "The exit status is 3 if the input is unfinished or damaged, or holds something\n"
           "that the output cannot. The rest is converted, and the messages count the loss.",
};

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    tarc_merge_result result = {0};
    writing_begin(&wanted.writing);
    const tarc_merge_options *how = &wanted.writing.options;
    tarc_status status = names_json_file(wanted.output)
                             ? convert_to_json(wanted.input, wanted.output, how, &result)
                             : tarc_convert(wanted.input, wanted.output, how, &result);
    /* libotf2 knows its anchor only by an ending in lower case. */
    const char *ending = strrchr(wanted.output, '.');
    char *written = ending && strcasecmp(ending, ".otf2") == 0
                        ? format_text("%.*s.otf2", (int)(ending - wanted.output), wanted.output)
                        : format_text("%s", wanted.output);
    int exit_status = writing_end(&wanted.writing, status, &result, written);
    free(written);
    return exit_status;
}

const verb convert_verb = {"convert", "Convert from or to OTF2, or to JSON for Perfetto", &parser,
                           run};
