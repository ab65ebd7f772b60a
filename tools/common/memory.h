/* Allocation that ends the command, with a message, when memory runs out. */
#ifndef TOOLS_MEMORY_H
#define TOOLS_MEMORY_H

#include "support/map.h"

#include <stdlib.h>

/* Passes on what an allocating function returned, unless that is NULL. */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* Zeroed, and never NULL, even for no elements. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#define APPEND(array, ...) ((void)must_have(ARRAY_PUSH(array, __VA_ARGS__) ? (array).at : NULL))

static inline map_entry *map_insert(key_map *map, tarc_key key)
{
    return must_have(key_map_insert(map, key));
}

#endif
