#include "write/daemon.h"

#include "base/descriptor.h"
#include "base/host.h"
#include "base/process.h"
#include "base/shelter.h"
#include "base/threads.h"

/* After main() has called pthread_exit(), a process lives until its last thread ends, and nothing
 * announces the last but one. So daemons count the threads in /proc, but only from when a thread
 * that started one has ended: until then that one is sure to be there. */
#define COUNTING_INTERVAL (NANOSECONDS_PER_SECOND / 5)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake;
static unsigned daemons;
static bool must_count;
static pthread_key_t starter_end;
static bool has_key;

static void begin_counting(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    must_count = true;
    pthread_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
}

/* Also in a child of fork(), which has no daemon. */
static void reset(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    daemons = 0;
    must_count = false;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

__attribute__((constructor(101))) static void set_up(void)
{
    reset();
    has_key = pthread_key_create(&starter_end, begin_counting) == 0;
    pthread_atfork(NULL, NULL, reset);
}

static void *live(void *context)
{
    daemon_thread *self = context;
    own_thread_begin();
    pthread_mutex_lock(&lock);
    daemons++;
    pthread_mutex_unlock(&lock);
    self->run(self->context);
    pthread_mutex_lock(&lock);
    daemons--;
    bool is_stopping = self->is_stopping;
    pthread_mutex_unlock(&lock);
    /* The last thread runs the program's exit handlers. */
    if (!is_stopping) {
        own_thread_end();
        pthread_sigmask(SIG_SETMASK, &self->program_mask, NULL);
    }
    return NULL;
}

tarc_status daemon_start(daemon_thread *self)
{
    if (!has_key || pthread_setspecific(starter_end, &starter_end) != 0)
        begin_counting(NULL);
    program_signal_mask(&self->program_mask);
    int error = thread_start(&self->thread, live, self);
    self->is_running = error == 0;
    return error == 0 ? TARC_OK : tarc_set_error(TARC_ERROR_MEMORY, error, "cannot start a thread");
}

/* Without /proc it is better to end too early than to hang the program. */
static bool only_daemons_are_left(void)
{
    process_facts own;
    if (!process_examine(0, &own))
        return proc_is_absent();
    return own.main_has_ended && own.threads <= daemons;
}

daemon_waking daemon_sleep(daemon_thread *self, uint64_t due)
{
    bool is_due = false, is_deserted = false;
    pthread_mutex_lock(&lock);
    while (!self->is_stopping && !is_due &&
           !(is_deserted = must_count && only_daemons_are_left())) {
        uint64_t soon = must_count ? clock_monotonic(NULL) + COUNTING_INTERVAL : UINT64_MAX;
        uint64_t end = soon < due ? soon : due;
        struct timespec deadline = {(time_t)(end / NANOSECONDS_PER_SECOND),
                                    (long)(end % NANOSECONDS_PER_SECOND)};
        is_due = pthread_cond_timedwait(&wake, &lock, &deadline) != 0 && end == due;
    }
    bool is_stopping = self->is_stopping;
    pthread_mutex_unlock(&lock);
    return is_stopping ? DAEMON_STOPPED : is_deserted ? DAEMON_DESERTED : DAEMON_DUE;
}

void daemon_stop(daemon_thread *self)
{
    if (!self->is_running)
        return;
    pthread_mutex_lock(&lock);
    self->is_stopping = true;
    pthread_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
    if (!pthread_equal(self->thread, pthread_self()))
        UNCANCELLED(pthread_join(self->thread, NULL));
    self->is_running = false;
}
