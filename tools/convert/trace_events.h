/* An archive as Trace Event JSON: slices, counters, and arrows for messages. */
#ifndef TOOLS_TRACE_EVENTS_H
#define TOOLS_TRACE_EVENTS_H

#include <stdio.h>
#include <tarc/merge.h>

/* How every such file begins. */
#define TRACE_EVENTS_HEAD "{\"otherData\":{\"writer\":\"tarc convert\"},"

/* Says what it adjusted or left out. It stops early once `file` has an error. */
tarc_status write_trace_events(tarc_reader *reader, FILE *file, const tarc_merge_options *options,
                               uint64_t *events_read);

#endif
