/* How each thread spends its time: busy, in MPI, or idle. */
#ifndef TARC_ANALYSIS_THREADS_H
#define TARC_ANALYSIS_THREADS_H

#include "analysis/stats/profile.h"

typedef struct thread_total {
    const tarc_place *place;
    double ticks, mpi_ticks, idle_ticks, busy_ticks;
} thread_total;

/* By slot, until threads_finish() has dropped those without calls. */
typedef ARRAY(thread_total) thread_list;

tarc_status threads_add(thread_list *self, const tarc_profile *profile);
void threads_finish(thread_list *self, const tarc_analysis *analysis);

#endif
