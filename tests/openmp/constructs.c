/* OpenMP programs whose counts are known. Each checks its own results. */
#include "constructs.h"

#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PART static __attribute__((noinline)) void
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

enum { THREADS = 3, ROUNDS = 5 };

static void fail(const char *condition)
{
    (void)fprintf(stderr, "not true: %s\n", condition);
    _exit(1);
}

PART synchronise(void)
{
    int sum = 0, other = 0, locked = 0;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(THREADS) /* synchronise */
    {
#pragma omp barrier
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 7; i++) {
#pragma omp critical
            sum += i;
        }
#pragma omp critical(named)
        other++;
#pragma omp single
        other++;
        omp_set_lock(&lock);
        EXPECT(!omp_test_lock(&lock));
        omp_set_nest_lock(&nest);
        EXPECT(omp_test_nest_lock(&nest) == 2);
        locked++;
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_lock(&lock);
    }
    EXPECT(sum == 21 && other == THREADS + 1 && locked == THREADS);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) int fibonacci(int n)
{
    int left, right;
    if (n < 2)
        return n;
#pragma omp task shared(left)
    left = fibonacci(n - 1);
#pragma omp task shared(right)
    right = fibonacci(n - 2);
#pragma omp taskwait
    return left + right;
}

PART recurse(void)
{
    int result = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single nowait
    result = fibonacci(7);
    EXPECT(result == 13);
}

PART known(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        synchronise();
        recurse();
    }
}

PART combined(void)
{
    atomic_int sum = 0;
    int order[8], done = 0;
#pragma omp parallel for schedule(dynamic, 2) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        sum += i;
#pragma omp parallel for schedule(guided) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        sum += i;
#pragma omp parallel for schedule(runtime) num_threads(THREADS)
    for (int i = 0; i < 10; i++)
        sum += i;
#pragma omp parallel sections num_threads(THREADS)
    {
#pragma omp section
        sum += 100;
#pragma omp section
        sum += 200;
    }
#pragma omp parallel for ordered schedule(static, 1) num_threads(THREADS)
    for (int i = 0; i < 8; i++) {
#pragma omp ordered
        order[done++] = i;
    }
#pragma omp parallel num_threads(THREADS)
    {
        int shared_out = 0;
#pragma omp single copyprivate(shared_out)
        shared_out = 1000;
        sum += shared_out;
    }
    EXPECT(sum == 3 * 45 + 300 + THREADS * 1000 && order[7] == 7);
}

PART depend(void)
{
    int value = 1;
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    {
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : value)
            value = 2 * value + i;
        }
#pragma omp taskwait depend(in : value)
        EXPECT(value == 2037);
    }
}

PART loop_of_tasks(void)
{
    long sum = 0;
    int table[40] = {[39] = 7}, last = 0;
    atomic_long wide = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    {
#pragma omp taskloop num_tasks(6) firstprivate(table) lastprivate(last)
        for (int i = 0; i < 60; i++)
            last = i + table[39];
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
        for (int i = 0; i < 100; i++)
            sum += i;
#pragma omp taskgroup
        {
#pragma omp taskloop num_tasks(5) nogroup
            for (unsigned long long i = -10ull; i < -1ull - (unsigned)table[0]; i++)
                wide++;
        }
    }
    EXPECT(last == 66 && sum == 4950 && wide == 9);
}

PART copy_data(void)
{
    struct {
        _Alignas(128) int values[50];
    } big = {{[49] = 3}};
    atomic_int sum = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single nowait
    for (int i = 0; i < 6; i++) {
#pragma omp task firstprivate(big) if (i % 2)
        sum += big.values[49] + i;
    }
#pragma omp task shared(sum)
    sum += 100;
#pragma omp taskwait
    EXPECT(sum == 6 * 3 + 15 + 100);
}

PART reduce_in_tasks(void)
{
    int sum = 0;
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
#pragma omp task in_reduction(+ : sum)
    sum += 5;
    EXPECT(sum == 5 * THREADS);
}

PART detach(void)
{
    int table[40] = {[39] = 7};
    atomic_int sum = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    {
        omp_event_handle_t first = 0, second = 0;
#pragma omp task detach(first)
        {
            sum++;
            omp_fulfill_event(first);
        }
#pragma omp task detach(second) firstprivate(table)
        {
            sum += table[39];
            omp_fulfill_event(second);
        }
    }
    EXPECT(sum == 8);
}

PART untied(void)
{
    atomic_int sum = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single nowait
    for (int i = 0; i < 300; i++) {
#pragma omp task untied shared(sum)
        {
#pragma omp task shared(sum)
            sum++;
#pragma omp taskyield
            sum++;
#pragma omp taskwait
        }
    }
    EXPECT(sum == 600);
}

PART nest(void)
{
    atomic_int sum = 0;
    omp_set_max_active_levels(2);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp task
        sum++;
    }
#pragma omp parallel num_threads(1)
#pragma omp task
#pragma omp parallel num_threads(2)
#pragma omp task
    sum++;
    EXPECT(sum == 4 * ROUNDS + 2);
}

PART vary(void)
{
    atomic_int sum = 0;
    for (int round = 0; round < 12; round++) {
#pragma omp parallel num_threads(4 - round % 4)
        sum++;
    }
    EXPECT(sum == 30);
}

PART cancel(void)
{
    atomic_int started = 0, passed = 0;
    int gate = 0;
    EXPECT(omp_get_cancellation());
#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < 10; i++) {
#pragma omp task depend(inout : gate)
        {
            started += 1 + gate;
#pragma omp cancel taskgroup
        }
    }
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
        passed++;
    }
    EXPECT(started == 1 && passed == 0);
}

static void *lead_a_team(void *unused)
{
    synchronise();
    return unused;
}

PART from_threads(void)
{
    pthread_t leaders[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&leaders[i], NULL, lead_a_team, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(leaders[i], NULL);
}

PART keep_errno(void)
{
#pragma omp parallel num_threads(1)
    {
        errno = EDOM;
#pragma omp critical
        EXPECT(errno == EDOM);
    }
}

/* Member 0 waits at a barrier, and member 1 is in a critical section in a task. */
static void stop_inside(void (*stop)(void))
{
    atomic_int arrived = 0;
#pragma omp parallel num_threads(THREADS)
    {
        arrived++;
        while (omp_get_thread_num() == 1 && arrived < THREADS)
            usleep(1000);
        if (omp_get_thread_num() == 1) {
#pragma omp task if (0)
#pragma omp critical
            stop();
        }
    }
}

static void exit_now(void)
{
    exit(0);
}

static void die_now(void)
{
    (void)raise(SIGKILL);
}

PART exit_inside(void)
{
    stop_inside(exit_now);
}

PART die_inside(void)
{
    known();
    stop_inside(die_now);
}

void run_constructs(const char *part)
{
#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {ROW(known),      ROW(combined),    ROW(depend),          ROW(loop_of_tasks),
                 ROW(copy_data),  ROW(detach),      ROW(reduce_in_tasks), ROW(untied),
                 ROW(nest),       ROW(vary),        ROW(cancel),          ROW(from_threads),
                 ROW(keep_errno), ROW(exit_inside), ROW(die_inside)};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(parts[i].name, part) == 0)
            return parts[i].run();
    fail(part);
}
