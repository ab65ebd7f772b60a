/* An archive as Trace Event JSON: slices, counters, and arrows for messages. */
#ifndef TOOLS_TRACE_EVENTS_H
#define TOOLS_TRACE_EVENTS_H

#include <stdio.h>
#include <tarc/reader.h>

/* How every such file begins. */
#define TRACE_EVENTS_HEAD "{\"otherData\":{\"writer\":\"tarc convert\"},"

/* Says what it adjusted or left out. It stops early, with TARC_OK, once `file` has an error. */
tarc_status write_trace_events(tarc_reader *reader, FILE *file, uint64_t *events_read);

#endif
