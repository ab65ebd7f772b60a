/* The tables of `tarc stats`, as the page gets them. */
#ifndef TOOLS_REPORT_TABLES_H
#define TOOLS_REPORT_TABLES_H

#include "stats/output.h"

/* The fields of `tarc stats --json`, with names cut short. A field that is a process or a place
 * also has its label, under "labels". */
json_object *page_row(const statistics *all, const char *table, size_t index);

/* Adds the first rows of each table that the page lists, and their full "row_counts". */
void put_tables(json_object *contents, const statistics *all);

#endif
