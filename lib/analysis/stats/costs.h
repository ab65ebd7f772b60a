/* Calls and time, by region and process. */
#ifndef TARC_ANALYSIS_COSTS_H
#define TARC_ANALYSIS_COSTS_H

#include "analysis/stats/profile.h"
#include "analysis/stats/totals.h"

typedef struct region_total {
    const region *region;
    uint64_t calls;
    double inclusive_ticks, exclusive_ticks, waited_ticks;
    peak longest;

    /* The spread of exclusive time over the processes. */
    size_t processes;
    double least_ticks, most_ticks;
    uint32_t slowest;
} region_total;

typedef struct costs {
    cost_list all; /* of locations; in the end of processes, by row of the region and by process */
    ARRAY(region_total) regions; /* most exclusive time first */
    uint32_t *rows;              /* of those, by region number */

    uint64_t *calls_by_place;
    size_t processes_with_calls;
    double ticks, outside_ticks; /* of the locations with calls: all, and in no region */
} costs;

/* Adds up `all`, whose regions are those of the table. */
tarc_status costs_finish(costs *self, const tarc_analysis *analysis, const region_table *regions,
                         totals *by_process);
void costs_free(costs *self);

#endif
