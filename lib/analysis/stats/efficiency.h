/* The efficiencies of the POP project, for MPI: useful time is that outside MPI. */
#ifndef TARC_ANALYSIS_EFFICIENCY_H
#define TARC_ANALYSIS_EFFICIENCY_H

#include "analysis/stats/profile.h"

/* From 0 to 1, or NaN if no call took any time. */
typedef struct efficiency {
    double load_balance, communication;
} efficiency;

/* From the costs of each location. */
tarc_status efficiency_of(const tarc_analysis *analysis, const cost_list *costs, efficiency *found);

#endif
