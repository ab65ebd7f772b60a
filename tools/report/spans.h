/* The spans that the timeline draws: the longest, in a row under those of their rank. */
#ifndef TOOLS_REPORT_SPANS_H
#define TOOLS_REPORT_SPANS_H

#include "rows.h"

typedef struct drawn_span {
    uint64_t begin, end; /* on the axis */
    uint32_t code, row;
} drawn_span;

/* Zero is empty. */
typedef struct span_list {
    ARRAY(drawn_span) longest;
    key_map counts; /* by row */
} span_list;

/* `row` is the last of the span's rank. */
void spans_add(span_list *self, drawn_span span);

/* An array of rows, at most SPAN_BYTES. Frees the list. */
json_object *spans_json(span_list *self, const rows *rows);

#endif
