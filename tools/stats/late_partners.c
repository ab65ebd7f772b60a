#include "late_partners.h"

#include <tarc/records.h>

/* An MPI call that completes messages. It is settled when the location has gone on to another and
 * the matcher has reported them all, in whichever order that happens. */
typedef struct open_call {
    tarc_key key;
    size_t unreported;
    bool is_latest;
    uint64_t end; /* 0 until it is known */
    wait longest; /* so far */
    wait send;    /* of a blocking send; it counts only if the call lasted that long */
    wait probe;   /* the blocking probe that went before, if any */
} open_call;

typedef struct caller {
    open_call *latest;
    wait probe; /* that no receive has followed yet */
} caller;

struct late_partners {
    region_list *regions;
    waits *waits;
    caller *callers; /* by place */
    key_map calls;
};

late_partners *late_partners_new(const topology *topology, region_list *regions, waits *waits)
{
    late_partners *self = allocate(1, sizeof *self);
    *self = (late_partners){.regions = regions,
                            .waits = waits,
                            .callers = allocate(topology->place_count, sizeof(caller))};
    return self;
}

static tarc_key call_key(const place *place, tarc_id region, uint64_t begin)
{
    return (tarc_key){(uint64_t)place->index << 32 | region, begin};
}

static bool is_same_key(tarc_key a, tarc_key b)
{
    return a.low == b.low && a.high == b.high;
}

/* Ties are broken so that the order of the reports does not matter. */
static void extend(wait *wait, wait_kind kind, const place *partner, uint64_t until)
{
    bool wins_tie = !wait->culprit || kind < wait->kind ||
                    (kind == wait->kind && partner->index < wait->culprit->index);
    if (until > wait->end || (until == wait->end && wins_tie)) {
        wait->kind = kind;
        wait->culprit = partner;
        wait->end = until;
    }
}

static void settle(late_partners *self, open_call *call)
{
    if (call->longest.culprit && call->longest.kind == LATE_SENDER) {
        call->probe.culprit = call->longest.culprit;
        if (call->longest.end < call->probe.end)
            call->probe.end = call->longest.end;
        waits_add(self->waits, call->probe);
    }
    if (call->send.culprit && call->send.end <= call->end)
        extend(&call->longest, LATE_RECEIVER, call->send.culprit, call->send.end);
    waits_add(self->waits, call->longest);
    free(call);
}

static void settle_if_done(late_partners *self, open_call *call)
{
    if (call->unreported > 0 || call->is_latest)
        return;
    key_map_remove(&self->calls, key_map_find(&self->calls, call->key));
    settle(self, call);
}

static open_call *go_on_to(late_partners *self, const place *place, const slice *slice,
                           region *region)
{
    caller *caller = &self->callers[place->index];
    tarc_key key = call_key(place, slice->region, slice->begin);
    if (caller->latest && is_same_key(caller->latest->key, key))
        return caller->latest;
    if (caller->latest) {
        caller->latest->is_latest = false;
        settle_if_done(self, caller->latest);
    }
    map_entry *entry = map_insert(&self->calls, key);
    if (!entry->pointer) {
        open_call *begun = entry->pointer = allocate(1, sizeof *begun);
        begun->key = key;
        begun->longest = (wait){.waiter = place, .call = region, .begin = slice->begin};
    }
    caller->latest = entry->pointer;
    caller->latest->is_latest = true;
    return caller->latest;
}

void late_partners_take(late_partners *self, const place *place, const tarc_event *event,
                        const slice *call)
{
    /* A location's next receive is taken to be what its probe waited for. */
    wait probe = {0}, *unused_probe = &self->callers[place->index].probe;
    if (event->kind == TARC_EVENT_MPI_RECV || event->kind == TARC_EVENT_MPI_IRECV) {
        probe = *unused_probe;
        *unused_probe = (wait){0};
    }
    region *region = call ? region_of(self->regions, call->region) : NULL;
    /* In any other region, the time before the event may have been work. */
    if (!region || !region->is_mpi)
        return;
    region->may_wait_until_end |= event->kind == TARC_EVENT_MPI_SEND;
    open_call *current = go_on_to(self, place, call, region);
    current->unreported++;
    if (probe.call)
        current->probe = probe;
}

void late_partners_end_call(late_partners *self, const place *place, const slice *call,
                            uint64_t time)
{
    caller *caller = &self->callers[place->index];
    region *region = region_of(self->regions, call->region);
    if (region->is_blocking_probe)
        caller->probe = (wait){LATE_SENDER, place, NULL, region, call->begin, time};
    if (caller->latest &&
        is_same_key(caller->latest->key, call_key(place, call->region, call->begin)))
        caller->latest->end = time;
}

static open_call *call_awaiting_report(const late_partners *self, tarc_key key)
{
    const map_entry *entry = key_map_find(&self->calls, key);
    open_call *call = entry ? entry->pointer : NULL;
    return call && call->unreported > 0 ? call : NULL;
}

static void match_receive(late_partners *self, const message_end *send, const message_end *receive)
{
    open_call *call =
        call_awaiting_report(self, call_key(receive->place, receive->call, receive->call_begin));
    if (!call)
        return;
    if (send)
        extend(&call->longest, LATE_SENDER, send->place,
               send->time < receive->time ? send->time : receive->time);
    call->unreported--;
    settle_if_done(self, call);
}

/* 0 if it is unknown. */
static uint64_t time_of_posting(const late_partners *self, const message_end *receive)
{
    if (!receive->blocking)
        return receive->second.time;
    bool in_mpi = receive->call != TARC_NO_ID && region_of(self->regions, receive->call)->is_mpi;
    return in_mpi ? receive->call_begin : 0;
}

/* A send that was over before its receive was posted did not wait for it: MPI kept a copy. */
static void match_send(late_partners *self, const message_end *send, const message_end *receive)
{
    const struct second_event *completion = &send->second;
    if (!send->blocking && !completion->place)
        return;
    open_call *call = call_awaiting_report(
        self, send->blocking
                  ? call_key(send->place, send->call, send->call_begin)
                  : call_key(completion->place, completion->call, completion->call_begin));
    if (!call)
        return;
    uint64_t posted = receive ? time_of_posting(self, receive) : 0;
    if (posted > 0 && (send->blocking || posted <= completion->time))
        extend(send->blocking ? &call->send : &call->longest, LATE_RECEIVER, receive->place,
               posted);
    call->unreported--;
    settle_if_done(self, call);
}

void late_partners_match(late_partners *self, const message_end *send, const message_end *receive)
{
    self->waits->clock_conflicts += send && receive && send->time > receive->time;
    if (receive)
        match_receive(self, send, receive);
    if (send)
        match_send(self, send, receive);
}

void late_partners_finish(late_partners *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->calls, entry));)
        settle(self, entry->pointer);
    key_map_free(&self->calls);
    free(self->callers);
    free(self);
}
