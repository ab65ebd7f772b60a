/* Walks over the records of an OTF2 file. libotf2 does not notice where a cut file ends: it decodes
 * whatever its buffer held before, possibly for ever. So it is asked for the whole ones only. */
#ifndef TARC_OTF2_CONVERT_SCAN_H
#define TARC_OTF2_CONVERT_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct otf2_extent {
    uint64_t records; /* events, without their times and attribute lists; or definitions */
    bool whole;       /* the end mark follows them */
    int error_number; /* why the file could not be read to its end, or 0 */
} otf2_extent;

otf2_extent otf2_scan(const char *path, uint64_t chunk_size, bool holds_events);

/* A chunk's bytes, and how far they were walked: 0 at first. */
typedef struct otf2_chunk {
    uint8_t *bytes;
    size_t size, at;
} otf2_chunk;

/* Its next record, which ends at `at`; or NULL. */
uint8_t *otf2_chunk_next(otf2_chunk *chunk, bool holds_events);
bool otf2_chunk_is_big_endian(const otf2_chunk *chunk);

/* Zero but for the first three fields is new. */
typedef struct otf2_walk {
    const char *path;
    uint64_t chunk_size;
    bool holds_events;

    FILE *file;
    otf2_chunk chunk;
    otf2_extent extent; /* so far */
} otf2_walk;

/* The file's next record, valid until the next call; or NULL. */
const uint8_t *otf2_walk_next(otf2_walk *walk);
void otf2_walk_close(otf2_walk *walk);

#endif
