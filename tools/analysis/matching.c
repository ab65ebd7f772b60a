/* Ends pass two queues. The first, one for each process and side, holds them in the order of
 * posting until all before them are settled. The second, one for each channel, holds them until the
 * other end arrives. */
#include "matching.h"

#include "common/memory.h"

#include <tarc/records.h>

/* A request that stays open, such as a listener for a last message, must not hold back the rest
 * of the run. It loses its turn when more ends than this wait behind it. */
enum { PATIENCE_OF_ALL = 1 << 17, LEAST_PATIENCE = 256 };

typedef enum side { SEND, RECEIVE } side;
typedef enum stage { OPEN, SETTLED, VOID } stage;

typedef struct operation {
    struct operation *next;
    message_end end;
    tarc_key request; /* while it is open */
    side side;
    stage stage;
} operation;

typedef struct queue {
    operation *first, *last;
    size_t length, open, most_open;
} queue;

struct matcher {
    const topology *topology;
    const stacks *stacks;
    message_callback *callback;
    void *context;
    queue (*queues)[2]; /* by process and side */
    key_map requests;   /* to open operations */
    key_map channels;   /* to the last of a ring of operations, all of one side */
    operation *spare;
    size_t patience;
    uint64_t receives_posted, receives_ended;
};

matcher *matcher_new(const topology *topology, const stacks *stacks, message_callback *callback,
                     void *context)
{
    matcher *result = allocate(1, sizeof *result);
    *result = (matcher){
        .topology = topology,
        .stacks = stacks,
        .callback = callback,
        .context = context,
        .queues = allocate(topology->process_count, sizeof *result->queues),
        .patience = LEAST_PATIENCE + PATIENCE_OF_ALL / (topology->process_count + 1),
    };
    return result;
}

static void recycle(matcher *self, operation *done)
{
    done->next = self->spare;
    self->spare = done;
}

static void report(matcher *self, operation *one, operation *other)
{
    const message_end *ends[2] = {NULL, NULL};
    ends[one->side] = &one->end;
    recycle(self, one);
    if (other) {
        ends[other->side] = &other->end;
        recycle(self, other);
    }
    self->callback(self->context, ends[SEND], ends[RECEIVE]);
}

static void join_channel(matcher *self, operation *arrived)
{
    const message_end *end = &arrived->end;
    if (!end->peer)
        return report(self, arrived, NULL);
    const place *sender = arrived->side == SEND ? end->place : end->peer;
    const place *receiver = arrived->side == SEND ? end->peer : end->place;
    map_entry *channel = map_insert(&self->channels, key_of_four(sender->process, receiver->process,
                                                                 end->communicator, end->tag));
    operation *last = channel->pointer;
    if (!last || last->side == arrived->side) {
        arrived->next = last ? last->next : arrived;
        if (last)
            last->next = arrived;
        channel->pointer = arrived;
        return;
    }
    operation *first = last->next;
    last->next = first->next;
    if (first == last)
        key_map_remove(&self->channels, channel);
    report(self, first, arrived);
}

static queue *queue_of(const matcher *self, const operation *operation)
{
    return &self->queues[operation->end.place->process][operation->side];
}

static void close_request(matcher *self, operation *open, stage stage)
{
    key_map_remove(&self->requests, key_map_find(&self->requests, open->request));
    open->stage = stage;
    queue_of(self, open)->open--;
}

/* A send counts unless it is known to be cancelled; of a receive, nothing is known yet. */
static void give_up_on(matcher *self, operation *open)
{
    close_request(self, open, open->side == SEND ? SETTLED : VOID);
}

static bool has_lost_turn(const matcher *self, const queue *queue)
{
    size_t in_flight = queue->first->side == RECEIVE ? queue->most_open : 0;
    return queue->length > self->patience + 2 * in_flight;
}

static void drain(matcher *self, queue *queue, bool wholly)
{
    for (operation *first; (first = queue->first);) {
        if (first->stage == OPEN && !wholly && !has_lost_turn(self, queue))
            return;
        if (first->stage == OPEN)
            give_up_on(self, first);
        queue->first = first->next;
        queue->length--;
        if (first->stage == SETTLED)
            join_channel(self, first);
        else
            recycle(self, first);
    }
}

static operation *post(matcher *self, const place *place, side side)
{
    operation *posted = self->spare ? self->spare : allocate(1, sizeof *posted);
    self->spare = posted->next;
    posted->next = NULL;
    posted->end.place = place;
    posted->end.second = (struct second_event){0};
    posted->side = side;
    posted->stage = SETTLED;
    queue *queue = queue_of(self, posted);
    *(queue->first ? &queue->last->next : &queue->first) = posted;
    queue->last = posted;
    queue->length++;
    return posted;
}

/* Any thread may complete a request, so ids are the process's. But some writers count for each
 * thread: an id that another thread has open is filed under the location. */
static tarc_key request_key(const place *place, uint64_t id, bool of_location)
{
    return (tarc_key){of_location ? (uint64_t)1 << 32 | place->index : place->process, id};
}

static operation *find_request(const matcher *self, const place *place, uint64_t id)
{
    const map_entry *entry = key_map_find(&self->requests, request_key(place, id, true));
    if (!entry)
        entry = key_map_find(&self->requests, request_key(place, id, false));
    return entry ? entry->pointer : NULL;
}

static operation *post_request(matcher *self, const place *place, side side, uint64_t id)
{
    operation *earlier = find_request(self, place, id);
    bool taken = earlier && earlier->end.place != place;
    if (earlier && !taken) {
        give_up_on(self, earlier);
        taken = key_map_find(&self->requests, request_key(place, id, false)) != NULL;
    }
    operation *posted = post(self, place, side);
    posted->stage = OPEN;
    posted->request = request_key(place, id, taken);
    map_insert(&self->requests, posted->request)->pointer = posted;
    queue *queue = queue_of(self, posted);
    if (++queue->open > queue->most_open)
        queue->most_open = queue->open;
    return posted;
}

/* All four kinds of event with a peer begin with the fields of MpiSend. */
static void describe(const matcher *self, operation *operation, const place *place,
                     const tarc_event *event)
{
    tarc_mpi_send_fields fields = tarc_as_mpi_send(event);
    const slice *call = self->stacks ? stacks_top(self->stacks, place) : NULL;
    operation->end = (message_end){
        .place = place,
        .peer = peer_of(self->topology, place, fields.communicator, fields.receiver),
        .time = event->time,
        .bytes = fields.msg_length,
        .call_begin = call ? call->begin : event->time,
        .call = call ? call->region : TARC_NO_ID,
        .communicator = fields.communicator,
        .tag = fields.msg_tag,
        .peer_rank = fields.receiver,
        .blocking = event->kind == TARC_EVENT_MPI_SEND || event->kind == TARC_EVENT_MPI_RECV,
        .second = operation->end.second,
    };
}

static void note_second_event(const matcher *self, operation *operation, const place *place,
                              uint64_t time)
{
    const slice *call = self->stacks ? stacks_top(self->stacks, place) : NULL;
    operation->end.second = (struct second_event){place, time, call ? call->begin : time,
                                                  call ? call->region : TARC_NO_ID};
}

static void complete_receive(matcher *self, const place *place, const tarc_event *event)
{
    operation *receive = find_request(self, place, tarc_as_mpi_irecv(event).request_id);
    if (receive && receive->side == RECEIVE)
        close_request(self, receive, SETTLED);
    else
        receive = post(self, place, RECEIVE);
    describe(self, receive, place, event);
    self->receives_ended++;
}

static void end_request(matcher *self, const place *place, const tarc_event *event)
{
    bool cancelled = event->kind == TARC_EVENT_MPI_REQUEST_CANCELLED;
    operation *open = find_request(self, place, event->fields[0]);
    /* A cancelled request that has lost its turn is most likely a listener. */
    self->receives_ended += cancelled && (!open || open->side == RECEIVE);
    if (!open || (!cancelled && open->side != SEND))
        return;
    note_second_event(self, open, place, event->time);
    close_request(self, open, cancelled ? VOID : SETTLED);
}

void matcher_take(matcher *matcher, const place *place, const tarc_event *event)
{
    switch (event->kind) {
    case TARC_EVENT_MPI_SEND:
        describe(matcher, post(matcher, place, SEND), place, event);
        break;
    case TARC_EVENT_MPI_RECV:
        describe(matcher, post(matcher, place, RECEIVE), place, event);
        break;
    case TARC_EVENT_MPI_ISEND:
        describe(matcher, post_request(matcher, place, SEND, tarc_as_mpi_isend(event).request_id),
                 place, event);
        break;
    case TARC_EVENT_MPI_IRECV_REQUEST:
        note_second_event(
            matcher,
            post_request(matcher, place, RECEIVE, tarc_as_mpi_irecv_request(event).request_id),
            place, event->time);
        matcher->receives_posted++;
        break;
    case TARC_EVENT_MPI_IRECV:
        complete_receive(matcher, place, event);
        break;
    case TARC_EVENT_MPI_ISEND_COMPLETE:
    case TARC_EVENT_MPI_REQUEST_CANCELLED:
        end_request(matcher, place, event);
        break;
    default:
        return;
    }
    drain(matcher, &matcher->queues[place->process][SEND], false);
    drain(matcher, &matcher->queues[place->process][RECEIVE], false);
}

uint64_t matcher_finish(matcher *matcher)
{
    for (size_t process = 0; process < matcher->topology->process_count; process++) {
        drain(matcher, &matcher->queues[process][SEND], true);
        drain(matcher, &matcher->queues[process][RECEIVE], true);
    }
    for (const map_entry *channel = NULL; (channel = key_map_next(&matcher->channels, channel));) {
        operation *last = channel->pointer, *next = last->next;
        last->next = NULL;
        for (operation *lonely; (lonely = next);) {
            next = lonely->next;
            report(matcher, lonely, NULL);
        }
    }
    for (operation *spare; (spare = matcher->spare);) {
        matcher->spare = spare->next;
        free(spare);
    }
    uint64_t posted = matcher->receives_posted, ended = matcher->receives_ended;
    key_map_free(&matcher->requests);
    key_map_free(&matcher->channels);
    free(matcher->queues);
    free(matcher);
    return posted > ended ? posted - ended : 0;
}
