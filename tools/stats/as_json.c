#include "common/input.h"
#include "output.h"

#include <stdio.h>

static void put_cell(json_object *object, const statistics *all, const column *column, cell cell)
{
    switch (column->type) {
    case NAME_COLUMN:
        json_put(object, column->key, json_text(cell.name));
        break;
    case FLAG_COLUMN:
        json_put_flag(object, column->key, cell.count);
        break;
    case COUNT_COLUMN:
    case BYTES_COLUMN:
        json_put(object, column->key, json_count(cell.count));
        break;
    case TIME_COLUMN:
        json_put(object, column->key, json_real(as_seconds(all, cell.real)));
        break;
    case SHARE_COLUMN:
        json_put(object, column->key, json_real(cell.real));
        break;
    case RANK_COLUMN:
        json_put(object, column->world_key, cell.rank ? json_count(cell.rank->world) : NULL);
        json_put(object, column->key,
                 cell.rank && cell.rank->number != TARC_NO_RANK ? json_count(cell.rank->number)
                                                                : NULL);
        break;
    }
}

json_object *row_json(const statistics *statistics, const sheet *sheet, size_t index)
{
    json_object *object = json_new_object();
    row row = sheet->row(statistics, index);
    for (size_t i = 0; i < sheet->column_count; i++)
        if (sheet->columns[i].key)
            put_cell(object, statistics, &sheet->columns[i], row.cells[i]);
    return object;
}

static void print_value(const char *before, json_object *value)
{
    char *line = json_line(value);
    printf("%s%s", before, line);
    free(line);
}

/* Row by row: a tree of them all would take a kilobyte for each pair of ranks. */
static void print_rows(const statistics *all, const sheet *sheet)
{
    printf(",\n\"%s\":[", sheet->name);
    size_t count = sheet->row_count(all);
    for (size_t i = 0; i < count && !ferror(stdout); i++)
        print_value(i ? ",\n" : "\n", row_json(all, sheet, i));
    printf("]");
}

void print_json(const statistics *statistics, const sheet *only)
{
    json_object *summary = row_json(statistics, &summary_sheet, 0);
    json_put_problems(summary, statistics->reader);
    print_value("{\"summary\":", summary);
    for (const sheet *const *sheet = all_sheets; *sheet; sheet++)
        if (*sheet != &summary_sheet && (!only || only == *sheet))
            print_rows(statistics, *sheet);
    printf("}\n");
}
