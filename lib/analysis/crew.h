/* The first phase of an analysis on several threads, and the second as they go.
 *
 * Each member reads some processes, and posts notes for the second phase. Those are joined one at a
 * time, by whichever thread is free, in the order in which a single thread would have made them.
 * A member that is far ahead waits, so memory does not grow with the run. */
#ifndef TARC_ANALYSIS_CREW_H
#define TARC_ANALYSIS_CREW_H

#include "analysis/turns.h"

enum { MOST_MEMBERS = 32 };

typedef struct crew_member crew_member;

typedef struct crew_job {
    const tarc_analysis *analysis;
    /* Called once on each thread. Members are numbered from 0, in the order of their processes. */
    tarc_status (*read)(void *context, crew_member *member, size_t number, extent extent,
                        const pace *pace);
    tarc_status (*join)(void *context, unsigned type, const void *note);
    void *context;
} crew_job;

/* Returns the first failure. */
tarc_status crew_run(const crew_job *job);

/* Copies the note, whose size is a multiple of 8. */
tarc_status crew_post(crew_member *member, unsigned type, const void *note, size_t size);

#endif
