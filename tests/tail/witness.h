/* The runs of these tests say in their own events what a reader must find: a ParameterUnsignedInt
 * has the digest of the stack, and both ends of a message have its number on its channel for a
 * size. */
#ifndef TESTS_TAIL_WITNESS_H
#define TESTS_TAIL_WITNESS_H

#include <stdio.h>
#include <stdlib.h>
#include <tarc/tarc.h>
#include <unistd.h>

static inline uint64_t digest_with(uint64_t digest, const char *name)
{
    for (; *name; name++)
        digest = digest * 131 + (unsigned char)*name;
    return digest % 1000003;
}

static inline void check(tarc_status status)
{
    if (status == TARC_OK)
        return;
    fprintf(stderr, "%s\n", tarc_error_message());
    _exit(1);
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 33) % limit;
}

static const char *const functions[] = {"f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7"};
enum { FUNCTIONS = sizeof functions / sizeof *functions };

#endif
