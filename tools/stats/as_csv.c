#include "common/text.h"
#include "output.h"

#include <inttypes.h>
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

static void print_rank(const rank *rank)
{
    if (rank)
        printf("%" PRIu32, rank->world);
    putchar(',');
    if (rank && rank->number != TARC_NO_RANK)
        printf("%" PRIu32, rank->number);
}

static void print_cell(const statistics *all, column_type type, cell cell)
{
    switch (type) {
    case NAME_COLUMN:
        if (cell.name)
            print_name(cell.name);
        break;
    case FLAG_COLUMN:
        printf("%s", cell.count ? "true" : "false");
        break;
    case COUNT_COLUMN:
    case BYTES_COLUMN:
        printf("%" PRIu64, cell.count);
        break;
    case TIME_COLUMN:
    case SHARE_COLUMN:
        printf("%s", exact_real(type == TIME_COLUMN ? as_seconds(all, cell.real) : cell.real).text);
        break;
    case RANK_COLUMN:
        print_rank(cell.rank);
        break;
    }
}

/* The headings, if `row` is NULL. */
static void print_record(const statistics *all, const sheet *sheet, const row *row)
{
    const char *separator = "";
    for (size_t i = 0; i < sheet->column_count; i++) {
        const column *column = &sheet->columns[i];
        if (!column->key)
            continue;
        printf("%s", separator);
        separator = ",";
        if (row)
            print_cell(all, column->type, row->cells[i]);
        else if (column->world_key)
            printf("%s,%s", column->world_key, column->key);
        else
            printf("%s", column->key);
    }
    putchar('\n');
}

void print_csv(const statistics *statistics, const sheet *sheet)
{
    print_record(statistics, sheet, NULL);
    size_t count = sheet->row_count(statistics);
    for (size_t i = 0; i < count && !ferror(stdout); i++) {
        row row = sheet->row(statistics, i);
        print_record(statistics, sheet, &row);
    }
}
