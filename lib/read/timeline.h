/* From the times that a part wrote to the archive's one timeline. */
#ifndef TARC_READ_TIMELINE_H
#define TARC_READ_TIMELINE_H

#include "defs/catalog.h"

/* The steps, in the order in which they apply, after a location's own offsets. */
typedef struct {
    clock_point calibration[2];
    size_t calibration_count;
    const clock_points *sync; /* or NULL */
    uint64_t shift;
    uint64_t ticks_per_second, archive_ticks_per_second;
    uint64_t date,
        dated_time; /* a wall-clock time, or TARC_NO_TIME, and that instant after the shift */
} part_clock;

/* `offsets` may be NULL. */
void timeline_convert(const part_clock *clock, const clock_points *offsets, uint64_t *times,
                      size_t count);

static inline uint64_t timeline_time(const part_clock *clock, const clock_points *offsets,
                                     uint64_t time)
{
    timeline_convert(clock, offsets, &time, 1);
    return time;
}

/* `time` times `to` over `from`, rounded down, or the greatest time if that is too large. */
uint64_t rescale(uint64_t time, uint64_t from, uint64_t to);

#endif
