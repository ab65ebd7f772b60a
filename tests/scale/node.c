/* Stands in for parts of the C library, so that each simulated rank has a heap, a host and a clock.
 */
#undef _FORTIFY_SOURCE
#include "network.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

enum { RANKS_PER_HOST = 64 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static void *charge(void *block, int sign)
{
    costs *spent = running_costs();
    if (!spent)
        return block;
    spent->heap += sign * (int64_t)malloc_usable_size(block);
    if (spent->heap > spent->peak_heap)
        spent->peak_heap = spent->heap;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
INTERPOSED void *malloc(size_t size)
{
    return charge(__libc_malloc(size), 1);
}

INTERPOSED void *calloc(size_t count, size_t size)
{
    return charge(__libc_calloc(count, size), 1);
}

INTERPOSED void *realloc(void *block, size_t size)
{
    return charge(__libc_realloc(charge(block, -1), size), 1);
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    return charge(__libc_memalign(alignment, size), 1);
}

INTERPOSED int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

INTERPOSED void free(void *block)
{
    __libc_free(charge(block, -1));
}

/* A host has a clock of its own, so ranks measure offsets as they would on a cluster. */
INTERPOSED int gethostname(char *name, size_t size)
{
    snprintf(name, size, "node%05u", running_rank() / RANKS_PER_HOST);
    return 0;
}

/* By a real clock, messages would take as long as other ranks run, and be measured for longer. */
INTERPOSED int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC || !running_costs())
        return (int)syscall(SYS_clock_gettime, clock, time);
    uint64_t now = running_time();
    *time = (struct timespec){1 + (time_t)(now / 1000000000), (long)(now % 1000000000)};
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
