#ifndef TARC_ANALYSIS_CYCLES_H
#define TARC_ANALYSIS_CYCLES_H

#include "analysis/stuck/stalled.h"

/* After find_stalled(). */
tarc_status find_cycles(survey *survey);

#endif
