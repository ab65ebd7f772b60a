#include "traffic.h"

static void add_message(volume *volume, uint64_t bytes)
{
    volume->messages++;
    if (__builtin_add_overflow(volume->bytes, bytes, &volume->bytes))
        volume->bytes = UINT64_MAX;
}

static uint32_t position_of(const rank *rank)
{
    return rank ? rank->position : UINT32_MAX;
}

static const rank *first_of_block(const traffic *self, const rank *rank)
{
    return rank ? rank - rank->position % self->block : NULL;
}

static route *route_between(traffic *self, const rank *sender, const rank *receiver)
{
    map_entry *entry =
        map_insert(&self->positions, (tarc_key){position_of(sender), position_of(receiver)});
    if (entry->number == 0) {
        APPEND(self->routes, (route){.sender = sender, .receiver = receiver});
        entry->number = self->routes.count;
    }
    return &self->routes.at[entry->number - 1];
}

void traffic_add(traffic *traffic, const message_end *send, const message_end *receive)
{
    const place *from = send ? send->place : receive->peer;
    const place *to = send ? send->peer : receive->place;
    rank *sender = from ? rank_at(traffic->ranks, from) : NULL;
    rank *receiver = to ? rank_at(traffic->ranks, to) : NULL;
    uint64_t bytes = send ? send->bytes : receive->bytes;
    route *route =
        route_between(traffic, first_of_block(traffic, sender), first_of_block(traffic, receiver));
    add_message(&route->volume, bytes);
    add_message(&traffic->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0], bytes);
    add_message(&traffic->total, bytes);
    if (sender)
        add_message(&sender->sent, bytes);
    if (receiver)
        add_message(&receiver->received, bytes);
    traffic->unmatched_sends += !receive;
    traffic->unmatched_receives += !send;
}

static int by_volume(const void *left, const void *right)
{
    const route *a = left, *b = right;
    ORDER(b->volume.bytes, a->volume.bytes);
    ORDER(position_of(a->sender), position_of(b->sender));
    ORDER(position_of(a->receiver), position_of(b->receiver));
    return 0;
}

void traffic_finish(traffic *traffic)
{
    key_map_free(&traffic->positions);
    SORT(traffic->routes, by_volume);
}

void traffic_free(traffic *traffic)
{
    free(traffic->routes.at);
}
