/* The optional thread that turns full buffers into frames while their writers record on. */
#ifndef TARC_WRITE_HELPER_H
#define TARC_WRITE_HELPER_H

#include "write/archive.h"

/* Has the helper, which is started if need be, write `writer->handed`. If that cannot be done, the
 * buffer stays handed, and the writer meets the cause when it tries for itself. */
void helper_queue(location_writer *writer);

/* Returns when the helper has nothing of this writer's any more. */
void helper_wait(location_writer *writer);

/* Ends and frees a helper that has nothing queued. Accepts NULL. */
void helper_stop(struct helper *worker);

#endif
