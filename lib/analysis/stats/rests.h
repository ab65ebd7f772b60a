/* The time that a worker spends between teams. A thread that forks and joins them has none. */
#ifndef TARC_ANALYSIS_RESTS_H
#define TARC_ANALYSIS_RESTS_H

#include "analysis/topology.h"

/* Zero is a location before its first event. */
typedef struct rest {
    enum { BEFORE_TEAMS, AFTER_TEAM, AT_WORK } state;
    uint64_t since, ticks;
} rest;

static inline uint64_t rested_until(const rest *self, const tarc_analysis *analysis,
                                    const tarc_place *place, uint64_t time)
{
    uint64_t since = self->state == BEFORE_TEAMS ? place->info->first_time : self->since;
    return self->state != AT_WORK && time > since ? counted_ticks(analysis, place, since, time) : 0;
}

/* Takes any event. */
static inline void rest_feed(rest *self, const tarc_analysis *analysis, const tarc_place *place,
                             const tarc_event *event)
{
    if (event->kind < TARC_EVENT_THREAD_FORK || event->kind > TARC_EVENT_THREAD_TEAM_END)
        return;
    if (event->kind == TARC_EVENT_THREAD_TEAM_BEGIN)
        self->ticks += rested_until(self, analysis, place, event->time);
    self->state = event->kind == TARC_EVENT_THREAD_TEAM_END ? AFTER_TEAM : AT_WORK;
    self->since = event->time;
}

static inline uint64_t rest_ticks(const rest *self, const tarc_analysis *analysis,
                                  const tarc_place *place)
{
    if (self->state != AFTER_TEAM)
        return self->ticks;
    return self->ticks + rested_until(self, analysis, place, place->info->last_time);
}

#endif
