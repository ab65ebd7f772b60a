/* The regions that events refer to. Those of one name are one: some tracers define each function
 * once for every rank. */
#ifndef TOOLS_STATS_REGIONS_H
#define TOOLS_STATS_REGIONS_H

#include "common/memory.h"
#include "ranks.h"

typedef struct region {
    char *name;
    uint32_t number;   /* in the order of finding */
    uint32_t position; /* in the list, once that is sorted */
    bool is_mpi, is_blocking_probe;
    bool may_wait_until_end; /* a probe or a send, whose end no event but the Leave shows */

    uint64_t calls;
    double inclusive_ticks, exclusive_ticks, waited_ticks;

    /* The spread of exclusive time over the ranks. */
    size_t rank_count;
    double least_ticks, most_ticks;
    const rank *slowest;
} region;

typedef struct region_list {
    const tarc_reader *reader;
    region **at;
    size_t count, capacity;
    key_map by_id, by_name;
} region_list;

/* Adds the region if it is new. Any id will do: one that nobody defined is named by its number. */
region *region_of(region_list *regions, tarc_id id);

/* Most exclusive time first. */
void sort_regions(region_list *regions);
void regions_free(region_list *regions);

#endif
