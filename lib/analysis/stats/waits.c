#include "analysis/stats/waits.h"

#include <string.h>

static int by_length(const void *left, const void *right)
{
    const tarc_wait *a = left, *b = right;
    ORDER(b->end - b->begin, a->end - a->begin);
    ORDER(a->begin, b->begin);
    ORDER(a->waiter->index, b->waiter->index);
    return 0;
}

static void drop_short_waits(waits *self)
{
    SORT(self->longest, by_length);
    if (self->longest.count <= self->most_kept)
        return;
    self->longest.count = self->most_kept;
    const tarc_wait *dropped = &self->longest.at[self->most_kept];
    self->too_short = dropped->end - dropped->begin;
}

static tarc_status count_wait(waits *self, const tarc_wait *wait)
{
    const region *call = wait->call == TARC_NO_ID ? NULL : region_of(self->regions, wait->call);
    delay first = {.kind = wait->kind, .culprit = wait->culprit->process, .call = call};
    map_entry *entry =
        key_map_insert(&self->positions,
                       key_of_four(wait->kind, call ? call->number : UINT32_MAX, first.culprit, 0));
    NEED(entry && (entry->number > 0 || ARRAY_PUSH(self->delays, first)));
    if (entry->number == 0)
        entry->number = self->delays.count;
    uint64_t ticks = wait->end - wait->begin;
    self->delays.at[entry->number - 1].count++;
    self->delays.at[entry->number - 1].ticks += (double)ticks;
    self->blame.by_process[wait->waiter->process].waited_ticks[wait->kind] += (double)ticks;
    self->ticks[wait->kind] += (double)ticks;
    if (self->most_kept > 0 && ticks > self->too_short) {
        NEED(ARRAY_PUSH(self->longest, *wait));
        if (self->longest.count == 2 * self->most_kept)
            drop_short_waits(self);
    }
    return TARC_OK;
}

/* A wait that a filter leaves out may still explain why another was so long. */
tarc_status waits_add(waits *self, const tarc_wait *wait)
{
    const tarc_analysis *analysis = self->blame.analysis;
    if (wait->end <= wait->begin ||
        wait->begin < tail_of_process(&analysis->tails, wait->waiter->process).overlap)
        return TARC_OK;
    tarc_wait part = *wait;
    part.begin = clipped(analysis, wait->begin);
    part.end = part.begin + counted_ticks(analysis, wait->waiter, wait->begin, wait->end);
    if (part.end > part.begin)
        TRY(count_wait(self, &part));
    return blame_add(&self->blame,
                     (blame_link){wait->waiter, wait->culprit, wait->end, wait->end - wait->begin,
                                  (double)(part.end - part.begin),
                                  .in_collective = wait->kind == TARC_LATE_ARRIVAL});
}

static int by_cost(const void *left, const void *right)
{
    const delay *a = left, *b = right;
    ORDER(b->ticks, a->ticks);
    ORDER(a->culprit, b->culprit);
    ORDER(a->kind, b->kind);
    return strcmp(a->call ? a->call->name : "", b->call ? b->call->name : "");
}

tarc_status waits_finish(waits *self)
{
    SORT(self->delays, by_cost);
    drop_short_waits(self);
    return blame_finish(&self->blame);
}

void waits_free(waits *self)
{
    key_map_free(&self->positions);
    free(self->blame.window.at);
    free(self->delays.at);
    free(self->longest.at);
}
