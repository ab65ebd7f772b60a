#include "analysis/stuck/stalled.h"

#include "support/ranges.h"

static uint64_t rank_of_member(const tarc_reader *reader, const tarc_definition *group,
                               uint32_t member)
{
    const tarc_location_info *location = tarc_reader_group_member(reader, group, member);
    if (location)
        return rank_of(location);
    /* A rank that never started has no location; with one world, its place in the list tells. */
    bool listed = member < group->item_count && group->items[member] < TARC_MAX_RANKS;
    return listed && tarc_reader_summary(reader)->worlds == 1 ? group->items[member]
                                                              : TARC_NO_WORLD_RANK;
}

uint64_t tarc_world_rank_of_peer(const tarc_reader *reader, const tarc_location_info *from,
                                 tarc_id communicator, uint32_t rank)
{
    const tarc_location_info *peer = tarc_reader_peer(reader, communicator, from, rank);
    if (peer)
        return rank_of(peer);
    const tarc_definition *group = tarc_reader_comm_group(reader, communicator, 0);
    bool is_inter = tarc_reader_comm_group(reader, communicator, 1) != NULL;
    return group && !is_inter ? rank_of_member(reader, group, rank) : TARC_NO_WORLD_RANK;
}

/* Whether no member can leave it before all have entered. */
static bool synchronises(tarc_collective_op operation)
{
    switch (operation) {
    case TARC_COLLECTIVE_OP_BCAST:
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
    case TARC_COLLECTIVE_OP_SCATTER:
    case TARC_COLLECTIVE_OP_SCATTERV:
    case TARC_COLLECTIVE_OP_REDUCE:
    case TARC_COLLECTIVE_OP_SCAN:
    case TARC_COLLECTIVE_OP_EXSCAN:
        return false;
    default:
        return true;
    }
}

/* The set that a member belongs in, or NULL if it has come to the collective. */
static tarc_ranges *absence_of(survey *survey, tarc_stalled *collective, uint32_t process)
{
    const process_tail *tail = &survey->processes[process];
    uint64_t latest = 0, wanted = collective_mark(&collective->wait);
    key_map_get(&survey->collectives, (tarc_key){process, collective->wait.communicator}, &latest);
    if (latest == wanted || latest >> MARK_OPERATION_BITS > wanted >> MARK_OPERATION_BITS)
        return NULL;
    bool may_have_passed =
        !latest && tail->known_since && !synchronises(collective->wait.collective_op);
    bool may_have_started = tail->has_open_collective &&
                            (collective->call == TARC_NO_ID ||
                             region_is(&survey->regions, collective->call, TARC_REGION_REQUESTS));
    return may_have_passed || may_have_started ? &collective->unseen : &collective->missing;
}

static tarc_status find_absent(survey *survey, stalled *collective, int side)
{
    const tarc_reader *reader = survey->analysis->reader;
    tarc_stalled *shown = &collective->shown;
    const tarc_definition *group = tarc_reader_comm_group(reader, shown->wait.communicator, side);
    for (uint32_t i = 0; group && i < group->item_count; i++) {
        const tarc_place *member = member_of(survey->analysis, group, i);
        tarc_ranges *set = member ? absence_of(survey, shown, member->process) : &shown->missing;
        uint64_t rank = rank_of_member(reader, group, i);
        NEED(!set || rank == TARC_NO_WORLD_RANK || ranges_add(set, rank, rank));
        if (set == &shown->missing && member)
            NEED(ARRAY_PUSH(collective->missing_processes, member->process));
    }
    return TARC_OK;
}

static tarc_status note_waiter(survey *survey, const tarc_thread *thread, const wait_for *wait)
{
    map_entry *index = key_map_insert(&survey->stalled_indices, collective_key(wait));
    NEED(index);
    if (index->number == 0) {
        stalled first = {.shown = {.wait = *wait, .call = thread->call}};
        tarc_stalled *made = arena_copy(&survey->memory, &first, sizeof first);
        NEED(made && ARRAY_PUSH(survey->result.collectives, made));
        index->number = survey->result.collectives.count;
    }
    uint64_t rank = rank_of(thread->place->info);
    NEED(ranges_add(&survey->result.collectives.at[index->number - 1]->waiting, rank, rank));
    return TARC_OK;
}

tarc_status find_stalled(survey *survey)
{
    for (size_t i = 0; i < survey->result.threads.count; i++) {
        const tarc_thread *thread = survey->result.threads.at[i];
        for (size_t n = 0; n < thread->waits.count; n++)
            if (thread->waits.at[n].reason == TARC_WAIT_REASON_COLLECTIVE)
                TRY(note_waiter(survey, thread, &thread->waits.at[n]));
    }
    for (size_t i = 0; i < survey->result.collectives.count; i++) {
        tarc_stalled *collective = survey->result.collectives.at[i];
        for (int side = 0; side < 2; side++)
            TRY(find_absent(survey, (stalled *)collective, side));
        ranges_tidy(&collective->waiting);
        ranges_tidy(&collective->missing);
        ranges_tidy(&collective->unseen);
    }
    return TARC_OK;
}

void stalled_free(stalled *collective)
{
    free(collective->shown.waiting.at);
    free(collective->shown.missing.at);
    free(collective->shown.unseen.at);
    free(collective->missing_processes.at);
}
