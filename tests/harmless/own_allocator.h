/* A program's own malloc(). Like most, it must not be entered again while it has its lock. */
#ifndef TARC_TESTS_OWN_ALLOCATOR_H
#define TARC_TESTS_OWN_ALLOCATOR_H

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static _Thread_local volatile bool has_lock;

/* The including file says what happens under the lock. */
static void in_allocator(void);

__attribute__((no_instrument_function)) static void pass_through_lock(void)
{
    static const char complaint[] = "the allocator was entered again\n";
    if (has_lock && write(STDERR_FILENO, complaint, sizeof complaint - 1))
        abort();
    has_lock = true;
    in_allocator();
    has_lock = false;
}

#define ALLOCATOR __attribute__((visibility("default"), no_instrument_function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
ALLOCATOR void *malloc(size_t size)
{
    pass_through_lock();
    return __libc_malloc(size);
}

ALLOCATOR void *calloc(size_t count, size_t size)
{
    pass_through_lock();
    return __libc_calloc(count, size);
}

ALLOCATOR void *realloc(void *block, size_t size)
{
    pass_through_lock();
    return __libc_realloc(block, size);
}

ALLOCATOR void free(void *block)
{
    pass_through_lock();
    __libc_free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
