/* The steps from any inputs to one tarc archive: import, align, combine, filter. */
#ifndef TARC_MERGE_MERGE_H
#define TARC_MERGE_MERGE_H

#include "merge/source.h"
#include "rewrite/staging.h"

/* Builds the archive inside the staging directory, and says where. */
tarc_status assemble(conversion *run, source_list *inputs, const staging *stage, file_path *built);

/* The same, and then puts it at `output`. */
tarc_status merge_to(conversion *run, source_list *inputs, const char *output);

/* Fails if replacing `output` would touch an input. */
tarc_status check_inputs_are_outside(const source_list *inputs, const char *output);

#endif
