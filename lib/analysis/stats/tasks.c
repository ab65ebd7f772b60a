#include "analysis/stats/tasks.h"

#include <math.h>
#include <string.h>

/* Of a task that has had a turn. */
typedef struct task_life {
    task_total total;
    const tarc_place *place; /* of its latest turn */
    bool has_ended;
    unsigned next_spare;
} task_life;

/* The innermost task of a location. One that it has interrupted does not run meanwhile. */
typedef struct task_turn {
    unsigned mark;
    uint64_t since;
} task_turn;

static tarc_status add_at(task_totals *self, tarc_key key, const task_total *part)
{
    map_entry *entry = key_map_insert(&self->positions, key);
    NEED(entry);
    if (entry->number == 0) {
        NEED(ARRAY_PUSH(self->rows, *part));
        entry->number = self->rows.count;
        return TARC_OK;
    }
    task_total *sum = &self->rows.at[entry->number - 1];
    sum->tasks += part->tasks;
    sum->turns += part->turns;
    sum->moves += part->moves;
    sum->delays += part->delays;
    sum->running_ticks += part->running_ticks;
    sum->delay_ticks += part->delay_ticks;
    sum->longest_delay = fmax(sum->longest_delay, part->longest_delay);
    raise_peak(&sum->longest, part->longest);
    return TARC_OK;
}

static task_total total_at_birth(const task_watcher *self, const task *task)
{
    const step *first = &task->first;
    bool is_created = first->action == CREATE;
    return (task_total){
        .region = is_created && first->kind == TARC_EVENT_TASK_CREATE ? (tarc_id)first->fields[2]
                                                                      : TARC_NO_ID,
        .tasks = is_created && is_counted_in(self->stacks->extent.analysis, first->place,
                                             first->time, first->time)};
}

static tarc_status retire(task_watcher *self, task *task)
{
    task_total total =
        task->mark ? self->lives.at[task->mark - 1].total : total_at_birth(self, task);
    if (task->mark) {
        self->lives.at[task->mark - 1].next_spare = self->first_spare;
        self->first_spare = task->mark;
        task->mark = 0;
    }
    total.longest.value = total.running_ticks;
    return total.tasks ? add_at(self->totals, (tarc_key){total.region, 0}, &total) : TARC_OK;
}

tarc_status tasks_before_step(task_watcher *self, const step *step, task *task)
{
    self->time = step->time;
    if (step->action != END || !task)
        return TARC_OK;
    if (!task->running)
        return retire(self, task);
    self->lives.at[task->mark - 1].has_ended = true;
    return TARC_OK;
}

static tarc_status give_life(task_watcher *self, task *task)
{
    if (self->first_spare == 0) {
        NEED(ARRAY_PUSH(self->lives, (task_life){0}));
        self->first_spare = (unsigned)self->lives.count;
    }
    task->mark = self->first_spare;
    task_life *life = &self->lives.at[task->mark - 1];
    self->first_spare = life->next_spare;
    *life = (task_life){.total = total_at_birth(self, task)};
    return TARC_OK;
}

static tarc_status begin_turn(task_watcher *self, task *task)
{
    if (!task->mark)
        TRY(give_life(self, task));
    task_life *life = &self->lives.at[task->mark - 1];
    if (is_counted_in(self->stacks->extent.analysis, task->place, self->time, self->time)) {
        life->total.turns++;
        life->total.moves += life->place && life->place != task->place;
        if (!life->place && task->first.action == CREATE) {
            life->total.delays = 1;
            life->total.delay_ticks = life->total.longest_delay =
                self->time > task->first.time ? (double)(self->time - task->first.time) : 0;
        }
    }
    life->place = task->place;
    return TARC_OK;
}

static void charge(task_watcher *self, const tarc_place *place, const task_turn *turn)
{
    const tarc_analysis *analysis = self->stacks->extent.analysis;
    task_total *total = &self->lives.at[turn->mark - 1].total;
    uint64_t end = self->stacks->finishing ? place->info->last_time : self->time;
    end = end > turn->since ? end : turn->since;
    self->nameless -= total->region == TARC_NO_ID;
    if (!is_counted_in(analysis, place, turn->since, end))
        return;
    total->tasks = 1;
    total->running_ticks += (double)counted_ticks(analysis, place, turn->since, end);
    if (!total->longest.place)
        total->longest = (peak){0, clipped(analysis, turn->since), place};
}

static task_turn *turn_on(const task_watcher *self, const tarc_place *place)
{
    return &self->turns[place->slot - self->stacks->extent.first_slot];
}

tarc_status tasks_after_switch(task_watcher *self, task *task)
{
    if (!self->turns)
        NEED(self->turns = calloc(self->stacks->extent.slots, sizeof *self->turns));
    task_turn *turn = turn_on(self, task->place);
    if (turn->mark)
        charge(self, task->place, turn);
    if (task->running)
        TRY(begin_turn(self, task));
    const lane *lane = lane_of(self->stacks, task->place);
    *turn = (task_turn){lane->tasks.count ? lane->tasks.at[lane->tasks.count - 1]->mark : 0,
                        self->stacks->finishing ? task->place->info->last_time : self->time};
    self->nameless += turn->mark && self->lives.at[turn->mark - 1].total.region == TARC_NO_ID;
    return !task->running && self->lives.at[task->mark - 1].has_ended ? retire(self, task)
                                                                      : TARC_OK;
}

void tasks_name(task_watcher *self, const tarc_place *place, tarc_id region)
{
    unsigned mark = turn_on(self, place)->mark;
    if (mark && self->lives.at[mark - 1].total.region == TARC_NO_ID && region != TARC_NO_ID) {
        self->lives.at[mark - 1].total.region = region;
        self->nameless--;
    }
}

tarc_status task_watcher_finish(task_watcher *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->stacks->tasks, entry));)
        TRY(retire(self, entry->pointer));
    return TARC_OK;
}

void task_watcher_free(task_watcher *self)
{
    free(self->lives.at);
    free(self->turns);
}

tarc_status tasks_add(task_totals *self, region_table *regions, const task_total *part)
{
    const region *named = part->region == TARC_NO_ID ? NULL : region_of(regions, part->region);
    task_total own = *part;
    own.name = named ? named->name : "(no name)";
    return add_at(self, (tarc_key){(uintptr_t)named, 0}, &own);
}

bool tasks_have(const task_totals *self, const region *region)
{
    return key_map_find(&self->positions, (tarc_key){(uintptr_t)region, 0}) != NULL;
}

static int by_cost(const void *left, const void *right)
{
    const task_total *a = left, *b = right;
    ORDER(b->running_ticks, a->running_ticks);
    return strcmp(a->name, b->name);
}

void tasks_finish(task_totals *self)
{
    SORT(self->rows, by_cost);
}

void tasks_free(task_totals *self)
{
    free(self->rows.at);
    key_map_free(&self->positions);
}
