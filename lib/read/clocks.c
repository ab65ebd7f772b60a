/* Works out each part's clock. */
#include "read/reader.h"
#include "support/units.h"

/* Processes that share a clock get the very same corrections, whatever each of them measured, so
 * that no message between them seems to arrive before it left. Each map gives a part's index. */
typedef struct {
    key_map calibrating, syncing, dating;
    uint64_t earliest_epoch;
} shared_clocks;

static part_state *keeper(tarc_reader *reader, key_map *map, tarc_key key, size_t candidate)
{
    uint64_t index = candidate;
    if (!key_map_get(map, key, &index) && !key_map_put(map, key, index))
        return NULL;
    return &reader->parts.at[index];
}

static void widen_calibration(part_clock *clock, const clock_points *points)
{
    for (size_t i = 0; i < points->count; i++) {
        if (clock->calibration_count == 0 || points->at[i].time < clock->calibration[0].time)
            clock->calibration[0] = points->at[i];
        if (clock->calibration_count == 0 || points->at[i].time > clock->calibration[1].time)
            clock->calibration[1] = points->at[i];
        clock->calibration_count = 1 + (clock->calibration[0].time < clock->calibration[1].time);
    }
}

/* The first pass gathers what is shared in each keeper's clock, and the second hands it out. */
static tarc_status share_clock(tarc_reader *reader, shared_clocks *shared, size_t index,
                               bool gather)
{
    part_state *part = &reader->parts.at[index];
    const part_statement *statement = &part->entry->statement;
    tarc_key path = {statement->domain, statement->reference_domain};
    part_state *calibrating = keeper(reader, &shared->calibrating,
                                     (tarc_key){statement->domain, statement->clock}, index);
    part_state *syncing = keeper(reader, &shared->syncing, path, index);
    part_state *dating = keeper(reader, &shared->dating, (tarc_key){path.high, 0}, index);
    if (!calibrating || !syncing || !dating)
        return fail_memory();
    uint64_t epoch = dating->entry->statement.reference_epoch;
    if (gather) {
        widen_calibration(&calibrating->clock, &part->entry->calibration);
        if (!syncing->clock.sync || syncing->clock.sync->count < part->entry->sync.count)
            syncing->clock.sync = &part->entry->sync;
        shared->earliest_epoch = epoch < shared->earliest_epoch ? epoch : shared->earliest_epoch;
        return TARC_OK;
    }
    part->clock.calibration[0] = calibrating->clock.calibration[0];
    part->clock.calibration[1] = calibrating->clock.calibration[1];
    part->clock.calibration_count = calibrating->clock.calibration_count;
    part->clock.sync = syncing->clock.sync;
    part->clock.shift = epoch - shared->earliest_epoch;
    part->clock.date = epoch;
    return TARC_OK;
}

static tarc_status share_clocks(tarc_reader *reader)
{
    shared_clocks shared = {.earliest_epoch = UINT64_MAX};
    tarc_status status = TARC_OK;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < reader->parts.count && status == TARC_OK; i++)
            if (reader->parts.at[i].entry->statement.clock != TARC_CLOCK_CALLER)
                status = share_clock(reader, &shared, i, pass == 0);
    key_map_free(&shared.calibrating);
    key_map_free(&shared.syncing);
    key_map_free(&shared.dating);
    return status;
}

/* A caller's clock is described by its ClockProperties, if it declared them. */
static void describe_clock(const tarc_reader *reader, part_state *part)
{
    enum { RESOLUTION, GLOBAL_OFFSET, TRACE_LENGTH, REALTIME };
    const part_statement *statement = &part->entry->statement;
    const tarc_definition *declared = reader->sources.at[part->source].clock_properties;
    part_clock *clock = &part->clock;
    clock->ticks_per_second = part->entry->stated ? statement->ticks_per_second : 0;
    clock->date = TARC_NO_TIME;
    if (statement->clock != TARC_CLOCK_CALLER || !declared)
        return;
    if (declared->fields[RESOLUTION] > 0)
        clock->ticks_per_second = declared->fields[RESOLUTION];
    clock->date = declared->fields[REALTIME];
    clock->dated_time = declared->fields[GLOBAL_OFFSET];
}

tarc_status reader_set_clocks(tarc_reader *reader)
{
    uint64_t finest = 0;
    for (size_t i = 0; i < reader->parts.count; i++) {
        describe_clock(reader, &reader->parts.at[i]);
        if (reader->parts.at[i].clock.ticks_per_second > finest)
            finest = reader->parts.at[i].clock.ticks_per_second;
    }
    finest = reader->summary.ticks_per_second = finest > 0 ? finest : NANOSECONDS_PER_SECOND;
    TRY(share_clocks(reader));
    for (size_t i = 0; i < reader->parts.count; i++) {
        part_clock *clock = &reader->parts.at[i].clock;
        const part_entry *entry = reader->parts.at[i].entry;
        clock->archive_ticks_per_second = finest;
        if (clock->ticks_per_second == 0)
            clock->ticks_per_second = finest;
        if (entry->shifted)
            clock->shift = entry->shift;
        clock->dated_time += clock->shift;
    }
    return TARC_OK;
}
