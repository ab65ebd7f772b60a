/* Copies tarc archives into a new one. */
#ifndef TARC_MERGE_COMBINE_H
#define TARC_MERGE_COMBINE_H

#include "merge/source.h"

/* The sources have been imported. `how` says what to keep and to encode again; its filters only
 * make sense for a single source. After a failure the caller must delete what is at `path`. */
tarc_status combine(conversion *run, const source_list *list, const tarc_merge_options *how,
                    const char *path);

#endif
