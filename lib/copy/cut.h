/* Cuts one location's events down to a window of time. What is open where the window begins is
 * entered there, and what is open where it ends is left there. */
#ifndef TARC_COPY_CUT_H
#define TARC_COPY_CUT_H

#include "copy/output.h"

/* An event that another one closes: a region, a calling context or a task that runs. */
typedef struct {
    uint32_t kind;
    uint64_t fields[2];
} open_scope;

/* Zero but for the window is new. Free `open.at` at the end. */
typedef struct {
    time_range window;
    ARRAY(open_scope) open;
    size_t shown; /* how many of them, from the outermost, the output has opened */
    size_t tasks; /* how many of them are tasks */
    uint64_t latest_time;
    bool passed_end;
} time_cut;

/* Without `output`, it only follows an event that gets there by another way. */
tarc_status cut_take(time_cut *cut, const tarc_event *event, stream_output *output);

/* Whether events of these times would all pass as they are, with nothing added. */
bool cut_passes(const time_cut *cut, time_range times);

tarc_status cut_finish(time_cut *cut, stream_output *output);

#endif
