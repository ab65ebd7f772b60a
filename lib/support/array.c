#include "support/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 512, LARGEST_SHARED_BLOCK = 256 * 1024 };

struct arena_block {
    struct arena_block *older;
    uint64_t words[];
};

bool array_reserve(void *pointer, size_t *capacity, size_t needed, size_t element_size)
{
    if (needed <= *capacity)
        return true;
    size_t larger = needed > *capacity * 2 ? needed : *capacity * 2;
    void *elements;
    memcpy(&elements, pointer, sizeof elements);
    elements = reallocarray(elements, larger, element_size);
    if (!elements)
        return false;
    memcpy(pointer, &elements, sizeof elements);
    *capacity = larger;
    return true;
}

void *arena_take(arena *memory, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!memory->newest || size > memory->size - memory->used) {
        size_t block_size = memory->size * 2 + SMALLEST_BLOCK;
        if (block_size > LARGEST_SHARED_BLOCK)
            block_size = LARGEST_SHARED_BLOCK;
        if (block_size < size)
            block_size = size;
        struct arena_block *block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        block->older = memory->newest;
        *memory = (arena){block, 0, block_size};
    }
    void *taken = memory->newest->words + memory->used / 8;
    memory->used += size;
    return taken;
}

void *arena_copy(arena *memory, const void *data, size_t size)
{
    void *copy = arena_take(memory, size);
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

char *arena_text(arena *memory, const char *text)
{
    return arena_copy(memory, text, strlen(text) + 1);
}

void arena_free(arena *memory)
{
    for (struct arena_block *block = memory->newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *memory = (arena){0};
}
