/* Takes the edits of a plan, which are in the ids and times that readers see, back to those that
 * one location wrote. */
#ifndef TARC_COPY_EDITS_H
#define TARC_COPY_EDITS_H

#include "copy/copy.h"
#include "copy/output.h"
#include "read/stream.h"

/* Zero but for the first two fields is new. */
typedef struct {
    const copy_plan *plan;
    const event_stream *input;
    time_range window;
    size_t done;
    uint64_t latest_time;  /* of the output */
    key_map written_ids;   /* by space and unified id; a space that is there has an entry for -1 */
    key_map written_calls; /* by unified region and site; empty until it is needed */
} editor;

/* The written times that are read as from `from` to `to`. */
time_range written_window(const location_state *location, uint64_t from, uint64_t to);

/* The next edit, or NULL. */
const tarc_edit *editor_next(const editor *self);

/* Writes what is to be added before an event, and tells whether that event is to be dropped. */
tarc_status editor_reach(editor *self, uint64_t number, stream_output *output, bool *drop);

#endif
