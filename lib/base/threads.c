#include "base/threads.h"

#include "base/shelter.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_STANDING_BY = 2 };

typedef struct {
    pthread_t thread;
    sem_t called;
    atomic_bool is_waiting;
    void *(*run)(void *); /* NULL if it is not needed */
    void *context;
} standby;

static standby standbys[MOST_STANDING_BY];

static int create(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static bool call_one(pthread_t *thread, void *(*run)(void *), void *context)
{
    for (standby *each = standbys; each < standbys + MOST_STANDING_BY; each++)
        if (atomic_exchange(&each->is_waiting, false)) {
            *thread = each->thread;
            each->run = run;
            each->context = context;
            sem_post(&each->called);
            return true;
        }
    return false;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    return call_one(thread, run, context) ? 0 : create(thread, run, context);
}

static void *wait_for_call(void *context)
{
    standby *self = context;
    own_thread_begin();
    TEMP_FAILURE_RETRY(sem_wait(&self->called));
    return self->run ? self->run(self->context) : NULL;
}

/* They would keep a process alive whose main() has called pthread_exit(). */
static void dismiss_all(void *unused)
{
    (void)unused;
    for (pthread_t thread; call_one(&thread, NULL, NULL);)
        pthread_join(thread, NULL);
}

static void forget_in_child(void)
{
    for (standby *each = standbys; each < standbys + MOST_STANDING_BY; each++)
        each->is_waiting = false;
}

void threads_stand_by(unsigned count)
{
    static atomic_flag was_called = ATOMIC_FLAG_INIT;
    pthread_key_t caller_end;
    if (count == 0 || atomic_flag_test_and_set(&was_called) ||
        pthread_key_create(&caller_end, dismiss_all) != 0 ||
        pthread_setspecific(caller_end, standbys) != 0 ||
        pthread_atfork(NULL, NULL, forget_in_child) != 0)
        return;
    for (unsigned i = 0; i < count && i < MOST_STANDING_BY; i++) {
        sem_init(&standbys[i].called, 0, 0);
        standbys[i].is_waiting = create(&standbys[i].thread, wait_for_call, &standbys[i]) == 0;
    }
}
