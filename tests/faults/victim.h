/* How the victim is launched: alone, or as the ranks of an MPI job. */
#ifndef TARC_TESTS_FAULTS_VICTIM_H
#define TARC_TESTS_FAULTS_VICTIM_H

#include "job.h"

void launch_begin(void);
void launch_end(void);
void launch_abort(int status);

/* Collective. Runs the job with this process's rank, and a back end if there are others. */
void launch_job(job_plan plan);
uint32_t launch_rank(uint32_t *size);

#endif
