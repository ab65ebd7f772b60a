/* Calls and time by place in the code, over all processes: the table "sites". */
#ifndef TARC_ANALYSIS_SITE_COSTS_H
#define TARC_ANALYSIS_SITE_COSTS_H

#include "analysis/regions.h"

typedef struct site_cost {
    tarc_id id; /* of the region */
    uint64_t site, calls;
    double exclusive_ticks;

    /* Once they are finished. */
    const char *region, *file_and_line;
    tarc_site place;
} site_cost;

/* Zero is empty. */
typedef struct site_costs {
    key_map by_call;
    ARRAY(site_cost) rows; /* once they are finished: most time first */
    arena memory;
} site_costs;

/* It never moves. NULL if memory ran out. */
site_cost *site_cost_of(site_costs *self, tarc_id region, uint64_t site);

tarc_status site_costs_add(site_costs *self, const site_costs *part);
tarc_status site_costs_finish(site_costs *self, region_table *regions);
void site_costs_free(site_costs *self);

#endif
