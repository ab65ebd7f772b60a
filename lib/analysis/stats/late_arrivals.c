#include "analysis/stats/late_arrivals.h"

typedef enum pattern { ALL_FOR_ALL, ALL_FOR_ROOT, ROOT_FOR_ALL } pattern;

static pattern pattern_of(uint32_t operation)
{
    switch (operation) {
    case TARC_COLLECTIVE_OP_BCAST:
    case TARC_COLLECTIVE_OP_SCATTER:
    case TARC_COLLECTIVE_OP_SCATTERV:
        return ALL_FOR_ROOT;
    case TARC_COLLECTIVE_OP_REDUCE:
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
        return ROOT_FOR_ALL;
    default:
        return ALL_FOR_ALL;
    }
}

static int by_beginning(const void *left, const void *right)
{
    const arrival *a = left, *b = right;
    ORDER(a->begin, b->begin);
    ORDER(b->end.place->index, a->end.place->index);
    return 0;
}

/* Whoever came after a member had left cannot have held it up. */
static const arrival *last_to_come_by(const meeting *meeting, uint64_t time)
{
    size_t low = 0, high = meeting->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (meeting->at[middle].begin <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &meeting->at[low - 1] : NULL;
}

/* Between two groups, only one of them knows the root by its rank. */
static const arrival *arrival_of_root(const tarc_analysis *analysis, const meeting *meeting)
{
    const tarc_place *root = NULL;
    for (const arrival *at = meeting->at; !root && at < meeting->at + meeting->count; at++)
        root = peer_of(analysis, at->end.place, at->what.communicator, at->what.root);
    for (const arrival *at = meeting->at; root && at < meeting->at + meeting->count; at++)
        if (at->end.place->process == root->process)
            return at;
    return NULL;
}

/* Whether nobody can leave before all have come. */
static bool holds_everyone(const tarc_reader *reader, const tarc_mpi_collective_end_fields *what)
{
    bool reduces = what->collective_op == TARC_COLLECTIVE_OP_ALLREDUCE && what->size_received > 0;
    return !tarc_reader_comm_group(reader, what->communicator, 1) &&
           (reduces || what->collective_op == TARC_COLLECTIVE_OP_BARRIER);
}

static bool can_be_judged(const tarc_analysis *analysis, const meeting *meeting)
{
    for (size_t i = 1; i < meeting->count; i++)
        if (meeting->at[i].what.collective_op != meeting->at->what.collective_op)
            return false;
    /* The member that came last may be one whose collectives cannot be told apart. */
    return meeting->is_whole || !analysis->tails.some_pair_nothing;
}

tarc_status find_late_arrivals(late_partners *partners, meeting *meeting)
{
    waits *waits = partners->waits;
    const tarc_analysis *analysis = waits->blame.analysis;
    bool is_judged = can_be_judged(analysis, meeting), left_early = false;
    SORT(*meeting, by_beginning);
    const arrival *first = meeting->at, *last = first + meeting->count - 1;
    pattern pattern = pattern_of(first->what.collective_op);
    const arrival *root = pattern == ALL_FOR_ALL ? NULL : arrival_of_root(analysis, meeting);
    for (const arrival *member = first; member <= last; member++) {
        const arrival *awaited = pattern == ALL_FOR_ROOT ? root
                                 : pattern == ALL_FOR_ALL || member == root
                                     ? last_to_come_by(meeting, member->end.time)
                                     : NULL;
        if (!is_judged || (awaited && awaited->begin > member->end.time))
            awaited = NULL;
        left_early |= member->end.time < last->begin;
        if (is_of_request(member))
            TRY(late_partners_add_arrival(partners, member, awaited));
        else if (awaited)
            TRY(waits_add(waits,
                          &(tarc_wait){TARC_LATE_ARRIVAL, member->end.call, member->end.place,
                                       awaited->end.place, member->begin, awaited->begin}));
    }
    waits->clock_conflicts +=
        is_judged && left_early && holds_everyone(analysis->reader, &first->what);
    return TARC_OK;
}
