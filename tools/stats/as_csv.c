#include "common/text.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Quotes do not stop a spreadsheet from running a formula; an apostrophe does. */
static void print_name(const char *name)
{
    char *safe = terminal_text(name);
    char first = safe[strspn(safe, " ")];
    printf("\"%s", first && strchr("=+-@", first) ? "'" : "");
    for (const char *next = safe; *next; next++) {
        if (*next == '"')
            putchar('"');
        putchar(*next);
    }
    putchar('"');
    free(safe);
}

static void print_rank(const tarc_process *process)
{
    if (process)
        printf("%" PRIu32, process->world);
    putchar(',');
    if (process && process->rank != TARC_NO_RANK)
        printf("%" PRIu32, process->rank);
}

static void print_cell(tarc_column_type type, tarc_cell cell)
{
    switch (type) {
    case TARC_COLUMN_NAME:
        if (cell.name)
            print_name(cell.name);
        break;
    case TARC_COLUMN_FLAG:
        printf("%s", cell.count ? "true" : "false");
        break;
    case TARC_COLUMN_COUNT:
    case TARC_COLUMN_BYTES:
        printf("%" PRIu64, cell.count);
        break;
    case TARC_COLUMN_SECONDS:
    case TARC_COLUMN_SHARE:
    case TARC_COLUMN_REAL:
    case TARC_COLUMN_BANDWIDTH:
        if (isfinite(cell.real))
            printf("%s", exact_real(cell.real).text);
        break;
    case TARC_COLUMN_PLACE:
        if (cell.place)
            printf("%" PRIu64, cell.place->info->id);
        break;
    case TARC_COLUMN_PATH: {
        char *text = path_text(cell.path, SIZE_MAX);
        print_name(text);
        free(text);
        break;
    }
    case TARC_COLUMN_PROCESS:
        print_rank(cell.process);
        break;
    }
}

void print_csv_record(const tarc_column *columns, size_t count, const tarc_row *row)
{
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        const tarc_column *column = &columns[i];
        if (!column->key)
            continue;
        printf("%s", separator);
        separator = ",";
        if (row)
            print_cell(column->type, row->cells[i]);
        else if (column->world_key)
            printf("%s,%s", column->world_key, column->key);
        else
            printf("%s", column->key);
    }
    putchar('\n');
}

void print_csv(const statistics *all, const tarc_table *table)
{
    print_csv_record(table->columns, table->column_count, NULL);
    size_t count = table->row_count(all->stats);
    for (size_t i = 0; i < count && !ferror(stdout); i++) {
        tarc_row row = table->row(all->stats, i);
        print_csv_record(table->columns, table->column_count, &row);
    }
}
