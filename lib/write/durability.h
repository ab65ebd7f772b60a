/* Getting a part onto stable storage now and then while it is written. */
#ifndef TARC_WRITE_DURABILITY_H
#define TARC_WRITE_DURABILITY_H

#include "store/store.h"

/* A thread that syncs a part's files and checkpoints its stage. It is a thread because a job that
 * hangs makes no calls, and it reads the stage as any reader would, so no writer waits for it. */
typedef struct syncer syncer;

/* Syncs once, and then every `interval` nanoseconds; with 0 it does nothing and *started is NULL.
 * `part` must stay valid until syncer_stop(). Writers sync their own files as they end. */
tarc_status syncer_start(const part_place *part, uint64_t interval, syncer **started);

/* Frees it, and returns the first failure of any round. Accepts NULL. */
tarc_status syncer_stop(syncer *work);

#endif
