/* What makes the rows of one table. */
#ifndef TARC_ANALYSIS_ROWS_TABLE_H
#define TARC_ANALYSIS_ROWS_TABLE_H

#include "analysis/bare_calls.h"
#include "analysis/pass.h"
#include "analysis/rows/sheet.h"

/* It is the context of the visitor. */
typedef struct row_maker {
    sheet sheet;
    const tarc_kind *kind; /* or NULL */

    /* These are new for each pass. */
    pass pass;
    bare_calls bare;
    key_map known; /* the table's own */
} row_maker;

typedef struct row_table {
    const char *name;
    tarc_status (*lay_out)(row_maker *maker);
    tarc_visitor visitor;

    /* Without it events go to the pass. */
    tarc_status (*feed)(row_maker *maker, const tarc_place *place, const tarc_event *event);

    enum {
        ONE_EVENT,   /* so it can seek, and needs no pass */
        ONE_PROCESS, /* that is chosen */
        ANY_PROCESS, /* on its own, but a chosen one may be its peer */
        ALL_PROCESSES
    } needs; /* for a row */
} row_table;

extern const row_table event_rows, call_rows, message_rows, message_end_rows, counter_rows;

#define ADD_COLUMNS(maker, columns)                                                                \
    sheet_add_columns(&(maker)->sheet, columns, sizeof(columns) / sizeof *(columns))

#endif
