/* Numbered tasks, spread over a run's threads. Calls may nest: a thread that runs out of tasks
 * becomes spare, and the next queue to hand out a task takes it on. */
#ifndef TARC_REWRITE_WORKERS_H
#define TARC_REWRITE_WORKERS_H

#include "rewrite/conversion.h"

typedef struct task_queue task_queue;

/* Runs once on each thread, and takes tasks until there is none left or one fails. */
typedef tarc_status worker(void *context, task_queue *queue);
bool next_task(task_queue *queue, size_t *task);

/* Returns the first failure, with its message. */
tarc_status run_workers(conversion *run, size_t tasks, worker *work, void *context);

#endif
