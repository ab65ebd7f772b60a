#include "write/helper.h"

#include "base/shelter.h"
#include "base/threads.h"

#include <stdlib.h>

typedef struct helper {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work, did_work;
    helper_job *first, *last;
    bool is_stopping;
} helper;

static void *work(void *context)
{
    helper *worker = context;
    own_thread_begin();
    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping) {
        helper_job *job = worker->first;
        if (!job) {
            pthread_cond_wait(&worker->has_work, &worker->lock);
            continue;
        }
        worker->first = job->next;
        pthread_mutex_unlock(&worker->lock);
        job->run(job->context);
        pthread_mutex_lock(&worker->lock);
        job->is_queued = false;
        pthread_cond_broadcast(&worker->did_work);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

helper *helper_start(void)
{
    helper *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (helper){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_work = PTHREAD_COND_INITIALIZER,
                       .did_work = PTHREAD_COND_INITIALIZER};
    if (thread_start(&worker->thread, work, worker) == 0)
        return worker;
    free(worker);
    return NULL;
}

void helper_queue(helper_job *job)
{
    helper *worker = job->helper;
    pthread_mutex_lock(&worker->lock);
    job->is_queued = true;
    job->next = NULL;
    *(worker->first ? &worker->last->next : &worker->first) = job;
    worker->last = job;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
}

void helper_wait(helper_job *job)
{
    helper *worker = job->helper;
    if (!worker)
        return;
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_mutex_lock(&worker->lock);
    while (job->is_queued)
        pthread_cond_wait(&worker->did_work, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
    pthread_setcancelstate(cancellable, NULL);
}

void helper_stop(helper *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->is_stopping = true;
    pthread_cond_signal(&worker->has_work);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    free(worker);
}
