/* Usage: races SCENE ARCHIVE
 * Threads that use one archive in all the ways that are allowed at once. For ThreadSanitizer. */
#include "job.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 6 };

static const char *path;
static ledger *book;
static tarc_archive *archive;
static tarc_reader *reader;
static pthread_barrier_t together;
static pthread_t threads[THREADS];

static void start_all(void *(*run)(void *))
{
    for (uintptr_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
}

static void join_all(void)
{
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static uint64_t count_events(void)
{
    MUST(tarc_reader_open(path, &reader));
    REQUIRE(tarc_reader_summary(reader)->complete);
    uint64_t events = tarc_reader_summary(reader)->events;
    tarc_reader_close(reader);
    return events;
}

static void *run_job(void *unused)
{
    job_run(&(job_plan){.path = path, .book = book, .threads = THREADS, .events = 30000});
    return unused;
}

/* A job is read over and over while it runs. */
static void watched(void)
{
    pthread_t job;
    REQUIRE(pthread_create(&job, NULL, run_job, NULL) == 0);
    while (book->ranks[0].phase < WRITING)
        sched_yield();
    while (book->ranks[0].phase != DONE)
        audit(path, book, AUDIT_RUNNING);
    pthread_join(job, NULL);
    REQUIRE(audit(path, book, AUDIT_ENDED).complete);
}

static void *read_shared(void *number)
{
    tarc_cursor *cursor;
    uint64_t count = 0;
    if ((uintptr_t)number % 2)
        MUST(tarc_reader_check(reader));
    MUST(tarc_cursor_open(reader, NULL, 0, 0, &cursor));
    while (tarc_cursor_next(cursor))
        count++;
    REQUIRE(count == tarc_reader_summary(reader)->events && !tarc_reader_problem(reader, 0));
    tarc_cursor_close(cursor);
    return NULL;
}

static void shared_reader(void)
{
    job_run(&(job_plan){.path = path, .book = book, .threads = THREADS, .events = 3000});
    MUST(tarc_reader_open(path, &reader));
    start_all(read_shared);
    join_all();
    tarc_reader_close(reader);
}

static void *record_and_end(void *unused)
{
    MUST(tarc_enter(tarc_thread_writer(archive), tarc_region(archive, "same")));
    MUST(tarc_set_property(archive, "same", "value"));
    pthread_barrier_wait(&together);
    return unused;
}

/* Threads end, and so close their writers, while the archive is being closed. */
static void ending(void)
{
    for (int round = 0; round < 20; round++) {
        remove_tree(path);
        MUST(tarc_open(path, &(tarc_options){.clock = TARC_CLOCK_CYCLES}, &archive));
        start_all(record_and_end);
        pthread_barrier_wait(&together);
        MUST(tarc_close(archive));
        join_all();
        REQUIRE(count_events() == THREADS);
    }
}

static void *join_archive(void *number)
{
    tarc_options options = {.join = true, .rank = (uint32_t)(uintptr_t)number, .size = THREADS};
    job_plan plan = {.path = path, .book = ledger_map(NULL), .options = options, .events = 2000};
    job_run(&plan);
    REQUIRE(plan.book->ranks[0].open.status == TARC_OK &&
            plan.book->ranks[0].close.status == TARC_OK);
    return NULL;
}

/* Each thread has a handle of its own, and they share the pool of descriptors. */
static void handles(void)
{
    start_all(join_archive);
    join_all();
    REQUIRE(count_events() == THREADS * 3 * 2000);
}

enum { CANCELLED_EVENTS = 2000 };

static void *record_cancelled(void *number)
{
    pthread_cancel(pthread_self());
    tarc_writer *writer = tarc_thread_writer(archive);
    for (int i = 0; i < CANCELLED_EVENTS; i++) {
        char name[32];
        snprintf(name, sizeof name, "%p %d", number, i);
        MUST(tarc_enter(writer, tarc_region(archive, name)));
    }
    MUST(tarc_writer_flush(writer));
    return NULL;
}

/* No call is a cancellation point, or a thread could end with a lock held. */
static void cancelled(void)
{
    MUST(tarc_open(path, NULL, &archive));
    start_all(record_cancelled);
    join_all();
    MUST(tarc_close(archive));
    REQUIRE(count_events() == THREADS * CANCELLED_EVENTS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"watched", watched},
                  {"shared-reader", shared_reader},
                  {"ending", ending},
                  {"handles", handles},
                  {"cancelled", cancelled}};
    REQUIRE(argc == 3 && pthread_barrier_init(&together, NULL, THREADS + 1) == 0);
    size_t scene = 0;
    while (strcmp(scenes[scene].name, argv[1]) != 0)
        REQUIRE(++scene < COUNT_OF(scenes));
    path = argv[2];
    book = ledger_map(NULL);
    scenes[scene].run();
    return 0;
}
