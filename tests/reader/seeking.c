/* Seeking, held against what was written: with an index, without one, and before the close. */
#include "../support/unit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tarc/records.h>
#include <tarc/tarc.h>
#include <unistd.h>

#define PATH "seek.tarc"

enum { LOCATIONS = 3, EVENTS = 30000, EVENTS_PER_CHUNK = 149, REGIONS = 7, SEEKS = 15 };
enum { FOLLOWED = 2 * EVENTS_PER_CHUNK, CLOCK_OFFSET = 5000 };

static struct {
    uint64_t time;
    uint32_t kind, region, depth; /* the depth in front of the event */
} written[LOCATIONS][EVENTS];

static uint64_t chance(uint64_t limit)
{
    static unsigned seed = 1;
    return (uint64_t)rand_r(&seed) % limit;
}

static void write_location(tarc_archive *archive, size_t location, bool steps_back)
{
    tarc_writer *writer = tarc_writer_open(archive, location);
    uint32_t open[8], depth = 0;
    uint64_t time = 1000000;
    for (size_t i = 0; i < EVENTS; i++) {
        time += steps_back && chance(500) == 0 ? 0 - chance(20000) : chance(4) * chance(100);
        bool enters = depth == 0 || (depth < 8 && chance(2));
        written[location][i].time = time;
        written[location][i].depth = depth;
        written[location][i].kind = enters ? TARC_EVENT_ENTER : TARC_EVENT_LEAVE;
        uint32_t region = enters ? (open[depth++] = (uint32_t)chance(REGIONS)) : open[--depth];
        written[location][i].region = region;
        assert_int_equal(tarc_write_region(writer, written[location][i].kind, time, region), 0);
        if (i % EVENTS_PER_CHUNK == 0)
            assert_int_equal(tarc_writer_flush(writer), TARC_OK);
    }
}

/* Every location maps region r to REGIONS + r, and its clock is behind by CLOCK_OFFSET. */
static void declare_corrections(tarc_archive *archive, size_t location)
{
    uint64_t pairs[REGIONS][2];
    for (uint64_t region = 0; region < REGIONS; region++) {
        pairs[region][0] = region;
        pairs[region][1] = REGIONS + region;
    }
    const tarc_definition corrections[] = {
        {TARC_DEFINITION_MAPPING_TABLE, REGIONS, (uint64_t[]){TARC_SPACE_REGION, 1}, pairs[0],
         NULL},
        {TARC_DEFINITION_CLOCK_OFFSET, 0, (uint64_t[]){0, CLOCK_OFFSET, 0}, NULL, NULL},
        {TARC_DEFINITION_CLOCK_OFFSET, 0, (uint64_t[]){1u << 30, CLOCK_OFFSET, 0}, NULL, NULL}};
    for (size_t i = 0; i < sizeof corrections / sizeof *corrections; i++)
        assert_int_equal(tarc_declare_local(archive, location, &corrections[i]), TARC_OK);
}

static tarc_archive *write_archive(bool steps_back)
{
    tarc_archive *archive;
    tarc_options options = {.clock = TARC_CLOCK_CALLER, .caller_ids = true};
    assert_int_equal(tarc_open(PATH, &options, &archive), TARC_OK);
    for (size_t location = 0; location < LOCATIONS; location++) {
        write_location(archive, location, steps_back);
        declare_corrections(archive, location);
    }
    return archive;
}

static uint64_t shift_of(unsigned flags)
{
    return flags & TARC_RAW_TIMES ? 0 : CLOCK_OFFSET;
}

static size_t earliest(const size_t *next)
{
    size_t best = LOCATIONS;
    for (size_t i = 0; i < LOCATIONS; i++)
        if (next[i] < EVENTS &&
            (best == LOCATIONS || written[i][next[i]].time < written[best][next[best]].time))
            best = i;
    return best;
}

static void expect_from(tarc_cursor *cursor, size_t *next, unsigned flags)
{
    for (size_t location = 0, depth; location < LOCATIONS; location++) {
        const tarc_open_region *regions;
        assert_int_equal(tarc_cursor_stack(cursor, location, &regions, &depth), TARC_OK);
        if (next[location] < EVENTS)
            assert_int_equal(depth, written[location][next[location]].depth);
    }
    for (size_t count = 0; count < FOLLOWED; count++) {
        const tarc_event *event = tarc_cursor_next(cursor);
        size_t location = earliest(next);
        assert_int_equal(event == NULL, location == LOCATIONS);
        if (!event || location == LOCATIONS)
            break;
        size_t index = next[location]++;
        assert_int_equal(event->location, location);
        assert_int_equal(event->kind, written[location][index].kind);
        assert_int_equal(event->time, written[location][index].time + shift_of(flags));
        assert_int_equal(event->fields[0],
                         written[location][index].region + (flags & TARC_RAW_IDS ? 0 : REGIONS));
    }
    assert_int_equal(tarc_cursor_status(cursor), TARC_OK);
}

static void seek_time(tarc_cursor *cursor, uint64_t time, unsigned flags)
{
    size_t next[LOCATIONS] = {0};
    for (size_t i = 0; i < LOCATIONS; i++)
        while (next[i] < EVENTS && written[i][next[i]].time + shift_of(flags) < time)
            next[i]++;
    assert_int_equal(tarc_cursor_seek(cursor, time), TARC_OK);
    expect_from(cursor, next, flags);
}

static void seek_tail(tarc_cursor *cursor, uint64_t events, unsigned flags)
{
    size_t first = events < EVENTS ? EVENTS - events : 0;
    assert_int_equal(tarc_cursor_seek_tail(cursor, events), TARC_OK);
    expect_from(cursor, (size_t[LOCATIONS]){first, first, first}, flags);
}

static void seek_everywhere(bool indexed, bool complete)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(PATH, &reader), TARC_OK);
    assert_int_equal(tarc_reader_summary(reader)->indexed, indexed);
    assert_int_equal(tarc_reader_summary(reader)->complete, complete);
    assert_int_equal(tarc_reader_summary(reader)->events, LOCATIONS * EVENTS);
    for (unsigned flags = 0; flags <= (TARC_RAW_IDS | TARC_RAW_TIMES); flags++) {
        tarc_cursor *cursor;
        assert_int_equal(tarc_cursor_open(reader, NULL, 0, flags, &cursor), TARC_OK);
        for (size_t i = 0; i < SEEKS; i++) {
            uint64_t time = written[chance(LOCATIONS)][chance(EVENTS)].time + shift_of(flags);
            seek_time(cursor, time - 1 + chance(3), flags);
            seek_tail(cursor, chance(EVENTS), flags);
        }
        const uint64_t extremes[] = {UINT64_MAX, 0, 1, EVENTS};
        for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
            seek_time(cursor, extremes[i], flags);
            seek_tail(cursor, extremes[i], flags);
        }
        seek_time(cursor, written[0][EVENTS - 1].time + shift_of(flags), flags);
        tarc_cursor_close(cursor);
    }
    assert_null(tarc_reader_problem(reader, complete ? 0 : 1));
    tarc_reader_close(reader);
}

static void seek_in_every_state(bool steps_back)
{
    tarc_archive *archive = write_archive(steps_back);
    seek_everywhere(false, false);
    assert_int_equal(tarc_close(archive), TARC_OK);
    seek_everywhere(true, true);
    assert_int_equal(unlink(PATH "/index"), 0);
    seek_everywhere(false, true);
    assert_int_equal(tarc_remove(PATH), TARC_OK);
}

static void times_that_rise(void **state)
{
    (void)state;
    seek_in_every_state(false);
}

static void times_that_step_back(void **state)
{
    (void)state;
    seek_in_every_state(true);
}

static uint64_t bytes_read_so_far(void)
{
    uint64_t bytes = 0;
    FILE *counts = fopen("/proc/self/io", "r");
    assert_non_null(counts);
    assert_int_equal(fscanf(counts, "rchar: %" SCNu64, &bytes), 1);
    fclose(counts);
    return bytes;
}

static void a_seek_reads_nothing_of_what_lies_before(void **state)
{
    (void)state;
    tarc_reader *reader;
    tarc_cursor *cursor;
    assert_int_equal(tarc_close(write_archive(false)), TARC_OK);
    assert_int_equal(tarc_reader_open(PATH, &reader), TARC_OK);
    assert_int_equal(tarc_cursor_open(reader, &(uint64_t){0}, 1, TARC_RAW_TIMES, &cursor), TARC_OK);
    uint64_t before = bytes_read_so_far(), time = written[0][EVENTS * 3 / 4].time;
    assert_int_equal(tarc_cursor_seek(cursor, time), TARC_OK);
    assert_int_equal(tarc_cursor_next(cursor)->time, time);
    assert_in_range(bytes_read_so_far() - before, 1, tarc_reader_location(reader, 0)->bytes / 6);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    assert_int_equal(tarc_remove(PATH), TARC_OK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(times_that_rise),
        cmocka_unit_test(times_that_step_back),
        cmocka_unit_test(a_seek_reads_nothing_of_what_lies_before),
    };
    return RUN_UNIT_TESTS(cases, argc, argv);
}
