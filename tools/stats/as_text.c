#include "common/table.h"
#include "common/text.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

enum {
    TOP_REGIONS = 15,
    TOP_SITES = 8,
    TOP_RANKS = 8,
    TOP_WAITS = 5,
    TOP_ROUTES = 8,
    WIDEST_MATRIX = 8
};

short_text rank_label(const statistics *all, const tarc_process *process)
{
    short_text label = {"?"};
    if (!process || process->rank == TARC_NO_RANK)
        return label;
    if (tarc_reader_summary(all->reader)->worlds > 1)
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32 ":%" PRIu32, process->world,
                       process->rank);
    else
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32, process->rank);
    return label;
}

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

static void add_cell(table *table, const statistics *all, tarc_column_type type, tarc_cell cell)
{
    switch (type) {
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
    }
}

/* The first `most` rows, in the table's own order if `order` is NULL. */
static void print_rows(const statistics *all, const tarc_table *wanted, const size_t *order,
                       size_t most)
{
    char alignment[TARC_MAX_COLUMNS + 1] = "";
    table table = {.columns = alignment};
    for (const tarc_column *column = wanted->columns;
         column < wanted->columns + wanted->column_count; column++) {
        if (!column->heading)
            continue;
        alignment[table.cells.count] = column->type == TARC_COLUMN_NAME ? 'l' : 'r';
        table_cell(&table, "%s", column->heading);
    }
    size_t count = wanted->row_count(all->stats);
    for (size_t index = 0; index < count && index < most; index++) {
        tarc_row row = wanted->row(all->stats, order ? order[index] : index);
        for (size_t i = 0; i < wanted->column_count; i++)
            if (wanted->columns[i].heading)
                add_cell(&table, all, wanted->columns[i].type, row.cells[i]);
    }
    table_print(&table, stdout);
    if (count > most)
        printf("and %s more; --table %s has them all\n", human_count(count - most).text,
               wanted->name);
}

void print_table(const statistics *all, const tarc_table *wanted)
{
    if (wanted != tarc_table_named("summary"))
        return print_rows(all, wanted, NULL, SIZE_MAX);
    table table = {.columns = "lr"};
    tarc_row row = wanted->row(all->stats, 0);
    for (size_t i = 0; i < wanted->column_count; i++) {
        if (!wanted->columns[i].heading)
            continue;
        table_cell(&table, "%s", wanted->columns[i].heading);
        add_cell(&table, all, wanted->columns[i].type, row.cells[i]);
    }
    table_print(&table, stdout);
}

static void print_headlines(const statistics *all)
{
    printf("%s, %s, %s\n", counted(figure(all, "ranks").count, "rank").text,
           counted(figure(all, "events").count, "event").text,
           human_seconds(figure(all, "seconds").real).text);
    double time = figure(all, "thread_seconds").real;
    double waited = figure(all, "late_sender_seconds").real +
                    figure(all, "late_receiver_seconds").real +
                    figure(all, "late_arrival_seconds").real;
    if (time > 0)
        printf("%s of thread time: %.1f%% in no region, %.1f%% in MPI, %.1f%% waiting\n",
               human_seconds(time).text, 100 * figure(all, "outside_seconds").real / time,
               100 * figure(all, "mpi_seconds").real / time, 100 * waited / time);
    if (waited > 0)
        printf("rank %s caused the most waiting: %s of %s\n",
               rank_label(all, figure(all, "late_rank").process).text,
               human_seconds(figure(all, "caused_seconds").real).text, human_seconds(waited).text);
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
    size_t row = 0, count = rows_of(all, "sites");
    while (row < count && !tarc_stats_cell(all->stats, "sites", row, "caller").name)
        row++;
    if (row == count)
        return;
    printf("\nSites\n");
    print_rows(all, tarc_table_named("sites"), NULL, TOP_SITES);
}

void print_overview(const statistics *all)
{
    size_t *order = ranks_by_blame(all);
    bool many = rows_of(all, "ranks") > TOP_RANKS, waited = rows_of(all, "waits") > 0;
    print_headlines(all);
    if (rows_of(all, "regions") > 0) {
        printf("\nRegions (min, mean and max are a rank's exclusive time)\n");
        print_rows(all, tarc_table_named("regions"), NULL, TOP_REGIONS);
        print_sites(all);
        printf("\nRanks%s\n", many && waited ? " that caused the most waiting" : "");
        print_rows(all, tarc_table_named("ranks"), many ? order : NULL, TOP_RANKS);
    } else {
        printf("no region was entered\n");
    }
    free(order);
    if (waited) {
        printf("\nWaiting\n");
        print_rows(all, tarc_table_named("waits"), NULL, TOP_WAITS);
    }
    if (rows_of(all, "traffic") == 0)
        return;
    printf("\nTraffic: %s, %s\n", counted(figure(all, "messages").count, "message").text,
           human_bytes(figure(all, "bytes").count).text);
    if (!print_matrix(all))
        print_rows(all, tarc_table_named("traffic"), NULL, TOP_ROUTES);
    printf("\nMessage sizes\n");
    print_table(all, tarc_table_named("sizes"));
}
