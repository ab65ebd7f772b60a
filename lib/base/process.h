/* What /proc says about the processes of this host. */
#ifndef TARC_BASE_PROCESS_H
#define TARC_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t pid;     /* as this /proc numbers it */
    uint64_t started; /* in clock ticks since boot; with the pid it tells processes apart */
    uint64_t threads; /* those that have not ended */
    bool main_has_ended;
} process_facts;

/* Of the caller, if `pid` is 0. False if /proc does not show it. */
bool process_examine(uint64_t pid, process_facts *facts);

bool proc_is_absent(void);

/* Whether the kernel has such a process, even if /proc hides it from this user. */
bool process_exists(uint64_t pid);

/* Equal in processes that have this clock_domain() and see the same pids, which containers with
 * one host name need not. 0 if /proc cannot say. */
uint64_t process_space(uint64_t domain, process_facts *own);

#endif
