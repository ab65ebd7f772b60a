/* Each table is its columns and a function that fills them in the same order. */
#include "analysis/stats/statistics.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static tarc_cell seconds(const tarc_stats *all, double ticks)
{
    uint64_t rate = all->analysis->summary->ticks_per_second;
    return (tarc_cell){.real = ticks / (double)(rate ? rate : 1)};
}

/* Since the first event. */
static tarc_cell moment(const tarc_stats *all, uint64_t time)
{
    uint64_t first = all->analysis->summary->first_time;
    return seconds(all, time > first ? (double)(time - first) : 0);
}

static tarc_cell process(const tarc_stats *all, uint32_t index)
{
    return (tarc_cell){.process = tarc_analysis_process(all->analysis, index)};
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static const tarc_column summary_columns[] = {
    {TARC_COLUMN_NAME, "state", "state", NULL},
    {TARC_COLUMN_FLAG, NULL, "complete", NULL},
    {TARC_COLUMN_COUNT, "events", "events", NULL},
    {TARC_COLUMN_COUNT, "ranks", "ranks", NULL},
    {TARC_COLUMN_SECONDS, "length", "seconds", NULL},
    {TARC_COLUMN_SECONDS, "thread time", "thread_seconds", NULL},
    {TARC_COLUMN_SECONDS, "in no region", "outside_seconds", NULL},
    {TARC_COLUMN_SECONDS, "in MPI", "mpi_seconds", NULL},
    {TARC_COLUMN_SECONDS, "late senders", "late_sender_seconds", NULL},
    {TARC_COLUMN_SECONDS, "late receivers", "late_receiver_seconds", NULL},
    {TARC_COLUMN_SECONDS, "late arrivals", "late_arrival_seconds", NULL},
    {TARC_COLUMN_COUNT, "messages", "messages", NULL},
    {TARC_COLUMN_BYTES, "bytes", "bytes", NULL},
    {TARC_COLUMN_COUNT, "unmatched sends", "unmatched_sends", NULL},
    {TARC_COLUMN_COUNT, "unmatched receives", "unmatched_receives", NULL},
    {TARC_COLUMN_COUNT, "clock conflicts", "clock_conflicts", NULL},
    {TARC_COLUMN_SECONDS, NULL, "from_seconds", NULL},
    {TARC_COLUMN_PROCESS, NULL, "late_rank", "late_world"},
    {TARC_COLUMN_SECONDS, NULL, "caused_seconds", NULL},
};

static size_t just_one(const tarc_stats *all)
{
    (void)all;
    return 1;
}

static tarc_row summary_row(const tarc_stats *all, size_t index)
{
    (void)index;
    const tarc_summary *summary = all->analysis->summary;
    const char *state = tarc_archive_state(all->analysis->reader);
    double mpi_ticks = 0;
    uint32_t latest = 0;
    for (uint32_t i = 0; i < all->analysis->processes.count; i++) {
        mpi_ticks += all->by_process[i].mpi_ticks;
        if (all->by_process[i].caused_ticks > all->by_process[latest].caused_ticks)
            latest = i;
    }
    double caused_ticks = all->by_process[latest].caused_ticks;
    tarc_range times = tarc_analysis_times(all->analysis);
    return (tarc_row){{
        {.name = state},
        {.count = strcmp(state, "complete") == 0},
        {.count = all->analysis->is_filtered ? all->events : summary->events},
        {.count = all->ranks.count},
        seconds(all, (double)(times.last - times.first)),
        seconds(all, all->costs.ticks),
        seconds(all, all->costs.outside_ticks),
        seconds(all, mpi_ticks),
        seconds(all, all->waits.ticks[TARC_LATE_SENDER]),
        seconds(all, all->waits.ticks[TARC_LATE_RECEIVER]),
        seconds(all, all->waits.ticks[TARC_LATE_ARRIVAL]),
        {.count = all->traffic.total.messages},
        {.count = all->traffic.total.bytes},
        {.count = all->traffic.unmatched_sends},
        {.count = all->traffic.unmatched_receives},
        {.count = all->waits.clock_conflicts},
        moment(all, times.first),
        process(all, caused_ticks > 0 ? latest : UINT32_MAX),
        seconds(all, caused_ticks),
    }};
}

/* For people the name comes last, where a long one disturbs nothing. */
static const tarc_column region_columns[] = {
    {TARC_COLUMN_NAME, NULL, "region", NULL},
    {TARC_COLUMN_FLAG, NULL, "mpi", NULL},
    {TARC_COLUMN_SHARE, "share", NULL, NULL},
    {TARC_COLUMN_SECONDS, "exclusive", "exclusive_seconds", NULL},
    {TARC_COLUMN_SECONDS, "inclusive", "inclusive_seconds", NULL},
    {TARC_COLUMN_COUNT, "calls", "calls", NULL},
    {TARC_COLUMN_SECONDS, "min", "min_seconds", NULL},
    {TARC_COLUMN_SECONDS, "mean", "mean_seconds", NULL},
    {TARC_COLUMN_SECONDS, "max", "max_seconds", NULL},
    {TARC_COLUMN_PROCESS, "on rank", "max_rank", "max_world"},
    {TARC_COLUMN_SECONDS, NULL, "waited_seconds", NULL},
    {TARC_COLUMN_NAME, "region", NULL, NULL},
};

static size_t region_count(const tarc_stats *all)
{
    return all->costs.regions.count;
}

static tarc_row region_row(const tarc_stats *all, size_t index)
{
    const region_total *total = &all->costs.regions.at[index];
    return (tarc_row){{
        {.name = total->region->name},
        {.count = (total->region->classes & TARC_REGION_MPI) != 0},
        {.real = ratio(total->exclusive_ticks, all->costs.ticks)},
        seconds(all, total->exclusive_ticks),
        seconds(all, total->inclusive_ticks),
        {.count = total->calls},
        seconds(all, total->least_ticks),
        seconds(all, ratio(total->exclusive_ticks, (double)all->costs.processes_with_calls)),
        seconds(all, total->most_ticks),
        process(all, total->slowest),
        seconds(all, total->waited_ticks),
        {.name = total->region->name},
    }};
}

static const tarc_column spread_columns[] = {
    {TARC_COLUMN_NAME, NULL, "region", NULL},
    {TARC_COLUMN_PROCESS, "rank", "rank", "world"},
    {TARC_COLUMN_SECONDS, "exclusive", "exclusive_seconds", NULL},
    {TARC_COLUMN_SECONDS, "inclusive", "inclusive_seconds", NULL},
    {TARC_COLUMN_COUNT, "calls", "calls", NULL},
    {TARC_COLUMN_NAME, "region", NULL, NULL},
};

static size_t cost_count(const tarc_stats *all)
{
    return all->costs.all.count;
}

static tarc_row spread_row(const tarc_stats *all, size_t index)
{
    const cost *cost = &all->costs.all.at[index];
    return (tarc_row){{
        {.name = cost->region->name},
        process(all, cost->place->process),
        seconds(all, (double)cost->exclusive_ticks),
        seconds(all, (double)cost->inclusive_ticks),
        {.count = cost->calls},
        {.name = cost->region->name},
    }};
}

static const tarc_column site_columns[] = {
    {TARC_COLUMN_SHARE, "share", NULL, NULL},
    {TARC_COLUMN_SECONDS, "exclusive", "exclusive_seconds", NULL},
    {TARC_COLUMN_COUNT, "calls", "calls", NULL},
    {TARC_COLUMN_NAME, "region", "region", NULL},
    {TARC_COLUMN_NAME, "at", NULL, NULL},
    {TARC_COLUMN_NAME, "caller", "caller", NULL},
    {TARC_COLUMN_NAME, NULL, "file", NULL},
    {TARC_COLUMN_COUNT, NULL, "line", NULL},
};

static size_t site_count(const tarc_stats *all)
{
    return all->sites.rows.count;
}

static tarc_row site_row(const tarc_stats *all, size_t index)
{
    const site_cost *site = &all->sites.rows.at[index];
    return (tarc_row){{
        {.real = ratio(site->exclusive_ticks, all->costs.ticks)},
        seconds(all, site->exclusive_ticks),
        {.count = site->calls},
        {.name = site->region},
        {.name = site->file_and_line},
        {.name = site->place.caller},
        {.name = site->place.file},
        {.count = site->place.line},
    }};
}

static const tarc_column rank_columns[] = {
    {TARC_COLUMN_PROCESS, "rank", "rank", "world"},
    {TARC_COLUMN_SECONDS, "thread time", "thread_seconds", NULL},
    {TARC_COLUMN_SECONDS, "in MPI", "mpi_seconds", NULL},
    {TARC_COLUMN_SECONDS, "waited", NULL, NULL},
    {TARC_COLUMN_SECONDS, NULL, "late_sender_seconds", NULL},
    {TARC_COLUMN_SECONDS, NULL, "late_receiver_seconds", NULL},
    {TARC_COLUMN_SECONDS, NULL, "late_arrival_seconds", NULL},
    {TARC_COLUMN_SECONDS, "caused waits", "caused_seconds", NULL},
    {TARC_COLUMN_COUNT, NULL, "sent_messages", NULL},
    {TARC_COLUMN_BYTES, "sent", "sent_bytes", NULL},
    {TARC_COLUMN_COUNT, NULL, "received_messages", NULL},
    {TARC_COLUMN_BYTES, "received", "received_bytes", NULL},
};

static size_t rank_count(const tarc_stats *all)
{
    return all->ranks.count;
}

static tarc_row rank_row(const tarc_stats *all, size_t index)
{
    const totals *rank = &all->by_process[all->ranks.at[index]];
    const double *waited = rank->waited_ticks;
    return (tarc_row){{
        process(all, all->ranks.at[index]),
        seconds(all, rank->ticks),
        seconds(all, rank->mpi_ticks),
        seconds(all,
                waited[TARC_LATE_SENDER] + waited[TARC_LATE_RECEIVER] + waited[TARC_LATE_ARRIVAL]),
        seconds(all, waited[TARC_LATE_SENDER]),
        seconds(all, waited[TARC_LATE_RECEIVER]),
        seconds(all, waited[TARC_LATE_ARRIVAL]),
        seconds(all, rank->caused_ticks),
        {.count = rank->sent.messages},
        {.count = rank->sent.bytes},
        {.count = rank->received.messages},
        {.count = rank->received.bytes},
    }};
}

static const tarc_column wait_columns[] = {
    {TARC_COLUMN_SECONDS, "waited", "seconds", NULL},
    {TARC_COLUMN_COUNT, "times", "count", NULL},
    {TARC_COLUMN_PROCESS, "for rank", "late_rank", "late_world"},
    {TARC_COLUMN_NAME, NULL, "cause", NULL},
    {TARC_COLUMN_NAME, "cause", NULL, NULL},
    {TARC_COLUMN_NAME, "in", "region", NULL},
};

static size_t delay_count(const tarc_stats *all)
{
    return all->waits.delays.count;
}

static tarc_row wait_row(const tarc_stats *all, size_t index)
{
    static const char *const keys[] = {"late_sender", "late_receiver", "late_arrival"};
    static const char *const words[] = {"late sender", "late receiver", "late arrival"};
    const delay *delay = &all->waits.delays.at[index];
    return (tarc_row){{
        seconds(all, delay->ticks),
        {.count = delay->count},
        process(all, delay->culprit),
        {.name = keys[delay->kind]},
        {.name = words[delay->kind]},
        {.name = delay->call ? delay->call->name : NULL},
    }};
}

static const tarc_column traffic_columns[] = {
    {TARC_COLUMN_PROCESS, "from", "from_rank", "from_world"},
    {TARC_COLUMN_PROCESS, "to", "to_rank", "to_world"},
    {TARC_COLUMN_COUNT, "messages", "messages", NULL},
    {TARC_COLUMN_BYTES, "bytes", "bytes", NULL},
};

static size_t route_count(const tarc_stats *all)
{
    return all->traffic.routes.count;
}

static tarc_row traffic_row(const tarc_stats *all, size_t index)
{
    const route *route = &all->traffic.routes.at[index];
    return (tarc_row){{
        process(all, route->sender),
        process(all, route->receiver),
        {.count = route->volume.messages},
        {.count = route->volume.bytes},
    }};
}

static const tarc_column size_columns[] = {
    {TARC_COLUMN_BYTES, "at least", "min_bytes", NULL},
    {TARC_COLUMN_BYTES, NULL, "max_bytes", NULL},
    {TARC_COLUMN_BYTES, "below", NULL, NULL},
    {TARC_COLUMN_COUNT, "messages", "messages", NULL},
    {TARC_COLUMN_SHARE, "share", NULL, NULL},
    {TARC_COLUMN_BYTES, "bytes", "bytes", NULL},
};

static size_t size_count(const tarc_stats *all)
{
    size_t count = 0;
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        count += all->traffic.sizes[i].messages > 0;
    return count;
}

static tarc_row size_row(const tarc_stats *all, size_t index)
{
    size_t bits = 0;
    while (all->traffic.sizes[bits].messages == 0 || index-- > 0)
        bits++;
    volume volume = all->traffic.sizes[bits];
    uint64_t most = bits ? UINT64_MAX >> (64 - bits) : 0;
    return (tarc_row){{
        {.count = most - most / 2},
        {.count = most},
        {.count = most < UINT64_MAX ? most + 1 : most},
        {.count = volume.messages},
        {.real = ratio((double)volume.messages, (double)all->traffic.total.messages)},
        {.count = volume.bytes},
    }};
}

#define COLUMNS(columns) columns, sizeof(columns) / sizeof *(columns)

static const tarc_table tables[] = {
    {"summary", COLUMNS(summary_columns), just_one, summary_row},
    {"regions", COLUMNS(region_columns), region_count, region_row},
    {"spread", COLUMNS(spread_columns), cost_count, spread_row},
    {"ranks", COLUMNS(rank_columns), rank_count, rank_row},
    {"waits", COLUMNS(wait_columns), delay_count, wait_row},
    {"traffic", COLUMNS(traffic_columns), route_count, traffic_row},
    {"sizes", COLUMNS(size_columns), size_count, size_row},
    {"sites", COLUMNS(site_columns), site_count, site_row},
};

const tarc_table *tarc_table_at(size_t index)
{
    return index < sizeof tables / sizeof *tables ? &tables[index] : NULL;
}

const tarc_table *tarc_table_named(const char *name)
{
    const tarc_table *table;
    for (size_t i = 0; (table = tarc_table_at(i)) && strcasecmp(table->name, name) != 0; i++)
        continue;
    return table;
}

static const tarc_column *find_cell(const tarc_stats *stats, const char *name, size_t row,
                                    const char *key, tarc_cell *cell)
{
    const tarc_table *table = stats && name && key ? tarc_table_named(name) : NULL;
    for (size_t i = 0; table && row < table->row_count(stats) && i < table->column_count; i++) {
        if (table->columns[i].key && strcmp(table->columns[i].key, key) == 0) {
            *cell = table->row(stats, row).cells[i];
            return &table->columns[i];
        }
    }
    return NULL;
}

tarc_cell tarc_stats_cell(const tarc_stats *stats, const char *name, size_t row, const char *key)
{
    tarc_cell cell = {0};
    find_cell(stats, name, row, key, &cell);
    return cell;
}

double tarc_stats_number(const tarc_stats *stats, const char *name, size_t row, const char *key)
{
    tarc_cell cell;
    const tarc_column *column = find_cell(stats, name, row, key, &cell);
    if (!column || column->type == TARC_COLUMN_NAME || column->type == TARC_COLUMN_PROCESS)
        return NAN;
    bool is_real = column->type == TARC_COLUMN_SECONDS || column->type == TARC_COLUMN_SHARE;
    return is_real ? cell.real : (double)cell.count;
}
