/* Finds the time that members of a blocking collective spent waiting for others to arrive. */
#ifndef TARC_ANALYSIS_LATE_ARRIVALS_H
#define TARC_ANALYSIS_LATE_ARRIVALS_H

#include "analysis/collectives.h"
#include "analysis/stats/waits.h"

/* Sorts the meeting. */
tarc_status find_late_arrivals(waits *waits, meeting *meeting);

#endif
