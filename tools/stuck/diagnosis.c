#include "diagnosis.h"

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
static ranges *absence_of(const survey *survey, collective *collective, uint32_t process)
{
    const process_tail *tail = &survey->processes[process];
    const map_entry *entry =
        key_map_find(&survey->collectives, (tarc_key){process, collective->wait.communicator});
    uint64_t latest = entry ? entry->number : 0, wanted = collective_mark(&collective->wait);
    if (latest == wanted || latest >> MARK_OPERATION_BITS > wanted >> MARK_OPERATION_BITS)
        return NULL;
    bool may_have_passed =
        !latest && tail->known_since && !synchronises(collective->wait.collective_op);
    bool may_have_started =
        tail->has_open_collective && !blocking_call_name(survey->reader, collective->call);
    return may_have_passed || may_have_started ? &collective->unseen : &collective->missing;
}

static void find_absent(const survey *survey, collective *collective, const tarc_definition *group)
{
    for (uint32_t member = 0; group && member < group->item_count; member++) {
        const tarc_location_info *location =
            tarc_reader_group_member(survey->reader, group, member);
        uint32_t process = location ? survey->topology->places[location->index].process : 0;
        ranges *set = location ? absence_of(survey, collective, process) : &collective->missing;
        uint64_t rank = rank_of_member(survey->reader, group, member);
        if (set && rank != UNKNOWN_RANK)
            ranges_add(set, rank, rank);
        if (set == &collective->missing && location)
            APPEND(collective->missing_processes, process);
    }
}

static void note_waiter(diagnosis *diagnosis, const thread *thread, const wait_for *wait)
{
    map_entry *index = map_insert(&diagnosis->collective_indices, collective_key(wait));
    if (index->number == 0) {
        APPEND(diagnosis->collectives, (collective){.wait = *wait, .call = thread->call});
        index->number = diagnosis->collectives.count;
    }
    uint64_t rank = rank_of(thread->place->info);
    ranges_add(&diagnosis->collectives.at[index->number - 1].waiting, rank, rank);
}

static void find_collectives(diagnosis *diagnosis)
{
    const survey *survey = &diagnosis->survey;
    for (size_t i = 0; i < survey->threads.count; i++) {
        const thread *thread = &survey->threads.at[i];
        for (size_t n = 0; n < thread->waits.count; n++)
            if (thread->waits.at[n].reason == TARC_WAIT_REASON_COLLECTIVE)
                note_waiter(diagnosis, thread, &thread->waits.at[n]);
    }
    for (size_t i = 0; i < diagnosis->collectives.count; i++) {
        collective *collective = &diagnosis->collectives.at[i];
        for (int side = 0; side < 2; side++)
            find_absent(
                survey, collective,
                tarc_reader_comm_group(survey->reader, collective->wait.communicator, side));
        ranges_tidy(&collective->waiting);
        ranges_tidy(&collective->missing);
        ranges_tidy(&collective->unseen);
    }
}

static void find_absent_ranks(diagnosis *diagnosis)
{
    const tarc_reader *reader = diagnosis->survey.reader;
    ranges located = {0}, started = {0}, expected = {0};
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        ranges_add(&located, rank_of(location), rank_of(location));
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++) {
        uint64_t rank = rank_number(process->world, process->rank);
        ranges_add(&started, rank, rank);
        if (!process->closed)
            ranges_add(&diagnosis->silent, rank, rank);
    }
    const tarc_world_info *world;
    for (uint32_t i = 0; (world = tarc_reader_world(reader, i)); i++)
        if (world->present < world->size)
            ranges_add(&expected, rank_number(i, 0), rank_number(i, world->size - 1));
    ranges_remove(&diagnosis->silent, &located);
    ranges_remove(&expected, &started);
    diagnosis->never_started = expected;
    free(located.at);
    free(started.at);
}

diagnosis *diagnose(tarc_reader *reader)
{
    diagnosis *result = allocate(1, sizeof *result);
    if (survey_take(&result->survey, reader) != TARC_OK) {
        diagnosis_free(result);
        return NULL;
    }
    find_collectives(result);
    find_cycles(result);
    find_absent_ranks(result);
    return result;
}

void diagnosis_free(diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->collectives.count; i++) {
        collective *collective = &diagnosis->collectives.at[i];
        free(collective->waiting.at);
        free(collective->missing.at);
        free(collective->unseen.at);
        free(collective->missing_processes.at);
    }
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        free(diagnosis->cycles.at[i].ranks.at);
    free(diagnosis->collectives.at);
    free(diagnosis->cycles.at);
    free(diagnosis->never_started.at);
    free(diagnosis->silent.at);
    key_map_free(&diagnosis->collective_indices);
    survey_free(&diagnosis->survey);
    free(diagnosis);
}
