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

static double ratio_if_known(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static double per_second(const tarc_stats *all, double amount, double ticks)
{
    return ratio_if_known(amount, seconds(all, ticks).real);
}

static tarc_cell time_of(const tarc_stats *all, peak peak)
{
    return peak.place ? moment(all, peak.time) : (tarc_cell){.real = NAN};
}

static tarc_cell process_of(const tarc_stats *all, peak peak)
{
    return process(all, peak.place ? peak.place->process : UINT32_MAX);
}

/* The longest of something: how long, when and where. */
#define LONGEST_COLUMNS                                                                            \
    {TARC_COLUMN_SECONDS, "longest", "longest_seconds", NULL},                                     \
        {TARC_COLUMN_SECONDS, "at", "longest_at_seconds", NULL},                                   \
        {TARC_COLUMN_PROCESS, NULL, "longest_rank", "longest_world"},                              \
    {                                                                                              \
        TARC_COLUMN_PLACE, NULL, "longest_location", NULL                                          \
    }

#define LONGEST_CELLS(all, peak)                                                                   \
    seconds(all, (peak).value), time_of(all, peak), process_of(all, peak),                         \
    {                                                                                              \
        .place = (peak).place                                                                      \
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
    {TARC_COLUMN_SHARE, "load balance", "load_balance", NULL},
    {TARC_COLUMN_SHARE, "communication efficiency", "communication_efficiency", NULL},
    {TARC_COLUMN_SHARE, "parallel efficiency", "parallel_efficiency", NULL},
    {TARC_COLUMN_COUNT, NULL, "given_up", NULL},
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
        {.real = all->efficiency.load_balance},
        {.real = all->efficiency.communication},
        {.real = all->efficiency.load_balance * all->efficiency.communication},
        {.count = all->given_up},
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
    LONGEST_COLUMNS,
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
        LONGEST_CELLS(all, total->longest),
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

static const tarc_column thread_columns[] = {
    {TARC_COLUMN_PROCESS, "rank", "rank", "world"},
    {TARC_COLUMN_COUNT, "location", "location", NULL},
    {TARC_COLUMN_SECONDS, "thread time", "thread_seconds", NULL},
    {TARC_COLUMN_SECONDS, "busy", "busy_seconds", NULL},
    {TARC_COLUMN_SECONDS, "in MPI", "mpi_seconds", NULL},
    {TARC_COLUMN_SECONDS, "idle", "idle_seconds", NULL},
    {TARC_COLUMN_SHARE, "busy share", NULL, NULL},
    {TARC_COLUMN_NAME, "thread", "name", NULL},
};

static size_t thread_count(const tarc_stats *all)
{
    return all->threads.count;
}

static tarc_row thread_row(const tarc_stats *all, size_t index)
{
    const thread_total *total = &all->threads.at[index];
    uint64_t location = total->place->info->id;
    return (tarc_row){{
        process(all, total->place->process),
        {.count = location},
        seconds(all, total->ticks),
        seconds(all, total->busy_ticks),
        seconds(all, total->mpi_ticks),
        seconds(all, total->idle_ticks),
        {.real = ratio(total->busy_ticks, total->ticks)},
        {.name = tarc_reader_name(all->analysis->reader, TARC_SPACE_LOCATION, location)},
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

static const tarc_column path_columns[] = {
    {TARC_COLUMN_PATH, NULL, "path", NULL},
    {TARC_COLUMN_SHARE, "share", NULL, NULL},
    {TARC_COLUMN_SECONDS, "exclusive", "exclusive_seconds", NULL},
    {TARC_COLUMN_SECONDS, "inclusive", "inclusive_seconds", NULL},
    {TARC_COLUMN_COUNT, "calls", "calls", NULL},
    {TARC_COLUMN_COUNT, "samples", "samples", NULL},
    {TARC_COLUMN_NAME, NULL, "file", NULL},
    {TARC_COLUMN_COUNT, NULL, "line", NULL},
    {TARC_COLUMN_PATH, "path", NULL, NULL},
};

static size_t path_count(const tarc_stats *all)
{
    return all->paths.all.count;
}

static tarc_row path_row(const tarc_stats *all, size_t index)
{
    const call_path *path = all->paths.all.at[index];
    return (tarc_row){{
        {.path = &path->shown},
        {.real = ratio(path->exclusive_ticks, all->costs.ticks)},
        seconds(all, path->exclusive_ticks),
        seconds(all, path->inclusive_ticks),
        {.count = path->calls},
        {.count = path->samples},
        {.name = path->file},
        {.count = path->line},
        {.path = &path->shown},
    }};
}

static const tarc_column task_columns[] = {
    {TARC_COLUMN_NAME, NULL, "task", NULL},
    {TARC_COLUMN_COUNT, "tasks", "tasks", NULL},
    {TARC_COLUMN_SECONDS, "running", "running_seconds", NULL},
    {TARC_COLUMN_SECONDS, "mean", "mean_seconds", NULL},
    LONGEST_COLUMNS,
    {TARC_COLUMN_SECONDS, "mean delay", "mean_delay_seconds", NULL},
    {TARC_COLUMN_SECONDS, "max delay", "max_delay_seconds", NULL},
    {TARC_COLUMN_COUNT, "turns", "turns", NULL},
    {TARC_COLUMN_COUNT, "moves", "moves", NULL},
    {TARC_COLUMN_NAME, "task", NULL, NULL},
};

static size_t task_count(const tarc_stats *all)
{
    return all->tasks.rows.count;
}

static tarc_row task_row(const tarc_stats *all, size_t index)
{
    const task_total *total = &all->tasks.rows.at[index];
    return (tarc_row){{
        {.name = total->name},
        {.count = total->tasks},
        seconds(all, total->running_ticks),
        seconds(all, ratio_if_known(total->running_ticks, (double)total->tasks)),
        LONGEST_CELLS(all, total->longest),
        seconds(all, ratio_if_known(total->delay_ticks, (double)total->delays)),
        seconds(all, total->delays ? total->longest_delay : NAN),
        {.count = total->turns},
        {.count = total->moves},
        {.name = total->name},
    }};
}

static const tarc_column counter_columns[] = {
    {TARC_COLUMN_NAME, NULL, "counter", NULL},
    {TARC_COLUMN_COUNT, "samples", "samples", NULL},
    {TARC_COLUMN_REAL, "min", "min", NULL},
    {TARC_COLUMN_SECONDS, NULL, "min_at_seconds", NULL},
    {TARC_COLUMN_PROCESS, NULL, "min_rank", "min_world"},
    {TARC_COLUMN_PLACE, NULL, "min_location", NULL},
    {TARC_COLUMN_REAL, "mean", "mean", NULL},
    {TARC_COLUMN_REAL, "max", "max", NULL},
    {TARC_COLUMN_SECONDS, "at", "max_at_seconds", NULL},
    {TARC_COLUMN_PROCESS, NULL, "max_rank", "max_world"},
    {TARC_COLUMN_PLACE, "on", "max_location", NULL},
    {TARC_COLUMN_FLAG, NULL, "accumulates", NULL},
    {TARC_COLUMN_REAL, NULL, "increase", NULL},
    {TARC_COLUMN_REAL, "a second", "rate", NULL},
    {TARC_COLUMN_REAL, NULL, "max_rate", NULL},
    {TARC_COLUMN_SECONDS, NULL, "max_rate_at_seconds", NULL},
    {TARC_COLUMN_NAME, "unit", "unit", NULL},
    {TARC_COLUMN_NAME, "counter", NULL, NULL},
};

static size_t counter_count(const tarc_stats *all)
{
    return all->counters.rows.count;
}

static tarc_row counter_row(const tarc_stats *all, size_t index)
{
    const counter *counter = &all->counters.rows.at[index];
    return (tarc_row){{
        {.name = counter->name},
        {.count = counter->samples},
        {.real = -counter->least.value},
        time_of(all, counter->least),
        process_of(all, counter->least),
        {.place = counter->least.place},
        {.real = counter->sum / (double)counter->samples},
        {.real = counter->most.value},
        time_of(all, counter->most),
        process_of(all, counter->most),
        {.place = counter->most.place},
        {.count = counter->accumulates},
        {.real = counter->accumulates ? counter->increase : NAN},
        {.real = per_second(all, counter->increase, counter->ticks)},
        {.real = per_second(all, counter->steepest.value, counter->steepest.place != NULL)},
        time_of(all, counter->steepest),
        {.name = *counter->unit ? counter->unit : NULL},
        {.name = counter->name},
    }};
}

static const tarc_column file_columns[] = {
    {TARC_COLUMN_NAME, NULL, "file", NULL},
    {TARC_COLUMN_SECONDS, "time", "seconds", NULL},
    {TARC_COLUMN_COUNT, "opens", "opens", NULL},
    {TARC_COLUMN_COUNT, "operations", "operations", NULL},
    {TARC_COLUMN_COUNT, NULL, "reads", NULL},
    {TARC_COLUMN_BYTES, "read", "read_bytes", NULL},
    {TARC_COLUMN_SECONDS, NULL, "read_seconds", NULL},
    {TARC_COLUMN_COUNT, NULL, "writes", NULL},
    {TARC_COLUMN_BYTES, "written", "written_bytes", NULL},
    {TARC_COLUMN_SECONDS, NULL, "write_seconds", NULL},
    {TARC_COLUMN_BANDWIDTH, "bandwidth", "bytes_per_second", NULL},
    LONGEST_COLUMNS,
    {TARC_COLUMN_NAME, "through", "interface", NULL},
    {TARC_COLUMN_NAME, "file", NULL, NULL},
};

static size_t file_count(const tarc_stats *all)
{
    return all->files.rows.count;
}

static tarc_row file_row(const tarc_stats *all, size_t index)
{
    const file_use *use = &all->files.rows.at[index];
    return (tarc_row){{
        {.name = use->file},
        seconds(all, use->ticks),
        {.count = use->opens},
        {.count = use->operations},
        {.count = use->reads},
        {.count = use->read_bytes},
        seconds(all, use->read_ticks),
        {.count = use->writes},
        {.count = use->written_bytes},
        seconds(all, use->write_ticks),
        {.real = per_second(all, (double)use->read_bytes + (double)use->written_bytes, use->ticks)},
        LONGEST_CELLS(all, use->longest),
        {.name = use->interface},
        {.name = use->file},
    }};
}

#define COLUMNS(columns) columns, sizeof(columns) / sizeof *(columns)

static const tarc_table tables[] = {
    {"summary", COLUMNS(summary_columns), just_one, summary_row},
    {"regions", COLUMNS(region_columns), region_count, region_row},
    {"spread", COLUMNS(spread_columns), cost_count, spread_row},
    {"paths", COLUMNS(path_columns), path_count, path_row},
    {"tasks", COLUMNS(task_columns), task_count, task_row},
    {"counters", COLUMNS(counter_columns), counter_count, counter_row},
    {"io", COLUMNS(file_columns), file_count, file_row},
    {"ranks", COLUMNS(rank_columns), rank_count, rank_row},
    {"waits", COLUMNS(wait_columns), delay_count, wait_row},
    {"traffic", COLUMNS(traffic_columns), route_count, traffic_row},
    {"sizes", COLUMNS(size_columns), size_count, size_row},
    {"sites", COLUMNS(site_columns), site_count, site_row},
    {"threads", COLUMNS(thread_columns), thread_count, thread_row},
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
    tarc_cell cell = {0};
    const tarc_column *column = find_cell(stats, name, row, key, &cell);
    switch (column ? column->type : TARC_COLUMN_NAME) {
    case TARC_COLUMN_FLAG:
    case TARC_COLUMN_COUNT:
    case TARC_COLUMN_BYTES:
        return (double)cell.count;
    case TARC_COLUMN_SECONDS:
    case TARC_COLUMN_SHARE:
    case TARC_COLUMN_REAL:
    case TARC_COLUMN_BANDWIDTH:
        return cell.real;
    default:
        return NAN;
    }
}
