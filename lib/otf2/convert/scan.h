/* Counts the whole records of an OTF2 file. libotf2 does not notice where a cut file ends: it
 * decodes whatever its buffer held before, possibly for ever. So it is asked for that many only. */
#ifndef TARC_OTF2_CONVERT_SCAN_H
#define TARC_OTF2_CONVERT_SCAN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct otf2_extent {
    uint64_t records; /* events, without their times and attribute lists; or definitions */
    bool whole;       /* the end mark follows them */
    int error_number; /* why the file could not be read to its end, or 0 */
} otf2_extent;

otf2_extent otf2_scan(const char *path, uint64_t chunk_size, bool holds_events);

#endif
