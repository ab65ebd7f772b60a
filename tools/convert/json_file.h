/* tarc convert IN OUT.json, with the promises that tarc_convert() makes for its formats. */
#ifndef TOOLS_JSON_FILE_H
#define TOOLS_JSON_FILE_H

#include <tarc/merge.h>

bool names_json_file(const char *output);

tarc_status convert_to_json(const char *input, const char *output,
                            const tarc_merge_options *options, tarc_merge_result *result);

#endif
