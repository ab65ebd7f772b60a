/* The second phase of the statistics: profiles added up, and their contacts joined. */
#ifndef TARC_ANALYSIS_STATISTICS_H
#define TARC_ANALYSIS_STATISTICS_H

#include "analysis/stats/costs.h"
#include "analysis/stats/efficiency.h"
#include "analysis/stats/threads.h"
#include "analysis/stats/traffic.h"
#include "analysis/stats/waits.h"

struct tarc_stats {
    const tarc_analysis *analysis;
    region_table regions;
    totals *by_process;
    ARRAY(uint32_t) ranks; /* the processes that have a selected location */
    uint64_t events;
    uint64_t given_up; /* messages and collectives whose partners were not waited for any longer */
    efficiency efficiency;
    call_paths paths;
    task_totals tasks;
    counters counters;
    file_uses files;
    costs costs;
    site_costs sites;
    traffic traffic;
    waits waits;
    thread_list threads;
};

#endif
