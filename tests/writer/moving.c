/* The archive's directory is renamed or moved while it is being written. */
#include "../support/unit.h"

#include <glob.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tarc/tarc.h>
#include <unistd.h>

/* More than the descriptors that are kept, and than the files of one directory. */
enum { LOCATIONS = 1010, CALLS = 300, FEW_LOCATIONS = 8 };

static const char FIRST_NAME[] = "a.tarc";

static tarc_archive *open_archive(tarc_options options)
{
    tarc_archive *archive;
    options.buffer_bytes = 4096;
    assert_int_equal(tarc_open(FIRST_NAME, &options, &archive), TARC_OK);
    return archive;
}

/* Each location fills more than its buffer. */
static void record(tarc_archive *archive, unsigned locations)
{
    tarc_id region = tarc_region(archive, "work");
    for (unsigned i = 0; i < locations; i++) {
        tarc_writer *writer = tarc_writer_open(
            archive, tarc_location(archive, "lane", TARC_LOCATION_TYPE_CPU_THREAD));
        for (unsigned call = 0; call < CALLS; call++) {
            tarc_enter(writer, region);
            tarc_leave(writer, region);
        }
    }
}

static void assert_holds(const char *path, uint64_t locations)
{
    tarc_reader *reader;
    tarc_cursor *cursor;
    uint64_t events = 0;
    assert_int_equal(tarc_reader_open(path, &reader), TARC_OK);
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    while (tarc_cursor_next(cursor))
        events++;
    assert_int_equal(events, locations * 2 * CALLS);
    assert_int_equal(tarc_reader_check(reader), TARC_OK);
    assert_null(tarc_reader_problem(reader, 0));
    assert_true(tarc_reader_summary(reader)->indexed);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static void close_all_descriptors(void)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < 256; descriptor++)
        close(descriptor);
}

static void do_nothing(void)
{
}

static void move_midway(tarc_options options, const char *to, unsigned locations,
                        void (*before)(void), void (*after)(void))
{
    tarc_archive *archive = open_archive(options);
    record(archive, 1);
    before();
    assert_int_equal(rename(FIRST_NAME, to), 0);
    record(archive, 1);
    after();
    record(archive, locations);
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_holds(to, 2 + locations);
    assert_int_equal(access(FIRST_NAME, F_OK), -1);
    assert_int_equal(tarc_remove(to), TARC_OK);
}

static void move_in_each_way(const char *to, void (*before)(void), void (*after)(void))
{
    const tarc_options settings[] = {{.files = TARC_FILES_LOCATION},
                                     {.files = TARC_FILES_PROCESS},
                                     {.files = TARC_FILES_PROCESS, .sync_ns = 100000},
                                     {.helper_thread = true, .durable = true}};
    /* A program must not close descriptors under another thread that uses them. */
    size_t count = before == do_nothing && after == do_nothing ? 4 : 2;
    for (size_t i = 0; i < count; i++)
        move_midway(settings[i], to, FEW_LOCATIONS, before, after);
}

static void moved_to_another_directory(void **state)
{
    (void)state;
    assert_int_equal(mkdir("old runs", 0777), 0);
    move_in_each_way("old runs/b.tarc", do_nothing, do_nothing);
    move_midway((tarc_options){0}, "old runs/b.tarc", LOCATIONS, do_nothing, do_nothing);
}

static void renamed_in_a_program_that_closes_descriptors(void **state)
{
    (void)state;
    move_in_each_way("b.tarc", close_all_descriptors, do_nothing);
    move_in_each_way("b.tarc", do_nothing, close_all_descriptors);
}

static void renamed_when_no_descriptor_may_be_kept(void **state)
{
    (void)state;
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){15, limit.rlim_max}), 0);
    move_in_each_way("b.tarc", do_nothing, do_nothing);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void another_run_takes_the_old_name(void **state)
{
    (void)state;
    tarc_archive *first = open_archive((tarc_options){.files = TARC_FILES_PROCESS});
    record(first, 2);
    assert_int_equal(rename(FIRST_NAME, "b.tarc"), 0);
    tarc_archive *second = open_archive((tarc_options){0});
    record(second, 3);
    assert_int_equal(tarc_close(second), TARC_OK);
    assert_int_equal(tarc_close(first), TARC_OK);
    assert_holds("b.tarc", 2);
    assert_holds(FIRST_NAME, 3);
}

static void a_deleted_archive_is_a_failure_and_stays_deleted(void **state)
{
    (void)state;
    tarc_archive *archive = open_archive((tarc_options){0});
    assert_int_equal(tarc_remove(FIRST_NAME), TARC_OK);
    record(archive, LOCATIONS);
    assert_int_equal(tarc_close(archive), TARC_ERROR_NOT_FOUND);
    assert_non_null(strstr(tarc_error_message(), FIRST_NAME));
    assert_int_equal(access(FIRST_NAME, F_OK), -1);
}

static pthread_barrier_t opened;

static void *run_rank(void *rank)
{
    tarc_archive *archive;
    tarc_options options = {
        .rank = (uint32_t)(uintptr_t)rank, .size = 2, .rendezvous = true, .job = "job"};
    tarc_open(FIRST_NAME, &options, &archive);
    record(archive, 1);
    pthread_barrier_wait(&opened);
    if (rank)
        pthread_barrier_wait(&opened);
    return tarc_close(archive) == TARC_OK ? NULL : &opened;
}

/* Rank 0 is waiting in the room by then, which is in the archive. */
static void renamed_while_ranks_meet_to_close(void **state)
{
    (void)state;
    pthread_t ranks[2];
    glob_t room = {0};
    pthread_barrier_init(&opened, NULL, 2);
    assert_int_equal(pthread_create(&ranks[0], NULL, run_rank, NULL), 0);
    assert_int_equal(pthread_create(&ranks[1], NULL, run_rank, (void *)1), 0);
    while (glob("a.tarc/.tarc-*", 0, NULL, &room) != 0)
        usleep(1000);
    globfree(&room);
    assert_int_equal(rename(FIRST_NAME, "b.tarc"), 0);
    pthread_barrier_wait(&opened);
    for (size_t i = 0; i < 2; i++) {
        void *failed;
        pthread_join(ranks[i], &failed);
        assert_null(failed);
    }
    assert_holds("b.tarc", 2);
    assert_int_equal(access(FIRST_NAME, F_OK), -1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(moved_to_another_directory),
        cmocka_unit_test(renamed_in_a_program_that_closes_descriptors),
        cmocka_unit_test(renamed_when_no_descriptor_may_be_kept),
        cmocka_unit_test(another_run_takes_the_old_name),
        cmocka_unit_test(a_deleted_archive_is_a_failure_and_stays_deleted),
        cmocka_unit_test(renamed_while_ranks_meet_to_close),
    };
    return RUN_UNIT_TESTS(cases, argc, argv);
}
