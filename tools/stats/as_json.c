#include "common/input.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

static void append_path(json_object *list, const tarc_path *path)
{
    if (path->caller)
        append_path(list, path->caller);
    json_append(list, json_text(path->name));
}

static void put_cell(json_object *object, const tarc_column *column, tarc_cell cell)
{
    switch (column->type) {
    case TARC_COLUMN_NAME:
        json_put(object, column->key, json_text(cell.name));
        break;
    case TARC_COLUMN_FLAG:
        json_put_flag(object, column->key, cell.count);
        break;
    case TARC_COLUMN_COUNT:
    case TARC_COLUMN_BYTES:
        json_put(object, column->key, json_count(cell.count));
        break;
    case TARC_COLUMN_SECONDS:
    case TARC_COLUMN_SHARE:
    case TARC_COLUMN_REAL:
    case TARC_COLUMN_BANDWIDTH:
        json_put(object, column->key, json_real(cell.real));
        break;
    case TARC_COLUMN_PLACE:
        json_put(object, column->key, cell.place ? json_count(cell.place->info->id) : NULL);
        break;
    case TARC_COLUMN_PATH:
        append_path(json_put_array(object, column->key), cell.path);
        break;
    case TARC_COLUMN_PROCESS:
        json_put(object, column->world_key, cell.process ? json_count(cell.process->world) : NULL);
        json_put(object, column->key,
                 cell.process && cell.process->rank != TARC_NO_RANK ? json_count(cell.process->rank)
                                                                    : NULL);
        break;
    }
}

json_object *cells_json(const tarc_column *columns, size_t count, const tarc_row *row)
{
    json_object *object = json_new_object();
    for (size_t i = 0; i < count; i++)
        if (columns[i].key)
            put_cell(object, &columns[i], row->cells[i]);
    return object;
}

json_object *row_json(const statistics *all, const char *name, size_t index)
{
    const tarc_table *table = tarc_table_named(name);
    tarc_row row = table->row(all->stats, index);
    return cells_json(table->columns, table->column_count, &row);
}

void print_json_value(const char *before, json_object *value)
{
    char *line = json_line(value);
    printf("%s%s", before, line);
    free(line);
}

/* Row by row: a tree of them all would take a kilobyte for each pair of ranks. */
static void print_rows(const statistics *all, const tarc_table *table)
{
    printf(",\n\"%s\":[", table->name);
    size_t count = table->row_count(all->stats);
    for (size_t i = 0; i < count && !ferror(stdout); i++)
        print_json_value(i ? ",\n" : "\n", row_json(all, table->name, i));
    printf("]");
}

void print_json(const statistics *all, const tarc_table *only)
{
    json_object *summary = row_json(all, "summary", 0);
    json_put_problems(summary, all->reader);
    print_json_value("{\"summary\":", summary);
    const tarc_table *table;
    for (size_t i = 0; (table = tarc_table_at(i)); i++)
        if (table != tarc_table_named("summary") && (!only || only == table))
            print_rows(all, table);
    printf("}\n");
}
