/* What the parts of the statistics add up for each process. */
#ifndef TARC_ANALYSIS_TOTALS_H
#define TARC_ANALYSIS_TOTALS_H

#include "analysis/regions.h"

enum { WAIT_KINDS = TARC_LATE_ARRIVAL + 1 };

typedef struct volume {
    uint64_t messages, bytes;
} volume;

/* Sums of times are doubles, since a large job passes 2^64 ticks. */
typedef struct totals {
    bool has_calls;
    double ticks; /* from first event to last, of each location that has calls */
    double mpi_ticks, waited_ticks[WAIT_KINDS], caused_ticks;
    volume sent, received;
} totals;

#endif
