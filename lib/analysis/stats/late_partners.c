#include "analysis/stats/late_partners.h"

typedef struct open_call {
    completion call;   /* its messages are those to come; below 0 until the call itself has */
    tarc_wait longest; /* so far */
    tarc_wait send;    /* of a blocking send; it counts only if the call lasted that long */
    bool has_unpaired; /* so its longest wait may be for a partner that is unknown */
} open_call;

/* Ties are broken so that the order of the messages does not matter. */
static void extend(tarc_wait *wait, tarc_wait_kind kind, const tarc_place *partner, uint64_t until)
{
    bool wins_tie = !wait->culprit || kind < wait->kind ||
                    (kind == wait->kind && partner->index < wait->culprit->index);
    if (until > wait->end || (until == wait->end && wins_tie)) {
        wait->kind = kind;
        wait->culprit = partner;
        wait->end = until;
    }
}

static tarc_status settle(const late_partners *self, open_call *open)
{
    tarc_wait *probe = &open->call.probe;
    if (open->has_unpaired)
        return TARC_OK;
    if (probe->waiter && open->longest.culprit && open->longest.kind == TARC_LATE_SENDER) {
        probe->culprit = open->longest.culprit;
        if (open->longest.end < probe->end)
            probe->end = open->longest.end;
        TRY(waits_add(self->waits, probe));
    }
    if (open->send.culprit && open->send.end <= open->call.end)
        extend(&open->longest, TARC_LATE_RECEIVER, open->send.culprit, open->send.end);
    return waits_add(self->waits, &open->longest);
}

/* NULL if memory ran out. */
static map_entry *entry_of(late_partners *self, const tarc_moment *at)
{
    map_entry *entry = key_map_insert(
        &self->calls, (tarc_key){(uint64_t)at->place->index << 32 | at->call, at->call_begin});
    if (!entry || entry->pointer)
        return entry;
    open_call *begun = entry->pointer = malloc(sizeof *begun);
    if (begun)
        *begun = (open_call){
            .longest = {.call = at->call, .waiter = at->place, .begin = at->call_begin}};
    return begun ? entry : NULL;
}

static tarc_status count_messages(late_partners *self, map_entry *entry, int64_t more)
{
    open_call *open = entry->pointer;
    open->call.messages += more;
    if (open->call.messages != 0)
        return TARC_OK;
    key_map_remove(&self->calls, entry);
    tarc_status status = settle(self, open);
    free(open);
    return status;
}

tarc_status late_partners_add_call(late_partners *self, const completion *call)
{
    map_entry *entry = entry_of(self, &call->call);
    NEED(entry);
    open_call *open = entry->pointer;
    open->call.end = call->end;
    if (call->probe.waiter)
        open->call.probe = call->probe;
    return count_messages(self, entry, call->messages);
}

static bool is_in_mpi(const late_partners *self, const tarc_moment *at)
{
    return at->place && at->call != TARC_NO_ID &&
           region_is(self->waits->regions, at->call, TARC_REGION_MPI);
}

static tarc_status add_receive(late_partners *self, const tarc_message_end *send,
                               const tarc_moment *received)
{
    map_entry *entry = entry_of(self, received);
    NEED(entry);
    if (send)
        extend(&((open_call *)entry->pointer)->longest, TARC_LATE_SENDER, send->at.place,
               send->at.time < received->time ? send->at.time : received->time);
    return count_messages(self, entry, -1);
}

tarc_status late_partners_add_arrival(late_partners *self, const arrival *member,
                                      const arrival *awaited)
{
    if (!is_in_mpi(self, &member->end))
        return TARC_OK;
    map_entry *entry = entry_of(self, &member->end);
    NEED(entry);
    if (awaited)
        extend(&((open_call *)entry->pointer)->longest, TARC_LATE_ARRIVAL, awaited->end.place,
               awaited->begin);
    return count_messages(self, entry, -1);
}

tarc_status late_partners_add_unpaired(late_partners *self, const tarc_message_end *end)
{
    const tarc_moment *completed = end->sends && !end->blocking ? &end->second : &end->at;
    if (!is_in_mpi(self, completed))
        return TARC_OK;
    map_entry *entry = entry_of(self, completed);
    NEED(entry);
    ((open_call *)entry->pointer)->has_unpaired = true;
    return count_messages(self, entry, -1);
}

/* A send that was over before its receive was posted did not wait for it: MPI kept a copy. */
tarc_status late_partners_add_message(late_partners *self, const tarc_message_end *send,
                                      const tarc_message_end *receive)
{
    self->waits->clock_conflicts += send && receive && send->at.time > receive->at.time;
    uint64_t posted = receive && !receive->blocking ? receive->second.time : 0;
    if (receive && is_in_mpi(self, &receive->at)) {
        posted = receive->blocking ? receive->at.call_begin : posted;
        TRY(add_receive(self, send, &receive->at));
    }
    const tarc_moment *completed = !send ? NULL : send->blocking ? &send->at : &send->second;
    if (!completed || !is_in_mpi(self, completed))
        return TARC_OK;
    map_entry *entry = entry_of(self, completed);
    NEED(entry);
    open_call *open = entry->pointer;
    if (receive && posted > 0 && (send->blocking || posted <= completed->time))
        extend(send->blocking ? &open->send : &open->longest, TARC_LATE_RECEIVER, receive->at.place,
               posted);
    return count_messages(self, entry, -1);
}

tarc_status late_partners_finish(late_partners *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->calls, entry));)
        TRY(settle(self, entry->pointer));
    return TARC_OK;
}

void late_partners_free(late_partners *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->calls, entry));)
        free(entry->pointer);
    key_map_free(&self->calls);
}
