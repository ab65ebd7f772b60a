/* Staging an event: everything that the inline fast path leaves out. */
#include "format/raw.h"
#include "write/archive.h"

#include <inttypes.h>

_Static_assert(sizeof(tarc_attribute) == 2 * sizeof(uint64_t), "an attribute is two raw words");
_Static_assert(RAW_PREFIX_WORDS + TARC_MAX_EVENT_VALUES + 2 * TARC_MAX_ATTRIBUTES <=
                   (LARGEST_BUFFER - sizeof(stage_buffer)) / sizeof(uint64_t),
               "every event fits a buffer");

/* Real symbols for the inline functions, for other languages and unoptimised builds. */
extern inline uint64_t tarc_now(const tarc_writer *writer);
extern inline tarc_status tarc_write_region(tarc_writer *writer, uint32_t kind, uint64_t time,
                                            tarc_id region);
extern inline tarc_status tarc_enter_at(tarc_writer *writer, uint64_t time, tarc_id region);
extern inline tarc_status tarc_leave_at(tarc_writer *writer, uint64_t time, tarc_id region);
extern inline tarc_status tarc_enter(tarc_writer *writer, tarc_id region);
extern inline tarc_status tarc_leave(tarc_writer *writer, tarc_id region);

/* For a moment both buffers hold the events, under the same number; readers take one. */
static tarc_status move_to_new_buffer(location_writer *writer, size_t size)
{
    stage *buffers = &writer->slot->archive->buffers;
    stage_buffer *old = writer->buffer, *buffer;
    size_t used = writer->slot->fast.used;
    TRY(stage_take(buffers, size, &buffer));
    buffer->sequence = old ? old->sequence : 0;
    buffer->events_before = old ? old->events_before : 0;
    buffer->base_time = old ? old->base_time : 0;
    if (old)
        memcpy(buffer->words, old->words, used * sizeof *buffer->words);
    writer_use_buffer(writer, buffer, used);
    if (old)
        stage_give_back(buffers, old);
    return TARC_OK;
}

/* A busy location's buffer grows rather than being flushed, since larger chunks compress better. */
static tarc_status make_room(location_writer *writer, size_t needed)
{
    const tarc_writer *fast = &writer->slot->fast;
    tarc_archive *archive = writer->slot->archive;
    archive_calibrate(archive, false);
    if (writer->buffer) {
        size_t size = writer->buffer->size;
        size_t next = stage_next_size(&archive->buffers, size, archive->options.buffer_bytes);
        if (next > size && needed <= stage_words_in(next) - fast->used &&
            move_to_new_buffer(writer, next) == TARC_OK)
            return TARC_OK;
        TRY(writer_empty_buffer(writer));
        if (needed <= fast->room)
            return TARC_OK;
    }
    size_t size = SMALLEST_BUFFER;
    while (stage_words_in(size) < needed)
        size *= 2;
    return move_to_new_buffer(writer, size);
}

static tarc_status make_room_or_fail(location_writer *writer, size_t needed)
{
    tarc_status status = make_room(writer, needed);
    if (status != TARC_OK)
        writer_fail(writer, status);
    return status;
}

static tarc_status drop(tarc_writer *fast, tarc_status status)
{
    const writer_slot *slot = (const writer_slot *)fast;
    if (slot->location && slot->location->buffer)
        slot->location->buffer->dropped = ++slot->location->dropped;
    else if (slot->location)
        slot->location->dropped++;
    else if (slot->archive)
        atomic_fetch_add(&slot->archive->dropped_without_stream, 1);
    return status;
}

static __attribute__((noinline)) tarc_status reserve_slowly(tarc_writer *fast, size_t needed,
                                                            uint64_t time)
{
    tarc_status status = tarc_writer_status(fast);
    if (status != TARC_OK)
        return drop(fast, status);
    location_writer *writer = ((writer_slot *)fast)->location;
    if ((status = SHELTERED(make_room_or_fail, writer, needed)) != TARC_OK)
        return drop(fast, status);
    if (fast->used == 0)
        writer->buffer->base_time = fast->latest_time = time;
    return TARC_OK;
}

static __attribute__((noinline, cold)) tarc_status refuse(tarc_writer *fast,
                                                          const tarc_event *event)
{
    tarc_status status = tarc_writer_status(fast);
    if (status != TARC_OK || !fast)
        return fast ? drop(fast, status) : status;
    const tarc_kind *kind = event ? tarc_kind_of(event->kind) : NULL;
    if (!kind || !(kind->flags & TARC_KIND_EVENT))
        status = tarc_set_error(TARC_ERROR_ARGUMENT, 0, "that is no kind of event");
    else if (event->item_count > kind->max_items || event->attribute_count > TARC_MAX_ATTRIBUTES)
        status = tarc_set_error(TARC_ERROR_LIMIT, 0,
                                "a %s event has %" PRIu32 " items and %" PRIu32
                                " attributes, and the limits are %" PRIu32 " and %u",
                                kind->name, event->item_count, event->attribute_count,
                                kind->max_items, TARC_MAX_ATTRIBUTES);
    else
        status = tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a %s event's values are NULL", kind->name);
    return drop(fast, archive_note(((writer_slot *)fast)->archive, status));
}

static inline bool is_well_formed(const tarc_event *event, const tarc_kind *kind)
{
    return kind && kind->flags & TARC_KIND_EVENT && (event->fields || kind->field_count == 0) &&
           (event->item_count == 0 || (event->items && event->item_count <= kind->max_items)) &&
           (event->attribute_count == 0 ||
            (event->attributes && event->attribute_count <= TARC_MAX_ATTRIBUTES));
}

/* Word by word: most events have a few, for which a call to memcpy() costs more than the copy. */
static inline uint64_t *copy_words(uint64_t *to, const void *from, size_t count)
{
#pragma GCC unroll 5
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&to[i], load_u64((const uint64_t *)from + i), __ATOMIC_RELAXED);
    return to + count;
}

static inline size_t words_for(const tarc_event *event, const tarc_kind *kind)
{
    return RAW_PREFIX_WORDS + kind_value_count(kind, event->item_count) +
           2 * (size_t)event->attribute_count;
}

static inline __attribute__((always_inline)) void
stage_general(tarc_writer *fast, const tarc_event *given, const tarc_kind *kind)
{
    const tarc_event event = *given;
    size_t values = kind_value_count(kind, event.item_count), fields = kind->field_count;
    uint64_t used = fast->used + words_for(&event, kind), *at = fast->words + fast->used;
    ((writer_slot *)fast)->further_words += words_for(&event, kind) - 1;
    *at++ = raw_general_head(event.kind, values, event.attribute_count);
    *at++ = event.time - fast->latest_time;
    at = copy_words(at, event.fields, fields);
    at = copy_words(at, event.items, values - fields);
    /* In the pieces in which the caller has just stored them, or the loads would wait. */
    for (size_t i = 0; i < event.attribute_count; i++) {
        const volatile tarc_attribute *each = &event.attributes[i];
        *at++ = each->id | (uint64_t)each->type << 32;
        *at++ = each->value;
    }
    fast->latest_time = event.time;
    fast->used = used;
    __atomic_store_n(fast->published, used, __ATOMIC_RELEASE);
}

static inline __attribute__((always_inline)) tarc_status
write_general(tarc_writer *writer, const tarc_event *event, const tarc_kind *kind)
{
    size_t needed = words_for(event, kind);
    if (writer->used + needed > writer->room)
        TRY(reserve_slowly(writer, needed, event->time));
    stage_general(writer, event, kind);
    return TARC_OK;
}

static inline bool is_region_kind(uint32_t kind)
{
    return kind == TARC_EVENT_ENTER || kind == TARC_EVENT_LEAVE;
}

static __attribute__((noinline)) tarc_status write_any(tarc_writer *writer, const tarc_event *event)
{
    const tarc_kind *kind =
        event && event->kind < TARC_KIND_LIMIT ? builtin_kinds[event->kind] : NULL;
    if (!writer || !is_well_formed(event, kind))
        return refuse(writer, event);
    if (is_region_kind(event->kind) && event->attribute_count == 0 && event->fields[0] >> 32 == 0)
        return tarc_write_region(writer, event->kind, event->time, (tarc_id)event->fields[0]);
    return write_general(writer, event, kind);
}

/* An event whose counts are known when compiling: its writer is a straight line that saves no
 * registers. Its kind has been checked. */
static inline __attribute__((always_inline)) tarc_status
write_shape(tarc_writer *writer, const tarc_event *given, uint32_t fields, uint32_t item_values,
            uint32_t attributes)
{
    const tarc_kind shape = {
        .flags = TARC_KIND_EVENT, .field_count = fields, .item_width = item_values, .max_items = 1};
    tarc_event event = *given;
    event.item_count = item_values > 0;
    event.attribute_count = attributes;
    if (!is_well_formed(&event, &shape) || writer->used + words_for(&event, &shape) > writer->room)
        return write_any(writer, given);
    stage_general(writer, &event, &shape);
    return TARC_OK;
}

#define SHAPE(items, attributes) ((uint64_t)(items) << 32 | (attributes))

tarc_status tarc_write(tarc_writer *writer, const tarc_event *event)
{
    if (!writer || !event || event->kind >= TARC_KIND_LIMIT)
        return write_any(writer, event);
    uint64_t shape = SHAPE(event->item_count, event->attribute_count);
    /* Task runtimes put a task and its parent on every Enter and Leave. */
    if (is_region_kind(event->kind))
        return shape == SHAPE(0, 2)   ? write_shape(writer, event, 1, 0, 2)
               : shape == SHAPE(0, 1) ? write_shape(writer, event, 1, 0, 1)
                                      : write_any(writer, event);
    if (event->kind == TARC_EVENT_METRIC && shape == SHAPE(1, 0))
        return write_shape(writer, event, 1, 2, 0);
    const tarc_kind *kind = builtin_kinds[event->kind];
    switch (shape == 0 && kind && kind->flags & TARC_KIND_EVENT ? kind->field_count : 0) {
    case 1:
        return write_shape(writer, event, 1, 0, 0);
    case 2:
        return write_shape(writer, event, 2, 0, 0);
    case 3:
        return write_shape(writer, event, 3, 0, 0);
    case 4:
        return write_shape(writer, event, 4, 0, 0);
    case 5:
        return write_shape(writer, event, 5, 0, 0);
    default:
        return write_any(writer, event);
    }
}

tarc_status tarc_write_region_slowly(tarc_writer *writer, uint32_t kind, uint64_t time,
                                     tarc_id region)
{
    const uint64_t field = region;
    const tarc_event event = {.time = time, .kind = kind, .fields = &field};
    if (!is_region_kind(kind))
        return refuse(writer, NULL);
    if (writer->used >= writer->room)
        TRY(reserve_slowly(writer, 1, time));
    if ((time - writer->latest_time) >> RAW_STEP_BITS == 0)
        return tarc_write_region(writer, kind, time, region);
    return write_general(writer, &event, builtin_kinds[kind]);
}
