/* What a process has only once, and tarc must leave to the program: descriptors, the working
 * directory, and the state of random(). */
#include "../support/one_archive.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NUMBERS = 1024, CALLS = 20000, ROUNDS = 30 };

static const tarc_options LAYOUTS[] = {
    {.buffer_bytes = 4096},
    {.buffer_bytes = 4096, .files = TARC_FILES_PROCESS},
    {.buffer_bytes = 4096, .keep_last_bytes = 1 << 30},
    {.buffer_bytes = 4096, .helper_thread = true},
    {.buffer_bytes = 4096, .helper_thread = true, .files = TARC_FILES_PROCESS},
    {.buffer_bytes = 4096, .sync_ns = 1000000}};

#define EACH_LAYOUT(options)                                                                       \
    for (const tarc_options *(options) = LAYOUTS;                                                  \
         (options) < LAYOUTS + sizeof LAYOUTS / sizeof *LAYOUTS; (options)++)

static uint64_t recorded;

static void record(tarc_archive *archive, int calls)
{
    tarc_id region = tarc_region(archive, "work");
    for (int i = 0; i < calls; i++) {
        recorded += tarc_enter(tarc_thread_writer(archive), region) == TARC_OK;
        recorded += tarc_leave(tarc_thread_writer(archive), region) == TARC_OK;
    }
}

static void check_and_remove_archive(uint64_t calls)
{
    tarc_reader *reader = open_reader();
    assert_int_equal(tarc_reader_check(reader), TARC_OK);
    assert_null(tarc_reader_problem(reader, 0));
    assert_int_equal(recorded, 2 * calls);
    assert_int_equal(tarc_reader_summary(reader)->events, recorded);
    tarc_reader_close(reader);
    assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
    recorded = 0;
}

static void close_archive(tarc_archive *archive)
{
    if (tarc_close(archive) != TARC_OK)
        fail_msg("%s", tarc_error_message());
}

static bool is_open(int descriptor)
{
    return fcntl(descriptor, F_GETFD) >= 0;
}

static void close_all_from(int first)
{
    for (int descriptor = first; descriptor < NUMBERS; descriptor++)
        close(descriptor);
}

static int open_own_file(void)
{
    return open("own", O_RDWR | O_CREAT, 0666);
}

static void assert_own_file_is_empty(void)
{
    struct stat facts;
    assert_int_equal(stat("own", &facts), 0);
    assert_int_equal(facts.st_size, 0);
}

static atomic_bool is_over;

static void *print_all_the_time(void *printed)
{
    while (!is_over)
        for (int stream = 0; stream < 3; stream++)
            *(bool *)printed |= write(stream, "a line of output\n", 17) >= 0 || errno != EBADF;
    return NULL;
}

static void closed_standard_streams_stay_closed(void **state)
{
    (void)state;
    EACH_LAYOUT(options)
    {
        int saved[3];
        for (int stream = 0; stream < 3; stream++)
            saved[stream] = fcntl(stream, F_DUPFD, 10);
        for (int stream = 0; stream < 3; stream++)
            close(stream);
        bool printed = false;
        is_over = false;
        pthread_t printer;
        pthread_create(&printer, NULL, print_all_the_time, &printed);
        tarc_archive *archive;
        tarc_open(ARCHIVE, options, &archive);
        record(archive, CALLS);
        tarc_status closed = tarc_close(archive);
        is_over = true;
        pthread_join(printer, NULL);
        bool was_left_open = is_open(0) || is_open(1) || is_open(2);
        for (int stream = 0; stream < 3; stream++)
            dup2(saved[stream], stream);
        assert_int_equal(closed, TARC_OK);
        assert_false(printed || was_left_open);
        check_and_remove_archive(CALLS);
    }
}

static void the_program_gets_the_numbers_that_it_would(void **state)
{
    (void)state;
    close_all_from(3);
    tarc_archive *archive = open_archive(LAYOUTS[0]);
    record(archive, CALLS);
    for (int expected = 3; expected < 100; expected++)
        assert_int_equal(open_own_file(), expected);
    close_archive(archive);
}

static bool all_are_open(const bool wanted[NUMBERS])
{
    for (int descriptor = 0; descriptor < NUMBERS; descriptor++)
        if (wanted[descriptor] && !is_open(descriptor))
            return false;
    return true;
}

static bool child_has_all(const bool wanted[NUMBERS])
{
    pid_t child = fork();
    if (child == 0)
        _exit(!all_are_open(wanted));
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void descriptors_that_became_the_programs_are_left_alone(void **state)
{
    (void)state;
    EACH_LAYOUT(options)
    {
        if (options->helper_thread || options->sync_ns)
            continue; /* their threads may be writing at this very moment */
        close_all_from(3);
        tarc_archive *archive = open_archive(*options);
        record(archive, CALLS);
        bool taken[NUMBERS] = {0};
        int own = open_own_file(), count = 0;
        for (int descriptor = own + 1; descriptor < NUMBERS; descriptor++)
            count += taken[descriptor] = is_open(descriptor) && dup2(own, descriptor) >= 0;
        assert_true(count >= 4);
        assert_true(child_has_all(taken));
        record(archive, CALLS);
        assert_true(child_has_all(taken));
        close_archive(archive);
        assert_true(all_are_open(taken));
        assert_own_file_is_empty();
        check_and_remove_archive(2 * CALLS);
    }
}

static void closing_all_descriptors_loses_nothing(void **state)
{
    (void)state;
    EACH_LAYOUT(options)
    {
        tarc_archive *archive = open_archive(*options);
        for (int round = 0; round < ROUNDS; round++) {
            record(archive, CALLS / 10);
            close_all_from(3);
            bool taken[NUMBERS] = {0};
            for (int i = 0; i < 8; i++)
                taken[open_own_file()] = true;
            record(archive, CALLS / 10);
            assert_true(all_are_open(taken));
        }
        close_archive(archive);
        assert_own_file_is_empty();
        check_and_remove_archive(ROUNDS * CALLS / 5);
    }
}

static void changing_directory_loses_nothing(void **state)
{
    (void)state;
    assert_int_equal(mkdir("elsewhere", 0777), 0);
    assert_int_equal(mkdir("stages", 0777), 0);
    EACH_LAYOUT(options)
    {
        tarc_options staged = *options;
        staged.stage = "stages";
        tarc_archive *archive = open_archive(staged);
        assert_int_equal(chdir("elsewhere"), 0);
        close_all_from(3);
        record(archive, CALLS);
        close_archive(archive);
        assert_int_equal(chdir(".."), 0);
        check_and_remove_archive(CALLS);
    }
    assert_int_equal(rmdir("elsewhere"), 0);
}

static void *draw_and_compare(void *differences)
{
    _Alignas(int32_t) char twin_state[128];
    struct random_data twin = {0};
    initstate_r(7, twin_state, sizeof twin_state, &twin);
    srandom(7);
    for (int32_t expected; !is_over && random_r(&twin, &expected) == 0;)
        *(uint64_t *)differences += random() != expected;
    return NULL;
}

static void another_threads_random_numbers_stay_the_same(void **state)
{
    (void)state;
    enum { ARCHIVES = 200 };
    static char uuids[ARCHIVES][40];
    uint64_t differences = 0;
    is_over = false;
    pthread_t drawer;
    pthread_create(&drawer, NULL, draw_and_compare, &differences);
    for (int i = 0; i < ARCHIVES; i++) {
        close_archive(open_archive((tarc_options){0}));
        tarc_reader *reader = open_reader();
        snprintf(uuids[i], sizeof *uuids, "%s", tarc_reader_summary(reader)->uuid);
        tarc_reader_close(reader);
        assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
        for (int earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(uuids[earlier], uuids[i]);
    }
    is_over = true;
    pthread_join(drawer, NULL);
    assert_int_equal(differences, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(closed_standard_streams_stay_closed),
        cmocka_unit_test(the_program_gets_the_numbers_that_it_would),
        cmocka_unit_test(descriptors_that_became_the_programs_are_left_alone),
        cmocka_unit_test(closing_all_descriptors_loses_nothing),
        cmocka_unit_test(changing_directory_loses_nothing),
        cmocka_unit_test(another_threads_random_numbers_stay_the_same)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
