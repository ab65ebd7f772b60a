#include "copy/cut.h"

/* The kind that closes what an event opens, or 0. */
static uint32_t closing_kind(uint32_t kind)
{
    switch (kind) {
    case TARC_EVENT_ENTER:
        return TARC_EVENT_LEAVE;
    case TARC_EVENT_CALLING_CONTEXT_ENTER:
        return TARC_EVENT_CALLING_CONTEXT_LEAVE;
    case TARC_EVENT_TASK_RESUME:
        return TARC_EVENT_TASK_SUSPEND;
    default:
        return 0;
    }
}

static tarc_status add_event(time_cut *cut, uint32_t kind, const open_scope *scope, uint64_t time,
                             stream_output *output)
{
    cut->latest_time = time > cut->latest_time ? time : cut->latest_time;
    return output_event(
        output, &(tarc_event){.time = cut->latest_time, .kind = kind, .fields = scope->fields});
}

static tarc_status show_all(time_cut *cut, stream_output *output)
{
    for (; cut->shown < cut->open.count; cut->shown++) {
        const open_scope *scope = &cut->open.at[cut->shown];
        TRY(add_event(cut, scope->kind, scope, cut->window.least, output));
    }
    return TARC_OK;
}

/* How many scopes stay open past an event. A task takes its regions with it, and a Leave may be for
 * one that it brought from elsewhere. */
static size_t depth_after(const time_cut *cut, uint32_t kind)
{
    size_t depth = cut->open.count;
    if ((kind == TARC_EVENT_TASK_SUSPEND || kind == TARC_EVENT_TASK_END) && cut->tasks > 0) {
        while (cut->open.at[--depth].kind != TARC_EVENT_TASK_RESUME)
            continue;
        return depth;
    }
    return depth - (depth > 0 && closing_kind(cut->open.at[depth - 1].kind) == kind);
}

/* With `output`, closes there what was opened there. */
static tarc_status close_scopes(time_cut *cut, size_t depth, uint64_t time, stream_output *output)
{
    while (cut->open.count > depth) {
        const open_scope *scope = &cut->open.at[--cut->open.count];
        cut->tasks -= scope->kind == TARC_EVENT_TASK_RESUME;
        if (cut->shown <= cut->open.count)
            continue;
        cut->shown--;
        if (output)
            TRY(add_event(cut, closing_kind(scope->kind), scope, time, output));
    }
    return TARC_OK;
}

static tarc_status open_scope_of(time_cut *cut, const tarc_event *event, bool shown)
{
    uint64_t second = event->kind == TARC_EVENT_CALLING_CONTEXT_ENTER ? event->fields[1] : 0;
    if (!ARRAY_PUSH(cut->open, (open_scope){event->kind, {event->fields[0], second}}))
        return fail_memory();
    cut->shown += shown;
    cut->tasks += event->kind == TARC_EVENT_TASK_RESUME;
    return TARC_OK;
}

tarc_status cut_take(time_cut *cut, const tarc_event *event, stream_output *output)
{
    bool late = event->time > cut->window.greatest;
    bool inside = !late && event->time >= cut->window.least;
    /* A call may span the window without an event in it. */
    if (inside || (late && !cut->passed_end))
        TRY(show_all(cut, output));
    cut->passed_end |= late;
    if (inside && output)
        TRY(output_event(output, event));
    if (inside)
        cut->latest_time = event->time;
    if (closing_kind(event->kind))
        return open_scope_of(cut, event, inside);
    return close_scopes(cut, depth_after(cut, event->kind),
                        late ? cut->window.greatest : cut->window.least, inside ? NULL : output);
}

bool cut_passes(const time_cut *cut, time_range times)
{
    return cut->shown == cut->open.count && times.least >= cut->window.least &&
           times.greatest <= cut->window.greatest;
}

/* What a location never left, as its process died, stays open: that is where it was stuck. */
tarc_status cut_finish(time_cut *cut, stream_output *output)
{
    return cut->passed_end ? close_scopes(cut, 0, cut->window.greatest, output) : TARC_OK;
}
