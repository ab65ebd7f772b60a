/* The optional thread that turns full buffers into frames while their writers record on. */
#ifndef TARC_WRITE_HELPER_H
#define TARC_WRITE_HELPER_H

#include <stdbool.h>

typedef struct helper_job {
    void (*run)(void *context);
    void *context;
    struct helper *helper; /* NULL if it was never queued */
    bool is_queued;
    struct helper_job *next;
} helper_job;

/* NULL if there is no thread to be had. */
struct helper *helper_start(void);

/* The job, which is not queued now, stays where it is until helper_wait() has returned. */
void helper_queue(helper_job *job);
void helper_wait(helper_job *job);

/* Ends and frees a helper that has nothing queued. Accepts NULL. */
void helper_stop(struct helper *worker);

#endif
