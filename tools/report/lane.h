/* One row of the timeline: what was innermost when, in a bounded number of bytes.
 *
 * The bytes are a series of steps, each a varint of its length and a varint of its code. After
 * MIXED come a 16-bit mask of categories, low byte first, and a byte of weight for each bit set.
 * steps.js reads them. */
#ifndef TOOLS_REPORT_LANE_H
#define TOOLS_REPORT_LANE_H

#include "common/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* FIRST_REGION plus n is the n-th costliest region. Codes below CATEGORIES have a colour each. */
enum { ABSENT, OUTSIDE, OTHER_CODE, OTHER_MPI, FIRST_REGION, CATEGORIES = 16 };

/* Times are in units such that the whole timeline is shorter than this. */
#define LONGEST_TIMELINE ((uint64_t)1 << 35)

typedef struct state {
    uint32_t code, category;
} state;

typedef struct mixture {
    uint64_t time[CATEGORIES];
} mixture;

typedef struct lane {
    ARRAY(uint8_t) bytes;
    size_t budget;
    uint64_t length; /* of the timeline */

    /* A lane of one location keeps every change of state while it can afford to. */
    uint64_t changes_left, steps, written;
    uint64_t resolution; /* what is shorter gets mixed with its neighbours */
    mixture pending;
    uint64_t pending_length;
    state pending_state;
    bool pending_is_mixed;

    /* A lane of several adds them up in bins. */
    mixture *bins;
    uint64_t bin_length;
} lane;

/* `changes` is about how many calls of lane_add() will follow. */
lane lane_of_one(uint64_t length, size_t budget, uint64_t changes);
lane lane_of_several(uint64_t length, size_t budget);

/* Each location's stretches come in order and without gaps, from 0 to the timeline's length. */
void lane_add(lane *lane, state state, uint64_t begin, uint64_t end);

/* The bytes in base64, for the caller to free. Frees the rest. */
char *lane_finish(lane *lane);

#endif
