/* Where a click on a table's row leads: the longest call that the row counts. The page gets it
 * apart from the timeline's rows, in which it may have been averaged. */
#ifndef TOOLS_REPORT_TARGETS_H
#define TOOLS_REPORT_TARGETS_H

#include "common/json_output.h"

/* Zero is none. */
typedef struct target {
    uint64_t begin, end; /* on the axis */
    uint32_t row, code;
    uint32_t caller; /* its code, or 0 */
    bool exists, is_span;
} target;

enum { TARGET_BYTES = 110 };

static inline void keep_longer(target *known, const target *call)
{
    if (!known->exists || call->end - call->begin > known->end - known->begin)
        *known = *call;
}

/* Adds "target" to a table's row, if there is one. */
void put_target(json_object *row, const target *self);

#endif
