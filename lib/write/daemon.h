/* A thread that sleeps most of the time, takes no signal, and does not keep its process alive. */
#ifndef TARC_WRITE_DAEMON_H
#define TARC_WRITE_DAEMON_H

#include "base/error.h"

#include <pthread.h>
#include <signal.h>

typedef struct {
    void (*run)(void *context);
    void *context;
    pthread_t thread;
    sigset_t program_mask;
    bool is_running, is_stopping;
} daemon_thread;

/* Of one that is zero but for the first two. */
tarc_status daemon_start(daemon_thread *self);

typedef enum { DAEMON_DUE, DAEMON_STOPPED, DAEMON_DESERTED } daemon_waking;

/* For the thread itself: sleeps until that monotonic time. It must return from `run` if it was
 * stopped, or if the program's last thread has ended. */
daemon_waking daemon_sleep(daemon_thread *self, uint64_t due);

/* Waits for it to end. Accepts one that never started. */
void daemon_stop(daemon_thread *self);

#endif
