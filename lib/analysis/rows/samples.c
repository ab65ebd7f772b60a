/* The rows of "counters": each value of a Metric event. */
#include "analysis/samples.h"
#include "analysis/rows/table.h"

enum { PLACE, COUNTER, TIME, VALUE, ACCUMULATES };

static const char *name_counter(sheet *self, const column *column, uint64_t cell)
{
    (void)column;
    return counter_name(pointer_in(cell), self->spare);
}

static const char *name_unit(sheet *self, const column *column, uint64_t cell)
{
    (void)self, (void)column;
    const tarc_counter_info *counter = pointer_in(cell);
    return *counter->unit ? counter->unit : NULL;
}

static const column columns[] = {
    PLACE_COLUMNS("", PLACE),
    {{"counter", TARC_ARRAY_NAME}, COUNTER, .name_of = name_counter},
    {{"time", TARC_ARRAY_DOUBLE}, TIME, .form = MOMENT},
    {{"value", TARC_ARRAY_DOUBLE}, .cell = VALUE},
    {{"unit", TARC_ARRAY_NAME}, COUNTER, .name_of = name_unit},
    {{"accumulates", TARC_ARRAY_BOOL}, .cell = ACCUMULATES},
};

static tarc_status lay_out(row_maker *maker)
{
    return ADD_COLUMNS(maker, columns);
}

static tarc_status feed(row_maker *maker, const tarc_place *place, const tarc_event *event)
{
    sheet *rows = &maker->sheet;
    for (uint32_t i = 0; event->kind == TARC_EVENT_METRIC && i < event->item_count; i++) {
        tarc_key key = {event->fields[0], i};
        map_entry *known = key_map_find(&maker->known, key);
        if (!known) {
            tarc_counter_info found =
                tarc_counter_of(rows->analysis->reader, place, (tarc_id)key.low, i);
            NEED((known = key_map_insert(&maker->known, key)) &&
                 (known->pointer = arena_copy(&rows->memory, &found, sizeof found)));
        }
        const tarc_counter_info *counter = known->pointer;
        double value = counter->scale * sample_number(event->items[2 * i], event->items[2 * i + 1]);
        if (counter->member != TARC_NO_ID)
            TRY(ADD_ROW(rows, (uintptr_t)place, (uintptr_t)counter, event->time,
                        tarc_double_to_bits(value), mode_accumulates(counter->mode)));
    }
    return TARC_OK;
}

const row_table counter_rows = {"counters", lay_out, .feed = feed, .needs = ONE_EVENT};
