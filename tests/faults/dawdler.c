/* Usage: dawdler ARCHIVE LEDGER THREADS EVENTS
 * Runs the job slowly, and never closes. The ledger counts as synced what is 10 s old. */
#include "job.h"

#include <pthread.h>
#include <time.h>

enum { TICKS_PER_SECOND = 20, PROMISED_TICKS = 10 * TICKS_PER_SECOND, BURST = 128 };

/* Ticks keep to a schedule: if they drifted, the ledger would ask for less than is promised. */
static void *keep_history(void *context)
{
    static uint64_t history[PROMISED_TICKS][LANES_PER_RANK];
    ledger *book = context;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (size_t tick = 0;; tick = (tick + 1) % PROMISED_TICKS) {
        for (size_t lane = 0; lane < LANES_PER_RANK; lane++) {
            book->lanes[lane].synced = history[tick][lane];
            history[tick][lane] = book->lanes[lane].accepted;
        }
        due.tv_nsec += 1000000000 / TICKS_PER_SECOND;
        due = (struct timespec){due.tv_sec + due.tv_nsec / 1000000000, due.tv_nsec % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    return NULL;
}

static void dawdle(uint64_t index)
{
    if (scramble(index) % BURST == 0)
        usleep((useconds_t)(scramble(~index) % 60000));
}

static void stay_open(job_phase phase)
{
    if (phase != CLOSING)
        return;
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    ledger *book = ledger_map(argv[2]);
    pthread_t historian;
    REQUIRE(pthread_create(&historian, NULL, keep_history, book) == 0);
    puts("started");
    fflush(stdout);
    job_run(&(job_plan){.path = argv[1],
                        .book = book,
                        .threads = (unsigned)number_of(argv[3]),
                        .events = number_of(argv[4]),
                        .on_phase = stay_open,
                        .on_event = dawdle});
    fprintf(stderr, "%s\n", book->ranks[0].open.message);
    return 1;
}
