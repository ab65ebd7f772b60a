/* Calls and time, by region and rank. */
#ifndef TOOLS_STATS_PROFILE_H
#define TOOLS_STATS_PROFILE_H

#include "analysis/stacks.h"
#include "regions.h"

/* Of one region on one location, and after profile_finish() on one rank. */
typedef struct cost {
    region *region;
    rank *rank;
    uint64_t calls, inclusive_ticks, exclusive_ticks;
    uint32_t open; /* slices on the stack; only the outermost adds to inclusive time */
    uint32_t place;
} cost;

enum { RECENT_COST_BITS = 12 };

typedef struct profile {
    region_list *regions;
    const rank_list *ranks;
    ARRAY(cost) costs; /* in the end by region, as sorted, and then by rank */
    key_map positions; /* from place and region number, plus one */
    struct recent_cost {
        uint64_t key; /* 0 if it is empty */
        cost *cost;
    } recent[1 << RECENT_COST_BITS];

    uint64_t *calls_by_place;
    size_t ranks_with_calls;
    double ticks, outside_ticks; /* of the locations with calls: all, and in no region */
} profile;

/* Only for cost_of(). */
cost *profile_look_up(profile *profile, const place *place, tarc_id id);

static inline cost *cost_of(profile *profile, const place *place, tarc_id region)
{
    uint64_t key = ((uint64_t)place->index + 1) << 32 | region;
    struct recent_cost *recent =
        &profile->recent[key * 0x9e3779b97f4a7c15 >> (64 - RECENT_COST_BITS)];
    if (recent->key != key)
        *recent = (struct recent_cost){key, profile_look_up(profile, place, region)};
    return recent->cost;
}

static inline void profile_begin_slice(profile *profile, const place *place, const slice *slice)
{
    cost *cost = cost_of(profile, place, slice->region);
    cost->calls += !slice->resumed;
    cost->open++;
}

static inline const region *profile_end_slice(profile *profile, const place *place,
                                              const slice *slice, uint64_t time)
{
    cost *cost = cost_of(profile, place, slice->region);
    uint64_t ticks = time - slice->begin;
    cost->exclusive_ticks += ticks - slice->inner_ticks;
    cost->inclusive_ticks += --cost->open == 0 ? ticks : 0;
    return cost->region;
}

/* Of a call with no other inside it. */
static inline void add_whole_call(cost *cost, uint64_t ticks)
{
    cost->calls++;
    cost->exclusive_ticks += ticks;
    cost->inclusive_ticks += cost->open == 0 ? ticks : 0;
}

/* Adds the costs to their regions and ranks, and sorts the regions. */
void profile_finish(profile *profile, const topology *topology);
void profile_free(profile *profile);

#endif
