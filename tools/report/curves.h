/* The counters under the timeline: a curve for each counter and each thread or process that has it.
 *
 * A curve is a series of points, each for some samples in a row. A point is two varints, 2 * the
 * time since the point before + IS_RANGE, and its length; then its least value, and if IS_RANGE its
 * greatest, as doubles with the low byte first. curves.js reads them. */
#ifndef TOOLS_REPORT_CURVES_H
#define TOOLS_REPORT_CURVES_H

#include "axis.h"
#include "common/memory.h"
#include "stats/output.h"

/* Zero but for the first two fields is empty. */
typedef struct curves {
    const statistics *all;
    axis axis;
    key_map by_sample; /* by metric, index and place; NULL for one without room */
    key_map by_owner;
    ARRAY(struct curve *) kept;
    size_t points, without_peak;
} curves;

/* The most that curves_json() gives. */
size_t curves_bytes(const statistics *all);

/* Takes a Metric event. */
void curves_feed(curves *self, const tarc_place *place, const tarc_event *event);

/* An array. Each row of `table` is told the curve that has its peak. Frees the curves. */
json_object *curves_json(curves *self, json_object *table);

#endif
