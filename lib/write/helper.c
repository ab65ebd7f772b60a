#include "write/helper.h"

#include <signal.h>
#include <stdlib.h>

typedef struct helper {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work, did_work;
    location_writer *first, *last;
    bool is_stopping;
} helper;

static void *work(void *context)
{
    helper *worker = context;
    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping) {
        location_writer *writer = worker->first;
        if (!writer) {
            pthread_cond_wait(&worker->has_work, &worker->lock);
            continue;
        }
        worker->first = writer->next_queued;
        pthread_mutex_unlock(&worker->lock);
        writer_write_handed(writer);
        pthread_mutex_lock(&worker->lock);
        writer->is_queued = false;
        pthread_cond_broadcast(&worker->did_work);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* The thread takes no signal: they are the program's. */
static helper *start(void)
{
    helper *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (helper){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_work = PTHREAD_COND_INITIALIZER,
                       .did_work = PTHREAD_COND_INITIALIZER};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        return worker;
    free(worker);
    return NULL;
}

void helper_queue(location_writer *writer)
{
    tarc_archive *archive = writer->slot->archive;
    pthread_mutex_lock(&archive->lock);
    if (!archive->helper)
        archive->helper = start();
    helper *worker = writer->helper = archive->helper;
    pthread_mutex_unlock(&archive->lock);
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    writer->is_queued = true;
    writer->next_queued = NULL;
    *(worker->first ? &worker->last->next_queued : &worker->first) = writer;
    worker->last = writer;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
}

void helper_wait(location_writer *writer)
{
    helper *worker = writer->helper;
    if (!worker)
        return;
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_mutex_lock(&worker->lock);
    while (writer->is_queued)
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
