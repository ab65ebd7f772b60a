#include "analysis/stats/profile.h"

#include "analysis/bare_calls.h"
#include "analysis/pass.h"
#include "analysis/slices.h"
#include "analysis/stats/joint_calls.h"

#include <string.h>

enum { RECENT_COST_BITS = 12 };

typedef struct {
    completion latest; /* has no messages if there is none */
    tarc_wait probe;   /* that no receive has followed yet */
} caller;

typedef struct {
    tarc_profile *profile;
    contact_callback *take;
    void *context;
    pass pass;
    task_watcher tasks;
    bare_calls bare;
    joint_calls joint;
    caller *callers;   /* by slot */
    key_map positions; /* of the costs, by slot and region number, plus one */
    struct recent_cost {
        uint64_t key; /* 0 if it is empty */
        cost *cost;
    } recent[1 << RECENT_COST_BITS];
} profiler;

static cost *look_up(profiler *self, const tarc_place *place, tarc_id id)
{
    cost_list *costs = &self->profile->costs;
    const region *region = region_of(&self->profile->regions, id);
    map_entry *entry = key_map_insert(&self->positions, (tarc_key){place->slot, region->number});
    if (entry && entry->number == 0) {
        if (costs->count == costs->capacity) /* they are about to move */
            memset(self->recent, 0, sizeof self->recent);
        if (!ARRAY_PUSH(*costs, (cost){region, place,
                                       .ends_unnoticed = region->classes & TARC_REGION_PROBES}))
            return NULL;
        entry->number = costs->count;
    }
    return entry ? &costs->at[entry->number - 1] : NULL;
}

/* NULL if memory ran out. */
static inline cost *cost_of(profiler *self, const tarc_place *place, tarc_id region)
{
    uint64_t key = ((uint64_t)place->slot + 1) << 32 | region;
    struct recent_cost *recent = &self->recent[key * 0x9e3779b97f4a7c15 >> (64 - RECENT_COST_BITS)];
    if (recent->key != key)
        *recent = (struct recent_cost){key, look_up(self, place, region)};
    return recent->cost;
}

/* NULL if memory ran out. */
static inline site_cost *site_in(const profiler *self, cost *cost, tarc_id region, uint64_t site)
{
    if (!cost->latest_site || cost->latest_site->id != region || cost->latest_site->site != site)
        cost->latest_site = site_cost_of(&self->profile->sites, region, site);
    return cost->latest_site;
}

/* A slice's mark is its path. */
static call_path *path_of(const tarc_slice *slice)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return slice ? (call_path *)(uintptr_t)slice->mark : NULL;
}

/* NULL if memory ran out. */
static inline call_path *path_in(const profiler *self, cost *cost, call_path *caller,
                                 tarc_id region)
{
    const call_path *latest = cost->latest_path;
    if (!latest || latest->caller != caller || latest->region != region)
        cost->latest_path = path_under(&self->profile->paths, caller, region);
    return cost->latest_path;
}

static caller *caller_at(const profiler *self, const tarc_place *place)
{
    return &self->callers[place->slot - self->profile->extent.first_slot];
}

static bool is_same_call(const completion *known, const tarc_slice *call)
{
    return known->messages > 0 && known->call.call == call->region &&
           known->call.call_begin == call->begin;
}

static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    cost *cost = cost_of(context, place, slice->region);
    NEED(cost);
    cost->open++;
    profiler *self = context;
    call_path *path = slice->calling_context != TARC_NO_ID
                          ? path_of_context(&self->profile->paths, slice->calling_context)
                      : is_repetition(slice)
                          ? path_of(slice->caller)
                          : path_in(self, cost, path_of(slice->caller), slice->region);
    NEED(slice->mark = (uintptr_t)path);
    if (self->tasks.nameless > 0)
        tasks_name(&self->tasks, place, slice->region);
    return TARC_OK;
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    cost *cost = cost_of(context, place, slice->region);
    NEED(cost);
    const profiler *self = context;
    const tarc_analysis *analysis = self->profile->extent.analysis;
    slice_share share = share_of(&self->pass.stacks, place, slice);
    cost->calls += share.is_call;
    site_cost *site = site_in(self, cost, slice->region, slice->site);
    NEED(site);
    site->calls += share.is_call;
    site->exclusive_ticks += (double)share.exclusive_ticks;
    path_of(slice)->calls += share.is_call;
    path_of(slice)->exclusive_ticks += (double)share.exclusive_ticks;
    if (share.counts && (double)share.ticks >= cost->longest.value)
        raise_peak(&cost->longest,
                   (peak){(double)share.ticks, clipped(analysis, slice->begin), place});
    cost->exclusive_ticks += share.exclusive_ticks;
    cost->inclusive_ticks += --cost->open == 0 ? share.ticks : 0;
    if (!cost->ends_unnoticed)
        return TARC_OK;
    caller *caller = caller_at(context, place);
    if (cost->region->classes & TARC_REGION_PROBES)
        caller->probe =
            (tarc_wait){TARC_LATE_SENDER, slice->region, place, NULL, slice->begin, slice->end};
    if (is_same_call(&caller->latest, slice))
        caller->latest.end = slice->end;
    return joint_calls_end(&((profiler *)context)->joint, place, slice);
}

/* A span is on no stack, and so has no exclusive time. */
static tarc_status end_span(void *context, tarc_span_info *span)
{
    if (!span->began_on)
        return TARC_OK;
    cost *cost = cost_of(context, span->began_on, span->region);
    NEED(cost);
    const tarc_analysis *analysis = ((const profiler *)context)->profile->extent.analysis;
    if (!is_counted_in(analysis, span->began_on, span->begin, span->end))
        return TARC_OK;
    uint64_t ticks = counted_ticks(analysis, span->began_on, span->begin, span->end);
    cost->calls++;
    cost->inclusive_ticks += ticks;
    raise_peak(&cost->longest,
               (peak){(double)ticks, clipped(analysis, span->begin), span->began_on});
    return TARC_OK;
}

static tarc_status pass_on(const profiler *self, const completion *call)
{
    return call->messages ? self->take(self->context, (contact){COMPLETION, .completion = call})
                          : TARC_OK;
}

static tarc_status note_completion(profiler *self, const tarc_place *place, uint32_t kind)
{
    caller *caller = caller_at(self, place);
    /* A location's next receive is taken to be what its probe waited for. */
    tarc_wait probe = {0};
    if (completes_receive(kind)) {
        probe = caller->probe;
        caller->probe.waiter = NULL;
    }
    const tarc_slice *call = stacks_top(&self->pass.stacks, place);
    cost *cost = call ? cost_of(self, place, call->region) : NULL;
    NEED(cost || !call);
    /* In any other region, the time before the event may have been work. */
    if (!cost || !(cost->region->classes & TARC_REGION_MPI))
        return TARC_OK;
    cost->ends_unnoticed |= kind == TARC_EVENT_MPI_SEND;
    if (!is_same_call(&caller->latest, call)) {
        TRY(pass_on(self, &caller->latest));
        caller->latest = (completion){.call = moment_of(&self->pass.stacks, place, 0, 0)};
    }
    caller->latest.messages++;
    if (probe.waiter)
        caller->latest.probe = probe;
    return TARC_OK;
}

static tarc_status take_end(void *context, const tarc_message_end *end)
{
    const profiler *self = context;
    return self->take(self->context, (contact){MESSAGE_END, .end = end});
}

static tarc_status take_arrival(void *context, const arrival *arrival)
{
    const profiler *self = context;
    return self->take(self->context, (contact){ARRIVAL, .arrival = arrival});
}

static tarc_status before_step(void *context, const step *step, task *task)
{
    return tasks_before_step(&((profiler *)context)->tasks, step, task);
}

static tarc_status after_switch(void *context, task *task)
{
    return tasks_after_switch(&((profiler *)context)->tasks, task);
}

static tarc_status take_sample(const profiler *self, const tarc_place *place,
                               const tarc_event *event)
{
    if (!is_counted_in(self->profile->extent.analysis, place, event->time, event->time))
        return TARC_OK;
    call_path *path = path_of_context(&self->profile->paths, (tarc_id)event->fields[0]);
    NEED(path);
    path->samples++;
    return TARC_OK;
}

static tarc_status take_joint(profiler *self, const tarc_place *place, const tarc_event *event)
{
    joint_effect effect = NO_EFFECT;
    TRY(joint_calls_feed(&self->joint, place, event, &effect));
    if (effect != NEEDS_END)
        return effect == COMPLETES_REQUEST ? note_completion(self, place, event->kind) : TARC_OK;
    cost *cost = cost_of(self, place, stacks_top(&self->pass.stacks, place)->region);
    NEED(cost);
    cost->ends_unnoticed = true;
    return TARC_OK;
}

/* What an event adds to the tables, besides the calls and contacts that the pass makes of it. */
static tarc_status take_figures(profiler *self, const tarc_place *place, const tarc_event *event)
{
    if (event->kind == TARC_EVENT_METRIC)
        return counters_feed(&self->profile->counters, place, event);
    if (event->kind == TARC_EVENT_CALLING_CONTEXT_SAMPLE)
        return take_sample(self, place, event);
    if (is_io_kind(event->kind))
        TRY(files_feed(&self->profile->files, place, event));
    return take_joint(self, place, event);
}

/* Most calls have nothing inside them, and need not go on the stack. Takes an Enter and all such
 * calls that follow on its location, and moves `next` past them. */
static tarc_status take_calls(profiler *self, const tarc_event **next)
{
    turns *turns = &self->pass.turns;
    const tarc_place *place = turns->place;
    const tarc_event *event = *next;
    uint64_t unused = 0, region_of_cost = 0;
    tarc_slice *top = stacks_top(&self->pass.stacks, place);
    uint64_t *inner_ticks = top ? &top->inner_ticks : &unused;
    cost *cost = NULL;
    call_path *path = NULL;
    do {
        uint64_t begin = event->time, region = event->fields[0];
        uint64_t site = site_of(&turns->extent.analysis->site_attributes, event);
        if (!cost || region != region_of_cost) {
            NEED(cost = cost_of(self, place, (tarc_id)region));
            NEED(path = path_in(self, cost, path_of(top), (tarc_id)region));
            region_of_cost = region;
        }
        *next = event = turns_next(turns);
        if (!event || event->kind != TARC_EVENT_LEAVE || turns->place != place ||
            event->fields[0] != region || event->time < begin || cost->ends_unnoticed ||
            repeats_task(top, (tarc_id)region))
            return stacks_enter(&self->pass.stacks, place, begin, (tarc_id)region, site);
        uint64_t ticks = event->time - begin;
        site_cost *own = site_in(self, cost, (tarc_id)region, site);
        NEED(own);
        own->calls++;
        own->exclusive_ticks += (double)ticks;
        cost->calls++;
        cost->exclusive_ticks += ticks;
        cost->inclusive_ticks += cost->open == 0 ? ticks : 0;
        path->calls++;
        path->exclusive_ticks += (double)ticks;
        if ((double)ticks >= cost->longest.value)
            raise_peak(&cost->longest, (peak){(double)ticks, begin, place});
        *inner_ticks += ticks;
        *next = event = turns_next(turns);
    } while (event && event->kind == TARC_EVENT_ENTER && turns->place == place);
    return TARC_OK;
}

static tarc_status read_events(profiler *self)
{
    pass *pass = &self->pass;
    const extent *extent = &self->profile->extent;
    pass->visitor = (tarc_visitor){self,
                                   extent->first_process,
                                   extent->processes,
                                   .begin = begin_slice,
                                   .end = end_slice,
                                   .message_end = take_end,
                                   .span_end = end_span};
    pass->stacks.before_step = before_step;
    pass->stacks.after_switch = after_switch;
    pass->stacks.shows_tasks = true;
    self->tasks = (task_watcher){.stacks = &pass->stacks, .totals = &self->profile->tasks};
    self->bare = (bare_calls){.stacks = &pass->stacks, .regions = &self->profile->regions};
    self->joint =
        (joint_calls){&pass->stacks, &self->profile->regions, take_arrival, .context = self};
    pass->arrivals.take = take_arrival;
    NEED(self->callers = calloc(extent->slots + 1, sizeof(caller)));
    rest *rests = self->profile->rests = calloc(extent->slots + 1, sizeof *rests);
    NEED(rests);
    TRY(pass_open(pass, extent->analysis, "reading"));
    for (const tarc_event *event = turns_next(&pass->turns); event;) {
        uint32_t kind = event->kind;
        if (extent->analysis->is_filtered) {
            self->profile->events +=
                is_counted_in(extent->analysis, pass->turns.place, event->time, event->time);
        } else if (kind == TARC_EVENT_ENTER && pass->stacks.postponed.count == 0 &&
                   self->tasks.nameless == 0 && self->bare.open == 0) {
            TRY(take_calls(self, &event));
            continue;
        }
        if (self->bare.open > 0 || may_begin_bare_call(kind))
            TRY(bare_calls_feed(&self->bare, pass->turns.place, event));
        TRY(pass_feed(pass, pass->turns.place, event, 0));
        rest_feed(&rests[pass->turns.place->slot - extent->first_slot], extent->analysis,
                  pass->turns.place, event);
        if (kind == TARC_EVENT_MPI_SEND || kind == TARC_EVENT_MPI_ISEND_COMPLETE ||
            completes_receive(kind))
            TRY(note_completion(self, pass->turns.place, kind));
        else if (kind >= TARC_EVENT_MPI_COLLECTIVE_BEGIN)
            TRY(take_figures(self, pass->turns.place, event));
        event = turns_next(&pass->turns);
    }
    TRY(bare_calls_finish(&self->bare));
    TRY(pass_finish(pass));
    TRY(joint_calls_finish(&self->joint));
    TRY(task_watcher_finish(&self->tasks));
    for (size_t i = 0; i < extent->slots; i++)
        TRY(pass_on(self, &self->callers[i].latest));
    NEED(!self->profile->regions.failed);
    return TARC_OK;
}

tarc_status profile_read(tarc_profile *profile, const pace *pace, contact_callback *take,
                         void *context)
{
    profiler *self = calloc(1, sizeof *self);
    NEED(self);
    self->profile = profile;
    self->take = take;
    self->pass.pace = pace;
    self->context = context;
    profile->regions.reader = profile->paths.reader = profile->extent.analysis->reader;
    profile->counters.analysis = profile->files.analysis = profile->extent.analysis;
    tarc_status status = read_events(self);
    pass_free(&self->pass);
    task_watcher_free(&self->tasks);
    joint_calls_free(&self->joint);
    free(self->bare.calls);
    key_map_free(&self->positions);
    free(self->callers);
    free(self);
    return status;
}

void profile_free(tarc_profile *profile)
{
    paths_free(&profile->paths);
    tasks_free(&profile->tasks);
    counters_free(&profile->counters);
    files_free(&profile->files);
    regions_free(&profile->regions);
    free(profile->costs.at);
    site_costs_free(&profile->sites);
    free(profile->rests);
    free(profile->contacts.at);
    arena_free(&profile->memory);
}

static tarc_status keep_contact(void *context, contact kept)
{
    tarc_profile *profile = context;
    kept.end = arena_copy(&profile->memory, kept.end, size_of_contact(kept));
    NEED(kept.end && ARRAY_PUSH(profile->contacts, kept));
    return TARC_OK;
}

tarc_status tarc_profile_gather(const tarc_analysis *analysis, size_t first_process,
                                size_t processes, tarc_profile **profile)
{
    NEED(*profile = calloc(1, sizeof **profile));
    if (analysis && processes == 0)
        first_process = analysis->processes.count;
    tarc_status status = extent_of(analysis, first_process, processes, &(*profile)->extent);
    if (status != TARC_OK ||
        (status = profile_read(*profile, NULL, keep_contact, *profile)) != TARC_OK) {
        tarc_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}

void tarc_profile_free(tarc_profile *profile)
{
    if (profile)
        profile_free(profile);
    free(profile);
}
