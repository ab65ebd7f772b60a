#include "analysis/stacks.h"

/* Of the steps of one tick. */
enum { MOST_POSTPONED = 4096 };

tarc_status stacks_open(stacks *self)
{
    NEED(self->lanes = calloc(self->extent.slots + 1, sizeof *self->lanes));
    return TARC_OK;
}

static tarc_status report(const stacks *self, const tarc_place *place, tarc_id region,
                          uint64_t time, bool entered)
{
    const tarc_visitor *visitor = self->visitor;
    return visitor->unbalanced ? visitor->unbalanced(visitor->context, place, region, time, entered)
                               : TARC_OK;
}

static __attribute__((noinline)) tarc_status grow(lane *lane)
{
    NEED(ARRAY_RESERVE(lane->open, lane->open.count + 1));
    for (size_t i = 1; i < lane->open.count; i++)
        lane->open.at[i].caller = &lane->open.at[i - 1];
    return TARC_OK;
}

/* Inlined, so that a slice is made in its place: a copy would wait for the stores of its fields. */
static inline __attribute__((always_inline)) tarc_status push(stacks *self, const tarc_place *place,
                                                              tarc_slice slice)
{
    lane *lane = lane_of(self, place);
    size_t depth = lane->open.count;
    if (depth == lane->open.capacity)
        TRY(grow(lane));
    tarc_slice *begun = &lane->open.at[lane->open.count++];
    *begun = slice;
    begun->depth = (uint32_t)depth;
    begun->caller = depth ? begun - 1 : NULL;
    return self->visitor->begin ? self->visitor->begin(self->visitor->context, place, begun)
                                : TARC_OK;
}

/* The slice stays readable, above the top, until the next push. */
static inline tarc_status pop(stacks *self, const tarc_place *place, uint64_t time)
{
    lane *lane = lane_of(self, place);
    size_t depth = --lane->open.count;
    tarc_slice *ended = &lane->open.at[depth];
    /* Times may step back; a slice still lasts as long as those inside it. */
    if (time < ended->begin || time - ended->begin < ended->inner_ticks)
        time = ended->begin + ended->inner_ticks;
    ended->end = time;
    ended->still_open = self->finishing;
    if (depth > 0)
        ended[-1].inner_ticks += time - ended->begin;
    for (size_t i = lane->tasks.count; i > 0 && lane->tasks.at[i - 1]->base > depth; i--)
        lane->tasks.at[i - 1]->base = depth;
    if (lane->counted > depth) {
        lane->counted = depth;
        key_map_probe(&self->open_regions, (tarc_key){place->slot, ended->region})->number--;
    }
    return self->visitor->end ? self->visitor->end(self->visitor->context, place, ended) : TARC_OK;
}

static tarc_status abandon(stacks *self, const tarc_place *place, uint64_t time)
{
    const tarc_slice *ended = stacks_top(self, place);
    TRY(pop(self, place, time));
    return report(self, place, ended->region, ended->begin, true);
}

/* A search of a deep stack for each stray Leave would take quadratic time. So the open calls are
 * counted by region, each at most once, and only when a Leave is not for the innermost. */
static __attribute__((noinline)) tarc_status leave_deeper(stacks *self, const tarc_place *place,
                                                          tarc_id region, uint64_t time)
{
    lane *lane = lane_of(self, place);
    for (; lane->open.at && lane->counted < lane->open.count; lane->counted++) {
        map_entry *open = key_map_insert(
            &self->open_regions, (tarc_key){place->slot, lane->open.at[lane->counted].region});
        NEED(open);
        open->number++;
    }
    const map_entry *open = key_map_find(&self->open_regions, (tarc_key){place->slot, region});
    if (!open || open->number == 0)
        return report(self, place, region, time, false);
    while (stacks_top(self, place)->region != region)
        TRY(abandon(self, place, time));
    return pop(self, place, time);
}

static inline tarc_status leave(stacks *self, const tarc_place *place, tarc_id region,
                                uint64_t time)
{
    const tarc_slice *top = stacks_top(self, place);
    return top && top->region == region ? pop(self, place, time)
                                        : leave_deeper(self, place, region, time);
}

static tarc_status switched(const stacks *self, task *task)
{
    return self->after_switch ? self->after_switch(self->visitor->context, task) : TARC_OK;
}

/* Suspends a task, and first those that interrupted it. */
static tarc_status suspend(stacks *self, const task *wanted, uint64_t time)
{
    while (wanted->running) {
        lane *lane = lane_of(self, wanted->place);
        task *top = lane->tasks.at[lane->tasks.count - 1];
        while (lane->open.count > top->base) {
            TRY(pop(self, top->place, time));
            NEED(ARRAY_PUSH(top->saved, lane->open.at[lane->open.count]));
        }
        top->running = false;
        lane->tasks.count--;
        TRY(switched(self, top));
    }
    return TARC_OK;
}

static tarc_status suspend_all(stacks *self, const tarc_place *place, uint64_t time)
{
    const lane *lane = lane_of(self, place);
    return lane->tasks.count ? suspend(self, lane->tasks.at[0], time) : TARC_OK;
}

static tarc_status resume(stacks *self, task *task, const tarc_place *place, uint64_t time)
{
    TRY(suspend(self, task, time));
    lane *lane = lane_of(self, place);
    NEED(ARRAY_PUSH(lane->tasks, task));
    task->place = place;
    task->running = true;
    task->base = lane->open.count;
    TRY(switched(self, task));
    tarc_id region = (tarc_id)task->first.fields[2];
    if (self->shows_tasks && !task->has_run && task->first.kind == TARC_EVENT_TASK_CREATE &&
        region != TARC_NO_ID)
        TRY(push(
            self, place,
            (tarc_slice){
                .begin = time, .region = region, .calling_context = TARC_NO_ID, .is_task = true}));
    task->has_run = true;
    while (task->saved.count > 0) {
        tarc_slice *again = &task->saved.at[--task->saved.count];
        again->begin = time;
        again->end = again->inner_ticks = 0;
        again->resumed = true;
        TRY(push(self, place, *again));
    }
    return TARC_OK;
}

static tarc_status report_saved(const stacks *self, const task *task)
{
    for (size_t i = 0; i < task->saved.count; i++)
        if (!task->saved.at[i].is_task)
            TRY(report(self, task->place, task->saved.at[i].region, task->saved.at[i].begin, true));
    return TARC_OK;
}

static void task_free(task *task)
{
    if (task)
        free(task->saved.at);
    free(task);
}

static tarc_key task_key(const step *step)
{
    const uint64_t *id = step->fields;
    if (step->kind == TARC_EVENT_THREAD_TASK_CREATE)
        return key_of_four(step->place->process, (uint32_t)id[0], (uint32_t)id[1], (uint32_t)id[2]);
    /* The other kinds have no thread team, and take numbers in its place that none has. */
    return (tarc_key){(uint64_t)step->place->process << 32 | (UINT32_MAX - step->kind), id[0]};
}

static task *find_task(const stacks *self, const step *step)
{
    const map_entry *entry = key_map_find(&self->tasks, task_key(step));
    return entry ? entry->pointer : NULL;
}

static tarc_status ensure_task(stacks *self, const step *step, task **found)
{
    if (*found)
        return TARC_OK;
    map_entry *entry = key_map_insert(&self->tasks, task_key(step));
    NEED(entry && (*found = entry->pointer = calloc(1, sizeof(task))));
    (*found)->first = *step;
    return TARC_OK;
}

static tarc_status take_task_step(stacks *self, const step *step, task *task)
{
    if (step->action == SWITCH) {
        TRY(suspend_all(self, step->place, step->time));
        /* A switch to an OpenMP task that nobody created is one back to the thread. */
        if (!task && (step->kind == TARC_EVENT_OMP_TASK_CREATE || step->fields[2] == 0))
            return TARC_OK;
    }
    if (step->action == SUSPEND)
        return task && task->place == step->place ? suspend(self, task, step->time) : TARC_OK;
    if (step->action != END) {
        TRY(ensure_task(self, step, &task));
        return step->action == CREATE ? TARC_OK : resume(self, task, step->place, step->time);
    }
    if (task) {
        TRY(suspend(self, task, step->time));
        TRY(report_saved(self, task));
        key_map_remove(&self->tasks, key_map_probe(&self->tasks, task_key(step)));
        task_free(task);
    }
    return TARC_OK;
}

static tarc_status apply(stacks *self, const step *step)
{
    task *task = step->action > LEAVE ? find_task(self, step) : NULL;
    if (self->before_step)
        TRY(self->before_step(self->visitor->context, step, task));
    if (step->action > LEAVE)
        return take_task_step(self, step, task);
    tarc_slice call = {.begin = step->time,
                       .region = (tarc_id)step->fields[0],
                       .calling_context = TARC_NO_ID,
                       .site = step->site};
    if (step->kind >= TARC_EVENT_CALLING_CONTEXT_ENTER) {
        const tarc_definition *context = tarc_reader_find(
            self->extent.analysis->reader, TARC_SPACE_CALLING_CONTEXT, step->fields[0]);
        call.calling_context = call.region;
        call.unwind_distance = (uint32_t)step->fields[1];
        call.region = context ? tarc_as_calling_context(context).region : TARC_NO_ID;
    }
    return step->action == ENTER ? push(self, step->place, call)
                                 : leave(self, step->place, call.region, step->time);
}

tarc_status stacks_catch_up(stacks *self)
{
    size_t count = self->postponed.count;
    self->postponed.count = 0;
    for (size_t i = 0; i < count; i++) {
        lane_of(self, self->postponed.at[i].place)->postponed = false;
        TRY(apply(self, &self->postponed.at[i]));
    }
    return TARC_OK;
}

/* Events of one tick come in the order of their locations, so a task may seem to resume before it
 * is created or suspended. The location that resumes it then waits for the end of that tick. */
static tarc_status take(stacks *self, const step *step)
{
    if (self->postponed.count == MOST_POSTPONED ||
        (self->postponed.count > 0 && self->postponed.at[0].time != step->time))
        TRY(stacks_catch_up(self));
    lane *lane = lane_of(self, step->place);
    if (step->action == RESUME || step->action == SWITCH) {
        const task *task = find_task(self, step);
        lane->postponed |=
            task ? task->running && task->place != step->place
                 : self->extent.analysis->processes.at[step->place->process].slots > 1;
    }
    if (!lane->postponed)
        return apply(self, step);
    NEED(ARRAY_PUSH(self->postponed, *step));
    return TARC_OK;
}

static const struct {
    uint32_t kind, field_count;
    action action;
} steps_by_kind[] = {
    [TARC_EVENT_ENTER] = {TARC_EVENT_ENTER, 1, ENTER},
    [TARC_EVENT_LEAVE] = {TARC_EVENT_LEAVE, 1, LEAVE},
    [TARC_EVENT_CALLING_CONTEXT_ENTER] = {TARC_EVENT_CALLING_CONTEXT_ENTER, 2, ENTER},
    [TARC_EVENT_CALLING_CONTEXT_LEAVE] = {TARC_EVENT_CALLING_CONTEXT_LEAVE, 1, LEAVE},
    [TARC_EVENT_OMP_TASK_CREATE] = {TARC_EVENT_OMP_TASK_CREATE, 1, CREATE},
    [TARC_EVENT_OMP_TASK_SWITCH] = {TARC_EVENT_OMP_TASK_CREATE, 1, SWITCH},
    [TARC_EVENT_OMP_TASK_COMPLETE] = {TARC_EVENT_OMP_TASK_CREATE, 1, END},
    [TARC_EVENT_THREAD_TASK_CREATE] = {TARC_EVENT_THREAD_TASK_CREATE, 3, CREATE},
    [TARC_EVENT_THREAD_TASK_SWITCH] = {TARC_EVENT_THREAD_TASK_CREATE, 3, SWITCH},
    [TARC_EVENT_THREAD_TASK_COMPLETE] = {TARC_EVENT_THREAD_TASK_CREATE, 3, END},
    [TARC_EVENT_TASK_CREATE] = {TARC_EVENT_TASK_CREATE, 3, CREATE},
    [TARC_EVENT_TASK_RESUME] = {TARC_EVENT_TASK_CREATE, 1, RESUME},
    [TARC_EVENT_TASK_SUSPEND] = {TARC_EVENT_TASK_CREATE, 1, SUSPEND},
    [TARC_EVENT_TASK_END] = {TARC_EVENT_TASK_CREATE, 1, END},
};

tarc_status stacks_enter(stacks *self, const tarc_place *place, uint64_t time, tarc_id region,
                         uint64_t site)
{
    return push(
        self, place,
        (tarc_slice){.begin = time, .region = region, .calling_context = TARC_NO_ID, .site = site});
}

tarc_status stacks_feed(stacks *self, const tarc_place *place, const tarc_event *event,
                        uint64_t number)
{
    uint32_t kind = event->kind;
    bool plain = self->postponed.count == 0;
    const site_attributes *known = &self->extent.analysis->site_attributes;
    if (plain && kind == TARC_EVENT_ENTER)
        return stacks_enter(self, place, event->time, (tarc_id)event->fields[0],
                            site_of(known, event));
    if (plain && kind == TARC_EVENT_LEAVE)
        return leave(self, place, (tarc_id)event->fields[0], event->time);
    if (kind > TARC_EVENT_TASK_END || steps_by_kind[kind].field_count == 0)
        return TARC_OK;
    step next = {place,
                 event->time,
                 number,
                 steps_by_kind[kind].action,
                 steps_by_kind[kind].kind,
                 {0, TARC_NO_TASK, TARC_NO_ID},
                 site_of(known, event)};
    for (size_t i = 0; i < steps_by_kind[kind].field_count; i++)
        next.fields[i] = event->fields[i];
    return take(self, &next);
}

tarc_status stacks_start_at(stacks *self, const tarc_place *place, tarc_cursor *cursor)
{
    const tarc_open_region *open;
    size_t depth;
    TRY(tarc_cursor_stack(cursor, place->info->id, &open, &depth));
    for (size_t i = 0; i < depth; i++)
        TRY(push(self, place,
                 (tarc_slice){.begin = open[i].entered,
                              .region = open[i].region,
                              .calling_context = TARC_NO_ID}));
    return TARC_OK;
}

tarc_status stacks_finish(stacks *self, const uint64_t *last_times)
{
    const tarc_analysis *analysis = self->extent.analysis;
    TRY(stacks_catch_up(self));
    self->finishing = true;
    for (size_t i = 0; i < self->extent.slots; i++) {
        const tarc_place *place = place_of(analysis, analysis->ids[self->extent.first_slot + i]);
        uint64_t time = last_times[place->process - self->extent.first_process];
        time = time < place->info->last_time ? time : place->info->last_time;
        TRY(suspend_all(self, place, time));
        while (self->lanes[i].open.count > 0)
            TRY(abandon(self, place, time));
    }
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->tasks, entry));)
        TRY(report_saved(self, entry->pointer));
    return TARC_OK;
}

void stacks_free(stacks *self)
{
    for (size_t i = 0; self->lanes && i < self->extent.slots; i++) {
        free(self->lanes[i].open.at);
        free(self->lanes[i].tasks.at);
    }
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->tasks, entry));)
        task_free(entry->pointer);
    key_map_free(&self->tasks);
    key_map_free(&self->open_regions);
    free(self->postponed.at);
    free(self->lanes);
}
