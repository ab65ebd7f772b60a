/* Tasks in the Trace Event format: marks where one is created or gets a dependency, and an arrow
 * from a task's end to the next turn of each that needed it. Memory follows the live tasks. */
#ifndef TOOLS_CONVERT_TASK_MARKS_H
#define TOOLS_CONVERT_TASK_MARKS_H

#include "convert/trace_lines.h"

/* Zero but for the first field is new. */
typedef struct {
    trace_lines *lines;
    key_map live; /* by id and process */
    uint64_t arrows;
} task_marks;

/* Takes any event, and tells whether it is one of a task. */
bool task_marks_feed(task_marks *self, const tarc_place *place, const tarc_event *event);
void task_marks_free(task_marks *self);

#endif
