/* Output put together in a buffer: stdio's formatting would take most of the time of a print. */
#ifndef TOOLS_PRINT_OUTPUT_H
#define TOOLS_PRINT_OUTPUT_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct output {
    size_t used;
    char bytes[1 << 16];
} output;

static inline void output_flush(output *out)
{
    (void)fwrite(out->bytes, 1, out->used, stdout);
    out->used = 0;
}

static inline void put_bytes(output *out, const char *bytes, size_t size)
{
    if (size > sizeof out->bytes - out->used) {
        output_flush(out);
        (void)fwrite(bytes, 1, size, stdout);
        return;
    }
    memcpy(out->bytes + out->used, bytes, size);
    out->used += size;
}

static inline void put_text(output *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

/* Filled on the left to `width`, which is at most 20. */
static inline void put_padded(output *out, uint64_t number, size_t width, char fill)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    while (sizeof digits - start < width)
        digits[--start] = fill;
    put_bytes(out, digits + start, sizeof digits - start);
}

static inline void put_number(output *out, uint64_t number)
{
    put_padded(out, number, 0, ' ');
}

#endif
