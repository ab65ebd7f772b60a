#include "memory.h"

#include "messages.h"

#include <errno.h>
#include <stdio.h>

void *must_have(void *memory)
{
    if (memory)
        return memory;
    (void)fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    exit(EXIT_FAILED);
}

void *allocate(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}
