#include "analysis/matching.h"

/* A request that stays open, such as a listener for a last message, must not hold back the rest
 * of the run. It loses its turn when more ends than this wait behind it. */
enum { PATIENCE_OF_ALL = 1 << 17, LEAST_PATIENCE = 256 };

typedef enum stage { OPEN, SETTLED, VOID } stage;

typedef struct operation {
    struct operation *next;
    tarc_message_end end;
    union {
        tarc_key request; /* while it is open */
        uint64_t stamp;   /* in a channel: how many arrived before it */
    };
    stage stage;
} operation;

typedef struct queue {
    operation *first, *last;
    size_t length, open, most_open;
} queue;

static operation *pool_take(operation_pool *pool)
{
    operation *taken = pool->spare;
    if (!taken)
        return arena_take(&pool->memory, sizeof *taken);
    pool->spare = taken->next;
    return taken;
}

/* It stays readable until the next is taken. */
static void pool_give(operation_pool *pool, operation *done)
{
    done->next = pool->spare;
    pool->spare = done;
}

static queue *queue_of(const postings *self, const tarc_place *place, bool sends)
{
    return &self->queues[2 * (place->process - self->stacks->extent.first_process) + sends];
}

static void close_request(postings *self, operation *open, stage stage)
{
    key_map_remove(&self->requests, key_map_probe(&self->requests, open->request));
    open->stage = stage;
    queue_of(self, open->end.at.place, open->end.sends)->open--;
}

/* A send counts unless it is known to be cancelled. Of a receive only a probe would know. */
static void give_up_on(postings *self, operation *open)
{
    close_request(self, open, open->end.sends || open->end.probed ? SETTLED : VOID);
}

static bool has_lost_turn(const postings *self, const queue *queue)
{
    size_t in_flight = queue->first->end.sends ? 0 : queue->most_open;
    return queue->length > self->patience + 2 * in_flight;
}

static tarc_status pass_on(const postings *self, tarc_message_end *end)
{
    const tarc_analysis *analysis = self->stacks->extent.analysis;
    const tails *tails = &analysis->tails;
    if (!tails->processes)
        return self->take(self->context, end);
    uint32_t own = end->at.place->process;
    bool is_dropped = end->pairing == TARC_PAIRING_DROPPED;
    uint64_t posted = !end->sends && end->second.place ? end->second.time : end->at.time;
    if (tails->processes[own].pairs_nothing ||
        (end->peer && tails->processes[end->peer->process].pairs_nothing))
        end->pairing = TARC_PAIRING_NONE;
    else if (end->pairing == TARC_PAIRING_NEXT && is_among_dropped(tails, own, posted))
        end->pairing = TARC_PAIRING_UNSURE;
    return is_dropped && end->pairing == TARC_PAIRING_NONE ? TARC_OK
                                                           : self->take(self->context, end);
}

static tarc_status drain(postings *self, queue *queue, bool wholly)
{
    for (operation *first; (first = queue->first);) {
        if (first->stage == OPEN && !wholly && !has_lost_turn(self, queue))
            break;
        if (first->stage == OPEN)
            give_up_on(self, first);
        queue->first = first->next;
        queue->length--;
        pool_give(&self->pool, first);
        if (first->stage == SETTLED)
            TRY(pass_on(self, &first->end));
    }
    return TARC_OK;
}

static operation *post(postings *self, const tarc_place *place, bool sends)
{
    operation *posted = pool_take(&self->pool);
    if (!posted)
        return NULL;
    posted->next = NULL;
    posted->end.at.place = place;
    posted->end.second = (tarc_moment){0};
    posted->end.sends = sends;
    posted->end.partner_dropped = posted->end.probed = false;
    posted->end.pairing = TARC_PAIRING_NEXT;
    posted->end.dropped = posted->end.request = 0;
    posted->stage = SETTLED;
    queue *queue = queue_of(self, place, sends);
    *(queue->first ? &queue->last->next : &queue->first) = posted;
    queue->last = posted;
    queue->length++;
    return posted;
}

/* Any thread may complete a request, so ids are the process's. But some writers count for each
 * thread: an id that another thread has open is filed under the location. */
static tarc_key request_key(const tarc_place *place, uint64_t id, bool of_location)
{
    return (tarc_key){of_location ? (uint64_t)1 << 32 | place->index : place->process, id};
}

static operation *find_request(const postings *self, const tarc_place *place, uint64_t id)
{
    const map_entry *entry = key_map_find(&self->requests, request_key(place, id, true));
    if (!entry)
        entry = key_map_find(&self->requests, request_key(place, id, false));
    return entry ? entry->pointer : NULL;
}

/* The key for a new request, whose id an open one of its thread gives up. */
static tarc_key claim_request(postings *self, const tarc_place *place, uint64_t id)
{
    operation *earlier = find_request(self, place, id);
    bool taken = earlier && earlier->end.at.place != place;
    if (earlier && !taken) {
        give_up_on(self, earlier);
        taken = key_map_find(&self->requests, request_key(place, id, false)) != NULL;
    }
    return request_key(place, id, taken);
}

static operation *post_open(postings *self, const tarc_place *place, bool sends, tarc_key key)
{
    operation *posted = post(self, place, sends);
    if (!posted || !key_map_put(&self->requests, key, (uintptr_t)posted))
        return NULL;
    posted->stage = OPEN;
    posted->end.request = key.high;
    posted->request = key;
    queue *queue = queue_of(self, place, sends);
    if (++queue->open > queue->most_open)
        queue->most_open = queue->open;
    return posted;
}

static operation *post_request(postings *self, const tarc_place *place, bool sends, uint64_t id)
{
    return post_open(self, place, sends, claim_request(self, place, id));
}

/* All kinds of event with a peer begin with the fields of MpiSend. */
static tarc_status describe(const postings *self, operation *operation, const tarc_moment *now,
                            const tarc_event *event)
{
    NEED(operation);
    tarc_mpi_send_fields fields = tarc_as_mpi_send(event);
    tarc_message_end *end = &operation->end;
    end->at = *now;
    end->peer =
        peer_of(self->stacks->extent.analysis, now->place, fields.communicator, fields.receiver);
    end->bytes = fields.msg_length;
    end->communicator = fields.communicator;
    end->tag = fields.msg_tag;
    end->peer_rank = fields.receiver;
    end->blocking = event->kind == TARC_EVENT_MPI_SEND || event->kind == TARC_EVENT_MPI_RECV;
    return TARC_OK;
}

/* Messages have ids of their own, beside those of requests. */
static tarc_key message_key(const tarc_place *place, uint64_t id)
{
    return (tarc_key){(uint64_t)2 << 32 | place->process, id};
}

static operation *find_message(const postings *self, const tarc_place *place, uint64_t id)
{
    const map_entry *entry = key_map_find(&self->requests, message_key(place, id));
    return entry ? entry->pointer : NULL;
}

static tarc_status describe_probe(const postings *self, operation *probe, const tarc_moment *now,
                                  const tarc_event *event)
{
    TRY(describe(self, probe, now, event));
    probe->end.second = *now;
    probe->end.bytes = 0;
    probe->end.probed = true;
    return TARC_OK;
}

static tarc_status take_probe(postings *self, const tarc_moment *now, const tarc_event *event)
{
    uint64_t id = tarc_as_mpi_probe(event).message_id;
    operation *earlier = find_message(self, now->place, id);
    if (earlier)
        give_up_on(self, earlier);
    self->receives_posted++;
    return describe_probe(self, post_open(self, now->place, false, message_key(now->place, id)),
                          now, event);
}

static tarc_status request_message(postings *self, const tarc_place *place,
                                   tarc_mpi_imrecv_request_fields fields)
{
    operation *open = find_message(self, place, fields.message_id);
    if (!open)
        return TARC_OK;
    tarc_key key = claim_request(self, place, fields.request_id);
    NEED(key_map_put(&self->requests, key, (uintptr_t)open));
    key_map_remove(&self->requests, key_map_probe(&self->requests, open->request));
    open->request = key;
    open->end.request = fields.request_id;
    return TARC_OK;
}

static void receive_message(postings *self, operation *open, const tarc_moment *now, uint64_t bytes)
{
    self->receives_ended++;
    if (!open || !open->end.probed)
        return;
    open->end.at = *now;
    open->end.bytes = bytes;
    close_request(self, open, SETTLED);
}

/* These two kinds too begin with a peer, a communicator and a tag. */
static tarc_status take_earlier(postings *self, const tarc_moment *now, const tarc_event *event)
{
    bool is_request = event->kind == TARC_EVENT_EARLIER_REQUEST;
    tarc_earlier_messages_fields fields = tarc_as_earlier_messages(event);
    bool sends = fields.sends != 0;
    if (!is_request && fields.count == 0)
        return TARC_OK;
    operation *posted = is_request ? post_request(self, now->place, sends,
                                                  tarc_as_earlier_request(event).request_id)
                                   : post(self, now->place, sends);
    TRY(describe(self, posted, now, event));
    posted->end.bytes = 0;
    posted->end.at.call = TARC_NO_ID;
    if (is_request && !sends) {
        posted->end.second = *now;
        self->receives_posted++;
    } else {
        posted->end.pairing = TARC_PAIRING_DROPPED;
        posted->end.dropped = is_request ? 1 : fields.count;
    }
    return TARC_OK;
}

static tarc_status take_event(postings *self, const tarc_moment *now, const tarc_event *event)
{
    const tarc_place *place = now->place;
    bool cancelled = event->kind == TARC_EVENT_MPI_REQUEST_CANCELLED;
    operation *open;
    switch (event->kind) {
    case TARC_EVENT_MPI_SEND:
    case TARC_EVENT_MPI_RECV:
        return describe(self, post(self, place, event->kind == TARC_EVENT_MPI_SEND), now, event);
    case TARC_EVENT_MPI_ISEND:
        open = post_request(self, place, true, tarc_as_mpi_isend(event).request_id);
        return describe(self, open, now, event);
    case TARC_EVENT_MPI_IRECV_REQUEST:
        NEED(open = post_request(self, place, false, event->fields[0]));
        open->end.second = *now;
        self->receives_posted++;
        return TARC_OK;
    case TARC_EVENT_MPI_IRECV:
        open = find_request(self, place, tarc_as_mpi_irecv(event).request_id);
        if (open && !open->end.sends)
            close_request(self, open, SETTLED);
        else
            open = post(self, place, false);
        self->receives_ended++;
        return describe(self, open, now, event);
    case TARC_EVENT_MPI_ISEND_COMPLETE:
    case TARC_EVENT_MPI_REQUEST_CANCELLED:
        open = find_request(self, place, event->fields[0]);
        /* A cancelled request that has lost its turn is most likely a listener. */
        self->receives_ended += cancelled && (!open || !open->end.sends);
        if (open && (cancelled || open->end.sends)) {
            open->end.second = *now;
            close_request(self, open, cancelled ? VOID : SETTLED);
        }
        return TARC_OK;
    case TARC_EVENT_MPI_PROBE:
        return is_matched_probe(event) ? take_probe(self, now, event) : TARC_OK;
    case TARC_EVENT_MPI_IMRECV_REQUEST:
        return request_message(self, place, tarc_as_mpi_imrecv_request(event));
    case TARC_EVENT_MPI_MRECV:
        receive_message(self, find_message(self, place, event->fields[0]), now, event->fields[1]);
        return TARC_OK;
    case TARC_EVENT_MPI_IMRECV:
        receive_message(self, find_request(self, place, event->fields[0]), now, event->fields[1]);
        return TARC_OK;
    case TARC_EVENT_EARLIER_MESSAGES:
    case TARC_EVENT_EARLIER_REQUEST:
        return take_earlier(self, now, event);
    default:
        return TARC_OK;
    }
}

tarc_status postings_feed_counted(postings *self, const tarc_place *place, const tarc_event *event,
                                  uint64_t number)
{
    bool sends = event->kind == TARC_EVENT_MPI_SEND || event->kind == TARC_EVENT_MPI_ISEND;
    if (!sends && event->kind != TARC_EVENT_MPI_RECV && event->kind != TARC_EVENT_MPI_IRECV &&
        !is_matched_probe(event))
        return TARC_OK;
    tarc_moment now = moment_of(self->stacks, place, event->time, number);
    operation counted = {.end = {.sends = sends, .pairing = TARC_PAIRING_NONE}};
    TRY((is_matched_probe(event) ? describe_probe : describe)(self, &counted, &now, event));
    return self->take(self->context, &counted.end);
}

tarc_status postings_feed(postings *self, const tarc_place *place, const tarc_event *event,
                          uint64_t number)
{
    const extent *extent = &self->stacks->extent;
    if (!self->queues) {
        NEED(self->queues = calloc(2 * extent->processes, sizeof *self->queues));
        self->patience = LEAST_PATIENCE + PATIENCE_OF_ALL / (extent->analysis->processes.count + 1);
    }
    tarc_moment now = moment_of(self->stacks, place, event->time, number);
    TRY(take_event(self, &now, event));
    TRY(drain(self, queue_of(self, place, true), false));
    return drain(self, queue_of(self, place, false), false);
}

tarc_status postings_finish(postings *self)
{
    for (size_t i = 0; self->queues && i < 2 * self->stacks->extent.processes; i++)
        TRY(drain(self, &self->queues[i], true));
    return TARC_OK;
}

void postings_free(postings *self)
{
    key_map_free(&self->requests);
    arena_free(&self->pool.memory);
    free(self->queues);
}

static tarc_status report(const channels *self, const tarc_message_end *one,
                          const tarc_message_end *other)
{
    return self->take(self->context, one->sends ? one : other, one->sends ? other : one);
}

static tarc_status report_alone(const channels *self, const tarc_message_end *end,
                                bool partner_dropped)
{
    if (end->pairing == TARC_PAIRING_DROPPED)
        return TARC_OK;
    tarc_message_end alone = *end;
    alone.partner_dropped = partner_dropped || end->pairing != TARC_PAIRING_NEXT;
    return report(self, &alone, NULL);
}

static tarc_status meet(const channels *self, const tarc_message_end *one,
                        const tarc_message_end *other)
{
    if (one->pairing == TARC_PAIRING_NEXT && other->pairing == TARC_PAIRING_NEXT)
        return report(self, one, other);
    TRY(report_alone(self, one, true));
    return report_alone(self, other, true);
}

static uint64_t places_of(const tarc_message_end *end)
{
    return end->pairing == TARC_PAIRING_DROPPED ? end->dropped : 1;
}

/* Leaves one end that stands for all before `stamp`, so that later ones keep their partners. */
static tarc_status shorten(channels *self, map_entry *ring, uint64_t stamp)
{
    operation *last = ring->pointer;
    for (uint64_t places = 0; last->next->stamp < stamp;) {
        operation *first = last->next;
        self->given_up += first->end.pairing != TARC_PAIRING_DROPPED;
        TRY(report_alone(self, &first->end, false));
        places += places_of(&first->end);
        if (first == last || first->next->stamp >= stamp) {
            first->end.pairing = TARC_PAIRING_DROPPED;
            first->end.dropped = places;
            break;
        }
        last->next = first->next;
        pool_give(&self->pool, first);
        self->waiting--;
    }
    return TARC_OK;
}

/* Where the channels themselves are too many, those with nothing but such an end are forgotten. */
static tarc_status give_up_older(channels *self)
{
    uint64_t stamp = self->arrived - self->most_waiting / 2;
    for (map_entry *ring = NULL; (ring = key_map_next(&self->rings, ring));)
        TRY(shorten(self, ring, stamp));
    if (self->waiting <= self->most_waiting / 4 * 3)
        return TARC_OK;
    for (size_t i = 0; i < self->rings.capacity; i++) {
        for (map_entry *ring = &self->rings.entries[i];
             ring->used && ((operation *)ring->pointer)->stamp < stamp; self->waiting--) {
            pool_give(&self->pool, ring->pointer);
            key_map_remove(&self->rings, ring);
        }
    }
    return TARC_OK;
}

tarc_status channels_add(channels *self, const tarc_message_end *end)
{
    if (!end->peer || end->pairing == TARC_PAIRING_NONE)
        return report_alone(self, end, false);
    uint32_t own = end->at.place->process, peer = end->peer->process;
    map_entry *ring =
        key_map_insert(&self->rings, channel_key(end->sends ? own : peer, end->sends ? peer : own,
                                                 end->communicator, end->tag));
    NEED(ring);
    operation *last = ring->pointer;
    uint64_t places = places_of(end);
    while (last && last->end.sends != end->sends && places > 0) {
        operation *first = last->next;
        uint64_t taken = places < places_of(&first->end) ? places : places_of(&first->end);
        places -= taken;
        TRY(meet(self, &first->end, end));
        if (taken < places_of(&first->end)) {
            first->end.dropped -= taken;
            continue;
        }
        last->next = first->next;
        ring->pointer = last = first == last ? NULL : last;
        pool_give(&self->pool, first);
        self->waiting--;
    }
    if (places == 0) {
        if (!last)
            key_map_remove(&self->rings, ring);
        return TARC_OK;
    }
    operation *arrived = pool_take(&self->pool);
    NEED(arrived);
    arrived->end = *end;
    arrived->end.dropped = end->dropped ? places : 0;
    arrived->next = last ? last->next : arrived;
    if (last)
        last->next = arrived;
    ring->pointer = arrived;
    arrived->stamp = self->arrived++;
    return ++self->waiting > self->most_waiting && self->most_waiting ? give_up_older(self)
                                                                      : TARC_OK;
}

tarc_status channels_finish(channels *self)
{
    for (const map_entry *ring = NULL; (ring = key_map_next(&self->rings, ring));) {
        const operation *lonely = ring->pointer;
        do {
            lonely = lonely->next;
            TRY(report_alone(self, &lonely->end, false));
        } while (lonely != ring->pointer);
    }
    return TARC_OK;
}

void channels_free(channels *self)
{
    key_map_free(&self->rings);
    arena_free(&self->pool.memory);
}
