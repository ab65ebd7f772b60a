/* Conversion between tarc and OTF2. Link with libtarc-merge. doc/convert.md has the rules. */
#ifndef TARC_CONVERT_H
#define TARC_CONVERT_H

#include <tarc/merge.h>

TARC_BEGIN_C

TARC_API tarc_status tarc_convert_sized(const char *input, const char *output,
                                        const tarc_merge_options *options, size_t options_size,
                                        tarc_merge_result *result, size_t result_size);

/* Converts an archive to the format that the ending of `output` names: ".tarc" or ".otf2". All
 * that is said of tarc_merge() holds here too. */
static inline tarc_status tarc_convert(const char *input, const char *output,
                                       const tarc_merge_options *options, tarc_merge_result *result)
{
    return tarc_convert_sized(input, output, options, sizeof(tarc_merge_options), result,
                              sizeof(tarc_merge_result));
}

TARC_END_C

#endif
