#include "otf2/convert/scan.h"

#include "otf2/forms.h"

#include <endian.h>
#include <errno.h>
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

bool otf2_chunk_is_big_endian(const otf2_chunk *chunk)
{
    return chunk->bytes[1] == BIG_ENDIAN_MARK;
}

uint8_t *otf2_chunk_next(otf2_chunk *chunk, bool holds_events)
{
    if (chunk->size < HEADER_BYTES || chunk->bytes[0] != CHUNK_HEADER)
        return NULL;
    chunk->at = chunk->at > 0 ? chunk->at : HEADER_BYTES;
    while (chunk->at < chunk->size) {
        uint8_t *record = chunk->bytes + chunk->at;
        if (*record == END_OF_CHUNK || *record == END_OF_FILE)
            return NULL;
        size_t room = chunk->size - chunk->at;
        uint64_t bytes = record_bytes(record, room, holds_events, otf2_chunk_is_big_endian(chunk));
        if (bytes > room)
            return NULL;
        chunk->at += bytes;
        if (!holds_events || (*record != TIME && *record != ATTRIBUTES))
            return record;
    }
    return NULL;
}

static bool stopped_at(const otf2_chunk *chunk, uint8_t mark)
{
    return chunk->at > 0 && chunk->at < chunk->size && chunk->bytes[chunk->at] == mark;
}

static bool read_chunk(otf2_walk *walk)
{
    otf2_chunk *chunk = &walk->chunk;
    if (walk->file && (!stopped_at(chunk, END_OF_CHUNK) || chunk->size < walk->chunk_size))
        return false;
    if (!walk->file &&
        (!(walk->file = fopen(walk->path, "rbe")) || !(chunk->bytes = malloc(walk->chunk_size)))) {
        walk->extent.error_number = errno;
        return false;
    }
    chunk->size = fread(chunk->bytes, 1, walk->chunk_size, walk->file);
    chunk->at = 0;
    if (chunk->size < walk->chunk_size && ferror(walk->file))
        walk->extent.error_number = errno;
    return true;
}

const uint8_t *otf2_walk_next(otf2_walk *walk)
{
    const uint8_t *record;
    while (!(record = otf2_chunk_next(&walk->chunk, walk->holds_events)))
        if (!read_chunk(walk)) {
            walk->extent.whole = stopped_at(&walk->chunk, END_OF_FILE);
            return NULL;
        }
    walk->extent.records++;
    return record;
}

void otf2_walk_close(otf2_walk *walk)
{
    free(walk->chunk.bytes);
    if (walk->file)
        (void)fclose(walk->file);
}

otf2_extent otf2_scan(const char *path, uint64_t chunk_size, bool holds_events)
{
    otf2_walk walk = {.path = path, .chunk_size = chunk_size, .holds_events = holds_events};
    while (otf2_walk_next(&walk))
        continue;
    otf2_walk_close(&walk);
    return walk.extent;
}
