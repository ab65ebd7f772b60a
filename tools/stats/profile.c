#include "profile.h"

#include <math.h>
#include <string.h>

cost *profile_look_up(profile *profile, const place *place, tarc_id id)
{
    region *region = region_of(profile->regions, id);
    map_entry *entry = map_insert(&profile->positions, (tarc_key){place->index, region->number});
    if (entry->number == 0) {
        if (profile->costs.count == profile->costs.capacity) /* they are about to move */
            memset(profile->recent, 0, sizeof profile->recent);
        APPEND(profile->costs, (cost){.region = region,
                                      .rank = rank_at(profile->ranks, place),
                                      .place = place->index});
        entry->number = profile->costs.count;
    }
    return &profile->costs.at[entry->number - 1];
}

static void add_up_places(profile *self, const topology *topology)
{
    self->calls_by_place = allocate(topology->place_count, sizeof(uint64_t));
    double *in_regions = allocate(topology->place_count, sizeof(double));
    for (size_t i = 0; i < self->costs.count; i++) {
        const cost *cost = &self->costs.at[i];
        /* A task that only resumes here made its call elsewhere. */
        self->calls_by_place[cost->place] += cost->calls ? cost->calls : 1;
        in_regions[cost->place] += (double)cost->exclusive_ticks;
    }
    for (size_t i = 0; i < topology->place_count; i++) {
        if (self->calls_by_place[i] == 0)
            continue;
        const tarc_location_info *info = topology->places[i].info;
        rank *rank = rank_at(self->ranks, &topology->places[i]);
        /* Calls add up to more than the span if the clock stepped back. */
        double ticks = fmax((double)(info->last_time - info->first_time), in_regions[i]);
        self->ranks_with_calls += !rank->has_calls;
        rank->has_calls = true;
        rank->ticks += ticks;
        self->ticks += ticks;
        self->outside_ticks += ticks - in_regions[i];
    }
    free(in_regions);
}

static void add_up_regions(const profile *self)
{
    for (size_t i = 0; i < self->costs.count; i++) {
        const cost *cost = &self->costs.at[i];
        cost->region->calls += cost->calls;
        cost->region->inclusive_ticks += (double)cost->inclusive_ticks;
        cost->region->exclusive_ticks += (double)cost->exclusive_ticks;
        if (cost->region->is_mpi)
            cost->rank->mpi_ticks += (double)cost->exclusive_ticks;
    }
}

static int by_region_and_rank(const void *left, const void *right)
{
    const cost *a = left, *b = right;
    ORDER(a->region->position, b->region->position);
    ORDER(a->rank->position, b->rank->position);
    return 0;
}

static void join_threads(profile *self)
{
    SORT(self->costs, by_region_and_rank);
    size_t kept = 0;
    for (size_t i = 0; i < self->costs.count; i++) {
        cost next = self->costs.at[i];
        if (kept == 0 || by_region_and_rank(&self->costs.at[kept - 1], &next) != 0) {
            self->costs.at[kept++] = next;
            continue;
        }
        cost *sum = &self->costs.at[kept - 1];
        sum->calls += next.calls;
        sum->inclusive_ticks += next.inclusive_ticks;
        sum->exclusive_ticks += next.exclusive_ticks;
    }
    self->costs.count = kept;
}

static void find_spreads(const profile *self)
{
    for (size_t i = 0; i < self->costs.count; i++) {
        const cost *cost = &self->costs.at[i];
        region *region = cost->region;
        double ticks = (double)cost->exclusive_ticks;
        bool first = region->rank_count++ == 0;
        region->least_ticks = first ? ticks : fmin(region->least_ticks, ticks);
        if (first || ticks > region->most_ticks) {
            region->most_ticks = ticks;
            region->slowest = cost->rank;
        }
    }
    for (size_t i = 0; i < self->regions->count; i++)
        if (self->regions->at[i]->rank_count < self->ranks_with_calls)
            self->regions->at[i]->least_ticks = 0;
}

void profile_finish(profile *profile, const topology *topology)
{
    key_map_free(&profile->positions);
    add_up_places(profile, topology);
    add_up_regions(profile);
    sort_regions(profile->regions);
    join_threads(profile);
    find_spreads(profile);
}

void profile_free(profile *profile)
{
    free(profile->costs.at);
    free(profile->calls_by_place);
}
