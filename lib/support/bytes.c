#include "support/bytes.h"

#include "support/array.h"

#include <stdlib.h>

bool bytes_grow(bytes *buffer, size_t more)
{
    if (more >= SIZE_MAX - buffer->size ||
        !array_reserve(&buffer->data, &buffer->capacity, buffer->size + more + 1, 1))
        buffer->failed = true;
    return !buffer->failed;
}

void bytes_free(bytes *buffer)
{
    free(buffer->data);
    *buffer = (bytes){0};
}

void bytes_shrink(bytes *buffer, size_t capacity)
{
    uint8_t *smaller = capacity < buffer->capacity ? realloc(buffer->data, capacity) : NULL;
    if (smaller)
        *buffer = (bytes){.data = smaller, .capacity = capacity};
    bytes_clear(buffer);
}

void bytes_append(bytes *buffer, const void *data, size_t size)
{
    uint8_t *room = size > 0 ? bytes_room(buffer, size) : NULL;
    if (!room)
        return;
    memcpy(room, data, size);
    buffer->size += size;
}
