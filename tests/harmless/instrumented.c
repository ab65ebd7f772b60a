/* Usage: instrumented SCENARIO [NUMBER]. A program that is built with -finstrument-functions. */
#include "small_stack.h"
#include "support/shelter.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <tarc/app.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))
#define CALLED static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static unsigned number;

CALLED void tick(void)
{
    __asm__ volatile("");
}

UNSEEN static void name_region(char name[5], unsigned index)
{
    for (int i = 0; i < 4; i++, index /= 10)
        name[i] = (char)('0' + index % 10);
    name[4] = '\0';
}

UNSEEN static void work_on_small_stack(void)
{
    char name[5];
    for (unsigned i = 0; i < 3000; i++) {
        name_region(name, i);
        tarc_app_enter(name);
        tarc_app_count(name, "s", i);
    }
    tarc_app_leave("never entered");
    tarc_app_leave("0000");
    for (int i = 0; i < 100000; i++)
        tick();
}

UNSEEN static void *visit_small_stack(void *used)
{
    *(size_t *)used = run_on_stack(SMALL_STACK, work_on_small_stack);
    return NULL;
}

/* The first hook of the process, and that of another thread. */
UNSEEN static void small_stacks(void)
{
    size_t first, second;
    visit_small_stack(&first);
    pthread_t other;
    pthread_create(&other, NULL, visit_small_stack, &second);
    pthread_join(other, NULL);
    printf("%zu\n", first > second ? first : second);
}

enum { WORKERS = 3, SIGNALS = 3000 };

static atomic_long handled, ticks;
static atomic_bool is_over;
static atomic_int ready;

/* Real-time signals are queued, and each of the two kinds may interrupt the other's handler. It
 * makes two calls, the first with a name that may be new. */
UNSEEN static void handle(int signal_number)
{
    char name[5];
    name_region(name, (unsigned)(handled++ % 2000));
    tarc_app_enter(name);
    if (signal_number == SIGRTMIN)
        tick();
    else
        tarc_app_count("samples", NULL, 1);
    tarc_app_leave(name);
}

/* The first makes no call of its own, so it is first seen in a handler, and mostly in malloc(). */
UNSEEN static void *keep_busy(void *index)
{
    static char stack[1 << 16];
    unsigned seed = number + (unsigned)(uintptr_t)index;
    if ((uintptr_t)index == 1)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    long own_ticks = 0;
    for (ready++; !is_over;) {
#ifndef WITH_ADDRESS_SANITIZER /* then the tracer uses the same allocator */
        void *volatile block = malloc(2000 + (size_t)rand_r(&seed) % 4000);
        free(block);
#endif
        errno = EDOM;
        for (int i = index ? rand_r(&seed) % 8 : 0; i > 0; i--, own_ticks++)
            tick();
        if (errno != EDOM)
            abort();
        if (own_ticks > 200000)
            usleep(20);
    }
    ticks += own_ticks;
    stack_t off = {.ss_flags = SS_DISABLE};
    sigaltstack(&off, NULL);
    return NULL;
}

UNSEEN static void signals(void)
{
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    sigaction(SIGRTMIN, &action, NULL);
    sigaction(SIGRTMIN + 1, &action, NULL);
    pthread_t workers[WORKERS];
    for (uintptr_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, keep_busy, (void *)i);
    while (ready < WORKERS)
        usleep(100);
    unsigned seed = number;
    long sent = 0;
    while (sent < SIGNALS) {
        sent += pthread_kill(workers[rand_r(&seed) % WORKERS], SIGRTMIN + rand_r(&seed) % 2) == 0;
        if (rand_r(&seed) % 3 == 0)
            usleep((unsigned)rand_r(&seed) % 50);
    }
    while (handled < sent)
        usleep(100);
    is_over = true;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    printf("%ld %ld\n", sent, (long)ticks);
}

static sigjmp_buf retry;

CALLED void give_up(void)
{
    if (number == 0)
        longjmp(retry, 1);
    if (number == 1)
        _longjmp(retry, 1);
    siglongjmp(retry, 1);
}

CALLED void attempt(void)
{
    tarc_app_enter("phase");
    give_up();
}

INLINED void inlined(void)
{
    attempt();
}

CALLED void solve(void)
{
    tick();
}

UNSEEN CALLED void start_timer(void)
{
    tarc_app_enter("timer");
    __asm__ volatile("");
}

CALLED void driver(void)
{
    start_timer();
    if (!sigsetjmp(retry, 0))
        attempt();
    solve();
    if (!sigsetjmp(retry, 0))
        inlined();
    tarc_app_count("after the jump", NULL, 1);
    tarc_app_leave("timer");
}

/* The jump goes to an outer call of the function that it leaves. */
CALLED void recurse(int depth)
{
    if (depth == 3)
        give_up();
    else if (depth != 1 || !sigsetjmp(retry, 0))
        recurse(depth + 1);
    tick();
}

CALLED void jump_from_handler(int signal_number)
{
    siglongjmp(retry, signal_number);
}

CALLED void fail(void)
{
    raise(SIGUSR1);
}

CALLED void guard(void)
{
    if (!sigsetjmp(retry, 1))
        fail();
    solve();
}

/* The handler's stack is the thread's, then lies above what it interrupts, and then below. */
UNSEEN static void jumps(void)
{
    driver();
    recurse(0);
    static char below[1 << 16];
    char above[sizeof below];
    const stack_t stacks[] = {{.ss_flags = SS_DISABLE},
                              {.ss_sp = above, .ss_size = sizeof above},
                              {.ss_sp = below, .ss_size = sizeof below}};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_from_handler, .sa_flags = SA_ONSTACK},
              NULL);
    for (int i = 0; i < 3; i++) {
        sigaltstack(&stacks[i], NULL);
        guard();
    }
    sigaltstack(&stacks[0], NULL);
}

UNSEEN static void send_alarm_soon(unsigned *seed)
{
    static timer_t timer;
    static bool exists;
    exists = exists || timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 + rand_r(seed) % 50000},
                  NULL);
}

UNSEEN static void jump_within_and_away(int signal_number)
{
    jmp_buf within;
    if (!_setjmp(within))
        _longjmp(within, 1);
    tick();
    siglongjmp(retry, signal_number);
}

CALLED void survived(void)
{
    __asm__ volatile("");
}

UNSEEN static void *time_out_often(void *alarm)
{
    static unsigned seed;
    seed = number;
    pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
    for (volatile int i = 0; i < 1000; i++) {
        if (!sigsetjmp(retry, 1))
            for (send_alarm_soon(&seed);;)
                tick();
        survived();
    }
    is_over = true;
    while (is_over)
        pause();
    return NULL;
}

/* The thread that closes the archive is another, which would wait for a hook that never ends. */
UNSEEN static void timeouts(void)
{
    static sigset_t alarm;
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_within_and_away}, NULL);
    pthread_t other;
    pthread_create(&other, NULL, time_out_often, &alarm);
    while (!is_over)
        usleep(1000);
}

UNSEEN static void exit_at_once(int signal_number)
{
    exit(signal_number != SIGALRM); /* NOLINT(bugprone-signal-handler): as programs do */
}

UNSEEN static void exit_in_handler(void)
{
    signal(SIGALRM, exit_at_once);
    tick();
    for (send_alarm_soon(&number);;)
        tick();
}

static atomic_uint spinning, parked;

UNSEEN static void *spin(void *is_cancellable)
{
    if (is_cancellable) /* NOLINTNEXTLINE(cert-pos47-c,concurrency-*): as programs do */
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    tick();
    for (spinning++;;)
        tick();
    return NULL;
}

UNSEEN static pthread_t start_spinning(void *is_cancellable)
{
    pthread_t other;
    unsigned before = spinning;
    pthread_create(&other, NULL, spin, is_cancellable);
    do
        usleep(1000);
    while (spinning == before);
    return other;
}

UNSEEN static void stay(int signal_number)
{
    for (parked += signal_number == SIGUSR1;;)
        pause();
}

/* Of so many, some are in a hook. */
UNSEEN static void park_threads(void)
{
    signal(SIGUSR1, stay);
    for (unsigned i = 0; i < number; i++)
        for (pthread_kill(start_spinning(NULL), SIGUSR1); parked == i;)
            usleep(1000);
}

UNSEEN static void cancel_threads(void)
{
    for (unsigned i = 0; i < number; i++) {
        pthread_t other = start_spinning(&number);
        pthread_cancel(other);
        pthread_join(other, NULL);
    }
}

UNSEEN static void unmatched_leaves(void)
{
    tarc_app_enter("outer");
    for (unsigned i = 0; i < number; i++) {
        tarc_app_enter(i % 2 ? "open" : "also open");
        tarc_app_enter("closed");
        tarc_app_leave("closed");
        tarc_app_leave("closed");
        tarc_app_leave("never entered");
    }
    tarc_app_leave("outer");
    tarc_app_leave("open");
    tick();
}

UNSEEN static void *tick_once(void *unused)
{
    tick();
    return unused;
}

UNSEEN static int wait_for_a_hook(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)file, (void)size, (void)context;
    pthread_t other;
    pthread_create(&other, NULL, tick_once, NULL);
    return pthread_join(other, NULL) == 0;
}

UNSEEN static void beside_the_loader(void)
{
    dl_iterate_phdr(wait_for_a_hook, NULL);
}

UNSEEN static void end_main_thread(void)
{
    pthread_exit(NULL);
}

/* Its first file gets descriptor 2 if it has no standard error. */
UNSEEN static void write_own_file(void)
{
    int file = open("own", O_WRONLY | O_CREAT, 0666);
    tick();
    printf("%d %d\n", file, open("own", O_RDONLY));
}

UNSEEN int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"small_stacks", small_stacks},
                     {"signals", signals},
                     {"jumps", jumps},
                     {"timeouts", timeouts},
                     {"exit_in_handler", exit_in_handler},
                     {"park_threads", park_threads},
                     {"cancel_threads", cancel_threads},
                     {"unmatched_leaves", unmatched_leaves},
                     {"beside_the_loader", beside_the_loader},
                     {"end_main_thread", end_main_thread},
                     {"write_own_file", write_own_file}};
    number = argc > 2 ? (unsigned)atoi(argv[2]) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    return 2;
}
