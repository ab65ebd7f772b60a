/* The collectives that threads wait in, and who has not come to them. */
#ifndef TARC_ANALYSIS_STALLED_H
#define TARC_ANALYSIS_STALLED_H

#include "analysis/stuck/survey.h"

/* What the survey's `collectives` point to. */
typedef struct stalled {
    tarc_stalled shown;
    ARRAY(uint32_t) missing_processes;
} stalled;

static inline tarc_key collective_key(const wait_for *wait)
{
    return (tarc_key){wait->communicator, collective_mark(wait)};
}

tarc_status find_stalled(survey *survey);
void stalled_free(stalled *collective);

#endif
