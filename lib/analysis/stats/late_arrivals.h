/* Finds the time that members of a collective spent waiting for others to arrive. */
#ifndef TARC_ANALYSIS_LATE_ARRIVALS_H
#define TARC_ANALYSIS_LATE_ARRIVALS_H

#include "analysis/collectives.h"
#include "analysis/stats/late_partners.h"

/* Sorts the meeting. */
tarc_status find_late_arrivals(late_partners *partners, meeting *meeting);

#endif
