#include "analysis/stats/threads.h"

#include <math.h>

tarc_status threads_add(thread_list *self, const tarc_profile *profile)
{
    const extent *extent = &profile->extent;
    if (!self->at) {
        NEED(self->at = calloc(extent->analysis->place_count + 1, sizeof *self->at));
        self->count = extent->analysis->place_count;
    }
    for (size_t i = 0; i < profile->costs.count; i++) {
        const cost *cost = &profile->costs.at[i];
        thread_total *total = &self->at[cost->place->slot];
        double ticks = (double)cost->exclusive_ticks;
        total->place = cost->place;
        total->ticks += ticks;
        total->mpi_ticks += cost->region->classes & TARC_REGION_MPI ? ticks : 0;
        total->idle_ticks += cost->region->classes & TARC_REGION_IDLE ? ticks : 0;
    }
    for (size_t i = 0; i < extent->slots; i++) {
        thread_total *total = &self->at[extent->first_slot + i];
        if (total->place)
            total->idle_ticks +=
                (double)rest_ticks(&profile->rests[i], extent->analysis, total->place);
    }
    return TARC_OK;
}

void threads_finish(thread_list *self, const tarc_analysis *analysis)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        thread_total total = self->at[i];
        if (!total.place || !is_selected(analysis, total.place))
            continue;
        const tarc_location_info *info = total.place->info;
        uint64_t span = counted_ticks(analysis, total.place, info->first_time, info->last_time);
        total.ticks = fmax(total.ticks, (double)span);
        total.idle_ticks = fmin(total.idle_ticks, total.ticks - total.mpi_ticks);
        total.busy_ticks = total.ticks - total.mpi_ticks - total.idle_ticks;
        self->at[kept++] = total;
    }
    self->count = kept;
}
