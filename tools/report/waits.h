/* The waits that the timeline draws. */
#ifndef TOOLS_REPORT_WAITS_H
#define TOOLS_REPORT_WAITS_H

#include "rows.h"

/* Adds "waits", with five numbers for each: its kind, the rows of waiter and culprit, beginning and
 * length. A culprit past the last row is one of the "strangers", which have only a label. Each row
 * of `table` gets its longest wait as its target. */
void put_waits(json_object *timeline, const rows *rows, json_object *table);

#endif
