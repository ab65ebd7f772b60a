/* Finds the time that members of a blocking collective spent waiting for others to arrive. */
#ifndef TOOLS_STATS_LATE_ARRIVALS_H
#define TOOLS_STATS_LATE_ARRIVALS_H

#include "analysis/stacks.h"
#include "waits.h"

typedef struct late_arrivals late_arrivals;

late_arrivals *late_arrivals_new(const topology *topology, region_list *regions, waits *waits);

/* Takes MpiCollectiveBegin, MpiCollectiveEnd and WaitsFor, with the call around it or NULL. */
void late_arrivals_take(late_arrivals *self, const place *place, const tarc_event *event,
                        const slice *call);

/* Settles the collectives that lack members, among those that came. Frees `self`. */
void late_arrivals_finish(late_arrivals *self);

#endif
