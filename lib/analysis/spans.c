#include "analysis/spans.h"

#include <string.h>

/* Past this the oldest is given up: it is the likeliest to have been forgotten. */
enum { MOST_HALVES = 1 << 19 };

typedef struct half_span {
    tarc_span_info info; /* the attributes of an end are a copy */
    struct half_span *older, *newer;
} half_span;

static const tarc_place *place_of_half(const half_span *half)
{
    return half->info.began_on ? half->info.began_on : half->info.ended_on;
}

static tarc_status find_last_times(spans *self)
{
    const extent *extent = self->extent;
    NEED(self->last_times = calloc(extent->processes + 1, sizeof *self->last_times));
    for (size_t slot = extent->first_slot; slot < extent->first_slot + extent->slots; slot++) {
        const tarc_place *place = place_of(extent->analysis, extent->analysis->ids[slot]);
        uint64_t *last = &self->last_times[place->process - extent->first_process];
        *last = place->info->last_time > *last ? place->info->last_time : *last;
    }
    return TARC_OK;
}

static tarc_status tell_begin(const spans *self, tarc_span_info *span, const tarc_event *event)
{
    const tarc_visitor *visitor = self->visitor;
    span->attributes = event->attributes;
    span->attribute_count = event->attribute_count;
    tarc_status status =
        visitor->span_begin ? visitor->span_begin(visitor->context, span) : TARC_OK;
    span->attributes = NULL;
    span->attribute_count = 0;
    return status;
}

static tarc_status tell_end(const spans *self, tarc_span_info *span)
{
    span->reversed = span->began_on && span->end < span->begin;
    span->end = span->reversed ? span->begin : span->end;
    return self->visitor->span_end ? self->visitor->span_end(self->visitor->context, span)
                                   : TARC_OK;
}

static void release(spans *self, half_span *half)
{
    tarc_key key = {half->info.id, place_of_half(half)->process};
    key_map_remove(&self->halves, key_map_probe(&self->halves, key));
    *(half->older ? &half->older->newer : &self->oldest) = half->newer;
    *(half->newer ? &half->newer->older : &self->newest) = half->older;
    free((void *)half->info.attributes);
    half->newer = self->spare;
    self->spare = half;
}

static tarc_status give_up(spans *self, half_span *half)
{
    tarc_span_info span = half->info;
    if (span.began_on)
        span.end = self->last_times[span.began_on->process - self->extent->first_process];
    tarc_status status = tell_end(self, &span);
    release(self, half);
    return status;
}

static tarc_status hold(spans *self, const tarc_place *place, const tarc_event *event,
                        uint64_t number)
{
    if (self->halves.count == MOST_HALVES)
        TRY(give_up(self, self->oldest));
    tarc_span_begin_fields fields = tarc_as_span_begin(event);
    half_span *half = self->spare ? self->spare : arena_take(&self->memory, sizeof *half);
    NEED(half &&
         key_map_put(&self->halves, (tarc_key){fields.span, place->process}, (uintptr_t)half));
    self->spare = self->spare ? half->newer : NULL;
    *half = (half_span){{fields.span, event->time, event->time, .region = fields.region},
                        .older = self->newest};
    *(self->newest ? &self->newest->newer : &self->oldest) = half;
    self->newest = half;
    tarc_span_info *span = &half->info;
    if (event->kind == TARC_EVENT_SPAN_BEGIN) {
        span->began_on = place;
        span->begin_number = number;
        return tell_begin(self, span, event);
    }
    span->ended_on = place;
    span->end_number = number;
    if (event->attribute_count == 0)
        return TARC_OK;
    size_t size = event->attribute_count * sizeof *event->attributes;
    tarc_attribute *copy = malloc(size);
    NEED(copy);
    span->attributes = memcpy(copy, event->attributes, size);
    span->attribute_count = event->attribute_count;
    return TARC_OK;
}

static tarc_status take_end(spans *self, half_span *begun, const tarc_place *place,
                            const tarc_event *event, uint64_t number)
{
    tarc_span_info span = begun->info;
    span.end = event->time;
    span.ended_on = place;
    span.end_number = number;
    span.attributes = event->attributes;
    span.attribute_count = event->attribute_count;
    release(self, begun);
    return tell_end(self, &span);
}

static tarc_status take_late_beginning(spans *self, half_span *ended, const tarc_place *place,
                                       const tarc_event *event, uint64_t number)
{
    tarc_span_info span = {ended->info.id, event->time, .began_on = place, .begin_number = number,
                           .region = tarc_as_span_begin(event).region};
    TRY(tell_begin(self, &span, event));
    span.end = ended->info.end;
    span.ended_on = ended->info.ended_on;
    span.end_number = ended->info.end_number;
    span.attributes = ended->info.attributes;
    span.attribute_count = ended->info.attribute_count;
    TRY(tell_end(self, &span));
    release(self, ended);
    return TARC_OK;
}

/* Events of one tick come in the order of their locations, and a tail restates a span when its
 * thread's opening is due. So an end may come first. */
static bool may_end_first(const spans *self, const half_span *ended, const tarc_place *place,
                          uint64_t begin)
{
    return ended->info.ended_on != place &&
           (begin <= ended->info.end ||
            is_among_dropped(&self->extent->analysis->tails, place->process, begin));
}

tarc_status spans_feed(spans *self, const tarc_place *place, const tarc_event *event,
                       uint64_t number)
{
    if (!self->last_times)
        TRY(find_last_times(self));
    const map_entry *entry =
        key_map_find(&self->halves, (tarc_key){tarc_as_span_begin(event).span, place->process});
    half_span *other = entry ? entry->pointer : NULL;
    bool begins = event->kind == TARC_EVENT_SPAN_BEGIN;
    if (other && !begins && other->info.began_on)
        return take_end(self, other, place, event, number);
    if (other && begins && other->info.ended_on && may_end_first(self, other, place, event->time))
        return take_late_beginning(self, other, place, event, number);
    if (other)
        TRY(give_up(self, other));
    return hold(self, place, event, number);
}

tarc_status spans_finish(spans *self, const uint64_t *last_times)
{
    if (!self->last_times)
        return TARC_OK;
    for (size_t i = 0; i < self->extent->processes; i++)
        if (last_times[i] < self->last_times[i])
            self->last_times[i] = last_times[i];
    while (self->oldest)
        TRY(give_up(self, self->oldest));
    return TARC_OK;
}

void spans_free(spans *self)
{
    for (const half_span *half = self->oldest; half; half = half->newer)
        free((void *)half->info.attributes);
    key_map_free(&self->halves);
    arena_free(&self->memory);
    free(self->last_times);
}
