#include "held.h"
#include "support/shelter.h"

/* An event is these words, then its fields, its items and its attributes. */
typedef struct held_header {
    uint64_t time;
    uint16_t kind, attribute_count;
    uint32_t item_count;
} held_header;

#define WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

static void drop_taken_events(held_events *held)
{
    size_t taken = held->begin.words;
    memmove(held->words.at, held->words.at + taken, (held->end.words - taken) * sizeof(uint64_t));
    for (size_t i = 0; i < held->points.count; i++)
        held->points.at[i].position.words -= taken;
    held->begin.words = 0;
    held->end.words -= taken;
}

static bool make_room(held_events *held, size_t words)
{
    if (held->end.words + words > held->words.capacity && held->begin.words > held->end.words / 2)
        drop_taken_events(held);
    return SHELTERED_RESERVE(held->words, held->end.words + words);
}

static void append(held_events *held, const void *data, size_t words)
{
    if (words > 0)
        memcpy(held->words.at + held->end.words, data, words * sizeof(uint64_t));
    held->end.words += words;
}

bool held_add(held_events *held, const tarc_event *event)
{
    const tarc_kind *kind = tarc_kind_of(event->kind);
    const held_header header = {event->time, (uint16_t)event->kind,
                                (uint16_t)event->attribute_count, event->item_count};
    size_t items = (size_t)event->item_count * kind->item_width;
    size_t attributes = event->attribute_count * WORDS_OF(tarc_attribute);
    if (!make_room(held, WORDS_OF(held_header) + kind->field_count + items + attributes))
        return false;
    append(held, &header, WORDS_OF(held_header));
    append(held, event->fields, kind->field_count);
    append(held, event->items, items);
    append(held, event->attributes, attributes);
    held->end.events++;
    return true;
}

bool held_take(held_events *held, tarc_event *event)
{
    held_position limit = held->points.count ? held->points.at[0].position : held->end;
    if (held->begin.events == limit.events)
        return false;
    held_header header;
    memcpy(&header, held->words.at + held->begin.words, sizeof header);
    const tarc_kind *kind = tarc_kind_of(header.kind);
    const uint64_t *fields = held->words.at + held->begin.words + WORDS_OF(held_header);
    const uint64_t *items = fields + kind->field_count;
    const uint64_t *attributes = items + (size_t)header.item_count * kind->item_width;
    *event = (tarc_event){.time = header.time,
                          .kind = header.kind,
                          .item_count = header.item_count,
                          .fields = fields,
                          .items = items,
                          .attributes = (const tarc_attribute *)attributes,
                          .attribute_count = header.attribute_count};
    held->begin.words =
        (size_t)(attributes - held->words.at) + header.attribute_count * WORDS_OF(tarc_attribute);
    held->begin.events++;
    return true;
}

static rewind_point *find_point(const held_events *held, uint32_t id)
{
    for (size_t i = held->points.count; i-- > 0;)
        if (held->points.at[i].id == id)
            return &held->points.at[i];
    return NULL;
}

bool held_clear_point(held_events *held, uint32_t id)
{
    rewind_point *point = find_point(held, id);
    if (!point)
        return false;
    held->points.count--;
    memmove(point, point + 1,
            (size_t)(held->points.at + held->points.count - point) * sizeof *point);
    return true;
}

bool held_store_point(held_events *held, uint32_t id)
{
    held_clear_point(held, id);
    return ARRAY_PUSH(held->points, (rewind_point){id, held->end});
}

bool held_rewind(held_events *held, uint32_t id)
{
    const rewind_point *point = find_point(held, id);
    if (!point)
        return false;
    held->end = point->position;
    while (held->points.at[held->points.count - 1].position.events > held->end.events)
        held->points.count--;
    return true;
}

void held_free(held_events *held)
{
    free(held->words.at);
    free(held->points.at);
    *held = (held_events){0};
}
