/* tarc_reader_options, as programs built against this, an older and a newer header pass it. */
#include "../support/unit.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <tarc/tarc.h>

static const char ARCHIVE[] = "a.tarc";
static tarc_archive *archive;

/* Its one event is in the stage alone, so a reader counts it only if it has found that. The
 * directory is moved from where the archive says that it is. */
static int start_writing(void **state)
{
    (void)state;
    return unsetenv("TARC_STAGE") ||
           tarc_open(ARCHIVE, &(tarc_options){.stage = "stated"}, &archive) ||
           rename("stated", "stages") ||
           tarc_enter(tarc_thread_writer(archive), tarc_region(archive, "work"));
}

static int stop_writing(void **state)
{
    (void)state;
    return rename("stages", "stated") || tarc_close(archive) || tarc_remove(ARCHIVE);
}

static uint64_t events_seen(const void *options, size_t size)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open_sized(ARCHIVE, options, size, &reader), TARC_OK);
    uint64_t events = tarc_reader_summary(reader)->events;
    tarc_reader_close(reader);
    return events;
}

#define SEEN_WITH(...) events_seen(&(tarc_reader_options){__VA_ARGS__}, sizeof(tarc_reader_options))

static void stage_comes_from_the_field_and_then_the_variable(void **state)
{
    (void)state;
    assert_int_equal(SEEN_WITH(0), 0);
    assert_int_equal(SEEN_WITH(.stage = "stages"), 1);
    assert_int_equal(SEEN_WITH(.stage = "./stages/", .ignore_environment = true), 1);
    setenv("TARC_STAGE", "stages", 1);
    assert_int_equal(SEEN_WITH(0), 1);
    assert_int_equal(events_seen(NULL, sizeof(tarc_reader_options)), 1);
    assert_int_equal(SEEN_WITH(.ignore_environment = true), 0);
    assert_int_equal(SEEN_WITH(.stage = ""), 0);
    assert_int_equal(SEEN_WITH(.stage = "elsewhere"), 0);
}

static void fields_past_a_smaller_size_are_zero(void **state)
{
    (void)state;
    const tarc_reader_options options = {.ignore_environment = true, .stage = "stages"};
    assert_int_equal(events_seen(&options, offsetof(tarc_reader_options, stage)), 0);
    setenv("TARC_STAGE", "stages", 1);
    assert_int_equal(events_seen(&options, offsetof(tarc_reader_options, stage)), 0);
    assert_int_equal(events_seen(&options, 0), 1);
}

static void fields_of_a_larger_size_must_be_zero(void **state)
{
    (void)state;
    struct {
        tarc_reader_options known;
        uint64_t newer;
    } options = {.known.stage = "stages"};
    assert_int_equal(events_seen(&options, sizeof options), 1);
    options.newer = 1;
    tarc_reader *reader = (tarc_reader *)&options;
    assert_int_equal(tarc_reader_open_sized(ARCHIVE, &options.known, sizeof options, &reader),
                     TARC_ERROR_VERSION);
    assert_null(reader);
    assert_int_equal(tarc_reader_open_with(ARCHIVE, &options.known, &reader), TARC_OK);
    assert_int_equal(tarc_reader_summary(reader)->events, 1);
    tarc_reader_close(reader);
}

static void a_path_without_room_for_the_files_is_refused(void **state)
{
    (void)state;
    char path[PATH_MAX - 40] = "";
    memset(path, '/', sizeof path - 2);
    path[sizeof path - 2] = 'a';
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(path, &reader), TARC_ERROR_LIMIT);
    assert_int_equal(tarc_error_errno(), ENAMETOOLONG);
    assert_int_equal(tarc_reader_open_with(ARCHIVE, &(tarc_reader_options){.stage = path}, &reader),
                     TARC_ERROR_LIMIT);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start_writing, stop_writing)

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {CASE(stage_comes_from_the_field_and_then_the_variable),
                                       CASE(fields_past_a_smaller_size_are_zero),
                                       CASE(fields_of_a_larger_size_must_be_zero),
                                       CASE(a_path_without_room_for_the_files_is_refused)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
