/* What programmers get wrong with the interface: each is harmless, or is reported with its cause.
 */
#include "../support/one_archive.h"
#include "../support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <tarc/tarc.h>

static void assert_failure(tarc_status status, tarc_status expected, const char *cause)
{
    assert_int_equal(status, expected);
    if (!strstr(tarc_error_message(), cause))
        fail_msg("'%s' is not in '%s'", cause, tarc_error_message());
}

static void assert_holds(uint64_t locations, uint64_t events, uint64_t dropped)
{
    tarc_reader *reader = open_reader();
    assert_int_equal(tarc_reader_summary(reader)->locations, locations);
    assert_int_equal(tarc_reader_summary(reader)->events, events);
    assert_int_equal(tarc_reader_summary(reader)->dropped_events, dropped);
    tarc_reader_close(reader);
}

static void path_is_taken(void **state)
{
    (void)state;
    tarc_archive *archive;
    assert_int_equal(mkdir("empty", 0777), 0);
    assert_failure(tarc_open("empty", NULL, &archive), TARC_ERROR_EXISTS, "Name a new path");
    assert_int_equal(tarc_close(open_archive((tarc_options){0})), TARC_OK);
    assert_failure(tarc_open(ARCHIVE, NULL, &archive), TARC_ERROR_EXISTS, "remove it");
    assert_int_equal(tarc_error_errno(), EEXIST);
    assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
    assert_int_equal(tarc_close(open_archive((tarc_options){0})), TARC_OK);
}

static void open_is_not_checked(void **state)
{
    (void)state;
    tarc_archive *archive;
    assert_int_equal(tarc_open("", NULL, &archive), TARC_ERROR_ARGUMENT);
    assert_failure(tarc_enter(tarc_thread_writer(archive), tarc_region(archive, "work")),
                   TARC_ERROR_ARGUMENT, "no archive is open");
    assert_int_equal(tarc_close(archive), TARC_OK);

    tarc_reader *reader;
    tarc_cursor *cursor;
    assert_int_equal(tarc_reader_open(ARCHIVE, &reader), TARC_ERROR_NOT_FOUND);
    assert_failure(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_ERROR_ARGUMENT,
                   "no archive is open");
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static tarc_writer *new_writer(tarc_archive *archive)
{
    return tarc_writer_open(archive, tarc_location(archive, "", TARC_LOCATION_TYPE_CPU_THREAD));
}

static void closed_writer_is_used(void **state)
{
    (void)state;
    enum { LATER_WRITERS = 1500, SAFE_FOR = 500 };
    tarc_archive *archive = open_archive((tarc_options){0});
    tarc_id work = tarc_region(archive, "work");
    tarc_writer *closed = new_writer(archive);
    assert_int_equal(tarc_writer_close(closed), TARC_OK);
    int reuses = 0;
    for (int i = 0; i < LATER_WRITERS; i++) {
        tarc_writer *later = new_writer(archive);
        reuses += later == closed;
        if (i < SAFE_FOR) {
            assert_failure(tarc_enter(closed, work), TARC_ERROR_ARGUMENT, "after its close");
            assert_int_equal(tarc_writer_close(closed), TARC_ERROR_ARGUMENT);
        }
        assert_int_equal(tarc_writer_close(later), TARC_OK);
    }
    assert_true(reuses > 0); /* or memory would grow with every thread that ever ran */
    assert_failure(tarc_close(archive), TARC_ERROR_ARGUMENT, "500 events were dropped");
    assert_holds(1 + LATER_WRITERS, 0, SAFE_FOR);
}

static void leave_thread(void *archive)
{
    tarc_leave(tarc_thread_writer(archive), tarc_region(archive, "thread"));
}

static pthread_key_t own_key;

/* The key is made after tarc's, so that its destructor is called later. */
static void *enter_thread(void *archive)
{
    tarc_enter(tarc_thread_writer(archive), tarc_region(archive, "thread"));
    if (pthread_key_create(&own_key, leave_thread) == 0)
        pthread_setspecific(own_key, archive);
    return NULL;
}

static void destructor_of_a_thread_records(void **state)
{
    (void)state;
    tarc_archive *archive = open_archive((tarc_options){0});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, enter_thread, archive), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    tarc_reader *reader = open_reader();
    assert_true(tarc_reader_location(reader, 0)->closed);
    tarc_reader_close(reader);
    assert_int_equal(tarc_close(archive), TARC_OK);
    assert_holds(1, 2, 0);
}

static void thread_writer_with_caller_ids(void **state)
{
    (void)state;
    tarc_archive *archive = open_archive((tarc_options){.caller_ids = true});
    assert_int_equal(tarc_enter(tarc_thread_writer(archive), 0), TARC_ERROR_ARGUMENT);
    assert_failure(tarc_close(archive), TARC_ERROR_ARGUMENT, "tarc_writer_open()");
    assert_holds(0, 0, 1);
}

static void halves_of_a_split_have_one_key(void **state)
{
    (void)state;
    enum { RANKS = 4 };
    static const uint32_t halves[2][2] = {{0, 2}, {1, 3}};
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        tarc_archive *archive =
            open_archive((tarc_options){.join = true, .job = "job", .rank = rank, .size = RANKS});
        tarc_id half = tarc_communicator(archive, "half", (tarc_key){0}, halves[rank % 2], 2);
        tarc_send(tarc_thread_writer(archive), half, 1 - rank / 2, 0, 8);
        assert_int_equal(tarc_close(archive), TARC_OK);
    }
    tarc_reader *reader = open_reader();
    tarc_cursor *cursor;
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const tarc_event *event = tarc_cursor_next(cursor);
        const tarc_location_info *from = tarc_reader_find_location(reader, event->location);
        tarc_mpi_send_fields send = tarc_as_mpi_send(event);
        assert_int_equal(tarc_reader_peer(reader, send.communicator, from, send.receiver)->rank,
                         from->rank ^ 2);
    }
    assert_non_null(tarc_reader_find(reader, TARC_SPACE_COMM, 1));
    assert_null(tarc_reader_find(reader, TARC_SPACE_COMM, 2));
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(path_is_taken),
        cmocka_unit_test(open_is_not_checked),
        cmocka_unit_test(closed_writer_is_used),
        cmocka_unit_test(destructor_of_a_thread_records),
        cmocka_unit_test(thread_writer_with_caller_ids),
        cmocka_unit_test(halves_of_a_split_have_one_key),
    };
    return RUN_UNIT_TESTS(cases, argc, argv);
}
