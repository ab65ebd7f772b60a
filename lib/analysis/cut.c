/* A cut is read by the same walker as the whole. So this follows the whole, marks the calls and
 * tasks that the cut has open, and adds an event wherever one outside the window makes them differ.
 */
#include "analysis/pass.h"

enum { SHOWN = 1, CREATED = 2 };
#define AT_THE_END UINT64_MAX

typedef struct {
    tarc_edit edit;
    size_t order;
} listed_edit;

typedef struct {
    ARRAY(listed_edit) edits;
    uint64_t orphans;
    size_t hidden_depth, hidden_task; /* all calls and tasks below these are in the cut */
    bool passed_end;
} location_cut;

struct tarc_cut {
    location_cut *locations;
    size_t count;
};

typedef struct {
    tarc_cut *cut;
    uint64_t from, to;
    pass pass;
    meetings meetings;
    step now;
    key_map witnesses; /* by process and time: a location that has events on both sides of it */
} planner;

static bool is_inside(const planner *self, uint64_t time)
{
    return time >= self->from && time <= self->to;
}

static tarc_status add(const planner *self, const tarc_place *place, tarc_edit edit)
{
    location_cut *own = &self->cut->locations[place->index];
    NEED(ARRAY_RESERVE(own->edits, own->edits.count + 1));
    own->edits.at[own->edits.count] = (listed_edit){edit, own->edits.count};
    own->edits.count++;
    return TARC_OK;
}

static tarc_status add_call(const planner *self, const tarc_place *place, uint64_t number,
                            uint64_t time, tarc_slice *call, bool enters)
{
    tarc_edit edit = {
        number, time, enters ? TARC_EVENT_ENTER : TARC_EVENT_LEAVE, {call->region, call->site}};
    if (call->calling_context != TARC_NO_ID)
        edit = (tarc_edit){number,
                           time,
                           enters ? TARC_EVENT_CALLING_CONTEXT_ENTER
                                  : TARC_EVENT_CALLING_CONTEXT_LEAVE,
                           {call->calling_context, call->unwind_distance}};
    call->mark = enters;
    return add(self, place, edit);
}

/* Each family of task events has them in this order. Only tarc's own can suspend. */
static tarc_status add_task(const planner *self, const tarc_place *place, uint64_t number,
                            uint64_t time, const task *task, action action)
{
    const step *first = &task->first;
    if (action == SUSPEND && first->kind != TARC_EVENT_TASK_CREATE)
        return TARC_OK;
    return add(self, place,
               (tarc_edit){number,
                           time,
                           first->kind + (action - CREATE),
                           {first->fields[0], first->fields[1], first->fields[2]}});
}

/* Its creation names a task, tells it from an implicit one, and orders the threads of one tick. */
static tarc_status introduce(const planner *self, const tarc_place *place, uint64_t number,
                             uint64_t time, task *task)
{
    bool alone = self->meetings.analysis->processes.at[place->process].slots == 1;
    if (task->mark & CREATED || is_inside(self, task->first.time) ||
        (alone && task->first.action != CREATE))
        return TARC_OK;
    task->mark |= CREATED;
    return add_task(self, place, number, time, task, CREATE);
}

static void hide(const planner *self, const tarc_place *place, size_t depth, size_t task)
{
    location_cut *own = &self->cut->locations[place->index];
    own->hidden_depth = depth < own->hidden_depth ? depth : own->hidden_depth;
    own->hidden_task = task < own->hidden_task ? task : own->hidden_task;
}

static tarc_status show_all(const planner *self, const tarc_place *place)
{
    location_cut *own = &self->cut->locations[place->index];
    const lane *lane = lane_of(&self->pass.stacks, place);
    uint64_t next = self->pass.events[place->slot];
    size_t depth = own->hidden_depth < lane->open.count ? own->hidden_depth : lane->open.count;
    size_t tasks = own->hidden_task;
    own->hidden_depth = own->hidden_task = SIZE_MAX;
    for (; depth <= lane->open.count; depth++) {
        for (; tasks < lane->tasks.count && lane->tasks.at[tasks]->base <= depth; tasks++) {
            task *running = lane->tasks.at[tasks];
            if (running->mark & SHOWN)
                continue;
            TRY(introduce(self, place, next, self->from, running));
            TRY(add_task(self, place, next, self->from, running, RESUME));
            running->mark |= SHOWN;
        }
        if (depth < lane->open.count && !lane->open.at[depth].mark)
            TRY(add_call(self, place, next, self->from, &lane->open.at[depth], true));
    }
    return TARC_OK;
}

/* A call may span the window without an event in it. */
static tarc_status take_event(void *context, const tarc_place *place, const tarc_event *event)
{
    planner *self = context;
    self->now.time = event->time;
    location_cut *own = &self->cut->locations[place->index];
    bool is_restated = is_tail_kind(event->kind) || (event->kind == TARC_EVENT_MPI_IRECV_REQUEST &&
                                                     self->pass.counted[place->slot]);
    if (is_restated && is_inside(self, event->time))
        TRY(add(self, place, (tarc_edit){.number = self->pass.events[place->slot]}));
    bool first_late = event->time > self->to && !own->passed_end;
    own->passed_end |= first_late;
    bool is_due = first_late || is_inside(self, event->time);
    return is_due && own->hidden_depth != SIZE_MAX ? show_all(self, place) : TARC_OK;
}

/* A task that goes on after the cut gets a last turn, of no length, in which to leave its calls. */
static tarc_status wind_up(const planner *self, task *task)
{
    if (task->saved.count == 0 || !task->saved.at[0].mark)
        return TARC_OK;
    uint64_t time = task->saved.at[0].end;
    TRY(add_task(self, task->place, AT_THE_END, time, task, RESUME));
    for (size_t i = 0; i < task->saved.count; i++)
        TRY(add_call(self, task->place, AT_THE_END, time, &task->saved.at[i], false));
    return add_task(self, task->place, AT_THE_END, time, task, SUSPEND);
}

static tarc_status before_step(void *context, const step *step, task *task)
{
    planner *self = context;
    self->now = *step;
    bool takes_task = task && step->action != CREATE && step->action != SUSPEND;
    if (!is_inside(self, step->time))
        return takes_task ? wind_up(self, task) : TARC_OK;
    if (takes_task && task->running)
        TRY(show_all(self, task->place));
    return takes_task && step->action != END
               ? introduce(self, step->place, step->number, step->time, task)
               : TARC_OK;
}

/* What a location never left, as its process died, stays open: that is where it was stuck. */
static bool ends_outside(const planner *self, const tarc_place *place, uint64_t *time)
{
    uint64_t now = self->pass.stacks.finishing ? place->info->last_time : self->now.time;
    *time = now > self->to ? self->to : self->from;
    return !is_inside(self, now);
}

static tarc_status after_switch(void *context, task *task)
{
    const planner *self = context;
    uint64_t time;
    bool outside = ends_outside(self, task->place, &time), was_shown = task->mark & SHOWN;
    task->mark = (task->mark & CREATED) | (task->running && !outside ? SHOWN : 0);
    if (task->running && outside)
        hide(self, task->place, task->base,
             lane_of(&self->pass.stacks, task->place)->tasks.count - 1);
    return was_shown && outside ? add_task(self, task->place, self->pass.events[task->place->slot],
                                           time, task, SUSPEND)
                                : TARC_OK;
}

static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    const planner *self = context;
    bool inside = is_inside(self, self->now.time);
    if (inside && slice->resumed && !slice->mark)
        return add_call(self, place, self->now.number + 1, self->now.time, slice, true);
    slice->mark = inside;
    if (!inside)
        hide(self, place, slice->depth, SIZE_MAX);
    return TARC_OK;
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    const planner *self = context;
    uint64_t time;
    return slice->mark && ends_outside(self, place, &time)
               ? add_call(self, place, self->pass.events[place->slot], time, slice, false)
               : TARC_OK;
}

static bool is_alive(const tarc_place *place, uint64_t time)
{
    return place->info->events > 0 && place->info->first_time <= time &&
           time <= place->info->last_time;
}

/* A span may outlive its thread, whose time an event of the cut's should not prolong. */
static tarc_status add_span(planner *self, const tarc_span_info *span, bool begins)
{
    const tarc_analysis *analysis = self->meetings.analysis;
    const tarc_place *place = span->began_on;
    uint64_t time = begins ? self->from : self->to;
    if (!is_alive(place, time)) {
        const tarc_process *process = &analysis->processes.at[place->process];
        map_entry *witness = key_map_insert(&self->witnesses, (tarc_key){place->process, time});
        NEED(witness);
        for (size_t i = 0; !witness->pointer && i < process->slots; i++) {
            const tarc_place *other = place_of(analysis, analysis->ids[process->first_slot + i]);
            witness->pointer = is_alive(other, time) ? (void *)other : NULL;
        }
        place = witness->pointer = witness->pointer ? witness->pointer : (void *)place;
    }
    return add(self, place,
               (tarc_edit){begins ? 0 : AT_THE_END,
                           time,
                           begins ? TARC_EVENT_SPAN_BEGIN : TARC_EVENT_SPAN_END,
                           {span->region, span->id}});
}

static tarc_status take_span(void *context, tarc_span_info *span)
{
    planner *self = context;
    if (span->reversed && span->ended_on) {
        TRY(add(self, span->began_on, (tarc_edit){.number = span->begin_number}));
        return add(self, span->ended_on, (tarc_edit){.number = span->end_number});
    }
    if (!span->began_on || span->begin > self->to || span->end < self->from)
        return TARC_OK;
    if (span->begin < self->from)
        TRY(add_span(self, span, true));
    return span->end > self->to ? add_span(self, span, false) : TARC_OK;
}

/* Readers pair by counting, so an end whose other side is before the cut would shift all later
 * pairs. */
static tarc_status drop_orphan(const planner *self, const tarc_moment *end)
{
    self->cut->locations[end->place->index].orphans++;
    return add(self, end->place, (tarc_edit){.number = end->number});
}

/* A receive goes with its posting, which a later one with that id could be taken for. */
static tarc_status drop_unpaired(const planner *self, const tarc_message_end *end)
{
    if (!end->sends && end->second.place && is_inside(self, end->second.time))
        TRY(add(self, end->second.place, (tarc_edit){.number = end->second.number}));
    return is_inside(self, end->at.time) ? drop_orphan(self, &end->at) : TARC_OK;
}

/* Of a tail, and of what a probe has taken, only pairs stay that are whole from their postings on.
 */
static tarc_status take_if_whole(const planner *self, const tarc_message_end *send,
                                 const tarc_message_end *receive)
{
    if (!send || !receive)
        return (send ? send : receive)->partner_dropped ? drop_unpaired(self, send ? send : receive)
                                                        : TARC_OK;
    uint64_t posted = receive->second.place ? receive->second.time : receive->at.time;
    if (send->at.time >= self->from && posted >= self->from)
        return TARC_OK;
    TRY(drop_unpaired(self, send));
    return drop_unpaired(self, receive);
}

static tarc_status take_message(void *context, const tarc_message_end *send,
                                const tarc_message_end *receive)
{
    const planner *self = context;
    if (self->meetings.analysis->tails.processes || (receive && receive->probed))
        return take_if_whole(self, send, receive);
    if (!send || !receive)
        return TARC_OK;
    const tarc_moment *earlier = send->at.time < receive->at.time ? &send->at : &receive->at;
    const tarc_moment *later = earlier == &send->at ? &receive->at : &send->at;
    if (earlier->time < self->from)
        return is_inside(self, later->time) ? drop_orphan(self, later) : TARC_OK;
    /* Without its posting, a receive would take its turn only when it completes. */
    if (receive->second.place && receive->second.time < self->from &&
        is_inside(self, receive->at.time))
        return add(self, receive->at.place,
                   (tarc_edit){0, self->from, TARC_EVENT_MPI_IRECV_REQUEST, {receive->request}});
    return TARC_OK;
}

static tarc_status take_arrival(void *context, const arrival *arrival)
{
    return meetings_add(&((planner *)context)->meetings, arrival);
}

static tarc_status take_meeting(void *context, meeting *meeting)
{
    const planner *self = context;
    /* In a tail, a member that is missing may have been dropped. */
    bool left_before = !meeting->is_whole && self->meetings.analysis->tails.processes;
    for (size_t i = 0; i < meeting->count; i++)
        left_before |= meeting->at[i].end.time < self->from;
    for (size_t i = 0; left_before && i < meeting->count; i++) {
        const arrival *member = &meeting->at[i];
        if (!is_inside(self, member->end.time))
            continue;
        TRY(add(self, member->end.place, (tarc_edit){.number = member->begin_number}));
        TRY(drop_orphan(self, &member->end));
    }
    return TARC_OK;
}

/* After a loss, the count would condemn events whose other side is in the cut. */
static bool has_earlier_losses(const planner *self)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(self->meetings.analysis->reader, i)); i++)
        if (problem->lost_events > 0 && problem->first_time < self->from)
            return true;
    return false;
}

static int by_position(const void *left, const void *right)
{
    const listed_edit *a = left, *b = right;
    ORDER(a->edit.number, b->edit.number);
    ORDER(a->edit.kind == 0, b->edit.kind == 0);
    ORDER(a->order, b->order);
    return 0;
}

static void sort_edits(location_cut *own, bool keep_orphans)
{
    size_t kept = 0;
    for (size_t i = 0; i < own->edits.count; i++)
        if (own->edits.at[i].edit.kind != 0 || !keep_orphans)
            own->edits.at[kept++] = own->edits.at[i];
    own->edits.count = kept;
    own->orphans *= !keep_orphans;
    SORT(own->edits, by_position);
}

static tarc_status plan(planner *self, const tarc_analysis *analysis)
{
    NEED(self->cut &&
         (self->cut->locations = calloc(analysis->place_count + 1, sizeof(location_cut))));
    self->cut->count = analysis->place_count;
    TRY(pass_open(&self->pass, analysis, "cutting"));
    self->pass.turns.until = self->to;
    TRY(pass_read(&self->pass));
    for (const tarc_place *at = analysis->places; at < analysis->places + self->cut->count; at++)
        if (at->info->last_time > self->to)
            TRY(take_event(self, at, &(tarc_event){.time = at->info->last_time}));
    const key_map *tasks = &self->pass.stacks.tasks;
    for (const map_entry *entry = NULL; (entry = key_map_next(tasks, entry));)
        if (analysis->summary->last_time > self->to)
            TRY(wind_up(self, entry->pointer));
    TRY(pass_finish(&self->pass));
    TRY(meetings_finish(&self->meetings));
    bool keep_orphans = has_earlier_losses(self);
    for (size_t i = 0; i < self->cut->count; i++)
        sort_edits(&self->cut->locations[i], keep_orphans);
    return TARC_OK;
}

tarc_status tarc_cut_plan_sized(const tarc_analysis *analysis, const tarc_cut_options *options,
                                size_t options_size, tarc_cut **cut)
{
    *cut = NULL;
    tarc_cut_options wanted;
    TRY(require_analysis(analysis));
    TRY(take_options(&wanted, sizeof wanted, options, options_size));
    uint64_t from = wanted.from, to = wanted.to;
    if (from > to)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the cut would end before it begins");
    bool has_start = from > analysis->summary->first_time || analysis->summary->beginning_dropped;
    planner self = {
        calloc(1, sizeof(tarc_cut)), from, to,
        .pass = {.visitor = {&self, .event = take_event, .begin = begin_slice, .end = end_slice,
                             .message = has_start ? take_message : NULL, .span_end = take_span},
                 .keeps = wanted.keeps,
                 .keeps_context = wanted.context,
                 .stacks = {.before_step = before_step, .after_switch = after_switch},
                 .arrivals.take = has_start ? take_arrival : NULL},
        .meetings = {.analysis = analysis, .take = take_meeting, .context = &self}};
    tarc_status status = plan(&self, analysis);
    pass_free(&self.pass);
    meetings_free(&self.meetings);
    key_map_free(&self.witnesses);
    if (status != TARC_OK)
        tarc_cut_free(self.cut);
    *cut = status == TARC_OK ? self.cut : NULL;
    return status;
}

void tarc_cut_free(tarc_cut *cut)
{
    if (!cut)
        return;
    for (size_t i = 0; i < cut->count; i++)
        free(cut->locations[i].edits.at);
    free(cut->locations);
    free(cut);
}

const tarc_edit *tarc_cut_edit(const tarc_cut *cut, size_t location_index, size_t index)
{
    const location_cut *own = location_index < cut->count ? &cut->locations[location_index] : NULL;
    return own && index < own->edits.count ? &own->edits.at[index].edit : NULL;
}

uint64_t tarc_cut_orphans(const tarc_cut *cut, size_t location_index)
{
    return location_index < cut->count ? cut->locations[location_index].orphans : 0;
}
