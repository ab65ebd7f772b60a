/* What merge, recover, pack and convert share: their options, their messages, and stopping cleanly.
 */
#ifndef TOOLS_WRITING_H
#define TOOLS_WRITING_H

#include "common/filter.h"

#include <tarc/merge.h>

typedef ARRAY(const char *) text_list;

typedef struct writing {
    tarc_merge_options options;
    filter filter;
    text_list regions, excluded_regions;
    size_t warnings;
} writing;

/* A child parser, whose input is a zeroed `writing`: --effort, --recompress and the filters. */
extern const struct argp writing_parser;

/* For a verb that makes one archive of another: it takes -o, -f and the input. */
typedef struct copying {
    writing writing;
    const char *input, *output;
} copying;
error_t parse_copying(int key, char *text, struct argp_state *state);

/* Completes the options, and has SIGINT, SIGTERM and SIGHUP cancel. */
void writing_begin(writing *self);

/* Once there is nothing left to clean up: the first signal kills again. */
void writing_stop_abruptly(void);

/* Says what was written, or why not, and returns the exit status. A signal that cancelled the work
 * now takes its course. */
int writing_end(writing *self, tarc_status status, const tarc_merge_result *result,
                const char *output);

#endif
