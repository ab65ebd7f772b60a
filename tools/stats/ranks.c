#include "ranks.h"

#include "common/memory.h"

static int by_world_and_number(const void *left, const void *right)
{
    const rank *a = left, *b = right;
    ORDER(a->world, b->world);
    ORDER(a->number, b->number);
    ORDER(a->process, b->process);
    return 0;
}

rank_list list_ranks(const topology *topology)
{
    size_t count = topology->process_count;
    rank_list ranks = {allocate(count, sizeof(rank)), count, allocate(count, sizeof(rank *))};
    for (size_t i = 0; i < topology->place_count; i++) {
        const place *place = &topology->places[i];
        rank *rank = &ranks.at[place->process];
        rank->world = place->info->world;
        rank->number = place->info->rank;
        rank->process = place->process;
        rank->has_events |= place->info->events > 0;
    }
    SORT(ranks, by_world_and_number);
    for (uint32_t i = 0; i < count; i++) {
        ranks.at[i].position = i;
        ranks.by_process[ranks.at[i].process] = &ranks.at[i];
    }
    return ranks;
}

void ranks_free(rank_list *ranks)
{
    free(ranks->at);
    free(ranks->by_process);
}
