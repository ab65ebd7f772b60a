#include "analysis/bare_calls.h"

typedef struct bare_call {
    const tarc_place *place; /* NULL unless it is open */
    bool in_collective, has_completed;
    uint64_t awaited; /* completions that were announced, and have not come */
    uint64_t latest_time;
} bare_call;

static tarc_status feed(const bare_calls *self, const bare_call *call, uint32_t kind)
{
    const uint64_t region = BARE_MPI_REGION;
    TRY(stacks_feed(self->stacks, call->place,
                    &(tarc_event){call->latest_time, .kind = kind, .fields = &region}, 0));
    return stacks_catch_up(self->stacks);
}

static tarc_status end_call(bare_calls *self, bare_call *call)
{
    TRY(feed(self, call, TARC_EVENT_LEAVE));
    call->place = NULL;
    self->open--;
    return TARC_OK;
}

static bool is_completion(uint32_t kind)
{
    return kind == TARC_EVENT_MPI_RECV || kind == TARC_EVENT_MPI_IRECV ||
           kind == TARC_EVENT_MPI_ISEND_COMPLETE || kind == TARC_EVENT_MPI_REQUEST_CANCELLED ||
           kind == TARC_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE;
}

/* Whether an event still belongs to the open call. */
static bool goes_on(bare_call *call, const tarc_event *event)
{
    if (call->in_collective && event->kind != TARC_EVENT_MPI_COLLECTIVE_BEGIN) {
        call->has_completed = event->kind == TARC_EVENT_MPI_COLLECTIVE_END;
        call->in_collective = !call->has_completed;
    } else if (event->kind == TARC_EVENT_WAITS_FOR && !call->has_completed) {
        call->awaited++;
    } else if (is_completion(event->kind) && call->awaited > 0) {
        call->awaited--;
        call->has_completed = true;
    } else {
        return false;
    }
    call->latest_time = event->time;
    return true;
}

tarc_status bare_calls_feed(bare_calls *self, const tarc_place *place, const tarc_event *event)
{
    const extent *extent = &self->stacks->extent;
    if (!self->calls)
        NEED(self->calls = calloc(extent->slots, sizeof *self->calls));
    bare_call *call = &self->calls[place->slot - extent->first_slot];
    if (call->place && goes_on(call, event))
        return TARC_OK;
    if (call->place)
        TRY(end_call(self, call));
    if (!may_begin_bare_call(event->kind))
        return TARC_OK;
    TRY(stacks_catch_up(self->stacks));
    const tarc_slice *top = stacks_top(self->stacks, place);
    if (top && region_is(self->regions, top->region, TARC_REGION_MPI))
        return TARC_OK;
    bool is_collective = event->kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN;
    *call = (bare_call){place, is_collective, false, !is_collective, event->time};
    self->open++;
    return feed(self, call, TARC_EVENT_ENTER);
}

tarc_status bare_calls_finish(bare_calls *self)
{
    for (size_t i = 0; self->open > 0; i++)
        if (self->calls[i].place)
            TRY(end_call(self, &self->calls[i]));
    return TARC_OK;
}
