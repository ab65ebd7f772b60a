/* A line of progress on standard error: only on a terminal, and only for work that takes a while.
 * One thread at a time may call these. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Shows "ACTIVITY 42%", or the bare count if `total` is 0. It reads the clock: in a loop over
 * events, call it every PROGRESS_STEP of them. */
enum { PROGRESS_STEP = 1 << 16 };
void progress_update(const char *activity, uint64_t done, uint64_t total);

/* The same as a library's callback, which never cancels. */
bool progress_shown(void *unused, const char *activity, uint64_t done, uint64_t total);

/* Wipes the line. Messages do this by themselves. */
void progress_end(void);

/* Seconds on a clock that never steps. */
double steady_seconds(void);

#endif
