/* A caller's options and the environment, checked and with every default filled in. */
#ifndef TARC_WRITE_SETTINGS_H
#define TARC_WRITE_SETTINGS_H

#include "base/file.h"

#include <tarc/archive.h>

enum { MAX_JOB_BYTES = 512 };

/* Copies a struct of the size that the caller was compiled with. Fields that this library lacks
 * must be zero. `options` is usable even after a failure. */
tarc_status settings_copy(tarc_options *options, const tarc_options *given, size_t size);

/* Afterwards no string in `options` is NULL, and `stage` is "", "memory" or a directory. */
tarc_status settings_complete(tarc_options *options);

bool settings_stage_in_memory(const tarc_options *options);

#endif
