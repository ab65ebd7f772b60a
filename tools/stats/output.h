/* The statistics on standard output. */
#ifndef TOOLS_STATS_OUTPUT_H
#define TOOLS_STATS_OUTPUT_H

#include "common/json_output.h"
#include "common/units.h"
#include "sheets.h"

/* For people: the top of every table, or one table in full. */
void print_overview(const statistics *statistics);
void print_sheet(const statistics *statistics, const sheet *sheet);

/* "3", or "1:3" if there are several worlds; "?" for NULL. */
short_text rank_label(const statistics *statistics, const rank *rank);

/* The positions of the ranks, with those that caused most waiting first. The caller frees them. */
size_t *ranks_by_blame(const statistics *statistics);

/* `only` is NULL for all tables. */
void print_json(const statistics *statistics, const sheet *only);
json_object *row_json(const statistics *statistics, const sheet *sheet, size_t index);

void print_csv(const statistics *statistics, const sheet *sheet);

#endif
