#include "analysis/stats/costs.h"

#include <math.h>
#include <string.h>

static void add_up(costs *self, totals *by_process, double *in_regions)
{
    for (const cost *cost = self->all.at; cost < self->all.at + self->all.count; cost++) {
        region_total *total = &self->regions.at[cost->region->number];
        total->calls += cost->calls;
        raise_peak(&total->longest, cost->longest);
        total->inclusive_ticks += (double)cost->inclusive_ticks;
        total->exclusive_ticks += (double)cost->exclusive_ticks;
        if (cost->region->classes & TARC_REGION_MPI)
            by_process[cost->place->process].mpi_ticks += (double)cost->exclusive_ticks;
        /* A task that only resumes here made its call elsewhere. */
        self->calls_by_place[cost->place->index] += cost->calls ? cost->calls : 1;
        in_regions[cost->place->index] += (double)cost->exclusive_ticks;
    }
}

static void add_place(costs *self, const tarc_analysis *analysis, const tarc_place *place,
                      totals *process, double in_regions)
{
    uint64_t span = counted_ticks(analysis, place, place->info->first_time, place->info->last_time);
    /* Calls add up to more than the span if the clock stepped back. */
    double ticks = fmax((double)span, in_regions);
    self->processes_with_calls += !process->has_calls;
    process->has_calls = true;
    process->ticks += ticks;
    self->ticks += ticks;
    self->outside_ticks += ticks - in_regions;
}

/* A filter has left nothing of it. */
static bool is_idle(const region_total *total)
{
    return total->calls == 0 && total->inclusive_ticks == 0;
}

static int by_cost(const void *left, const void *right)
{
    const region_total *a = left, *b = right;
    ORDER(b->exclusive_ticks, a->exclusive_ticks);
    ORDER(is_idle(a), is_idle(b));
    if (a->exclusive_ticks == 0) /* as of spans */
        ORDER(b->inclusive_ticks, a->inclusive_ticks);
    return strcmp(a->region->name, b->region->name);
}

static int by_row_and_process(const void *left, const void *right, void *context)
{
    const cost *a = left, *b = right;
    const uint32_t *rows = context;
    ORDER(rows[a->region->number], rows[b->region->number]);
    ORDER(a->place->process, b->place->process);
    return 0;
}

static void join_threads(cost_list *all, uint32_t *rows)
{
    if (all->count > 1)
        qsort_r(all->at, all->count, sizeof *all->at, by_row_and_process, rows);
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        cost next = all->at[i];
        if (next.calls == 0 && next.inclusive_ticks == 0)
            continue;
        if (kept == 0 || by_row_and_process(&all->at[kept - 1], &next, rows) != 0) {
            all->at[kept++] = next;
            continue;
        }
        cost *sum = &all->at[kept - 1];
        sum->calls += next.calls;
        sum->inclusive_ticks += next.inclusive_ticks;
        sum->exclusive_ticks += next.exclusive_ticks;
    }
    all->count = kept;
}

static void find_spreads(const costs *self)
{
    for (const cost *cost = self->all.at; cost < self->all.at + self->all.count; cost++) {
        region_total *total = &self->regions.at[self->rows[cost->region->number]];
        double ticks = (double)cost->exclusive_ticks;
        bool first = total->processes++ == 0;
        total->least_ticks = first ? ticks : fmin(total->least_ticks, ticks);
        if (first || ticks > total->most_ticks) {
            total->most_ticks = ticks;
            total->slowest = cost->place->process;
        }
    }
    for (size_t i = 0; i < self->regions.count; i++)
        if (self->regions.at[i].processes < self->processes_with_calls)
            self->regions.at[i].least_ticks = 0;
}

tarc_status costs_finish(costs *self, const tarc_analysis *analysis, const region_table *regions,
                         totals *by_process)
{
    self->regions.count = regions->found.count;
    NEED(self->regions.at = calloc(self->regions.count + 1, sizeof(region_total)));
    NEED(self->rows = calloc(self->regions.count + 1, sizeof(uint32_t)));
    NEED(self->calls_by_place = calloc(analysis->place_count + 1, sizeof(uint64_t)));
    double *in_regions = calloc(analysis->place_count + 1, sizeof(double));
    NEED(in_regions);
    for (size_t i = 0; i < self->regions.count; i++)
        self->regions.at[i].region = regions->found.at[i];
    add_up(self, by_process, in_regions);
    for (size_t i = 0; i < analysis->place_count; i++)
        if (self->calls_by_place[i] > 0)
            add_place(self, analysis, &analysis->places[i],
                      &by_process[analysis->places[i].process], in_regions[i]);
    free(in_regions);
    SORT(self->regions, by_cost);
    for (uint32_t i = 0; i < self->regions.count; i++)
        self->rows[self->regions.at[i].region->number] = i;
    join_threads(&self->all, self->rows);
    find_spreads(self);
    while (self->regions.count > 0 && is_idle(&self->regions.at[self->regions.count - 1]))
        self->regions.count--;
    return TARC_OK;
}

void costs_free(costs *self)
{
    free(self->all.at);
    free(self->regions.at);
    free(self->rows);
    free(self->calls_by_place);
}
