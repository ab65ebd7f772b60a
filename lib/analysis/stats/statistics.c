#include "analysis/stats/statistics.h"

#include "analysis/crew.h"
#include "analysis/matching.h"
#include "analysis/stats/late_arrivals.h"
#include "analysis/stats/late_partners.h"

typedef struct {
    tarc_stats *stats;
    channels channels;
    meetings meetings;
    late_partners partners;
    tarc_profile *parts[MOST_MEMBERS];
} joiner;

static tarc_status take_message(void *context, const tarc_message_end *send,
                                const tarc_message_end *receive)
{
    joiner *self = context;
    TRY(traffic_add(&self->stats->traffic, send, receive));
    if ((send ? send : receive)->partner_dropped)
        return late_partners_add_unpaired(&self->partners, send ? send : receive);
    return late_partners_add_message(&self->partners, send, receive);
}

static tarc_status take_meeting(void *partners, meeting *meeting)
{
    return find_late_arrivals(partners, meeting);
}

static tarc_status take_contact(void *context, contact contact)
{
    joiner *self = context;
    if (contact.type == MESSAGE_END && contact.end->pairing == TARC_PAIRING_DROPPED)
        TRY(late_partners_add_unpaired(&self->partners, contact.end));
    return contact.type == MESSAGE_END ? channels_add(&self->channels, contact.end)
           : contact.type == COMPLETION
               ? late_partners_add_call(&self->partners, contact.completion)
               : meetings_add(&self->meetings, contact.arrival);
}

static tarc_status add_tables(tarc_stats *stats, const tarc_profile *profile)
{
    for (size_t i = 0; i < profile->tasks.rows.count; i++)
        TRY(tasks_add(&stats->tasks, &stats->regions, &profile->tasks.rows.at[i]));
    TRY(paths_add(&stats->paths, &profile->paths));
    TRY(counters_add(&stats->counters, &profile->counters));
    return files_add(&stats->files, &profile->files);
}

/* Some tracers, such as APEX, record a task only as a call of a region with that role. */
static tarc_status add_calls_as_tasks(tarc_stats *stats)
{
    for (size_t i = 0; i < stats->costs.regions.count; i++) {
        const region_total *total = &stats->costs.regions.at[i];
        const tarc_definition *definition =
            tarc_reader_find(stats->analysis->reader, TARC_SPACE_REGION, total->region->id);
        if (!definition || tarc_as_region(definition).region_role != TARC_REGION_ROLE_TASK ||
            tasks_have(&stats->tasks, total->region))
            continue;
        TRY(tasks_add(&stats->tasks, &stats->regions,
                      &(task_total){.region = total->region->id,
                                    .tasks = total->calls,
                                    .turns = total->calls,
                                    .running_ticks = total->inclusive_ticks,
                                    .longest = total->longest}));
    }
    return TARC_OK;
}

static tarc_status take_profile(joiner *self, const tarc_profile *profile)
{
    for (const map_entry *id = NULL; (id = key_map_next(&profile->regions.by_id, id));)
        region_of(&self->stats->regions, (tarc_id)id->key.low);
    for (size_t i = 0; i < profile->costs.count; i++) {
        cost own = profile->costs.at[i];
        own.region = region_of(&self->stats->regions, own.region->id);
        if (is_selected(self->stats->analysis, own.place))
            NEED(ARRAY_PUSH(self->stats->costs.all, own));
    }
    TRY(site_costs_add(&self->stats->sites, &profile->sites));
    self->stats->events += profile->events;
    TRY(add_tables(self->stats, profile));
    TRY(threads_add(&self->stats->threads, profile));
    for (size_t i = 0; i < profile->contacts.count; i++)
        TRY(take_contact(self, profile->contacts.at[i]));
    return TARC_OK;
}

static tarc_status post_contact(void *member, contact contact)
{
    return crew_post(member, contact.type, contact.end, size_of_contact(contact));
}

static tarc_status read_part(void *context, crew_member *member, size_t number, extent extent,
                             const pace *pace)
{
    tarc_profile *part = ((joiner *)context)->parts[number] = calloc(1, sizeof *part);
    NEED(part);
    part->extent = extent;
    return profile_read(part, pace, post_contact, member);
}

static tarc_status join_contact(void *context, unsigned type, const void *note)
{
    return take_contact(context, (contact){type, .end = note});
}

static tarc_status take_all_in_turns(joiner *self)
{
    const tarc_analysis *analysis = self->stats->analysis;
    self->channels.most_waiting = self->meetings.most_waiting = most_in_flight(analysis);
    tarc_status status = crew_run(&(crew_job){analysis, read_part, join_contact, self});
    for (size_t i = 0; i < MOST_MEMBERS; i++) {
        if (status == TARC_OK && self->parts[i])
            status = take_profile(self, self->parts[i]);
        tarc_profile_free(self->parts[i]);
    }
    self->stats->given_up = self->channels.given_up + self->meetings.given_up;
    return status;
}

static int by_first_process(const void *left, const void *right)
{
    ORDER(((const extent *)left)->first_process, ((const extent *)right)->first_process);
    return 0;
}

static tarc_status check_profiles(const tarc_analysis *analysis, tarc_profile *const *profiles,
                                  size_t count)
{
    ARRAY(extent) parts = {0};
    NEED(ARRAY_RESERVE(parts, count));
    for (size_t i = 0; i < count; i++)
        if (profiles[i] && profiles[i]->extent.analysis == analysis)
            parts.at[parts.count++] = profiles[i]->extent;
    SORT(parts, by_first_process);
    size_t next = 0, fitting = 0;
    for (size_t i = 0; i < parts.count; i++) {
        fitting += parts.at[i].first_process == next || parts.at[i].processes == 0;
        next += parts.at[i].processes;
    }
    free(parts.at);
    if (count == 0 || (fitting == count && next == analysis->processes.count))
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the profiles must have each process once");
}

static tarc_status list_ranks(tarc_stats *stats)
{
    const tarc_analysis *analysis = stats->analysis;
    for (size_t slot = 0; slot < analysis->place_count; slot++) {
        const tarc_place *place = place_of(analysis, analysis->ids[slot]);
        size_t count = stats->ranks.count;
        if (is_selected(analysis, place) &&
            (!count || stats->ranks.at[count - 1] != place->process))
            NEED(ARRAY_PUSH(stats->ranks, place->process));
    }
    return TARC_OK;
}

static tarc_status join(joiner *self, tarc_profile *const *profiles, size_t count)
{
    tarc_stats *stats = self->stats;
    NEED(stats->by_process);
    TRY(list_ranks(stats));
    TRY(check_profiles(stats->analysis, profiles, count));
    if (count == 0)
        TRY(take_all_in_turns(self));
    for (size_t i = 0; i < count; i++)
        TRY(take_profile(self, profiles[i]));
    TRY(paths_finish(&stats->paths, &stats->regions));
    counters_finish(&stats->counters);
    files_finish(&stats->files);
    TRY(efficiency_of(stats->analysis, &stats->costs.all, &stats->efficiency));
    TRY(channels_finish(&self->channels));
    TRY(meetings_finish(&self->meetings));
    TRY(late_partners_finish(&self->partners));
    TRY(site_costs_finish(&stats->sites, &stats->regions));
    NEED(!stats->regions.failed);
    traffic_finish(&stats->traffic);
    threads_finish(&stats->threads, stats->analysis);
    TRY(waits_finish(&stats->waits));
    TRY(costs_finish(&stats->costs, stats->analysis, &stats->regions, stats->by_process));
    for (size_t i = 0; i < stats->waits.delays.count; i++) {
        const delay *delay = &stats->waits.delays.at[i];
        if (delay->call)
            stats->costs.regions.at[stats->costs.rows[delay->call->number]].waited_ticks +=
                delay->ticks;
    }
    TRY(add_calls_as_tasks(stats));
    tasks_finish(&stats->tasks);
    return TARC_OK;
}

tarc_status tarc_stats_make_sized(const tarc_analysis *analysis, tarc_profile *const *profiles,
                                  size_t count, const tarc_stats_options *options,
                                  size_t options_size, tarc_stats **stats)
{
    *stats = NULL;
    tarc_stats_options wanted;
    TRY(require_analysis(analysis));
    TRY(take_options(&wanted, sizeof wanted, options, options_size));
    tarc_stats *made = malloc(sizeof *made);
    NEED(made);
    totals *by_process = calloc(analysis->processes.count + 1, sizeof *by_process);
    *made = (tarc_stats){analysis,
                         {.reader = analysis->reader},
                         by_process,
                         .paths = {.reader = analysis->reader},
                         .traffic = {analysis, by_process,
                                     .block = wanted.ranks_in_block ? wanted.ranks_in_block : 1},
                         .waits = {&made->regions, .most_kept = wanted.longest_waits,
                                   .blame = {analysis, by_process, .in_any_order = count > 0}}};
    joiner self = {made,
                   {.take = take_message, .context = &self},
                   {.analysis = analysis, .take = take_meeting, .context = &self.partners},
                   .partners = {.waits = &made->waits}};
    tarc_status status = join(&self, profiles, count);
    channels_free(&self.channels);
    meetings_free(&self.meetings);
    late_partners_free(&self.partners);
    if (status == TARC_OK)
        *stats = made;
    else
        tarc_stats_free(made);
    return status;
}

void tarc_stats_free(tarc_stats *stats)
{
    if (!stats)
        return;
    paths_free(&stats->paths);
    tasks_free(&stats->tasks);
    counters_free(&stats->counters);
    files_free(&stats->files);
    waits_free(&stats->waits);
    traffic_free(&stats->traffic);
    costs_free(&stats->costs);
    site_costs_free(&stats->sites);
    regions_free(&stats->regions);
    free(stats->by_process);
    free(stats->ranks.at);
    free(stats->threads.at);
    free(stats);
}

size_t tarc_stats_region_row(const tarc_stats *stats, tarc_id id)
{
    const region *found = region_if_known(&stats->regions, id);
    size_t row = found ? stats->costs.rows[found->number] : SIZE_MAX;
    return row < stats->costs.regions.count ? row : SIZE_MAX;
}

uint64_t tarc_stats_calls(const tarc_stats *stats, size_t location_index)
{
    return location_index < stats->analysis->place_count
               ? stats->costs.calls_by_place[location_index]
               : 0;
}

const tarc_wait *tarc_stats_wait(const tarc_stats *stats, size_t index)
{
    return index < stats->waits.longest.count ? &stats->waits.longest.at[index] : NULL;
}
