#include "rewrite/workers.h"

#include <errno.h>

struct task_queue {
    conversion *run;
    worker *work;
    void *context;
    size_t tasks;

    pthread_mutex_t lock; /* over the rest */
    size_t next, helper_count;
    pthread_t helpers[MOST_THREADS];
    saved_failure first;
};

/* A thread is spare from here on, even the one that goes on to wait for the others. */
static void *work_until_done(void *pointer)
{
    task_queue *queue = pointer;
    tarc_status status = queue->work(queue->context, queue);
    pthread_mutex_lock(&queue->lock);
    if (status != TARC_OK) {
        /* Threads that were only told to stop must not hide the cause. */
        if (queue->first.status == TARC_OK || queue->first.error_number == ECANCELED)
            queue->first = save_failure(status);
        queue->next = queue->tasks;
        queue->run->stopping = true;
    }
    pthread_mutex_unlock(&queue->lock);
    queue->run->spare_threads++;
    return NULL;
}

/* Where no thread can be started, those that run do the work. */
static void take_on_helper(task_queue *queue)
{
    if (queue->run->spare_threads-- > 0 &&
        pthread_create(&queue->helpers[queue->helper_count], NULL, work_until_done, queue) == 0)
        queue->helper_count++;
    else
        queue->run->spare_threads++;
}

bool next_task(task_queue *queue, size_t *task)
{
    pthread_mutex_lock(&queue->lock);
    bool any = queue->next < queue->tasks;
    *task = queue->next;
    queue->next += any;
    if (queue->next < queue->tasks && queue->helper_count < MOST_THREADS)
        take_on_helper(queue);
    pthread_mutex_unlock(&queue->lock);
    return any;
}

tarc_status run_workers(conversion *run, size_t tasks, worker *work, void *context)
{
    task_queue queue = {run, work, context, tasks, .lock = PTHREAD_MUTEX_INITIALIZER};
    work_until_done(&queue);
    for (size_t i = 0; i < queue.helper_count; i++)
        pthread_join(queue.helpers[i], NULL);
    run->spare_threads--;
    return restore_failure(&queue.first);
}
