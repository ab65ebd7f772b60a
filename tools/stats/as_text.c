#include "common/table.h"
#include "common/text.h"
#include "output.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TOP_ROWS = 8, TOP_REGIONS = 15, TOP_WAITS = 5, WIDEST_MATRIX = 8, CALLS_IN_A_PATH = 4 };

static int by_blame(const void *left, const void *right, void *context)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const double *caused = context;
    ORDER(caused[b], caused[a]);
    ORDER(a, b);
    return 0;
}

size_t *ranks_by_blame(const statistics *all)
{
    size_t count = rows_of(all, "ranks"), *order = allocate(count, sizeof *order);
    double *caused = allocate(count, sizeof *caused);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        caused[i] = tarc_stats_cell(all->stats, "ranks", i, "caused_seconds").real;
    }
    qsort_r(order, count, sizeof *order, by_blame, caused);
    free(caused);
    return order;
}

static bool is_real(tarc_column_type type)
{
    return type == TARC_COLUMN_SECONDS || type == TARC_COLUMN_SHARE || type == TARC_COLUMN_REAL ||
           type == TARC_COLUMN_BANDWIDTH;
}

char column_alignment(tarc_column_type type)
{
    bool is_text =
        type == TARC_COLUMN_NAME || type == TARC_COLUMN_PLACE || type == TARC_COLUMN_PATH;
    return is_text ? 'l' : 'r';
}

static void add_owned(table *table, char *text)
{
    table_cell(table, "%s", text);
    free(text);
}

static bool has_key(const tarc_column *column, const char *pattern)
{
    return column->key && fnmatch(pattern, column->key, 0) == 0;
}

static char *with_spaces(const char *identifier)
{
    char *words = format_text("%s", identifier);
    for (char *gap = words; (gap = strchr(gap, '_'));)
        *gap = ' ';
    return words;
}

void table_add_cell(table *table, const statistics *all, const tarc_column *column, tarc_cell cell)
{
    if ((is_real(column->type) && !isfinite(cell.real)) || (has_key(column, "line") && !cell.count))
        return table_cell(table, "-");
    /* These are written as --from, --location and editors take them. A time is rounded down, so
     * that --from keeps what happened then. */
    if (has_key(column, "*_at_seconds") && cell.real >= 1)
        return table_cell(table, "%.3f s", floor(cell.real * 1e3 + 1e-6) / 1e3);
    if (has_key(column, "location") || has_key(column, "line"))
        return table_cell(table, "%" PRIu64, cell.count);
    if (has_key(column, "cause"))
        return add_owned(table, with_spaces(cell.name));
    switch (column->type) {
    case TARC_COLUMN_NAME:
        return table_cell(table, "%s", cell.name ? cell.name : "-");
    case TARC_COLUMN_FLAG:
        return table_cell(table, "%s", cell.count ? "yes" : "no");
    case TARC_COLUMN_COUNT:
        return table_cell(table, "%s", human_count(cell.count).text);
    case TARC_COLUMN_BYTES:
        return table_cell(table, "%s", human_bytes(cell.count).text);
    case TARC_COLUMN_SECONDS:
        return table_cell(table, "%s", human_seconds(cell.real).text);
    case TARC_COLUMN_SHARE:
        return table_cell(table, "%.1f%%", 100 * cell.real);
    case TARC_COLUMN_PROCESS:
        return table_cell(table, "%s", rank_label(all, cell.process).text);
    case TARC_COLUMN_REAL:
        return table_cell(table, "%s", human_real(cell.real).text);
    case TARC_COLUMN_BANDWIDTH:
        return table_cell(table, "%s/s", human_bytes((uint64_t)fmin(cell.real, 0x1p63)).text);
    case TARC_COLUMN_PLACE:
        return cell.place ? add_owned(table, place_label(all, cell.place)) : table_cell(table, "-");
    case TARC_COLUMN_PATH:
        return add_owned(table, path_text(cell.path, CALLS_IN_A_PATH));
    }
}

/* A column is left out if it says nothing in any row, as rates do of counters that have none. */
static void choose_columns(const statistics *all, const tarc_table *wanted, bool *shown)
{
    for (size_t i = 0; i < wanted->column_count; i++) {
        const tarc_column *column = &wanted->columns[i];
        bool counts_samples = has_key(column, "samples");
        size_t count = wanted->row_count(all->stats);
        shown[i] = column->heading && (count == 0 || !(counts_samples || is_real(column->type)));
        for (size_t index = 0; column->heading && !shown[i] && index < count; index++) {
            tarc_cell cell = wanted->row(all->stats, index).cells[i];
            shown[i] = counts_samples ? cell.count > 0 : !isnan(cell.real);
        }
    }
}

/* The first `most` rows, in the table's own order if `order` is NULL. Paths in another order are
 * shown as a tree. */
static void print_rows(const statistics *all, const tarc_table *wanted, const size_t *order,
                       size_t most)
{
    char alignment[TARC_MAX_COLUMNS + 1] = "";
    bool shown[TARC_MAX_COLUMNS] = {false};
    choose_columns(all, wanted, shown);
    table table = {.columns = alignment};
    for (size_t i = 0; i < wanted->column_count; i++) {
        tarc_column_type type = wanted->columns[i].type;
        if (!shown[i])
            continue;
        alignment[table.cells.count] = column_alignment(type);
        table_cell(&table, "%s", wanted->columns[i].heading);
    }
    size_t count = wanted->row_count(all->stats);
    for (size_t index = 0; index < count && index < most; index++) {
        tarc_row row = wanted->row(all->stats, order ? order[index] : index);
        for (size_t i = 0; i < wanted->column_count; i++) {
            if (shown[i] && order && wanted->columns[i].type == TARC_COLUMN_PATH)
                table_cell(&table, "%*s%s", 2 * (int)row.cells[i].path->depth, "",
                           row.cells[i].path->name);
            else if (shown[i])
                table_add_cell(&table, all, &wanted->columns[i], row.cells[i]);
        }
    }
    table_print(&table, stdout);
    if (count > most)
        printf("and %s more; --table %s has them all\n", human_count(count - most).text,
               wanted->name);
}

static const tarc_path *path_at(const statistics *all, size_t row)
{
    return tarc_stats_cell(all->stats, "paths", row, "path").path;
}

static void print_tree(const statistics *all)
{
    size_t count = rows_of(all, "paths"), *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[path_at(all, i)->position] = i;
    print_rows(all, tarc_table_named("paths"), order, SIZE_MAX);
    free(order);
}

static void print_top(const statistics *all, const char *name, const char *title)
{
    if (rows_of(all, name) == 0)
        return;
    printf("\n%s\n", title);
    print_rows(all, tarc_table_named(name), NULL, TOP_ROWS);
}

/* Calls that have no caller and no samples would only repeat the regions. */
static void print_paths(const statistics *all)
{
    for (size_t i = 0; i < rows_of(all, "paths"); i++)
        if (path_at(all, i)->caller || tarc_stats_cell(all->stats, "paths", i, "samples").count)
            return print_top(all, "paths", "Call paths");
}

void print_table(const statistics *all, const tarc_table *wanted)
{
    if (wanted == tarc_table_named("paths"))
        return print_tree(all);
    if (wanted != tarc_table_named("summary"))
        return print_rows(all, wanted, NULL, SIZE_MAX);
    table table = {.columns = "lr"};
    tarc_row row = wanted->row(all->stats, 0);
    for (size_t i = 0; i < wanted->column_count; i++) {
        if (!wanted->columns[i].heading)
            continue;
        table_cell(&table, "%s", wanted->columns[i].heading);
        table_add_cell(&table, all, &wanted->columns[i], row.cells[i]);
    }
    table_print(&table, stdout);
}

static void print_headlines(const statistics *all)
{
    printf("%s, %s, %s\n", counted(figure(all, "ranks").count, "rank").text,
           counted(figure(all, "events").count, "event").text,
           human_seconds(figure(all, "seconds").real).text);
    double time = figure(all, "thread_seconds").real;
    double waited = waited_seconds(all);
    if (time > 0)
        printf("%s of thread time: %.1f%% in no region, %.1f%% in MPI, %.1f%% waiting\n",
               human_seconds(time).text, 100 * figure(all, "outside_seconds").real / time,
               100 * figure(all, "mpi_seconds").real / time, 100 * waited / time);
    if (waited > 0)
        printf("rank %s caused the most waiting: %s of %s\n",
               rank_label(all, figure(all, "late_rank").process).text,
               human_seconds(figure(all, "caused_seconds").real).text, human_seconds(waited).text);
    const char *advice = efficiency_advice(all);
    if (advice)
        printf("parallel efficiency %.1f%% = load balance %.1f%% x communication %.1f%%\n%s\n",
               100 * figure(all, "parallel_efficiency").real,
               100 * figure(all, "load_balance").real,
               100 * figure(all, "communication_efficiency").real, advice);
}

/* False if the ranks are too many, or one is unknown. */
static bool print_matrix(const statistics *all)
{
    short_text sent[WIDEST_MATRIX][WIDEST_MATRIX] = {0};
    size_t count = 0;
    while (count <= WIDEST_MATRIX && tarc_analysis_process(all->analysis, count))
        count++;
    for (size_t i = 0; i < rows_of(all, "traffic"); i++) {
        const tarc_process *from = tarc_stats_cell(all->stats, "traffic", i, "from_rank").process;
        const tarc_process *to = tarc_stats_cell(all->stats, "traffic", i, "to_rank").process;
        if (!from || !to || count > WIDEST_MATRIX)
            return false;
        sent[from->index][to->index] =
            human_bytes(tarc_stats_cell(all->stats, "traffic", i, "bytes").count);
    }
    char alignment[WIDEST_MATRIX + 2] = "";
    table table = {.columns = memset(alignment, 'r', count + 1)};
    table_cell(&table, "from");
    for (size_t to = 0; to < count; to++)
        table_cell(&table, "to %s", rank_label(all, tarc_analysis_process(all->analysis, to)).text);
    for (size_t from = 0; from < count; from++) {
        table_cell(&table, "%s", rank_label(all, tarc_analysis_process(all->analysis, from)).text);
        for (size_t to = 0; to < count; to++)
            table_cell(&table, "%s", *sent[from][to].text ? sent[from][to].text : "-");
    }
    table_print(&table, stdout);
    return true;
}

/* Without callers, the table would only repeat the regions. */
static void print_sites(const statistics *all)
{
    for (size_t i = 0; i < rows_of(all, "sites"); i++)
        if (tarc_stats_cell(all->stats, "sites", i, "caller").name)
            return print_top(all, "sites", "Sites");
}

void print_overview(const statistics *all)
{
    size_t *order = ranks_by_blame(all);
    bool many = rows_of(all, "ranks") > TOP_ROWS, waited = rows_of(all, "waits") > 0;
    print_headlines(all);
    if (rows_of(all, "regions") > 0) {
        printf("\nRegions (min, mean and max are a rank's exclusive time)\n");
        print_rows(all, tarc_table_named("regions"), NULL, TOP_REGIONS);
        print_sites(all);
        printf("\nRanks%s\n", many && waited ? " that caused the most waiting" : "");
        print_rows(all, tarc_table_named("ranks"), many ? order : NULL, TOP_ROWS);
    } else {
        printf("no region was entered\n");
    }
    free(order);
    if (rows_of(all, "threads") > rows_of(all, "ranks"))
        print_top(all, "threads", "Threads");
    print_paths(all);
    print_top(all, "tasks", "Tasks (the delay is from creation to start)");
    print_top(all, "counters", "Counters");
    print_top(all, "io", "Files");
    if (waited) {
        printf("\nWaiting\n");
        print_rows(all, tarc_table_named("waits"), NULL, TOP_WAITS);
    }
    if (rows_of(all, "traffic") == 0)
        return;
    printf("\nTraffic: %s, %s\n", counted(figure(all, "messages").count, "message").text,
           human_bytes(figure(all, "bytes").count).text);
    if (!print_matrix(all))
        print_rows(all, tarc_table_named("traffic"), NULL, TOP_ROWS);
    printf("\nMessage sizes\n");
    print_table(all, tarc_table_named("sizes"));
}
