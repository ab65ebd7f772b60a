#ifndef TARC_ANALYSIS_LIVENESS_H
#define TARC_ANALYSIS_LIVENESS_H

#include <tarc/analysis.h>

/* Looks in /proc, and sends no signal. */
tarc_liveness liveness_of(const tarc_process_info *process);

#endif
