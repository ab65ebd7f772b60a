/* The statistics on standard output. */
#ifndef TOOLS_STATS_OUTPUT_H
#define TOOLS_STATS_OUTPUT_H

#include "common/json_output.h"
#include "common/table.h"
#include "common/units.h"

#include <tarc/analysis.h>

typedef struct statistics {
    tarc_reader *reader;
    tarc_analysis *analysis;
    tarc_stats *stats;
} statistics;

static inline size_t rows_of(const statistics *all, const char *table)
{
    return tarc_table_named(table)->row_count(all->stats);
}

static inline tarc_cell figure(const statistics *all, const char *key)
{
    return tarc_stats_cell(all->stats, "summary", 0, key);
}

static inline double waited_seconds(const statistics *all)
{
    return figure(all, "late_sender_seconds").real + figure(all, "late_receiver_seconds").real +
           figure(all, "late_arrival_seconds").real;
}

/* For people: the top of every table, or one table in full. */
void print_overview(const statistics *all);
void print_table(const statistics *all, const tarc_table *wanted);

/* "3", or "1:3" if there are several worlds; the name of a process that is no rank; "?" for NULL.
 */
short_text rank_label(const statistics *all, const tarc_process *process);

/* A location by its rank if that has no other, and otherwise by its name. The caller frees it. */
char *place_label(const statistics *all, const tarc_place *place);

/* "main > solve > dot", with no more than the `most` innermost calls. The caller frees it. */
char *path_text(const tarc_path *path, size_t most);

/* One sentence on which efficiency to look at first; NULL without several ranks that use MPI. */
const char *efficiency_advice(const statistics *all);

/* The rows of "ranks", with those that caused most waiting first. The caller frees them. */
size_t *ranks_by_blame(const statistics *all);

/* What makes the figures less than the truth, in words. */
void list_caveats(const statistics *all, void (*take)(void *context, const char *text),
                  void *context);

/* `only` is NULL for all tables. */
void print_json(const statistics *all, const tarc_table *only);
json_object *row_json(const statistics *all, const char *name, size_t index);

void print_csv(const statistics *all, const tarc_table *table);

/* The same for rows that come from elsewhere. In CSV, no row gives the headings. */
void table_add_cell(table *table, const statistics *all, const tarc_column *column, tarc_cell cell);
char column_alignment(tarc_column_type type);
json_object *cells_json(const tarc_column *columns, size_t count, const tarc_row *row);
void print_json_value(const char *before, json_object *value);
void print_csv_record(const tarc_column *columns, size_t count, const tarc_row *row);

#endif
