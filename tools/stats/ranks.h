/* The processes of an archive in the order of world and rank, with the totals of each. */
#ifndef TOOLS_STATS_RANKS_H
#define TOOLS_STATS_RANKS_H

#include "analysis/topology.h"

typedef struct volume {
    uint64_t messages, bytes;
} volume;

typedef enum wait_kind { LATE_SENDER, LATE_RECEIVER, LATE_ARRIVAL, WAIT_KINDS } wait_kind;

/* Sums of times are doubles, since a large job passes 2^64 ticks. */
typedef struct rank {
    uint32_t world, number;
    uint32_t position; /* in the list */
    uint32_t process;
    bool has_events, has_calls;
    double ticks; /* from first event to last, of each location that has calls */
    double mpi_ticks, waited_ticks[WAIT_KINDS], caused_ticks;
    volume sent, received;
} rank;

typedef struct rank_list {
    rank *at;
    size_t count;
    rank **by_process;
} rank_list;

rank_list list_ranks(const topology *topology);
void ranks_free(rank_list *ranks);

static inline rank *rank_at(const rank_list *ranks, const place *place)
{
    return ranks->by_process[place->process];
}

static inline double total_wait(const double ticks[WAIT_KINDS])
{
    return ticks[LATE_SENDER] + ticks[LATE_RECEIVER] + ticks[LATE_ARRIVAL];
}

#endif
