#include "analysis/stats/traffic.h"

#include "analysis/matching.h"

static void add_message(volume *volume, uint64_t bytes)
{
    volume->messages++;
    if (__builtin_add_overflow(volume->bytes, bytes, &volume->bytes))
        volume->bytes = UINT64_MAX;
}

static uint32_t first_of_block(const traffic *self, const tarc_place *place)
{
    return place ? place->process - (uint32_t)(place->process % self->block) : UINT32_MAX;
}

tarc_status traffic_add(traffic *self, const tarc_message_end *send,
                        const tarc_message_end *receive)
{
    if (!is_counted_message(self->analysis, send, receive))
        return TARC_OK;
    const tarc_place *from = sender_of(send, receive);
    const tarc_place *to = send ? send->peer : receive->at.place;
    route between = {.sender = first_of_block(self, from), .receiver = first_of_block(self, to)};
    map_entry *entry =
        key_map_insert(&self->positions, (tarc_key){between.sender, between.receiver});
    NEED(entry && (entry->number > 0 || ARRAY_PUSH(self->routes, between)));
    if (entry->number == 0)
        entry->number = self->routes.count;
    uint64_t bytes = send ? send->bytes : receive->bytes;
    add_message(&self->routes.at[entry->number - 1].volume, bytes);
    add_message(&self->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0], bytes);
    add_message(&self->total, bytes);
    if (from)
        add_message(&self->by_process[from->process].sent, bytes);
    if (to)
        add_message(&self->by_process[to->process].received, bytes);
    self->unmatched_sends += !receive && !send->partner_dropped;
    self->unmatched_receives += !send;
    return TARC_OK;
}

static int by_volume(const void *left, const void *right)
{
    const route *a = left, *b = right;
    ORDER(b->volume.bytes, a->volume.bytes);
    ORDER(a->sender, b->sender);
    ORDER(a->receiver, b->receiver);
    return 0;
}

void traffic_finish(traffic *self)
{
    key_map_free(&self->positions);
    SORT(self->routes, by_volume);
}

void traffic_free(traffic *self)
{
    key_map_free(&self->positions);
    free(self->routes.at);
}
