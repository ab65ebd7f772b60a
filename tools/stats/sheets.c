/* Each table is its columns and a function that fills them in the same order. */
#include "sheets.h"

#include "common/input.h"

#define SHEET(name, columns, count, row)                                                           \
    {                                                                                              \
        name, columns, sizeof(columns) / sizeof *(columns), count, row                             \
    }

double as_seconds(const statistics *statistics, double ticks)
{
    uint64_t rate = statistics->summary->ticks_per_second;
    return ticks / (double)(rate ? rate : 1);
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static const column summary_columns[] = {
    {NAME_COLUMN, "state", "state", NULL},
    {FLAG_COLUMN, NULL, "complete", NULL},
    {COUNT_COLUMN, "events", "events", NULL},
    {COUNT_COLUMN, "ranks", "ranks", NULL},
    {TIME_COLUMN, "length", "seconds", NULL},
    {TIME_COLUMN, "thread time", "thread_seconds", NULL},
    {TIME_COLUMN, "in no region", "outside_seconds", NULL},
    {TIME_COLUMN, "in MPI", "mpi_seconds", NULL},
    {TIME_COLUMN, "late senders", "late_sender_seconds", NULL},
    {TIME_COLUMN, "late receivers", "late_receiver_seconds", NULL},
    {TIME_COLUMN, "late arrivals", "late_arrival_seconds", NULL},
    {COUNT_COLUMN, "messages", "messages", NULL},
    {BYTES_COLUMN, "bytes", "bytes", NULL},
    {COUNT_COLUMN, "unmatched sends", "unmatched_sends", NULL},
    {COUNT_COLUMN, "unmatched receives", "unmatched_receives", NULL},
    {COUNT_COLUMN, "clock conflicts", "clock_conflicts", NULL},
};

static size_t just_one(const statistics *all)
{
    (void)all;
    return 1;
}

static row summary_row(const statistics *all, size_t index)
{
    (void)index;
    return (row){{
        {.name = archive_state(all->reader)},
        {.count = archive_is_whole(all->reader)},
        {.count = all->summary->events},
        {.count = all->ranks.count},
        {.real = (double)(all->summary->last_time - all->summary->first_time)},
        {.real = all->profile.ticks},
        {.real = all->profile.outside_ticks},
        {.real = mpi_ticks(all)},
        {.real = all->waits.ticks[LATE_SENDER]},
        {.real = all->waits.ticks[LATE_RECEIVER]},
        {.real = all->waits.ticks[LATE_ARRIVAL]},
        {.count = all->traffic.total.messages},
        {.count = all->traffic.total.bytes},
        {.count = all->traffic.unmatched_sends},
        {.count = all->traffic.unmatched_receives},
        {.count = all->waits.clock_conflicts},
    }};
}

/* For people the name comes last, where a long one disturbs nothing. */
static const column region_columns[] = {
    {NAME_COLUMN, NULL, "region", NULL},
    {FLAG_COLUMN, NULL, "mpi", NULL},
    {SHARE_COLUMN, "share", NULL, NULL},
    {TIME_COLUMN, "exclusive", "exclusive_seconds", NULL},
    {TIME_COLUMN, "inclusive", "inclusive_seconds", NULL},
    {COUNT_COLUMN, "calls", "calls", NULL},
    {TIME_COLUMN, "min", "min_seconds", NULL},
    {TIME_COLUMN, "mean", "mean_seconds", NULL},
    {TIME_COLUMN, "max", "max_seconds", NULL},
    {RANK_COLUMN, "on rank", "max_rank", "max_world"},
    {TIME_COLUMN, NULL, "waited_seconds", NULL},
    {NAME_COLUMN, "region", NULL, NULL},
};

static size_t region_count(const statistics *all)
{
    return all->regions.count;
}

static row region_row(const statistics *all, size_t index)
{
    const region *region = all->regions.at[index];
    return (row){{
        {.name = region->name},
        {.count = region->is_mpi},
        {.real = ratio(region->exclusive_ticks, all->profile.ticks)},
        {.real = region->exclusive_ticks},
        {.real = region->inclusive_ticks},
        {.count = region->calls},
        {.real = region->least_ticks},
        {.real = ratio(region->exclusive_ticks, (double)all->profile.ranks_with_calls)},
        {.real = region->most_ticks},
        {.rank = region->slowest},
        {.real = region->waited_ticks},
        {.name = region->name},
    }};
}

static const column spread_columns[] = {
    {NAME_COLUMN, NULL, "region", NULL},
    {RANK_COLUMN, "rank", "rank", "world"},
    {TIME_COLUMN, "exclusive", "exclusive_seconds", NULL},
    {TIME_COLUMN, "inclusive", "inclusive_seconds", NULL},
    {COUNT_COLUMN, "calls", "calls", NULL},
    {NAME_COLUMN, "region", NULL, NULL},
};

static size_t cost_count(const statistics *all)
{
    return all->profile.costs.count;
}

static row spread_row(const statistics *all, size_t index)
{
    const cost *cost = &all->profile.costs.at[index];
    return (row){{
        {.name = cost->region->name},
        {.rank = cost->rank},
        {.real = (double)cost->exclusive_ticks},
        {.real = (double)cost->inclusive_ticks},
        {.count = cost->calls},
        {.name = cost->region->name},
    }};
}

static const column rank_columns[] = {
    {RANK_COLUMN, "rank", "rank", "world"},
    {TIME_COLUMN, "thread time", "thread_seconds", NULL},
    {TIME_COLUMN, "in MPI", "mpi_seconds", NULL},
    {TIME_COLUMN, "waited", NULL, NULL},
    {TIME_COLUMN, NULL, "late_sender_seconds", NULL},
    {TIME_COLUMN, NULL, "late_receiver_seconds", NULL},
    {TIME_COLUMN, NULL, "late_arrival_seconds", NULL},
    {TIME_COLUMN, "caused waits", "caused_seconds", NULL},
    {COUNT_COLUMN, NULL, "sent_messages", NULL},
    {BYTES_COLUMN, "sent", "sent_bytes", NULL},
    {COUNT_COLUMN, NULL, "received_messages", NULL},
    {BYTES_COLUMN, "received", "received_bytes", NULL},
};

static size_t rank_count(const statistics *all)
{
    return all->ranks.count;
}

static row rank_row(const statistics *all, size_t index)
{
    const rank *rank = &all->ranks.at[index];
    return (row){{
        {.rank = rank},
        {.real = rank->ticks},
        {.real = rank->mpi_ticks},
        {.real = total_wait(rank->waited_ticks)},
        {.real = rank->waited_ticks[LATE_SENDER]},
        {.real = rank->waited_ticks[LATE_RECEIVER]},
        {.real = rank->waited_ticks[LATE_ARRIVAL]},
        {.real = rank->caused_ticks},
        {.count = rank->sent.messages},
        {.count = rank->sent.bytes},
        {.count = rank->received.messages},
        {.count = rank->received.bytes},
    }};
}

static const column wait_columns[] = {
    {TIME_COLUMN, "waited", "seconds", NULL},
    {COUNT_COLUMN, "times", "count", NULL},
    {RANK_COLUMN, "for rank", "late_rank", "late_world"},
    {NAME_COLUMN, NULL, "cause", NULL},
    {NAME_COLUMN, "cause", NULL, NULL},
    {NAME_COLUMN, "in", "region", NULL},
};

static size_t delay_count(const statistics *all)
{
    return all->waits.delays.count;
}

static row wait_row(const statistics *all, size_t index)
{
    static const char *const keys[] = {"late_sender", "late_receiver", "late_arrival"};
    static const char *const words[] = {"late sender", "late receiver", "late arrival"};
    const delay *delay = &all->waits.delays.at[index];
    return (row){{
        {.real = delay->ticks},
        {.count = delay->count},
        {.rank = delay->culprit},
        {.name = keys[delay->kind]},
        {.name = words[delay->kind]},
        {.name = delay->call ? delay->call->name : NULL},
    }};
}

static const column traffic_columns[] = {
    {RANK_COLUMN, "from", "from_rank", "from_world"},
    {RANK_COLUMN, "to", "to_rank", "to_world"},
    {COUNT_COLUMN, "messages", "messages", NULL},
    {BYTES_COLUMN, "bytes", "bytes", NULL},
};

static size_t route_count(const statistics *all)
{
    return all->traffic.routes.count;
}

static row traffic_row(const statistics *all, size_t index)
{
    const route *route = &all->traffic.routes.at[index];
    return (row){{
        {.rank = route->sender},
        {.rank = route->receiver},
        {.count = route->volume.messages},
        {.count = route->volume.bytes},
    }};
}

static const column size_columns[] = {
    {BYTES_COLUMN, "at least", "min_bytes", NULL}, {BYTES_COLUMN, NULL, "max_bytes", NULL},
    {BYTES_COLUMN, "below", NULL, NULL},           {COUNT_COLUMN, "messages", "messages", NULL},
    {SHARE_COLUMN, "share", NULL, NULL},           {BYTES_COLUMN, "bytes", "bytes", NULL},
};

static size_t size_count(const statistics *all)
{
    size_t count = 0;
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        count += all->traffic.sizes[i].messages > 0;
    return count;
}

static row size_row(const statistics *all, size_t index)
{
    size_t bits = 0;
    while (all->traffic.sizes[bits].messages == 0 || index-- > 0)
        bits++;
    volume volume = all->traffic.sizes[bits];
    uint64_t most = bits ? UINT64_MAX >> (64 - bits) : 0;
    return (row){{
        {.count = most - most / 2},
        {.count = most},
        {.count = most < UINT64_MAX ? most + 1 : most},
        {.count = volume.messages},
        {.real = ratio((double)volume.messages, (double)all->traffic.total.messages)},
        {.count = volume.bytes},
    }};
}

const sheet summary_sheet = SHEET("summary", summary_columns, just_one, summary_row);
const sheet regions_sheet = SHEET("regions", region_columns, region_count, region_row);
const sheet spread_sheet = SHEET("spread", spread_columns, cost_count, spread_row);
const sheet ranks_sheet = SHEET("ranks", rank_columns, rank_count, rank_row);
const sheet waits_sheet = SHEET("waits", wait_columns, delay_count, wait_row);
const sheet traffic_sheet = SHEET("traffic", traffic_columns, route_count, traffic_row);
const sheet sizes_sheet = SHEET("sizes", size_columns, size_count, size_row);

const sheet *const all_sheets[] = {&summary_sheet, &regions_sheet, &spread_sheet, &ranks_sheet,
                                   &waits_sheet,   &traffic_sheet, &sizes_sheet,  NULL};
