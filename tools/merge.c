/* tarc merge: one archive from several, or a piece of one. */
#include "common/arguments.h"
#include "common/messages.h"
#include "common/text.h"
#include "merge/writing.h"
#include "verb.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { OPTION_ALIGN = 0x100, OPTION_OFFSET };

typedef struct request {
    writing writing;
    const char *output;
    text_list inputs, offsets;
} request;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "The archive to write", 0},
    {"force", 'f', NULL, 0, "Replace OUT if it is a tarc archive", 0},
    {"align", OPTION_ALIGN, "HOW", 0,
     "Lay different jobs side by side by 'wall' time (the default), from a common 'start', or "
     "with their times as they are: 'none'",
     0},
    {"offset", OPTION_OFFSET, "IN=TIME", 0,
     "Then move that input, as in b.tarc=-1.5ms; may be repeated", 0},
    {0}};

static tarc_alignment alignment_argument(const char *text)
{
    static const char *const names[] = {
        [TARC_ALIGN_WALL] = "wall", [TARC_ALIGN_START] = "start", [TARC_ALIGN_NONE] = "none"};
    for (tarc_alignment align = 0; align <= TARC_ALIGN_NONE; align++)
        if (strcasecmp(text, names[align]) == 0)
            return align;
    usage_error("--align is 'wall', 'start' or 'none', not '%s'", text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &wanted->writing;
        return 0;
    case 'o':
        wanted->output = text;
        return 0;
    case 'f':
        wanted->writing.options.force = true;
        return 0;
    case OPTION_ALIGN:
        wanted->writing.options.align = alignment_argument(text);
        return 0;
    case OPTION_OFFSET:
        APPEND(wanted->offsets, text);
        return 0;
    case ARGP_KEY_ARG:
        APPEND(wanted->inputs, text);
        return 0;
    case ARGP_KEY_END:
        if (!wanted->output)
            usage_error("name the output with -o");
        if (wanted->inputs.count == 0)
            usage_error("name the archives to merge");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &writing_parser}, {0}},
    .args_doc = "-o OUT IN...",
    .doc = "Make one archive of tarc and OTF2 archives, finished or not, or cut one down. Ranks of "
           "one job that wrote separately become one world again. Filters mean the times, ids and "
           "ranks that OUT would have without them.\v"
           "Examples:\n"
           "  tarc merge -o job.tarc rank-*.tarc\n"
           "  tarc merge -o both.tarc --align start ocean.tarc air/traces.otf2\n"
           "  tarc merge -o step.tarc --from 2s --to 3s --region 'MPI_*' run.tarc\n\n"
           "The exit status is 3 if an input is unfinished or damaged.",
};

static size_t find_input(const text_list *inputs, const char *path)
{
    struct stat named, given;
    bool exists = stat(path, &named) == 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (strcmp(path, inputs->at[i]) == 0 ||
            (exists && stat(inputs->at[i], &given) == 0 && named.st_dev == given.st_dev &&
             named.st_ino == given.st_ino))
            return i;
    usage_error("--offset: '%s' is none of the inputs", path);
}

static void take_offset(const text_list *inputs, const char *text, int64_t *offsets)
{
    const char *equals = strrchr(text, '=');
    if (!equals)
        usage_error("--offset needs an input and a time, as in b.tarc=-1.5ms, not '%s'", text);
    char *path = format_text("%.*s", (int)(equals - text), text);
    size_t input = find_input(inputs, path);
    free(path);
    const char *time = equals + 1 + strspn(equals + 1, " ");
    uint64_t length = duration_argument("--offset", time + (*time == '-' || *time == '+'));
    if (length > INT64_MAX || offsets[input] != 0)
        usage_error("--offset: '%s' is %s", text,
                    length > INT64_MAX ? "too far" : "the second for that input");
    offsets[input] = *time == '-' ? -(int64_t)length : (int64_t)length;
}

static int run(int argc, char **argv)
{
    request wanted = {0};
    parse_arguments(&parser, argc, argv, 0, &wanted);
    int64_t *offsets = allocate(wanted.inputs.count, sizeof *offsets);
    wanted.writing.options.offsets = offsets;
    for (size_t i = 0; i < wanted.offsets.count; i++)
        take_offset(&wanted.inputs, wanted.offsets.at[i], offsets);

    tarc_merge_result result;
    writing_begin(&wanted.writing);
    tarc_status status = tarc_merge(wanted.inputs.at, wanted.inputs.count, wanted.output,
                                    &wanted.writing.options, &result);
    free(offsets);
    free((void *)wanted.inputs.at);
    free((void *)wanted.offsets.at);
    int exit_status = writing_end(&wanted.writing, status, &result, wanted.output);
    if (status == TARC_OK && fnmatch("*.zip", wanted.output, FNM_CASEFOLD) == 0)
        say("%s is a directory, despite its name; `tarc pack` makes a ZIP file of it",
            wanted.output);
    return exit_status;
}

const verb merge_verb = {"merge", "Make one archive of several, or cut one down", &parser, run};
