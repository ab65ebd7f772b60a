#include "analysis/stats/efficiency.h"

#include <math.h>

typedef struct thread_use {
    const tarc_place *place; /* NULL if it has no calls */
    double mpi_ticks;
} thread_use;

static bool is_rank(const tarc_analysis *analysis, const tarc_place *place)
{
    const tarc_world_info *world = tarc_reader_world(analysis->reader, place->info->world);
    return place->info->rank != TARC_NO_RANK && world && !world->auxiliary;
}

/* A rank goes by the thread that spends most time in MPI. */
static const thread_use *caller_of_mpi(const tarc_process *process, const thread_use *threads)
{
    const thread_use *found = NULL, *first = threads + process->first_slot;
    for (const thread_use *at = first; at < first + process->slots; at++)
        if (at->place && (!found || at->mpi_ticks > found->mpi_ticks))
            found = at;
    return found;
}

static efficiency compare_ranks(const tarc_analysis *analysis, const thread_use *threads)
{
    double ranks = 0, useful = 0, most_useful = 0;
    tarc_range run = {UINT64_MAX, 0};
    for (size_t i = 0; i < analysis->processes.count; i++) {
        const thread_use *thread = caller_of_mpi(&analysis->processes.at[i], threads);
        if (!thread)
            continue;
        uint64_t first = clipped(analysis, thread->place->info->first_time);
        uint64_t last = clipped(analysis, thread->place->info->last_time);
        double own = fmax(0, (double)(last - first) - thread->mpi_ticks);
        ranks++;
        useful += own;
        most_useful = fmax(most_useful, own);
        run =
            (tarc_range){first < run.first ? first : run.first, last > run.last ? last : run.last};
    }
    if (run.first >= run.last)
        return (efficiency){NAN, NAN};
    return (efficiency){most_useful > 0 ? fmin(1, useful / ranks / most_useful) : 1,
                        most_useful / (double)(run.last - run.first)};
}

tarc_status efficiency_of(const tarc_analysis *analysis, const cost_list *costs, efficiency *found)
{
    thread_use *threads = calloc(analysis->place_count + 1, sizeof *threads);
    NEED(threads);
    for (size_t i = 0; i < costs->count; i++) {
        const cost *cost = &costs->at[i];
        if (is_rank(analysis, cost->place))
            threads[cost->place->slot].place = cost->place;
        if (cost->region->classes & TARC_REGION_MPI)
            threads[cost->place->slot].mpi_ticks += (double)cost->exclusive_ticks;
    }
    *found = compare_ranks(analysis, threads);
    free(threads);
    return TARC_OK;
}
