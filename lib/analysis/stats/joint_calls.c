#include "analysis/stats/joint_calls.h"

#include <string.h>

/* A request loses its turn when this many wait behind it. */
enum { MOST_REQUESTS = 1024 };

typedef struct joint_call {
    arrival arrival; /* its end names the call */
    enum { UNKNOWN, IS_JOINT, HAS_OWN_RECORDS } state;
} joint_call;

typedef struct request {
    arrival arrival; /* its end has no place until it is complete */
    uint64_t id;
} request;

/* Requests are numbered in the order of posting, but name their communicator only at the end. */
typedef struct request_queue {
    request *at;
    size_t count, capacity;
} request_queue;

static tarc_status number_and_pass_on(joint_calls *self, arrival *made)
{
    if (made->sequence != OF_COLLECTIVES) {
        map_entry *count =
            key_map_insert(&self->counts, key_of_four(made->end.place->process,
                                                      made->what.communicator, made->sequence, 0));
        NEED(count);
        made->ordinal = count->number++;
        /* Nobody has counted those that a tail has dropped. */
        made->is_unplaced |= self->stacks->extent.analysis->tails.processes != NULL;
    }
    return self->take(self->context, made);
}

/* With no more than this known, each rank is taken to need all others. */
static tarc_mpi_collective_end_fields all_of(tarc_id communicator)
{
    return (tarc_mpi_collective_end_fields){.collective_op = TARC_COLLECTIVE_OP_CREATE_HANDLE,
                                            .communicator = communicator,
                                            .root = TARC_NO_RANK};
}

static tarc_status open_call(joint_calls *self, const tarc_place *place, joint_call **found)
{
    const extent *extent = &self->stacks->extent;
    if (!self->calls)
        NEED(self->calls = calloc(extent->slots, sizeof *self->calls));
    joint_call *call = *found = &self->calls[place->slot - extent->first_slot];
    tarc_moment now = moment_of(self->stacks, place, 0, 0);
    if (call->arrival.end.call != now.call || call->arrival.end.call_begin != now.call_begin)
        call->state = UNKNOWN;
    call->arrival.end = now;
    return TARC_OK;
}

/* The ordinal that tarc's tracer states goes before one that is counted. */
static tarc_status note_joint(joint_calls *self, const tarc_place *place, tarc_id communicator,
                              sequence sequence, uint64_t ordinal, joint_effect *effect)
{
    const tarc_slice *top = stacks_top(self->stacks, place);
    unsigned classes = top ? region_of(self->regions, top->region)->classes : 0;
    if (communicator == TARC_NO_ID ||
        (classes & (TARC_REGION_MPI | TARC_REGION_REQUESTS)) != TARC_REGION_MPI)
        return TARC_OK;
    joint_call *call;
    TRY(open_call(self, place, &call));
    if (call->state == HAS_OWN_RECORDS || (call->state == IS_JOINT && sequence != OF_COLLECTIVES))
        return TARC_OK;
    call->state = IS_JOINT;
    call->arrival = (arrival){call->arrival.end, call->arrival.end.call_begin, .ordinal = ordinal,
                              .what = all_of(communicator), .sequence = sequence};
    *effect = NEEDS_END;
    return TARC_OK;
}

tarc_status joint_calls_end(joint_calls *self, const tarc_place *place, const tarc_slice *slice)
{
    joint_call *call =
        self->calls ? &self->calls[place->slot - self->stacks->extent.first_slot] : NULL;
    if (!call || call->state == UNKNOWN || call->arrival.end.call != slice->region ||
        call->arrival.end.call_begin != slice->begin)
        return TARC_OK;
    bool is_joint = call->state == IS_JOINT;
    call->state = UNKNOWN;
    call->arrival.end.time = slice->end;
    return is_joint ? number_and_pass_on(self, &call->arrival) : TARC_OK;
}

static tarc_status drain(joint_calls *self, request_queue *queue, size_t most_left)
{
    size_t taken = 0;
    for (; taken < queue->count; taken++) {
        arrival *next = &queue->at[taken].arrival;
        if (next->end.place)
            TRY(number_and_pass_on(self, next));
        else if (queue->count - taken <= most_left)
            break;
    }
    queue->count -= taken;
    if (taken > 0)
        memmove(queue->at, queue->at + taken, queue->count * sizeof *queue->at);
    return TARC_OK;
}

static request_queue *queue_of(const joint_calls *self, const tarc_place *place)
{
    return self->queues ? &self->queues[place->process - self->stacks->extent.first_process] : NULL;
}

static tarc_status post(joint_calls *self, const tarc_place *place, uint64_t id, arrival posted)
{
    if (!self->queues)
        NEED(self->queues = calloc(self->stacks->extent.processes, sizeof *self->queues));
    request_queue *queue = queue_of(self, place);
    NEED(ARRAY_PUSH(*queue, (request){posted, id}));
    return queue->count > MOST_REQUESTS ? drain(self, queue, MOST_REQUESTS / 2) : TARC_OK;
}

/* `what` is NULL for an access to a file, whose communicator is known. */
static tarc_status complete(joint_calls *self, const tarc_place *place, uint64_t time, uint64_t id,
                            const tarc_mpi_collective_end_fields *what, joint_effect *effect)
{
    request_queue *queue = queue_of(self, place);
    for (size_t i = 0; queue && i < queue->count; i++) {
        arrival *open = &queue->at[i].arrival;
        if (queue->at[i].id != id || open->end.place || (open->sequence == OF_REQUESTS) != !!what)
            continue;
        open->end = moment_of(self->stacks, place, time, 0);
        open->what = what ? *what : open->what;
        *effect = COMPLETES_REQUEST;
        return drain(self, queue, MOST_REQUESTS);
    }
    return TARC_OK;
}

static tarc_status begin_access(joint_calls *self, const tarc_place *place, const tarc_event *event,
                                joint_effect *effect)
{
    tarc_io_operation_begin_fields fields = tarc_as_io_operation_begin(event);
    const tarc_definition *handle =
        fields.operation_flags & TARC_IO_OPERATION_FLAG_COLLECTIVE
            ? tarc_reader_find(self->regions->reader, TARC_SPACE_IO_HANDLE, fields.handle)
            : NULL;
    if (!handle)
        return TARC_OK;
    tarc_id communicator = tarc_as_io_handle(handle).comm;
    if (fields.operation_flags & TARC_IO_OPERATION_FLAG_NON_BLOCKING)
        return post(self, place, fields.matching_id,
                    (arrival){.begin = event->time,
                              .what = all_of(communicator),
                              .sequence = OF_FILE_REQUESTS});
    return note_joint(self, place, communicator, OF_FILES, 0, effect);
}

static tarc_status end_in_window(joint_calls *self, const tarc_place *place,
                                 const tarc_event *event, joint_effect *effect)
{
    const tarc_definition *window = tarc_reader_find(self->regions->reader, TARC_SPACE_RMA_WIN,
                                                     tarc_as_rma_collective_end(event).win);
    return window ? note_joint(self, place, tarc_as_rma_win(window).comm, OF_WINDOWS, 0, effect)
                  : TARC_OK;
}

static tarc_status complete_collective(joint_calls *self, const tarc_place *place,
                                       const tarc_event *event, joint_effect *effect)
{
    /* It begins with the fields of MpiCollectiveEnd. */
    tarc_mpi_collective_end_fields what = tarc_as_mpi_collective_end(event);
    return complete(self, place, event->time,
                    tarc_as_non_blocking_collective_complete(event).request_id, &what, effect);
}

tarc_status joint_calls_feed(joint_calls *self, const tarc_place *place, const tarc_event *event,
                             joint_effect *effect)
{
    joint_call *call;
    switch (event->kind) {
    case TARC_EVENT_MPI_COLLECTIVE_BEGIN:
    case TARC_EVENT_MPI_COLLECTIVE_END:
        TRY(open_call(self, place, &call));
        call->state = HAS_OWN_RECORDS;
        return TARC_OK;
    case TARC_EVENT_WAITS_FOR:
        return tarc_as_waits_for(event).reason == TARC_WAIT_REASON_COLLECTIVE
                   ? note_joint(self, place, tarc_as_waits_for(event).communicator, OF_COLLECTIVES,
                                tarc_as_waits_for(event).ordinal, effect)
                   : TARC_OK;
    case TARC_EVENT_RMA_COLLECTIVE_END:
        return end_in_window(self, place, event, effect);
    case TARC_EVENT_IO_OPERATION_BEGIN:
        return begin_access(self, place, event, effect);
    case TARC_EVENT_IO_OPERATION_COMPLETE:
        return complete(self, place, event->time, tarc_as_io_operation_complete(event).matching_id,
                        NULL, effect);
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
        return post(self, place, event->fields[0],
                    (arrival){.begin = event->time, .sequence = OF_REQUESTS});
    case TARC_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
        return complete_collective(self, place, event, effect);
    default:
        return TARC_OK;
    }
}

tarc_status joint_calls_finish(joint_calls *self)
{
    for (size_t i = 0; self->queues && i < self->stacks->extent.processes; i++)
        TRY(drain(self, &self->queues[i], 0));
    return TARC_OK;
}

void joint_calls_free(joint_calls *self)
{
    for (size_t i = 0; self->queues && i < self->stacks->extent.processes; i++)
        free(self->queues[i].at);
    free(self->queues);
    free(self->calls);
    key_map_free(&self->counts);
}
