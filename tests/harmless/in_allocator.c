/* Usage: in_allocator VISITS [LAST]. Every hook of this program, the first too, runs under the lock
 * of its allocator. It prints how often. After visit LAST a signal handler calls exit() there. */
#include "own_allocator.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <tarc/app.h>

#define UNSEEN __attribute__((no_instrument_function))

enum { THREADS = 3, NAMES = 1000 };

static atomic_bool has_begun;
static atomic_long visits;
static long wanted, last = -1;

static __attribute__((noinline)) void find_block(long visit)
{
    char name[] = {'a' + visit % NAMES / 100, 'a' + visit % 100 / 10, 'a' + visit % 10, '\0'};
    tarc_app_enter(name);
    tarc_app_count("blocks", NULL, (double)visit);
    tarc_app_leave(name);
}

UNSEEN static void in_allocator(void)
{
    if (has_begun)
        find_block(visits++);
    if (visits == last)
        raise(SIGTERM);
}

UNSEEN static void exit_at_once(int signal_number)
{
    exit(signal_number != SIGTERM);
}

UNSEEN static void *allocate(void *unused)
{
    for (long visit = 0; visit < wanted; visit += 2) {
        void *volatile block = malloc(100);
        free(block);
    }
    return unused;
}

/* Its only hook comes after its destructors, when the C library frees its variables. */
UNSEEN static void *do_nothing(void *unused)
{
    return unused;
}

UNSEEN static void run_threads(void *(*work)(void *), size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &attributes, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

UNSEEN int main(int argc, char **argv)
{
    wanted = argc > 1 ? atol(argv[1]) : 0;
    last = argc > 2 ? atol(argv[2]) : -1;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = exit_at_once}, NULL);
    (void)setlocale(LC_ALL, "C.UTF-8");
    has_begun = true;
    allocate(NULL);
    run_threads(do_nothing, 1 << 20);
    run_threads(allocate, 1 << 20);
    run_threads(do_nothing, 64 << 20); /* too large for the C library to keep */
    has_begun = false;
    printf("%ld\n", (long)visits);
    return 0;
}
