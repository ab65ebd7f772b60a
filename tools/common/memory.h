/* Allocation that ends the command, with a message, when memory runs out. */
#ifndef TOOLS_MEMORY_H
#define TOOLS_MEMORY_H

#include <stdlib.h>

/* Passes on what an allocating function returned, unless that is NULL. */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* Zeroed, and never NULL, even for no elements. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `array` or its replacement, with room for at least one more than `count` elements. */
void *make_room(void *array, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* A growing array. All zero is empty; free(list.items) ends it. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

#define APPEND(list, ...)                                                                          \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).items = make_room((list).items, (list).count, &(list).capacity,                 \
                                     sizeof(__typeof__(*(list).items)));                           \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

#endif
