/* OpenMP's constructs, as both runtimes report them. Any thread may call these at any time, and an
 * end that matches no beginning is ignored. A `place` is a return address, or NULL. */
#ifndef TRACE_OPENMP_CONSTRUCTS_H
#define TRACE_OPENMP_CONSTRUCTS_H

#include "trace/openmp/lanes.h"

bool openmp_is_recorded(void);

/* On the thread that meets a parallel construct. NULL if nothing is recorded of it. */
crew *parallel_fork(const void *place, unsigned threads_wanted);
void parallel_join(void);

/* On each member: before its part, and when it comes to the closing barrier. */
void team_begin(crew *forked, unsigned member, unsigned size);
void team_close(void);

/* The crew of the calling thread's innermost team, or NULL. */
const crew *team_crew(void);

/* For a thread of a runtime's pool that gets work in no recorded team: it may lead its own. */
void team_forget(bool is_initial_thread);

void wait_begin(construct what, const void *place);
void construct_end(construct what);

/* Ends the wait. `mutex` tells one critical section from another. */
void critical_begin(const void *mutex, const void *place);

/* Both while the thread holds the lock. The first ends the wait, if there was one. */
void lock_acquired(const void *lock, construct wait);
void lock_releasing(const void *lock);

/* A task that is not recorded is zero. */
task task_create(const void *place, bool untied);
task task_begin_new(const void *place);
void task_begin(task *next);
void task_end(task finished);

/* For an untied task that stops, perhaps to go on elsewhere. False if it does not run here, or
 * `next` is not what it has interrupted. */
bool task_suspend(task running, task next);

#endif
