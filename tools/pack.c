/* tarc pack: a finished archive as one file. */
#include "common/arguments.h"
#include "common/messages.h"
#include "merge/writing.h"
#include "verb.h"

#include <tarc/pack.h>

typedef struct request {
    writing writing;
    const char *input, *output;
} request;

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "The file to write", 0},
    {"force", 'f', NULL, 0, "Replace FILE if it is a tarc archive", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    if (key == 'o')
        wanted->output = text;
    else if (key == 'f')
        wanted->writing.options.force = true;
    else if (key == ARGP_KEY_END && !wanted->output)
        usage_error("name the file with -o; the archive itself is never changed");
    else
        return parse_archive_path(key, text, &wanted->input);
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "-o FILE ARCHIVE",
    .doc = "Copy a finished archive into one ZIP file, which every verb reads in place.\v"
           "Examples:\n"
           "  tarc pack -o app.zip app.tarc\n"
           "  tarc stats app.zip\n\n"
           "'unzip -d app.tarc app.zip' makes it a directory again.",
};

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    writing_begin(&wanted.writing);
    tarc_merge_result result;
    tarc_status status = tarc_pack(wanted.input, wanted.output, &wanted.writing.options, &result);
    return writing_end(&wanted.writing, status, &result, wanted.output);
}

const verb pack_verb = {"pack", "Make a finished archive one file", &parser, run};
