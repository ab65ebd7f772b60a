/* The row of one location: its nested calls, in a bounded number of bytes. It keeps every call
 * while it can afford to, and otherwise mixes the short ones with their neighbours. */
#ifndef TOOLS_REPORT_LANE_H
#define TOOLS_REPORT_LANE_H

#include "steps.h"

enum { DEEPEST_CALL = 200 };

typedef struct lane lane;

/* About `calls` calls will follow, and the last ends at about `end`. */
lane *lane_new(size_t budget, uint64_t calls, uint64_t end);

/* Calls nest, at most DEEPEST_CALL deep. A time that steps back counts as the one before, and a
 * call that ends at 0 is left out. */
void lane_enter(lane *self, state state, uint64_t time);
void lane_leave(lane *self, uint64_t time);

/* Says something of the innermost open call, if there is one, in up to four numbers. */
void lane_note(lane *self, note_kind kind, const uint64_t *numbers, size_t count);

/* Once all calls have been left. Frees the lane. */
steps lane_finish(lane *self);

#endif
