#include "late_senders.h"

/* Lives until the location has gone on to another call and all its receives are matched. */
typedef struct receiving_call {
    tarc_key key;
    size_t holders;
    wait own, probe; /* own.end is the latest send so far */
} receiving_call;

typedef struct receiver {
    receiving_call *latest;
    wait probe; /* without a call if there is none */
} receiver;

struct late_senders {
    region_list *regions;
    waits *waits;
    receiver *receivers;
    map calls;
};

late_senders *late_senders_new(const topology *topology, region_list *regions, waits *waits)
{
    late_senders *self = allocate(1, sizeof *self);
    *self = (late_senders){.regions = regions,
                           .waits = waits,
                           .receivers = allocate(topology->place_count, sizeof(receiver))};
    return self;
}

static tarc_key call_key(const place *place, tarc_id region, uint64_t begin)
{
    return (tarc_key){(uint64_t)place->index << 32 | region, begin};
}

static void settle(late_senders *self, receiving_call *call)
{
    if (call->own.culprit) {
        waits_add(self->waits, call->own);
        call->probe.culprit = call->own.culprit;
        if (call->own.end < call->probe.end)
            call->probe.end = call->own.end;
        waits_add(self->waits, call->probe);
    }
    free(call);
}

static void release(late_senders *self, receiving_call *call)
{
    if (!call || --call->holders > 0)
        return;
    map_remove(&self->calls, map_find(&self->calls, call->key));
    settle(self, call);
}

void late_senders_probed(late_senders *self, const place *place, const slice *probe, uint64_t end)
{
    self->receivers[place->index].probe = (wait){
        LATE_SENDER, place, NULL, region_of(self->regions, probe->region), probe->begin, end};
}

void late_senders_received(late_senders *self, const place *place, const slice *call)
{
    receiver *receiver = &self->receivers[place->index];
    wait probe = receiver->probe;
    receiver->probe = (wait){0};
    region *region = call ? region_of(self->regions, call->region) : NULL;
    /* In any other region, the time before the receive may have been work. */
    if (!region || !region->is_mpi)
        return;
    tarc_key key = call_key(place, call->region, call->begin);
    map_entry *entry = map_insert(&self->calls, key);
    if (!entry->pointer) {
        receiving_call *begun = entry->pointer = allocate(1, sizeof *begun);
        *begun =
            (receiving_call){key, 0, {LATE_SENDER, place, NULL, region, call->begin, 0}, probe};
    }
    receiving_call *current = entry->pointer;
    current->holders += 2; /* the receive, and the location */
    release(self, receiver->latest);
    receiver->latest = current;
}

void late_senders_matched(late_senders *self, const message_end *send, const message_end *receive)
{
    self->waits->clock_conflicts += send && send->time > receive->time;
    const map_entry *entry =
        map_find(&self->calls, call_key(receive->place, receive->call, receive->call_begin));
    if (!entry)
        return;
    receiving_call *call = entry->pointer;
    if (send) {
        wait *own = &call->own;
        uint64_t sent = send->time < receive->time ? send->time : receive->time;
        if (!own->culprit || sent > own->end ||
            (sent == own->end && send->place->index < own->culprit->index)) {
            own->culprit = send->place;
            own->end = sent;
        }
    }
    release(self, call);
}

void late_senders_finish(late_senders *self)
{
    for (const map_entry *entry = NULL; (entry = map_next(&self->calls, entry));)
        settle(self, entry->pointer);
    map_free(&self->calls);
    free(self->receivers);
    free(self);
}
