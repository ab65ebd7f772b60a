#include "analysis/topology.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static int by_process(const tarc_location_info *a, const tarc_location_info *b)
{
    ORDER(a->world, b->world);
    ORDER(a->rank, b->rank);
    ORDER(a->process, b->process);
    return 0;
}

static int by_slot(const void *left, const void *right, void *places)
{
    const tarc_place *a = (tarc_place *)places + *(const uint64_t *)left;
    const tarc_place *b = (tarc_place *)places + *(const uint64_t *)right;
    ORDER(by_process(a->info, b->info), 0);
    ORDER(a->index, b->index);
    return 0;
}

static tarc_status choose_times(tarc_analysis *self)
{
    const tarc_filter *filter = self->options.filter;
    const tarc_summary *summary = self->summary;
    self->times = self->options.times ? *self->options.times : (tarc_range){0, UINT64_MAX};
    self->is_filtered = self->options.times;
    if (self->times.first > self->times.last)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the chosen times end before they begin");
    if (self->is_filtered || !filter || !(filter->from.is_given || filter->to.is_given))
        return TARC_OK;
    tarc_range times = self->times = tarc_filter_times(filter, summary);
    self->is_filtered = true;
    if (times.first <= times.last && times.first <= summary->last_time &&
        times.last >= summary->first_time)
        return TARC_OK;
    return tarc_set_error(
        TARC_ERROR_ARGUMENT, 0, "'from' and 'to' leave nothing of a run that lasts %.6g s",
        (double)(summary->last_time - summary->first_time) / (double)summary->ticks_per_second);
}

static tarc_status choose_locations(tarc_analysis *self, const uint64_t *ids, size_t count)
{
    self->is_filtered = true;
    NEED(self->left_out = malloc(self->place_count + 1));
    memset(self->left_out, true, self->place_count);
    for (size_t i = 0; i < count; i++) {
        const tarc_location_info *info = tarc_reader_find_location(self->reader, ids[i]);
        if (!info)
            return tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "there is no location %" PRIu64, ids[i]);
        self->left_out[info->index] = false;
    }
    return TARC_OK;
}

static tarc_status take_selection(tarc_analysis *self)
{
    const tarc_analysis_options *wanted = &self->options;
    TRY(choose_times(self));
    if (wanted->locations)
        return choose_locations(self, wanted->locations, wanted->location_count);
    if (!wanted->filter)
        return TARC_OK;
    size_t count;
    uint64_t *ids = calloc(self->place_count + 1, sizeof *ids);
    NEED(ids);
    tarc_status status = tarc_filter_locations(wanted->filter, self->reader, ids, &count);
    if (status == TARC_OK && count < self->place_count)
        status = count > 0
                     ? choose_locations(self, ids, count)
                     : tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                      "no location fits all of 'location', 'rank' and 'world'");
    free(ids);
    return status;
}

static tarc_status lay_out(tarc_analysis *self)
{
    self->place_count = self->summary->locations;
    self->places = calloc(self->place_count + 1, sizeof *self->places);
    self->ids = calloc(self->place_count + 1, sizeof *self->ids);
    NEED(self->places && self->ids);
    for (uint32_t i = 0; i < self->place_count; i++) {
        self->places[i] = (tarc_place){.info = tarc_reader_location(self->reader, i), .index = i};
        self->ids[i] = i;
    }
    qsort_r(self->ids, self->place_count, sizeof *self->ids, by_slot, self->places);
    const tarc_location_info *previous = NULL;
    for (uint32_t slot = 0; slot < self->place_count; slot++) {
        tarc_place *place = &self->places[self->ids[slot]];
        const tarc_location_info *info = place->info;
        if (!previous || by_process(previous, info) != 0)
            NEED(ARRAY_PUSH(self->processes,
                            (tarc_process){0, info->world, info->rank, slot, 0, 0}));
        tarc_process *process = &self->processes.at[self->processes.count - 1];
        process->index = place->process = (uint32_t)self->processes.count - 1;
        process->slots++;
        process->events += info->events;
        place->slot = slot;
        self->ids[slot] = info->id;
        NEED(key_map_put(&self->places_by_id, (tarc_key){info->id, 0}, (uintptr_t)place));
        previous = info;
    }
    TRY(take_selection(self));
    return tails_find(&self->tails, self);
}

tarc_status tarc_analysis_open_sized(tarc_reader *reader, const tarc_analysis_options *options,
                                     size_t options_size, tarc_analysis **analysis)
{
    *analysis = NULL;
    if (!reader)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no archive to analyse");
    tarc_analysis *self = calloc(1, sizeof *self);
    NEED(self);
    *self = (tarc_analysis){.reader = reader,
                            .summary = tarc_reader_summary(reader),
                            .site_attributes = site_attributes_of(reader)};
    tarc_status status = take_options(&self->options, sizeof self->options, options, options_size);
    if (status == TARC_OK && (status = lay_out(self)) == TARC_OK)
        *analysis = self;
    else
        tarc_analysis_close(self);
    return status;
}

void tarc_analysis_close(tarc_analysis *analysis)
{
    if (!analysis)
        return;
    tails_free(&analysis->tails);
    key_map_free(&analysis->places_by_id);
    free(analysis->processes.at);
    free(analysis->places);
    free(analysis->ids);
    free(analysis->left_out);
    free(analysis);
}

const tarc_process *tarc_analysis_process(const tarc_analysis *analysis, size_t index)
{
    return analysis && index < analysis->processes.count ? &analysis->processes.at[index] : NULL;
}

const tarc_place *tarc_analysis_place(const tarc_analysis *analysis, size_t index)
{
    return analysis && index < analysis->place_count ? &analysis->places[index] : NULL;
}

tarc_range tarc_analysis_times(const tarc_analysis *analysis)
{
    return analysis ? (tarc_range){clipped(analysis, analysis->summary->first_time),
                                   clipped(analysis, analysis->summary->last_time)}
                    : (tarc_range){0, 0};
}

bool tarc_analysis_selects(const tarc_analysis *analysis, const tarc_place *place)
{
    return analysis && place && is_selected(analysis, place);
}

tarc_status extent_of(const tarc_analysis *analysis, size_t first, size_t processes, extent *found)
{
    TRY(require_analysis(analysis));
    size_t count = analysis->processes.count;
    *found = (extent){.analysis = analysis};
    if (first > count || processes > count - first)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the archive has only %zu processes", count);
    *found = (extent){analysis, first, processes ? processes : count - first, 0, 0};
    for (size_t i = first + found->processes; i-- > first;) {
        found->first_slot = analysis->processes.at[i].first_slot;
        found->slots += analysis->processes.at[i].slots;
    }
    return TARC_OK;
}

const tarc_place *peer_of(const tarc_analysis *analysis, const tarc_place *from,
                          tarc_id communicator, uint32_t rank)
{
    const tarc_location_info *peer =
        tarc_reader_peer(analysis->reader, communicator, from->info, rank);
    return peer ? &analysis->places[peer->index] : NULL;
}

const tarc_place *member_of(const tarc_analysis *analysis, const tarc_definition *group,
                            uint32_t rank)
{
    const tarc_location_info *member = tarc_reader_group_member(analysis->reader, group, rank);
    return member ? &analysis->places[member->index] : NULL;
}

tarc_status show_progress(const tarc_analysis *analysis, const char *activity, uint64_t done,
                          uint64_t total)
{
    const tarc_analysis_options *options = &analysis->options;
    return !options->progress || options->progress(options->context, activity, done, total)
               ? TARC_OK
               : tarc_set_error(TARC_ERROR_IO, ECANCELED, "stopped %s", activity);
}

bool tarc_progress_note(void *context, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity;
    tarc_progress *progress = context;
    __atomic_store_n(&progress->done, done, __ATOMIC_RELAXED);
    __atomic_store_n(&progress->total, total, __ATOMIC_RELAXED);
    return !__atomic_load_n(&progress->cancel, __ATOMIC_RELAXED);
}

const char *tarc_archive_state(tarc_reader *reader)
{
    unsigned kinds = 0;
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        kinds |= 1u << problem->kind;
    if (kinds & 1u << TARC_PROBLEM_DAMAGED)
        return "damaged";
    if (kinds & 1u << TARC_PROBLEM_UNFINISHED)
        return "unfinished";
    bool dropped = kinds & 1u << TARC_PROBLEM_DROPPED;
    return dropped || !tarc_reader_summary(reader)->complete ? "incomplete" : "complete";
}

const char *tarc_archive_property(const tarc_reader *reader, const char *name)
{
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++)
        if (strcmp(property->name, name) == 0)
            return property->value;
    return NULL;
}
