#include "read/timeline.h"

#include <math.h>

/* The segment between the two points around `time`, or the nearest one. */
static size_t find_segment(const clock_point *points, size_t count, uint64_t time)
{
    size_t low = 0;
    for (size_t high = count - 2; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (points[middle + 1].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A time that fell below zero would come back as the latest of all. */
static inline uint64_t add_signed(uint64_t time, uint64_t offset)
{
    return (int64_t)offset < 0 && time + offset > time ? 0 : time + offset;
}

/* Straight lines through the points, continued past the ends, rounded as OTF2 rounds them. */
static void add_offsets(const clock_point *points, size_t point_count, uint64_t *times,
                        size_t count)
{
    for (size_t i = 0; point_count == 1 && i < count; i++)
        times[i] = add_signed(times[i], points->offset);
    for (size_t i = 0; point_count > 1 && i < count;) {
        size_t segment = find_segment(points, point_count, times[i]);
        clock_point start = points[segment], end = points[segment + 1];
        uint64_t least = segment == 0 ? 0 : start.time + 1;
        uint64_t greatest = segment + 2 == point_count ? UINT64_MAX : end.time;
        double slope =
            (double)(int64_t)(end.offset - start.offset) / (double)(end.time - start.time);
        do {
            double since = times[i] >= start.time ? (double)(times[i] - start.time)
                                                  : -(double)(start.time - times[i]);
            times[i] = add_signed(times[i], start.offset + (uint64_t)llrint(slope * since));
            i++;
        } while (i < count && times[i] >= least && times[i] <= greatest);
    }
}

uint64_t rescale(uint64_t time, uint64_t from, uint64_t to)
{
    __uint128_t scaled = (__uint128_t)time * to / from;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

void timeline_convert(const part_clock *clock, const clock_points *offsets, uint64_t *times,
                      size_t count)
{
    if (offsets)
        add_offsets(offsets->at, offsets->count, times, count);
    add_offsets(clock->calibration, clock->calibration_count, times, count);
    if (clock->sync)
        add_offsets(clock->sync->at, clock->sync->count, times, count);
    if (clock->shift != 0)
        for (size_t i = 0; i < count; i++)
            times[i] += clock->shift;
    if (clock->ticks_per_second != clock->archive_ticks_per_second)
        for (size_t i = 0; i < count; i++)
            times[i] = rescale(times[i], clock->ticks_per_second, clock->archive_ticks_per_second);
}
