/* A caller's options and the environment, checked and with every default filled in. */
#ifndef TARC_WRITE_SETTINGS_H
#define TARC_WRITE_SETTINGS_H

#include <tarc/archive.h>

enum { MAX_JOB_BYTES = 512 };

/* Afterwards no string in `options` is NULL, and `stage` is "", "memory" or a directory. The
 * default of `memory_bytes` is left to the stage. */
tarc_status settings_complete(tarc_options *options);

static inline bool meets_in_files(const tarc_options *options)
{
    return options->rendezvous && options->size > 1;
}

#endif
