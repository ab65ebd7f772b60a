/* Everything that `tarc stats` reports, gathered in one pass over the events. */
#ifndef TOOLS_STATS_STATISTICS_H
#define TOOLS_STATS_STATISTICS_H

#include "profile.h"
#include "traffic.h"
#include "waits.h"

typedef struct statistics {
    tarc_reader *reader;
    const tarc_summary *summary;
    topology *topology;
    rank_list ranks;
    region_list regions;
    profile profile;
    traffic traffic;
    waits waits;
} statistics;

typedef struct statistics_options {
    size_t most_blocks;   /* that traffic tells apart; 0 for every rank */
    size_t longest_waits; /* to keep singly */
} statistics_options;

/* NULL if events cannot be read, and tarc_error_message() says why. */
statistics *gather_statistics(tarc_reader *reader, statistics_options options);
void statistics_free(statistics *statistics);

/* The rank that caused most waiting, or NULL if nobody waited. */
const rank *worst_culprit(const statistics *statistics);
double mpi_ticks(const statistics *statistics);

#endif
