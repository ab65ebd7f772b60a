#include "otf2/convert/scan.h"

#include "otf2/forms.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file is a series of chunks of one size, the last of which may be short. A chunk is a header
 * and records. A record is a type, a length and that many bytes. */
enum { END_OF_CHUNK = 0, END_OF_FILE = 2, CHUNK_HEADER = 3, TIME = 5, ATTRIBUTES = 6 };
enum { HEADER_BYTES = 18, BIG_ENDIAN_MARK = 0x23, LONG_LENGTH = 0xff };

/* More than `room` if the record is cut. */
static uint64_t record_bytes(const uint8_t *record, size_t room, bool events, bool big_endian)
{
    uint64_t length;
    if (events && record[0] == TIME)
        return 1 + sizeof(uint64_t);
    if (room < 2)
        return UINT64_MAX;
    if (record[1] != LONG_LENGTH)
        return 2u + record[1];
    if (events && is_one_number(record[0]))
        return 2;
    if (room < 2 + sizeof length)
        return UINT64_MAX;
    memcpy(&length, record + 2, sizeof length);
    length = big_endian ? be64toh(length) : length;
    return length > room ? UINT64_MAX : 2 + sizeof length + length;
}

/* Returns whether another chunk should follow. */
static bool scan_chunk(const uint8_t *chunk, size_t size, bool events, otf2_extent *extent)
{
    if (size < HEADER_BYTES || chunk[0] != CHUNK_HEADER)
        return false;
    for (size_t at = HEADER_BYTES; at < size;) {
        uint8_t type = chunk[at];
        if (type == END_OF_CHUNK || type == END_OF_FILE) {
            extent->whole = type == END_OF_FILE;
            return type == END_OF_CHUNK;
        }
        uint64_t bytes = record_bytes(chunk + at, size - at, events, chunk[1] == BIG_ENDIAN_MARK);
        if (bytes > size - at)
            return false;
        extent->records += !events || (type != TIME && type != ATTRIBUTES);
        at += bytes;
    }
    return false;
}

otf2_extent otf2_scan(const char *path, uint64_t chunk_size, bool holds_events)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return (otf2_extent){.error_number = errno};
    uint8_t *chunk = malloc(chunk_size);
    otf2_extent extent = {.error_number = chunk ? 0 : ENOMEM};
    for (bool more = chunk; more;) {
        size_t size = fread(chunk, 1, chunk_size, file);
        if (size < chunk_size && ferror(file))
            extent.error_number = errno;
        more = scan_chunk(chunk, size, holds_events, &extent) && size == chunk_size;
    }
    free(chunk);
    (void)fclose(file);
    return extent;
}
