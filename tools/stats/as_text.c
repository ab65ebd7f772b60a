#include "common/table.h"
#include "common/text.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

enum { TOP_REGIONS = 15, TOP_RANKS = 8, TOP_WAITS = 5, TOP_ROUTES = 8, WIDEST_MATRIX = 8 };

short_text rank_label(const statistics *statistics, const rank *rank)
{
    short_text label = {"?"};
    if (!rank || rank->number == TARC_NO_RANK)
        return label;
    if (statistics->summary->worlds > 1)
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32 ":%" PRIu32, rank->world,
                       rank->number);
    else
        (void)snprintf(label.text, sizeof label.text, "%" PRIu32, rank->number);
    return label;
}

static int by_blame(const void *left, const void *right, void *ranks)
{
    const rank *a = (rank *)ranks + *(const size_t *)left;
    const rank *b = (rank *)ranks + *(const size_t *)right;
    ORDER(b->caused_ticks, a->caused_ticks);
    ORDER(a->position, b->position);
    return 0;
}

size_t *ranks_by_blame(const statistics *statistics)
{
    size_t *order = allocate(statistics->ranks.count, sizeof *order);
    for (size_t i = 0; i < statistics->ranks.count; i++)
        order[i] = i;
    qsort_r(order, statistics->ranks.count, sizeof *order, by_blame, statistics->ranks.at);
    return order;
}

static short_text human_ticks(const statistics *all, double ticks)
{
    return human_seconds(as_seconds(all, ticks));
}

static void add_cell(table *table, const statistics *all, column_type type, cell cell)
{
    switch (type) {
    case NAME_COLUMN:
        return table_cell(table, "%s", cell.name ? cell.name : "-");
    case FLAG_COLUMN:
        return table_cell(table, "%s", cell.count ? "yes" : "no");
    case COUNT_COLUMN:
        return table_cell(table, "%s", human_count(cell.count).text);
    case BYTES_COLUMN:
        return table_cell(table, "%s", human_bytes(cell.count).text);
    case TIME_COLUMN:
        return table_cell(table, "%s", human_ticks(all, cell.real).text);
    case SHARE_COLUMN:
        return table_cell(table, "%.1f%%", 100 * cell.real);
    case RANK_COLUMN:
        return table_cell(table, "%s", rank_label(all, cell.rank).text);
    }
}

/* The first `most` rows, in the sheet's own order if `order` is NULL. */
static void print_rows(const statistics *all, const sheet *sheet, const size_t *order, size_t most)
{
    char alignment[MOST_COLUMNS + 1] = "";
    table table = {.columns = alignment};
    for (const column *column = sheet->columns; column < sheet->columns + sheet->column_count;
         column++) {
        if (!column->heading)
            continue;
        alignment[table.cells.count] = column->type == NAME_COLUMN ? 'l' : 'r';
        table_cell(&table, "%s", column->heading);
    }
    size_t count = sheet->row_count(all);
    for (size_t index = 0; index < count && index < most; index++) {
        row row = sheet->row(all, order ? order[index] : index);
        for (size_t i = 0; i < sheet->column_count; i++)
            if (sheet->columns[i].heading)
                add_cell(&table, all, sheet->columns[i].type, row.cells[i]);
    }
    table_print(&table, stdout);
    if (count > most)
        printf("and %s more; --table %s has them all\n", human_count(count - most).text,
               sheet->name);
}

void print_sheet(const statistics *statistics, const sheet *sheet)
{
    if (sheet != &summary_sheet)
        return print_rows(statistics, sheet, NULL, SIZE_MAX);
    table table = {.columns = "lr"};
    row row = sheet->row(statistics, 0);
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (!sheet->columns[i].heading)
            continue;
        table_cell(&table, "%s", sheet->columns[i].heading);
        add_cell(&table, statistics, sheet->columns[i].type, row.cells[i]);
    }
    table_print(&table, stdout);
}

static void print_headlines(const statistics *all)
{
    const tarc_summary *summary = all->summary;
    printf("%s, %s, %s\n", counted(all->ranks.count, "rank").text,
           counted(summary->events, "event").text,
           human_ticks(all, (double)(summary->last_time - summary->first_time)).text);
    double ticks = all->profile.ticks;
    if (ticks > 0)
        printf("%s of thread time: %.1f%% in no region, %.1f%% in MPI, %.1f%% waiting\n",
               human_ticks(all, ticks).text, 100 * all->profile.outside_ticks / ticks,
               100 * mpi_ticks(all) / ticks, 100 * total_wait(all->waits.ticks) / ticks);
    const rank *worst = worst_culprit(all);
    if (worst)
        printf("rank %s caused the most waiting: %s of %s\n", rank_label(all, worst).text,
               human_ticks(all, worst->caused_ticks).text,
               human_ticks(all, total_wait(all->waits.ticks)).text);
}

static void print_ranks(const statistics *all)
{
    size_t *order = all->ranks.count > TOP_RANKS ? ranks_by_blame(all) : NULL;
    printf("\nRanks%s\n", order && worst_culprit(all) ? " that caused the most waiting" : "");
    print_rows(all, &ranks_sheet, order, TOP_RANKS);
    free(order);
}

static void print_matrix(const statistics *all)
{
    const route *routes[WIDEST_MATRIX][WIDEST_MATRIX] = {0};
    for (size_t i = 0; i < all->traffic.routes.count; i++) {
        const route *route = &all->traffic.routes.at[i];
        routes[route->sender->position][route->receiver->position] = route;
    }
    size_t count = all->ranks.count;
    char alignment[WIDEST_MATRIX + 2] = "";
    table table = {.columns = memset(alignment, 'r', count + 1)};
    table_cell(&table, "from");
    for (size_t to = 0; to < count; to++)
        table_cell(&table, "to %s", rank_label(all, &all->ranks.at[to]).text);
    for (size_t from = 0; from < count; from++) {
        table_cell(&table, "%s", rank_label(all, &all->ranks.at[from]).text);
        for (size_t to = 0; to < count; to++)
            table_cell(&table, "%s",
                       routes[from][to] ? human_bytes(routes[from][to]->volume.bytes).text : "-");
    }
    table_print(&table, stdout);
}

static bool fits_a_matrix(const statistics *all)
{
    for (size_t i = 0; i < all->traffic.routes.count; i++)
        if (!all->traffic.routes.at[i].sender || !all->traffic.routes.at[i].receiver)
            return false;
    return all->ranks.count <= WIDEST_MATRIX;
}

static void print_traffic(const statistics *all)
{
    printf("\nTraffic: %s, %s\n", counted(all->traffic.total.messages, "message").text,
           human_bytes(all->traffic.total.bytes).text);
    if (fits_a_matrix(all))
        print_matrix(all);
    else
        print_rows(all, &traffic_sheet, NULL, TOP_ROUTES);
    printf("\nMessage sizes\n");
    print_sheet(all, &sizes_sheet);
}

void print_overview(const statistics *statistics)
{
    print_headlines(statistics);
    if (statistics->regions.count > 0) {
        printf("\nRegions (min, mean and max are a rank's exclusive time)\n");
        print_rows(statistics, &regions_sheet, NULL, TOP_REGIONS);
        print_ranks(statistics);
    } else {
        printf("no region was entered\n");
    }
    if (statistics->waits.delays.count > 0) {
        printf("\nWaiting\n");
        print_rows(statistics, &waits_sheet, NULL, TOP_WAITS);
    }
    if (statistics->traffic.total.messages > 0)
        print_traffic(statistics);
}
