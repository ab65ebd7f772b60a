/* A device's own clock. The first reading fixes a straight line to the archive's clock, so that a
 * bounded tail and a killed run have times that make sense. What later readings show of drift is
 * journalled as ClockOffsets, which readers also apply to the events before them. */
#include "base/host.h"
#include "support/units.h"
#include "write/archive.h"

#include <tarc/records.h>

/* Closer readings would show their jitter, and no drift. */
enum { MOST_READINGS_PER_SECOND = 10 };

static uint64_t archive_ticks_per_second(const tarc_archive *archive)
{
    if (archive->options.clock != TARC_CLOCK_CYCLES)
        return archive->options.ticks_per_second;
    uint64_t cycles, nanoseconds;
    clock_sample(&cycles, &nanoseconds);
    return (uint64_t)((__uint128_t)(cycles - archive->first_calibration) * NANOSECONDS_PER_SECOND /
                      (nanoseconds - archive->first_calibration_ns + 1));
}

uint64_t tarc_device_time(const tarc_writer *writer, uint64_t device_time)
{
    const device_clock *clock = location_of(writer) ? &location_of(writer)->device : NULL;
    if (!clock || clock->device_rate == 0)
        return device_time;
    bool earlier = device_time < clock->device_origin;
    uint64_t ticks =
        earlier ? clock->device_origin - device_time : device_time - clock->device_origin;
    __uint128_t scaled = (__uint128_t)ticks * clock->archive_rate / clock->device_rate;
    uint64_t room = earlier ? clock->archive_origin : UINT64_MAX - clock->archive_origin;
    uint64_t distance = scaled < room ? (uint64_t)scaled : room;
    return earlier ? clock->archive_origin - distance : clock->archive_origin + distance;
}

tarc_status tarc_device_sync(tarc_writer *writer, uint64_t ticks_per_second, uint64_t device_time,
                             uint64_t archive_time)
{
    TRY(tarc_writer_status(writer));
    location_writer *location = location_of(writer);
    if (!location)
        return TARC_ERROR_ARGUMENT;
    tarc_archive *archive = location->slot->archive;
    device_clock *clock = &location->device;
    if (ticks_per_second == 0 || (clock->device_rate && clock->device_rate != ticks_per_second))
        return archive_note(archive, tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                                    "a device's ticks per second must be above 0, "
                                                    "and the same at each reading"));
    if (clock->device_rate == 0)
        *clock = (device_clock){ticks_per_second, archive_ticks_per_second(archive), device_time,
                                archive_time, device_time};
    else if (device_time < clock->latest_reading)
        return archive_note(
            archive,
            tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a device's clock has stepped back or wrapped"));
    else if (device_time - clock->latest_reading < ticks_per_second / MOST_READINGS_PER_SECOND)
        return TARC_OK;
    clock->latest_reading = device_time;
    uint64_t written = tarc_device_time(writer, device_time);
    return tarc_declare_clock_offset(archive, location->id, written,
                                     (int64_t)(archive_time - written), 0);
}
