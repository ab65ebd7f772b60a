#include "arguments.h"

#include "messages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/status.h>

error_t pass_input_to_child(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    return ARGP_ERR_UNKNOWN;
}

/* argp's own short form is -?, which few people know. */
static error_t parse_short_help(int key, char *text, struct argp_state *state)
{
    if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    return pass_input_to_child(key, text, state);
}

void parse_arguments(const struct argp *parser, int argc, char **argv, unsigned flags, void *input)
{
    const struct argp with_help = {
        .options = (const struct argp_option[]){{.key = 'h', .flags = OPTION_HIDDEN}, {0}},
        .parser = parse_short_help,
        .children = (const struct argp_child[]){{.argp = parser}, {0}},
    };
    error_t error = argp_parse(&with_help, argc, argv, flags, NULL, input);
    if (error)
        exit(failure("cannot read the arguments: %s", strerror(error)));
}

error_t parse_archive_path(int key, const char *text, const char **path)
{
    if (key == ARGP_KEY_NO_ARGS)
        usage_error("which archive? Give its path");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (*path)
        usage_error("one archive at a time: got '%s' and '%s'", *path, text);
    *path = text;
    return 0;
}

enum { OPTION_JSON = 0x100 };

static error_t parse_archive_argument(int key, char *text, struct argp_state *state)
{
    archive_arguments *arguments = state->input;
    if (key == ARGP_KEY_NO_ARGS && arguments->path_is_optional)
        return 0;
    if (key != OPTION_JSON)
        return parse_archive_path(key, text, &arguments->path);
    arguments->json = true;
    return 0;
}

static const struct argp_option archive_options[] = {
    {"json", OPTION_JSON, NULL, 0, "Write JSON, for scripts", 0},
    {0},
};

const struct argp archive_parser = {
    .options = archive_options,
    .parser = parse_archive_argument,
    .args_doc = "ARCHIVE",
};

uint64_t duration_argument(const char *option, const char *text)
{
    uint64_t nanoseconds = 0;
    if (tarc_parse_duration(text, &nanoseconds) != TARC_OK)
        usage_error("%s: %s", option, tarc_error_message());
    return nanoseconds;
}

uint64_t size_argument(const char *option, const char *text)
{
    uint64_t bytes = 0;
    if (tarc_parse_size(text, &bytes) != TARC_OK)
        usage_error("%s: %s", option, tarc_error_message());
    return bytes;
}

uint64_t count_argument(const char *option, const char *text)
{
    char *end = NULL;
    errno = 0;
    uint64_t count = strtoumax(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t")] || strchr(text, '-'))
        usage_error("%s: '%s' is not a whole number, such as 20", option, text);
    return count;
}
