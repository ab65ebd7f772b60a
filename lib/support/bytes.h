/* Building and parsing byte strings. Both remember a failure, so that it is checked only once. */
#ifndef TARC_SUPPORT_BYTES_H
#define TARC_SUPPORT_BYTES_H

#include "support/status.h"

#include <string.h>

enum { MAX_VARINT_BYTES = 10 };

typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} bytes;

bool bytes_grow(bytes *buffer, size_t more);
void bytes_free(bytes *buffer);
void bytes_shrink(bytes *buffer, size_t capacity); /* empties it too */
void bytes_append(bytes *buffer, const void *data, size_t size);

/* Room for `more` bytes at the end, which the caller adds to `size` when used; or NULL. */
static inline uint8_t *bytes_room(bytes *buffer, size_t more)
{
    if (more >= buffer->capacity - buffer->size && !bytes_grow(buffer, more))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void bytes_clear(bytes *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline tarc_status bytes_status(const bytes *buffer)
{
    return buffer->failed ? fail_memory() : TARC_OK;
}

static inline void bytes_put_varint(bytes *buffer, uint64_t value)
{
    uint8_t *at = bytes_room(buffer, MAX_VARINT_BYTES);
    if (!at)
        return;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->size = (size_t)(at - buffer->data);
}

static inline uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} span;

static inline uint64_t span_fail(span *input)
{
    input->failed = true;
    input->left = 0;
    return 0;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *span_take(span *input, size_t size)
{
    if (size > input->left || input->failed) {
        span_fail(input);
        return NULL;
    }
    const uint8_t *taken = input->at;
    input->at += size;
    input->left -= size;
    return taken;
}

static inline uint64_t span_varint(span *input)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && input->left > 0; shift += 7) {
        uint8_t byte = *input->at++;
        input->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return span_fail(input);
}

/* A varint that must not exceed `most`; 0 if it does. */
static inline size_t span_count(span *input, size_t most)
{
    uint64_t value = span_varint(input);
    return value <= most ? value : span_fail(input);
}

static inline uint64_t load_u64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

#endif
