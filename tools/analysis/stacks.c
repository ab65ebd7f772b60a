#include "stacks.h"

#include "common/memory.h"

#include <tarc/records.h>

/* How far down a Leave looks for its Enter, and how many steps of one tick may be put off. */
enum { DEEPEST_SEARCH = 1024, MOST_POSTPONED = 4096 };

/* In a task's key, in place of OTF2's thread team. */
enum { TARC_TASKS = -2, OPENMP_TASKS = -3 };

typedef struct task {
    const place *place; /* where it runs, or last ran */
    bool running;
    size_t base;        /* while it runs: the depth of its outermost slice */
    struct task *below; /* while it runs: the task that it interrupted */
    ARRAY(slice) saved; /* while it is suspended: innermost first */
} task;

typedef struct lane {
    ARRAY(slice) open;
    task *task; /* the innermost that runs here */
    bool postponed;
} lane;

typedef enum action { ENTER, LEAVE, CREATE, RESUME, SUSPEND, END, SWITCH } action;

typedef struct step {
    const place *place;
    uint64_t time;
    action action;
    tarc_id region;
    tarc_key task;
    bool may_be_implicit; /* a switch to it, if nobody created it, is one back to the thread */
} step;

struct stacks {
    const topology *topology;
    stack_callbacks callbacks;
    lane *lanes;
    key_map tasks;
    ARRAY(step) postponed;
};

stacks *stacks_new(const topology *topology, stack_callbacks callbacks)
{
    stacks *result = allocate(1, sizeof *result);
    result->topology = topology;
    result->callbacks = callbacks;
    result->lanes = allocate(topology->place_count, sizeof(lane));
    return result;
}

static void report(const stacks *self, const place *place, imbalance what, tarc_id region,
                   uint64_t time)
{
    if (self->callbacks.unbalanced)
        self->callbacks.unbalanced(self->callbacks.context, place, what, region, time);
}

static inline void push(stacks *self, const place *place, slice begun)
{
    lane *lane = &self->lanes[place->index];
    APPEND(lane->open, begun);
    size_t depth = lane->open.count - 1;
    if (self->callbacks.begin)
        self->callbacks.begin(self->callbacks.context, place, &lane->open.at[depth], depth);
}

static inline const slice *pop(stacks *self, const place *place, uint64_t time)
{
    lane *lane = &self->lanes[place->index];
    size_t depth = --lane->open.count;
    const slice *ended = &lane->open.at[depth];
    /* Times may step back; a slice still lasts as long as those inside it. */
    if (time < ended->begin || time - ended->begin < ended->inner_ticks)
        time = ended->begin + ended->inner_ticks;
    if (depth > 0)
        lane->open.at[depth - 1].inner_ticks += time - ended->begin;
    for (task *task = lane->task; task && task->base > depth; task = task->below)
        task->base = depth;
    if (self->callbacks.end)
        self->callbacks.end(self->callbacks.context, place, ended, depth, time);
    return ended;
}

static void abandon_down_to(stacks *self, const place *place, size_t depth, uint64_t time)
{
    while (self->lanes[place->index].open.count > depth) {
        const slice *ended = pop(self, place, time);
        report(self, place, NEVER_LEFT, ended->region, ended->begin);
    }
}

static inline void leave(stacks *self, const place *place, tarc_id region, uint64_t time)
{
    const lane *lane = &self->lanes[place->index];
    size_t count = lane->open.count;
    for (size_t above = 0; above < count && above < DEEPEST_SEARCH; above++) {
        if (lane->open.at[count - 1 - above].region != region)
            continue;
        if (above > 0)
            abandon_down_to(self, place, count - above, time);
        pop(self, place, time);
        return;
    }
    report(self, place, LEFT_WITHOUT_ENTER, region, time);
}

/* Suspends a task, and first those that interrupted it. */
static void suspend(stacks *self, task *wanted, uint64_t time)
{
    while (wanted->running) {
        lane *lane = &self->lanes[wanted->place->index];
        task *top = lane->task;
        while (lane->open.count > top->base)
            APPEND(top->saved, *pop(self, top->place, time));
        top->running = false;
        lane->task = top->below;
    }
}

static void resume(stacks *self, task *task, const place *place, uint64_t time)
{
    suspend(self, task, time);
    lane *lane = &self->lanes[place->index];
    task->place = place;
    task->running = true;
    task->base = lane->open.count;
    task->below = lane->task;
    lane->task = task;
    while (task->saved.count > 0)
        push(self, place, (slice){time, 0, task->saved.at[--task->saved.count].region, true});
}

static void discard(stacks *self, task *task)
{
    for (size_t i = 0; i < task->saved.count; i++)
        report(self, task->place, NEVER_LEFT, task->saved.at[i].region, task->saved.at[i].begin);
    free(task->saved.at);
    free(task);
}

static task *find_task(const stacks *self, tarc_key key)
{
    const map_entry *entry = key_map_find(&self->tasks, key);
    return entry ? entry->pointer : NULL;
}

static task *ensure_task(stacks *self, tarc_key key)
{
    map_entry *entry = map_insert(&self->tasks, key);
    if (!entry->pointer) {
        entry->pointer = allocate(1, sizeof(task));
    }
    return entry->pointer;
}

static void apply(stacks *self, const step *step)
{
    const lane *lane = &self->lanes[step->place->index];
    task *task = step->action > LEAVE ? find_task(self, step->task) : NULL;
    switch (step->action) {
    case ENTER:
        push(self, step->place, (slice){step->time, 0, step->region, false});
        break;
    case LEAVE:
        leave(self, step->place, step->region, step->time);
        break;
    case CREATE:
        ensure_task(self, step->task);
        break;
    case SWITCH:
        while (lane->task)
            suspend(self, lane->task, step->time);
        if (task || !step->may_be_implicit)
            resume(self, ensure_task(self, step->task), step->place, step->time);
        break;
    case RESUME:
        resume(self, ensure_task(self, step->task), step->place, step->time);
        break;
    case SUSPEND:
        if (task && task->place == step->place)
            suspend(self, task, step->time);
        break;
    case END:
        if (!task)
            break;
        suspend(self, task, step->time);
        key_map_remove(&self->tasks, key_map_find(&self->tasks, step->task));
        discard(self, task);
        break;
    }
}

static void catch_up(stacks *self)
{
    for (size_t i = 0; i < self->postponed.count; i++) {
        self->lanes[self->postponed.at[i].place->index].postponed = false;
        apply(self, &self->postponed.at[i]);
    }
    self->postponed.count = 0;
}

/* Events of one tick come in the order of their locations, so a task may seem to resume before it
 * is suspended. The location that resumes it then waits for the end of that tick. */
static void take(stacks *self, const step *step)
{
    if (self->postponed.count == MOST_POSTPONED ||
        (self->postponed.count > 0 && self->postponed.at[0].time != step->time))
        catch_up(self);
    lane *lane = &self->lanes[step->place->index];
    if (step->action == RESUME || step->action == SWITCH) {
        const task *task = find_task(self, step->task);
        lane->postponed |= task && task->running && task->place != step->place;
    }
    if (lane->postponed)
        APPEND(self->postponed, *step);
    else
        apply(self, step);
}

static void take_region(stacks *self, const place *place, uint64_t time, action action,
                        tarc_id region)
{
    take(self, &(step){.place = place, .time = time, .action = action, .region = region});
}

static tarc_id region_of_context(const stacks *self, const tarc_event *event)
{
    const tarc_definition *context =
        tarc_reader_find(self->topology->reader, TARC_SPACE_CALLING_CONTEXT, event->fields[0]);
    return context ? tarc_as_calling_context(context).region : TARC_NO_ID;
}

static void take_task(stacks *self, const place *place, const tarc_event *event, action action)
{
    step step = {.place = place, .time = event->time, .action = action};
    uint64_t family = (uint64_t)place->process << 32;
    if (event->kind >= TARC_EVENT_TASK_CREATE) {
        step.task = (tarc_key){family | (uint32_t)TARC_TASKS, event->fields[0]};
    } else if (event->kind <= TARC_EVENT_OMP_TASK_COMPLETE) {
        step.task = (tarc_key){family | (uint32_t)OPENMP_TASKS, event->fields[0]};
        step.may_be_implicit = true;
    } else {
        tarc_thread_task_switch_fields task = tarc_as_thread_task_switch(event);
        step.task = key_of_four(place->process, task.thread_team, task.creating_thread,
                                task.generation_number);
        step.may_be_implicit = task.generation_number == 0;
    }
    take(self, &step);
}

static __attribute__((noinline)) void feed_any(stacks *self, const place *place,
                                               const tarc_event *event)
{
    switch (event->kind) {
    case TARC_EVENT_ENTER:
        return take_region(self, place, event->time, ENTER, (tarc_id)event->fields[0]);
    case TARC_EVENT_LEAVE:
        return take_region(self, place, event->time, LEAVE, (tarc_id)event->fields[0]);
    case TARC_EVENT_CALLING_CONTEXT_ENTER:
        return take_region(self, place, event->time, ENTER, region_of_context(self, event));
    case TARC_EVENT_CALLING_CONTEXT_LEAVE:
        return take_region(self, place, event->time, LEAVE, region_of_context(self, event));
    case TARC_EVENT_OMP_TASK_CREATE:
    case TARC_EVENT_THREAD_TASK_CREATE:
        return take_task(self, place, event, CREATE);
    case TARC_EVENT_OMP_TASK_SWITCH:
    case TARC_EVENT_THREAD_TASK_SWITCH:
        return take_task(self, place, event, SWITCH);
    case TARC_EVENT_TASK_RESUME:
        return take_task(self, place, event, RESUME);
    case TARC_EVENT_TASK_SUSPEND:
        return take_task(self, place, event, SUSPEND);
    case TARC_EVENT_TASK_END:
    case TARC_EVENT_OMP_TASK_COMPLETE:
    case TARC_EVENT_THREAD_TASK_COMPLETE:
        return take_task(self, place, event, END);
    default:
        return;
    }
}

void stacks_feed(stacks *stacks, const place *place, const tarc_event *event)
{
    bool plain = stacks->postponed.count == 0;
    if (plain && event->kind == TARC_EVENT_ENTER)
        push(stacks, place, (slice){event->time, 0, (tarc_id)event->fields[0], false});
    else if (plain && event->kind == TARC_EVENT_LEAVE)
        leave(stacks, place, (tarc_id)event->fields[0], event->time);
    else
        feed_any(stacks, place, event);
}

bool stacks_pass_over(stacks *stacks, const place *place, uint64_t ticks)
{
    if (stacks->postponed.count > 0)
        return false;
    const lane *lane = &stacks->lanes[place->index];
    if (lane->open.count > 0)
        lane->open.at[lane->open.count - 1].inner_ticks += ticks;
    return true;
}

const slice *stacks_top(const stacks *stacks, const place *place)
{
    const lane *lane = &stacks->lanes[place->index];
    return lane->open.count ? &lane->open.at[lane->open.count - 1] : NULL;
}

void stacks_finish(stacks *stacks)
{
    catch_up(stacks);
    for (size_t i = 0; i < stacks->topology->place_count; i++) {
        const place *place = &stacks->topology->places[i];
        abandon_down_to(stacks, place, 0, place->info->last_time);
        free(stacks->lanes[i].open.at);
    }
    for (const map_entry *entry = NULL; (entry = key_map_next(&stacks->tasks, entry));)
        discard(stacks, entry->pointer);
    key_map_free(&stacks->tasks);
    free(stacks->postponed.at);
    free(stacks->lanes);
    free(stacks);
}
