/* Conversion between tarc and OTF2. Link with libtarc-merge. doc/convert.md has the rules. */
#ifndef TARC_CONVERT_H
#define TARC_CONVERT_H

#include <tarc/archive.h>
#include <tarc/reader.h>

TARC_BEGIN_C

/* All zero is right for most callers. */
typedef struct tarc_convert_options {
    bool force; /* replace an archive of the output's format, once the new one is whole */
    bool unify; /* to OTF2: map ids, correct times and mend definitions even with caller_ids */
    tarc_effort effort; /* to tarc */

    void *context; /* of the two optional callbacks, which run on the calling thread */
    /* Called often. `done` and `total` are in the same unit. Returning false cancels. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    /* What was adjusted (TARC_PROBLEM_NOTE) or is missing from the output (any other kind). */
    void (*report)(void *context, tarc_problem_kind kind, const char *message);
} tarc_convert_options;

typedef struct tarc_convert_result {
    uint64_t events, locations; /* in the output */
    bool complete;              /* the input was whole, and all of it was carried over */
} tarc_convert_result;

TARC_API tarc_status tarc_convert_sized(const char *input, const char *output,
                                        const tarc_convert_options *options, size_t options_size,
                                        tarc_convert_result *result, size_t result_size);

/* Converts an archive to the format that the ending of `output` names: ".tarc" or ".otf2". An OTF2
 * input is its anchor file or a directory that leads to it. `options` and `result` may be NULL.
 * A damaged input is no failure: see `complete`. A failure leaves no output, and what was at that
 * path untouched; a cancelled call fails with the errno ECANCELED.
 *
 * libotf2 has one error handler for the process. This call replaces it while it runs, and can put
 * back only the function: a caller whose handler has user data must register it again. */
static inline tarc_status tarc_convert(const char *input, const char *output,
                                       const tarc_convert_options *options,
                                       tarc_convert_result *result)
{
    return tarc_convert_sized(input, output, options, sizeof(tarc_convert_options), result,
                              sizeof(tarc_convert_result));
}

TARC_END_C

#endif
