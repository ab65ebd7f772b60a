/* The regions that are open at some point of a stream. A Leave closes the innermost, whatever
 * region it names, and does nothing if none is open. */
#ifndef TARC_CODEC_STACK_H
#define TARC_CODEC_STACK_H

#include "support/array.h"
#include "support/bytes.h"

#include <tarc/reader.h>

typedef struct {
    uint64_t depth;
    ARRAY(tarc_open_region) outermost; /* the first `depth`, or TARC_MAX_STACK_DEPTH, of them */
} region_stack;

static inline void stack_pop(region_stack *stack, uint64_t count)
{
    stack->depth -= count < stack->depth ? count : stack->depth;
    if (stack->outermost.count > stack->depth)
        stack->outermost.count = stack->depth;
}

/* These two are false if memory ran out. */
static inline bool stack_copy(region_stack *copy, const region_stack *stack)
{
    if (!ARRAY_RESERVE(copy->outermost, stack->outermost.count))
        return false;
    copy->depth = stack->depth;
    copy->outermost.count = stack->outermost.count;
    for (size_t i = 0; i < stack->outermost.count; i++)
        copy->outermost.at[i] = stack->outermost.at[i];
    return true;
}

static inline bool stack_push(region_stack *stack, uint64_t time, uint64_t region)
{
    return stack->depth++ >= TARC_MAX_STACK_DEPTH ||
           ARRAY_PUSH(stack->outermost, (tarc_open_region){time, (tarc_id)region});
}

#endif
