/* Threads of tarc's own. They take no signal: those are the program's. */
#ifndef TARC_BASE_THREADS_H
#define TARC_BASE_THREADS_H

#include <pthread.h>

/* pthread_create(), or one that stands by. `run` calls own_thread_begin(). */
int thread_start(pthread_t *thread, void *(*run)(void *), void *context);

/* pthread_create() calls the program's allocator. So these are started ahead, and wait until
 * thread_start() needs one or the calling thread ends. */
void threads_stand_by(unsigned count);

#endif
