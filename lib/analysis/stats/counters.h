/* The samples of metrics, by name: the table "counters". */
#ifndef TARC_ANALYSIS_COUNTERS_H
#define TARC_ANALYSIS_COUNTERS_H

#include "analysis/stats/peak.h"

typedef struct counter {
    const char *name, *unit;
    bool accumulates;
    uint64_t samples;
    double sum;
    peak most, least;       /* the second is negated */
    double increase, ticks; /* from each sample to the next of its source */
    peak steepest;          /* in a tick, up to that time */
} counter;

/* Zero but for the analysis is empty. */
typedef struct counters {
    const tarc_analysis *analysis;
    key_map sources;                     /* by metric, and location or process */
    ARRAY(struct metric_source *) found; /* the same */
    ARRAY(counter) rows;                 /* once they are finished: by name */
    key_map positions;                   /* of those, plus one */
    arena memory;
} counters;

/* Takes a Metric event. */
tarc_status counters_feed(counters *self, const tarc_place *place, const tarc_event *event);

tarc_status counters_add(counters *self, const counters *part);
void counters_finish(counters *self);
void counters_free(counters *self);

#endif
