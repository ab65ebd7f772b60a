/* Tables with aligned columns. Cells are made safe for a terminal. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include "memory.h"
#include "messages.h"

#include <stdio.h>

/* Start one as {.columns = "lrr"}: a letter a column, for left or right alignment. */
typedef struct table {
    const char *columns;
    ARRAY(char *) cells;
} table;

/* Cells fill row after row. */
void table_cell(table *table, const char *format, ...) PRINTF_LIKE(2);

/* A whole row, such as the headings: one text for each column. */
void table_row(table *table, ...);

/* Prints the table and frees its cells. */
void table_print(table *table, FILE *stream);

#endif
