#include "analysis/stuck/cycles.h"
#include "support/ranges.h"

static tarc_status find_absent_ranks(const tarc_reader *reader, tarc_diagnosis *result,
                                     tarc_ranges *located, tarc_ranges *started)
{
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        NEED(ranges_add(located, rank_of(location), rank_of(location)));
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++) {
        uint64_t rank = TARC_WORLD_RANK(process->world, process->rank);
        NEED(ranges_add(started, rank, rank));
        NEED(process->closed || ranges_add(&result->silent, rank, rank));
    }
    const tarc_world_info *world;
    for (uint32_t i = 0; (world = tarc_reader_world(reader, i)); i++)
        if (world->present < world->size)
            NEED(ranges_add(&result->never_started, TARC_WORLD_RANK(i, 0),
                            TARC_WORLD_RANK(i, world->size - 1)));
    NEED(ranges_remove(&result->silent, located) && ranges_remove(&result->never_started, started));
    return TARC_OK;
}

static tarc_status diagnose(survey *self)
{
    TRY(survey_take(self));
    TRY(find_stalled(self));
    TRY(find_cycles(self));
    NEED(!self->regions.failed);
    self->result.finished = self->analysis->summary->complete && !self->closed_by_copy;
    tarc_ranges located = {0}, started = {0};
    tarc_status status =
        find_absent_ranks(self->analysis->reader, &self->result, &located, &started);
    free(located.at);
    free(started.at);
    return status;
}

tarc_status tarc_diagnose(const tarc_analysis *analysis, tarc_diagnosis **diagnosis)
{
    *diagnosis = NULL;
    TRY(require_analysis(analysis));
    survey *self = calloc(1, sizeof *self);
    NEED(self);
    self->analysis = analysis;
    tarc_status status = diagnose(self);
    if (status == TARC_OK)
        *diagnosis = &self->result;
    else
        tarc_diagnosis_free(&self->result);
    return status;
}

void tarc_diagnosis_free(tarc_diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    for (size_t i = 0; i < diagnosis->threads.count; i++) {
        free(diagnosis->threads.at[i]->stack.at);
        free(diagnosis->threads.at[i]->waits.at);
    }
    for (size_t i = 0; i < diagnosis->collectives.count; i++)
        stalled_free((stalled *)diagnosis->collectives.at[i]);
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        free(diagnosis->cycles.at[i]->ranks.at);
    free(diagnosis->threads.at);
    free(diagnosis->collectives.at);
    free(diagnosis->cycles.at);
    free(diagnosis->never_started.at);
    free(diagnosis->silent.at);
    survey *self = (survey *)diagnosis;
    key_map_free(&self->sent);
    key_map_free(&self->received);
    key_map_free(&self->collectives);
    key_map_free(&self->stalled_indices);
    regions_free(&self->regions);
    arena_free(&self->memory);
    free(self->processes);
    free(self);
}
