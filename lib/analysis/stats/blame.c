#include "analysis/stats/blame.h"

#include <math.h>
#include <string.h>

enum { LEAST_WINDOW = 3 << 14, WINDOW_FOR_A_RANK = 256, FARTHEST_LOOK_BACK = 32 };

static int by_end(const void *left, const void *right)
{
    const blame_link *a = left, *b = right;
    ORDER(a->end, b->end);
    ORDER(a->waiter->index, b->waiter->index);
    return 0;
}

static tarc_status link_in_time_order(blame *self)
{
    SORT(self->window, by_end);
    blame_link **latest = calloc(self->analysis->place_count + 1, sizeof(blame_link *));
    NEED(latest);
    for (size_t i = 0; i < self->window.count; i++) {
        blame_link *wait = &self->window.at[i];
        wait->own_before = latest[wait->waiter->index];
        wait->culprits_before = latest[wait->culprit->index];
        latest[wait->waiter->index] = wait;
    }
    free(latest);
    return TARC_OK;
}

/* The two were in step when one of them last waited for the other, or the waiter in a collective.
 */
static uint64_t last_in_step(const blame_link *wait)
{
    const blame_link *own = wait->own_before, *other = wait->culprits_before;
    for (int i = 0; own && i < FARTHEST_LOOK_BACK; i++, own = own->own_before)
        if (own->in_collective || own->culprit == wait->culprit)
            break;
    for (int i = 0; other && i < FARTHEST_LOOK_BACK; i++, other = other->own_before)
        if (other->culprit == wait->waiter)
            break;
    uint64_t time = own ? own->end : 0;
    return other && other->end > time ? other->end : time;
}

static double ticks_waited_since(const blame_link *latest, uint64_t time)
{
    double ticks = 0;
    for (; latest && latest->end > time; latest = latest->own_before)
        ticks += (double)latest->ticks;
    return ticks;
}

/* What the culprit has waited more than the waiter since then explains that much of its lateness.
 */
static void hand_out(const blame *self, blame_link *wait)
{
    uint64_t since = last_in_step(wait);
    double culprits = ticks_waited_since(wait->culprits_before, since);
    double excess = culprits - ticks_waited_since(wait->own_before, since);
    double passed_on = excess > 0 ? wait->load * fmin(1, excess / (double)wait->ticks) : 0;
    for (blame_link *cause = wait->culprits_before; cause && cause->end > since;
         cause = cause->own_before)
        cause->load += passed_on * ((double)cause->ticks / culprits);
    self->by_process[wait->culprit->process].caused_ticks += wait->load - passed_on;
    wait->load = 0;
}

/* Blame moves back in time, so the latest go first. */
static tarc_status hand_out_earliest(blame *self, size_t count)
{
    TRY(link_in_time_order(self));
    while (count-- > 0)
        if (self->window.at[count].load > 0)
            hand_out(self, &self->window.at[count]);
    return TARC_OK;
}

tarc_status blame_add(blame *blame, blame_link wait)
{
    NEED(ARRAY_PUSH(blame->window, wait));
    if (blame->in_any_order ||
        blame->window.count < LEAST_WINDOW + WINDOW_FOR_A_RANK * blame->analysis->processes.count)
        return TARC_OK;
    /* The latest third may still lack its causes; the middle third stays, as causes of others. */
    size_t third = blame->window.count / 3;
    TRY(hand_out_earliest(blame, 2 * third));
    blame->window.count -= third;
    memmove(blame->window.at, blame->window.at + third, blame->window.count * sizeof(blame_link));
    return TARC_OK;
}

tarc_status blame_finish(blame *blame)
{
    return hand_out_earliest(blame, blame->window.count);
}
