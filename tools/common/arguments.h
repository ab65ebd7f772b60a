/* Parsing a verb's arguments, with glibc's argp. Whatever is wrong ends in usage_error(). */
#ifndef TOOLS_ARGUMENTS_H
#define TOOLS_ARGUMENTS_H

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

/* `flags` are argp's: ARGP_IN_ORDER for a verb that takes a command, or else 0. */
void parse_arguments(const struct argp *parser, int argc, char **argv, unsigned flags, void *input);

/* The parsing function of a verb whose options are all its child's. */
error_t pass_input_to_child(int key, char *text, struct argp_state *state);

/* What a verb that looks at one archive takes: its path, and --json. */
typedef struct archive_arguments {
    const char *path;
    bool json;
    bool path_is_optional; /* an option of the verb may set it */
} archive_arguments;

/* A child parser, whose input is an archive_arguments. */
extern const struct argp archive_parser;

/* Takes the one ARCHIVE, for a verb without --json. Call it for the keys that a parser leaves. */
error_t parse_archive_path(int key, const char *text, const char **path);

/* The value of an option, such as "--from", which the message names. */
uint64_t duration_argument(const char *option, const char *text); /* in nanoseconds */
uint64_t size_argument(const char *option, const char *text);
uint64_t count_argument(const char *option, const char *text);

#endif
