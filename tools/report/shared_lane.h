/* The row of several locations: their innermost calls, added up in equal stretches of time. */
#ifndef TOOLS_REPORT_SHARED_LANE_H
#define TOOLS_REPORT_SHARED_LANE_H

#include "steps.h"

typedef struct shared_lane {
    mixture *bins;
    uint64_t bin_length, length;
} shared_lane;

shared_lane shared_lane_new(size_t budget, uint64_t length);

/* Each location's stretches cover the time from 0 to `length` once. */
void shared_lane_add(const shared_lane *self, state state, uint64_t begin, uint64_t end);
void shared_lane_count_call(const shared_lane *self, uint64_t time);

/* Frees the bins. */
steps shared_lane_finish(shared_lane *self);

#endif
