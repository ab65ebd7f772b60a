/* A handle that is already open becomes a rank of another world: the option `continued`. */
#ifndef TARC_WRITE_ENLIST_H
#define TARC_WRITE_ENLIST_H

#include "write/archive.h"

typedef struct enlistment {
    tarc_key world;
    uint64_t reference_domain, reference_epoch;
    bool syncs_clocks;
    clock_point offset; /* to the root's clock, if it syncs */
} enlistment;

/* Whether options->continued can become a rank in the archive with this UUID. */
tarc_status enlistment_check(const tarc_options *options, tarc_key uuid);

/* Once all ranks have agreed. A failure to journal it is left for tarc_close() to report. */
void enlistment_apply(const tarc_options *options, const enlistment *terms);

#endif
