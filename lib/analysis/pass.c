#include "analysis/pass.h"

static tarc_status take_end(void *context, const tarc_message_end *end)
{
    pass *self = context;
    if (self->visitor.message_end)
        TRY(self->visitor.message_end(self->visitor.context, end));
    return self->visitor.message ? channels_add(&self->channels, end) : TARC_OK;
}

static tarc_status take_operation(void *context, tarc_io_operation *operation)
{
    const pass *self = context;
    const tarc_reader *reader = self->stacks.extent.analysis->reader;
    operation->file = file_of_handle(reader, operation->handle);
    operation->interface = interface_of_handle(reader, operation->handle);
    return self->visitor.io(self->visitor.context, operation);
}

tarc_status pass_open(pass *self, const tarc_analysis *analysis, const char *activity)
{
    const tarc_visitor *visitor = &self->visitor;
    TRY(extent_of(analysis, visitor->first_process, visitor->processes, &self->stacks.extent));
    self->turns = (turns){.extent = self->stacks.extent,
                          .activity = activity,
                          .until = UINT64_MAX,
                          .pace = self->pace};
    self->stacks.visitor = visitor;
    self->spans = (spans){.extent = &self->stacks.extent, .visitor = visitor};
    self->postings = (postings){.stacks = &self->stacks, .take = take_end, .context = self};
    self->channels = (channels){.take = visitor->message, .context = visitor->context};
    self->arrivals.stacks = &self->stacks;
    self->arrivals.context = visitor->context;
    NEED(self->events = calloc(self->stacks.extent.slots + 1, sizeof *self->events));
    NEED(self->counted = calloc(self->stacks.extent.slots + 1, sizeof *self->counted));
    TRY(stacks_open(&self->stacks));
    return turns_open(&self->turns);
}

static bool *is_counted(const pass *self, const tarc_place *place)
{
    return &self->counted[place->slot - self->stacks.extent.first_slot];
}

static tarc_status feed_message(pass *self, const tarc_place *place, const tarc_event *event,
                                uint64_t number)
{
    if (!self->visitor.message_end && !self->visitor.message)
        return TARC_OK;
    return *is_counted(self, place) && !is_tail_kind(event->kind)
               ? postings_feed_counted(&self->postings, place, event, number)
               : postings_feed(&self->postings, place, event, number);
}

static tarc_status feed_collective(pass *self, const tarc_place *place, const tarc_event *event,
                                   uint64_t number)
{
    return self->arrivals.take
               ? arrivals_feed(&self->arrivals, place, event, number, *is_counted(self, place))
               : TARC_OK;
}

/* The one place where the dropped beginning of a run enters an analysis. */
static tarc_status feed_opening(pass *self, const tarc_place *place, const tarc_event *event,
                                uint64_t number)
{
    if (event->kind == TARC_EVENT_TAIL_BEGINS || event->kind == TARC_EVENT_TAIL_JOINS)
        *is_counted(self, place) = event->kind == TARC_EVENT_TAIL_BEGINS;
    if (event->kind == TARC_EVENT_EARLIER_MESSAGES || event->kind == TARC_EVENT_EARLIER_REQUEST)
        return feed_message(self, place, event, number);
    return event->kind == TARC_EVENT_TAIL_JOINS || event->kind == TARC_EVENT_EARLIER_COLLECTIVES
               ? feed_collective(self, place, event, number)
               : TARC_OK;
}

tarc_status pass_feed(pass *self, const tarc_place *place, const tarc_event *event, uint64_t number)
{
    const tarc_visitor *visitor = &self->visitor;
    uint32_t kind = event->kind;
    /* What an opening restates has one time, and waits for no other location. */
    if (self->stacks.postponed.count > 0 &&
        (self->stacks.postponed.at[0].time != event->time ||
         (*is_counted(self, place) && lane_of(&self->stacks, place)->postponed)))
        TRY(stacks_catch_up(&self->stacks));
    if (visitor->event)
        TRY(visitor->event(visitor->context, place, event));
    if (kind >= TARC_EVENT_MPI_SEND && kind <= TARC_EVENT_MPI_REQUEST_CANCELLED)
        return kind != TARC_EVENT_MPI_REQUEST_TEST ? feed_message(self, place, event, number)
                                                   : TARC_OK;
    if (kind >= TARC_EVENT_MPI_PROBE && kind <= TARC_EVENT_MPI_IMRECV)
        return feed_message(self, place, event, number);
    if (kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN || kind == TARC_EVENT_MPI_COLLECTIVE_END ||
        kind == TARC_EVENT_WAITS_FOR)
        return feed_collective(self, place, event, number);
    if (is_tail_kind(kind))
        return feed_opening(self, place, event, number);
    if (visitor->io && is_io_kind(kind))
        return operations_feed(&self->operations, place, event, take_operation, self);
    if (is_span_kind(kind) && (visitor->span_begin || visitor->span_end))
        return spans_feed(&self->spans, place, event, number);
    return stacks_feed(&self->stacks, place, event, number);
}

tarc_status pass_finish(pass *self)
{
    TRY(self->turns.status);
    TRY(postings_finish(&self->postings));
    TRY(channels_finish(&self->channels));
    TRY(spans_finish(&self->spans, self->turns.last_times));
    return stacks_finish(&self->stacks, self->turns.last_times);
}

static bool is_call_kind(uint32_t kind)
{
    return kind == TARC_EVENT_ENTER || kind == TARC_EVENT_LEAVE || is_span_kind(kind);
}

tarc_status pass_read(pass *self)
{
    for (const tarc_event *event; (event = turns_next(&self->turns));) {
        const tarc_place *place = self->turns.place;
        uint64_t *number = &self->events[place->slot - self->stacks.extent.first_slot];
        if (!self->keeps || !is_call_kind(event->kind) ||
            self->keeps(self->keeps_context, (tarc_id)event->fields[0]))
            TRY(pass_feed(self, place, event, *number));
        ++*number;
    }
    return stacks_catch_up(&self->stacks);
}

void pass_free(pass *self)
{
    turns_free(&self->turns);
    stacks_free(&self->stacks);
    spans_free(&self->spans);
    operations_free(&self->operations);
    postings_free(&self->postings);
    arrivals_free(&self->arrivals);
    channels_free(&self->channels);
    free(self->events);
    free(self->counted);
}

tarc_status tarc_walk_sized(const tarc_analysis *analysis, const tarc_visitor *visitor,
                            size_t visitor_size)
{
    pass self = {.stacks.shows_tasks = true};
    TRY(take_options(&self.visitor, sizeof self.visitor, visitor, visitor_size));
    tarc_status status = pass_open(&self, analysis, "reading");
    if (status == TARC_OK && (status = pass_read(&self)) == TARC_OK)
        status = pass_finish(&self);
    pass_free(&self);
    return status;
}
