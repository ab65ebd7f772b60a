/* Runs a function as a user-level thread would. */
#ifndef TARC_TESTS_SMALL_STACK_H
#define TARC_TESTS_SMALL_STACK_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { SMALL_STACK = 8 * 1024 };

/* Gives the bytes that it has used. One more than `size` is a crash. */
__attribute__((no_instrument_function)) static size_t run_on_stack(size_t size,
                                                                   void (*function)(void))
{
    enum { GUARD = 1 << 20, PAINT = 0xa5 };
    static ucontext_t home, away;
    char *guard = (char *)mmap(NULL, GUARD + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard + GUARD, size, PROT_READ | PROT_WRITE) != 0)
        abort();
    getcontext(&away);
    away.uc_stack.ss_sp = memset(guard + GUARD, PAINT, size);
    away.uc_stack.ss_size = size;
    away.uc_link = &home;
    makecontext(&away, function, 0);
    swapcontext(&home, &away);
    size_t untouched = 0;
    while (untouched < size && (unsigned char)guard[GUARD + untouched] == PAINT)
        untouched++;
    munmap(guard, GUARD + size);
    return size - untouched;
}

#endif
