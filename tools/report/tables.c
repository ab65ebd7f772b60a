#include "tables.h"

#include "budget.h"
#include "common/memory.h"

#include <string.h>

/* The innermost calls, behind "..." if there are more. */
static void append_path(json_object *names, const tarc_path *path, size_t most)
{
    if (path->caller && most > 1)
        append_path(names, path->caller, most - 1);
    else if (path->caller)
        json_append(names, json_text("..."));
    json_append(names, page_text(path->name, LONGEST_NAME));
}

json_object *page_row(const statistics *all, const char *table, size_t index)
{
    const tarc_table *kind = tarc_table_named(table);
    tarc_row cells = kind->row(all->stats, index);
    json_object *row = row_json(all, table, index);
    json_object *labels = json_put(row, "labels", json_new_object());
    for (size_t i = 0; i < kind->column_count; i++) {
        tarc_column column = kind->columns[i];
        tarc_cell cell = cells.cells[i];
        if (!column.key || strncmp(column.key, "longest_", strlen("longest_")) == 0)
            continue;
        if (column.type == TARC_COLUMN_NAME)
            json_put(row, column.key, page_text(cell.name, LONGEST_NAME));
        if (column.type == TARC_COLUMN_PATH)
            append_path(json_put_array(row, column.key), cell.path, DEEPEST_PATH_LISTED);
        if (column.type == TARC_COLUMN_PROCESS)
            json_put(labels, column.key,
                     page_text(rank_label(all, cell.process).text, LONGEST_LABEL));
        if (column.type == TARC_COLUMN_PLACE && cell.place) {
            char *label = place_label(all, cell.place);
            json_put(labels, column.key, page_text(label, LONGEST_LABEL));
            free(label);
        }
    }
    return row;
}

static void put_ranks(json_object *contents, const statistics *all)
{
    json_object *list = json_put_array(contents, "ranks");
    size_t *order = ranks_by_blame(all);
    for (size_t i = 0; i < rows_of(all, "ranks") && i < MOST_RANKS_LISTED; i++)
        json_put(json_append(list, page_row(all, "ranks", order[i])), "position",
                 json_count(tarc_stats_cell(all->stats, "ranks", order[i], "rank").process->index));
    free(order);
}

void put_tables(json_object *contents, const statistics *all)
{
    static const struct {
        const char *name;
        size_t rows, bytes;
    } limits[] = {{"regions", MOST_REGIONS, REGION_BYTES},
                  {"counters", MOST_COUNTERS_LISTED, TABLE_BYTES},
                  {"sites", MOST_ROWS_LISTED, TABLE_BYTES},
                  {"paths", MOST_ROWS_LISTED, TABLE_BYTES},
                  {"tasks", MOST_ROWS_LISTED, TABLE_BYTES},
                  {"io", MOST_ROWS_LISTED, TABLE_BYTES},
                  {"threads", MOST_RANKS_LISTED, TABLE_BYTES},
                  {"waits", MOST_DELAYS_LISTED, TABLE_BYTES},
                  {"sizes", SIZE_MAX, TABLE_BYTES}};
    json_object *counts = json_put(contents, "row_counts", json_new_object());
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        json_object *list = json_put_array(contents, limits[i].name);
        size_t count = rows_of(all, limits[i].name), bytes = 0;
        for (size_t row = 0; row < count && row < limits[i].rows && bytes < limits[i].bytes; row++)
            bytes += page_bytes(json_append(list, page_row(all, limits[i].name, row)));
        json_put(counts, limits[i].name, json_count(count));
    }
    put_ranks(contents, all);
}
