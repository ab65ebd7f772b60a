/* A finished archive as one file. Link with libtarc-merge. doc/merge.md has the rules. */
#ifndef TARC_PACK_H
#define TARC_PACK_H

#include <tarc/merge.h>

TARC_BEGIN_C

TARC_API tarc_status tarc_pack_sized(const char *input, const char *output,
                                     const tarc_merge_options *options, size_t options_size,
                                     tarc_merge_result *result, size_t result_size);

/* Copies the files of the tarc archive `input`, which it does not change, into the ZIP file
 * `output`. Whatever reads an archive takes that file in its place. An input that is unfinished or
 * found damaged is refused with TARC_ERROR_DAMAGED. Of the options, which may be NULL, `force` and
 * the callbacks count, and filters are refused. A failure leaves no output, and what was at that
 * path untouched. */
static inline tarc_status tarc_pack(const char *input, const char *output,
                                    const tarc_merge_options *options, tarc_merge_result *result)
{
    return tarc_pack_sized(input, output, options, sizeof(tarc_merge_options), result,
                           sizeof(tarc_merge_result));
}

TARC_END_C

#endif
