/* The client of a network file system remembers names for a while. After another host has removed
 * and made one again, it gives the old contents or ESTALE; and one that was missing stays so. */
#ifndef TARC_SUPPORT_STALE_H
#define TARC_SUPPORT_STALE_H

#include <errno.h>
#include <stdbool.h>

/* Has the client ask the server what `directory` is now. It never waits, and keeps errno. */
void directory_refresh(const char *directory);

/* Refreshes every directory on the way to `path`, after a pause that grows from nothing. *waited
 * starts at 0. False, at once, when the pauses have come to five seconds. It keeps errno. */
bool look_again(const char *path, unsigned *waited);

/* For a system call on `path` that gives a negative number on failure. */
#define UNTIL_FRESH(path, call)                                                                    \
    __extension__({                                                                                \
        unsigned stale_for = 0;                                                                    \
        int fresh_result;                                                                          \
        while ((fresh_result = (call)) < 0 && errno == ESTALE && look_again(path, &stale_for))     \
            continue;                                                                              \
        fresh_result;                                                                              \
    })

#endif
