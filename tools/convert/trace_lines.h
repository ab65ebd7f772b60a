/* The lines of a file in the Trace Event format. Each name is quoted once, by json-c; the lines
 * around the names hold nothing but numbers. */
#ifndef TOOLS_CONVERT_TRACE_LINES_H
#define TOOLS_CONVERT_TRACE_LINES_H

#include "support/map.h"

#include <stdio.h>
#include <tarc/analysis.h>

/* Zero but for the first two fields is new. */
typedef struct {
    const tarc_reader *reader;
    FILE *file;
    key_map quoted_names; /* key_of_four() of a space and an id */
} trace_lines;

void trace_lines_free(trace_lines *self);

/* As a JSON string, for the caller to free. Frees `text`. */
char *quote(char *text);
const char *quoted_name(trace_lines *self, tarc_space space, tarc_id id);

/* Writes an event up to its further members. */
void begin_line(const trace_lines *self, char phase, const tarc_place *place, uint64_t time);

/* Writes the member "args", if there are any attributes, and the event's closing brace. */
void end_line(trace_lines *self, const tarc_attribute *attributes, size_t count);

/* One end of an arrow, which holds on to the mark that was written last at that place and time. */
void write_arrow_end(const trace_lines *self, bool starts, const tarc_place *place, uint64_t time,
                     const char *category, uint64_t id);

#endif
