/* rows ARCHIVE TABLE[:KIND] CAPACITY STRETCHES [FILTER TEXT]...: prints a table with tabs, filled
 * so many rows at a time. Unless STRETCHES is 0, each process is read in so many parts. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/analysis.h>

enum { MOST_COLUMNS = 32 };

static void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

static void print_cell(const tarc_rows *rows, size_t column, const void *array, size_t row)
{
    const int32_t *small = array;
    switch (tarc_rows_column(rows, column)->type) {
    case TARC_ARRAY_INT32:
        printf("%" PRId32, small[row]);
        break;
    case TARC_ARRAY_INT64:
        printf("%" PRId64, ((const int64_t *)array)[row]);
        break;
    case TARC_ARRAY_DOUBLE:
        printf("%.17g", ((const double *)array)[row]);
        break;
    case TARC_ARRAY_BOOL:
        printf("%d", ((const bool *)array)[row]);
        break;
    case TARC_ARRAY_NAME:
        printf("'%s", small[row] < 0 ? "" : tarc_rows_name(rows, column, (size_t)small[row]));
        break;
    }
}

static void print_part(const tarc_analysis *analysis, const tarc_rows_options *options,
                       size_t capacity)
{
    static const size_t sizes[] = {4, 8, 8, 1, 4};
    static bool has_heading;
    tarc_rows *rows;
    must(tarc_rows_open(analysis, options, &rows));
    void *arrays[MOST_COLUMNS];
    size_t width = 0, count = capacity;
    for (const tarc_array_info *column; (column = tarc_rows_column(rows, width)); width++) {
        arrays[width] = malloc(capacity * sizes[column->type]);
        if (!has_heading)
            printf("%s%c", column->name, tarc_rows_column(rows, width + 1) ? '\t' : '\n');
    }
    has_heading = true;
    while (count == capacity) {
        must(tarc_rows_fill(rows, arrays, capacity, &count));
        for (size_t row = 0; row < count; row++)
            for (size_t column = 0; column < width; column++) {
                print_cell(rows, column, arrays[column], row);
                putchar(column + 1 < width ? '\t' : '\n');
            }
    }
    while (width > 0)
        free(arrays[--width]);
    tarc_rows_close(rows);
}

int main(int count, char **words)
{
    static tarc_reader *reader;
    static tarc_analysis *analysis;
    static tarc_filter filter;
    for (int i = 5; i + 1 < count; i += 2)
        must(tarc_filter_add(&filter, words[i], words[i + 1]));
    must(tarc_reader_open(words[1], &reader));
    must(tarc_analysis_open(reader, &(tarc_analysis_options){.filter = &filter}, &analysis));
    tarc_rows_options options = {.table = strsep(&words[2], ":")};
    options.kind = words[2];
    size_t capacity = strtoul(words[3], NULL, 10), stretches = strtoul(words[4], NULL, 10);
    if (stretches == 0)
        print_part(analysis, &options, capacity);
    const tarc_summary *summary = tarc_reader_summary(reader);
    for (options.processes = 1; tarc_analysis_process(analysis, options.first_process);
         options.first_process++) {
        tarc_range stretch = {0, UINT64_MAX};
        options.stretch = &stretch;
        for (size_t i = 1; i <= stretches; i++) {
            uint64_t passed = (summary->last_time - summary->first_time) * i / stretches;
            stretch = (tarc_range){stretch.last + 1,
                                   i < stretches ? summary->first_time + passed : UINT64_MAX};
            print_part(analysis, &options, capacity);
        }
        options.stretch = NULL;
    }
    tarc_filter_free(&filter);
    tarc_analysis_close(analysis);
    tarc_reader_close(reader);
    return 0;
}
