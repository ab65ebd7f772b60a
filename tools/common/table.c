#include "table.h"

#include "text.h"

#include <string.h>

/* A longer cell pushes the rest of its own row to the right, and not every row. */
enum { WIDEST_COLUMN = 60, GAP = 2 };

void table_cell(table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    APPEND(table->cells, terminal_text(text));
    free(text);
}

void table_row(table *table, ...)
{
    va_list arguments;
    va_start(arguments, table);
    for (const char *column = table->columns; *column; column++)
        APPEND(table->cells, terminal_text(va_arg(arguments, const char *)));
    va_end(arguments);
}

void table_print(table *table, FILE *stream)
{
    size_t columns = strlen(table->columns);
    size_t *widths = allocate(columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = text_width(table->cells.at[i]);
        if (width > widths[i % columns] && width <= WIDEST_COLUMN)
            widths[i % columns] = width;
    }
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t i = 0; i < table->cells.count; i++) {
        char *cell = table->cells.at[i];
        size_t column = i % columns, width = text_width(cell);
        size_t padding = widths[column] > width ? widths[column] - width : 0;
        bool right = table->columns[column] == 'r';
        owed += right ? padding : 0;
        if (*cell) {
            (void)fprintf(stream, "%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += GAP + (right ? 0 : padding);
        if (column + 1 == columns || i + 1 == table->cells.count) {
            (void)fputc('\n', stream);
            owed = 0;
        }
        free(cell);
    }
    free(widths);
    free(table->cells.at);
    memset(&table->cells, 0, sizeof table->cells);
}
