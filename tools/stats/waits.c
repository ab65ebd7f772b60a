#include "waits.h"

#include <string.h>

static int by_length(const void *left, const void *right)
{
    const wait *a = left, *b = right;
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
    const wait *dropped = &self->longest.at[self->most_kept];
    self->too_short = dropped->end - dropped->begin;
}

static delay *delay_of(waits *self, const wait *wait, const rank *culprit)
{
    uint32_t call = wait->call ? wait->call->number : UINT32_MAX;
    map_entry *entry =
        map_insert(&self->positions, key_of_four(wait->kind, call, culprit->position, 0));
    if (entry->number == 0) {
        APPEND(self->delays, (delay){.kind = wait->kind, .call = wait->call, .culprit = culprit});
        entry->number = self->delays.count;
    }
    return &self->delays.at[entry->number - 1];
}

void waits_add(waits *waits, wait wait)
{
    if (wait.end <= wait.begin)
        return;
    double ticks = (double)(wait.end - wait.begin);
    delay *delay = delay_of(waits, &wait, rank_at(waits->ranks, wait.culprit));
    delay->count++;
    delay->ticks += ticks;
    blame_add(&waits->blame, (blame_link){.waiter = wait.waiter,
                                          .culprit = wait.culprit,
                                          .end = wait.end,
                                          .ticks = wait.end - wait.begin,
                                          .in_collective = wait.kind == LATE_ARRIVAL});
    rank_at(waits->ranks, wait.waiter)->waited_ticks[wait.kind] += ticks;
    waits->ticks[wait.kind] += ticks;
    if (wait.call)
        wait.call->waited_ticks += ticks;

    if (waits->most_kept == 0 || wait.end - wait.begin <= waits->too_short)
        return;
    APPEND(waits->longest, wait);
    if (waits->longest.count == 2 * waits->most_kept)
        drop_short_waits(waits);
}

static int by_cost(const void *left, const void *right)
{
    const delay *a = left, *b = right;
    ORDER(b->ticks, a->ticks);
    ORDER(a->culprit->position, b->culprit->position);
    ORDER(a->kind, b->kind);
    return strcmp(a->call ? a->call->name : "", b->call ? b->call->name : "");
}

void waits_finish(waits *waits)
{
    key_map_free(&waits->positions);
    blame_finish(&waits->blame);
    SORT(waits->delays, by_cost);
    drop_short_waits(waits);
}

void waits_free(waits *waits)
{
    free(waits->delays.at);
    free(waits->longest.at);
}
