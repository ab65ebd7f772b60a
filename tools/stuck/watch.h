/* For `tarc run --hang-after`: watches a running job's archive, and prints what `tarc stuck` would
 * on standard error when no rank makes progress. It never touches the job. */
#ifndef TOOLS_STUCK_WATCH_H
#define TOOLS_STUCK_WATCH_H

#include <stdint.h>

typedef struct watch watch;

/* Starts a thread, which has the caller's signal mask. The archive need not exist yet, and messages
 * call it `name`. Both texts must last until the stop. NULL, after a warning, if there can be no
 * thread. */
watch *watch_start(const char *path, const char *name, uint64_t patience_nanoseconds);

/* Accepts NULL. */
void watch_stop(watch *watch);

#endif
