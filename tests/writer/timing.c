/* What happens to times: the helper thread, the precision, and the order across locations. */
#include "../support/unit.h"

#include <dirent.h>
#include <stdlib.h>
#include <tarc/tarc.h>
#include <time.h>

enum { EVENTS = 100000, LOCATIONS = 7 };

static uint64_t times[LOCATIONS][EVENTS];

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 29;
}

/* Steps of every length up to `bits`, most of them short. */
static void make_times(uint64_t *each, size_t count, unsigned bits)
{
    for (size_t i = 0; i < count; i++) {
        unsigned length = next_random() % 50 == 0 ? 1 + next_random() % bits : 9;
        each[i] = (i > 0 ? each[i - 1] : 12345) + (next_random() >> (64 - length));
    }
}

static void write_location(tarc_archive *archive, uint64_t location, size_t count)
{
    tarc_writer *writer = tarc_writer_open(archive, location);
    for (size_t i = 0; i < count; i++) {
        uint64_t time = times[location][i];
        assert_int_equal(tarc_writer_events(writer), i);
        if (i % 3 == 2)
            tarc_write_mpi_irecv_request(writer, time, i);
        else
            tarc_write_region(writer, i % 3 ? TARC_EVENT_LEAVE : TARC_EVENT_ENTER, time, ~0u - 1);
    }
}

static tarc_archive *open_with(const char *path, tarc_options options)
{
    tarc_archive *archive;
    options.caller_ids = true;
    options.clock = TARC_CLOCK_CALLER;
    assert_int_equal(tarc_open(path, &options, &archive), TARC_OK);
    return archive;
}

/* The plain way to merge: look at every location's next event. */
static void expect_events(const char *path, size_t locations, size_t count, uint64_t unit)
{
    tarc_reader *reader;
    tarc_cursor *cursor;
    size_t next[LOCATIONS] = {0};
    assert_int_equal(tarc_reader_open(path, &reader), TARC_OK);
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    for (size_t left = locations * count; left > 0; left--) {
        size_t due = SIZE_MAX;
        for (size_t i = 0; i < locations; i++)
            if (next[i] < count &&
                (due == SIZE_MAX || times[i][next[i]] / unit < times[due][next[due]] / unit))
                due = i;
        const tarc_event *event = tarc_cursor_next(cursor);
        size_t index = next[due]++;
        assert_non_null(event);
        assert_int_equal(event->location, due);
        assert_int_equal(event->time, times[due][index] / unit * unit);
        assert_int_equal(event->fields[0], index % 3 == 2 ? index : ~0u - 1);
    }
    assert_null(tarc_cursor_next(cursor));
    assert_int_equal(tarc_cursor_status(cursor), TARC_OK);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static size_t count_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void the_helper_writes_every_event(void **state)
{
    (void)state;
    size_t before = count_threads();
    assert_int_equal(setenv("TARC_HELPER", "On", 1), 0);
    tarc_archive *archive = open_with("a.tarc", (tarc_options){.buffer_bytes = 32768});
    for (size_t i = 0; i < 3; i++) {
        make_times(times[i], EVENTS, 34);
        write_location(archive, i, EVENTS);
    }
    assert_true(count_threads() > before);
    expect_events("a.tarc", 3, EVENTS, 1);
    assert_int_equal(tarc_close(archive), TARC_OK);
    expect_events("a.tarc", 3, EVENTS, 1);
    unsetenv("TARC_HELPER");
}

static void a_precision_rounds_down_and_does_not_add_up(void **state)
{
    (void)state;
    static const uint64_t units[] = {2, 100, 1000003};
    for (size_t i = 0; i < 3; i++) {
        make_times(times[0], EVENTS, 31);
        make_times(times[1], EVENTS, 64);
        tarc_archive *archive = open_with(
            "a.tarc", (tarc_options){.precision_ns = 4 * units[i], .ticks_per_second = 250000000});
        write_location(archive, 0, EVENTS);
        write_location(archive, 1, EVENTS);
        assert_int_equal(tarc_close(archive), TARC_OK);
        expect_events("a.tarc", 2, EVENTS, units[i]);
        assert_int_equal(tarc_remove("a.tarc"), TARC_OK);
    }
}

static void the_precision_of_cycles_is_in_nanoseconds(void **state)
{
    (void)state;
    enum { PRECISION = 10000, SAMPLES = 5000 };
    tarc_archive *archive;
    const tarc_options options = {.clock = TARC_CLOCK_CYCLES, .precision_ns = PRECISION};
    assert_int_equal(tarc_open("a.tarc", &options, &archive), TARC_OK);
    tarc_writer *writer = tarc_thread_writer(archive);
    uint64_t time = tarc_now(writer);
    for (uint64_t i = 0; i < SAMPLES; i++)
        tarc_enter_at(writer, time + 200 * i, TARC_NO_ID);
    assert_int_equal(tarc_close(archive), TARC_OK);

    tarc_reader *reader;
    tarc_cursor *cursor;
    uint64_t longest = 0;
    assert_int_equal(tarc_reader_open("a.tarc", &reader), TARC_OK);
    assert_string_equal(tarc_reader_property(reader, 0)->value, "10000");
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    time = tarc_reader_summary(reader)->first_time;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor)); time = event->time)
        longest = event->time - time > longest ? event->time - time : longest;
    assert_in_range(longest, PRECISION / 3, PRECISION);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static void locations_merge_in_order_whatever_their_times(void **state)
{
    (void)state;
    enum { FEW = 2000 };
    static const uint64_t edges[] = {0,         1, UINT64_MAX / 8, UINT64_MAX / 2, UINT64_MAX - 1,
                                     UINT64_MAX};
    for (size_t count = 1; count <= LOCATIONS; count++) {
        tarc_archive *archive = open_with("a.tarc", (tarc_options){.buffer_bytes = 4096});
        for (size_t i = 0; i < count; i++) {
            make_times(times[i], FEW, 64);
            for (size_t edge = 0; edge < FEW / 20; edge++)
                times[i][next_random() % FEW] = edges[next_random() % 6];
            write_location(archive, i, FEW);
        }
        assert_int_equal(tarc_close(archive), TARC_OK);
        expect_events("a.tarc", count, FEW, 1);
        assert_int_equal(tarc_remove("a.tarc"), TARC_OK);
    }
}

static void corrections_stay_in_range(void **state)
{
    (void)state;
    const uint64_t pair[] = {2, (UINT64_C(1) << 40) + 7};
    tarc_archive *archive = open_with("a.tarc", (tarc_options){0});
    tarc_enter_at(tarc_writer_open(archive, 0), 100, 2);
    tarc_declare_clock_offset(archive, 0, 0, -500, 0);
    tarc_declare_clock_offset(archive, 0, 1000, -500, 0);
    tarc_declare_mapping_table(archive, 0, TARC_MAPPING_REGION, 1, pair, 1);
    assert_int_equal(tarc_close(archive), TARC_OK);

    tarc_reader *reader;
    tarc_cursor *cursor;
    assert_int_equal(tarc_reader_open("a.tarc", &reader), TARC_OK);
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    const tarc_event *event = tarc_cursor_next(cursor);
    assert_non_null(event);
    assert_int_equal(event->time, 0);
    assert_int_equal(event->fields[0], 7);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static void a_snapshot_knows_its_date(void **state)
{
    (void)state;
    tarc_reader *reader;
    assert_int_equal(tarc_close(open_with("a.tarc", (tarc_options){0})), TARC_OK);
    assert_int_equal(tarc_reader_open("a.tarc", &reader), TARC_OK);
    assert_in_range(tarc_reader_summary(reader)->read_at, tarc_reader_process(reader, 0)->opened,
                    ((uint64_t)time(NULL) + 2) * 1000000000);
    tarc_reader_close(reader);
}

static void a_wrong_setting_is_named(void **state)
{
    (void)state;
    static const char *const settings[][2] = {{"TARC_HELPER", "perhaps"},
                                              {"TARC_PRECISION", "100"}};
    for (size_t i = 0; i < 2; i++) {
        tarc_archive *archive;
        assert_int_equal(setenv(settings[i][0], settings[i][1], 1), 0);
        assert_int_equal(tarc_open("a.tarc", NULL, &archive), TARC_ERROR_ARGUMENT);
        assert_non_null(strstr(tarc_error_message(), settings[i][0]));
        unsetenv(settings[i][0]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(the_helper_writes_every_event),
        cmocka_unit_test(a_precision_rounds_down_and_does_not_add_up),
        cmocka_unit_test(the_precision_of_cycles_is_in_nanoseconds),
        cmocka_unit_test(locations_merge_in_order_whatever_their_times),
        cmocka_unit_test(corrections_stay_in_range),
        cmocka_unit_test(a_snapshot_knows_its_date),
        cmocka_unit_test(a_wrong_setting_is_named),
    };
    return RUN_UNIT_TESTS(cases, argc, argv);
}
