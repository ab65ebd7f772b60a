#include "analysis/stats/counters.h"

#include "analysis/samples.h"

#include <math.h>

/* The samples of one member of a metric, from one source. */
typedef struct series {
    counter total;
    tarc_counter_info of;
    bool has_latest;
    uint64_t latest_time, latest_bits;
} series;

typedef struct metric_source {
    size_t count;
    series at[];
} metric_source;

static metric_source *new_source(counters *self, const tarc_place *place, tarc_id metric,
                                 size_t count)
{
    metric_source *source = arena_take(&self->memory, sizeof *source + count * sizeof(series));
    if (!source || !ARRAY_PUSH(self->found, source))
        return NULL;
    source->count = count;
    for (size_t i = 0; i < count; i++) {
        tarc_counter_info of = tarc_counter_of(self->analysis->reader, place, metric, i);
        source->at[i] = (series){{.accumulates = mode_accumulates(of.mode)}, .of = of};
    }
    return source;
}

/* An instance is one counter, whichever threads of a process sample it. */
static tarc_status find_source(counters *self, const tarc_place *place, tarc_id id,
                               metric_source **found)
{
    const tarc_reader *reader = self->analysis->reader;
    const tarc_definition *members = metric_class_of(reader, id);
    *found = NULL;
    if (!members)
        return TARC_OK;
    bool is_instance = members != tarc_reader_find(reader, TARC_SPACE_METRIC, id);
    map_entry *entry =
        key_map_insert(&self->sources, is_instance ? key_of_four(1, id, 0, place->process)
                                                   : key_of_four(0, id, 0, place->index));
    NEED(entry &&
         (entry->pointer || (entry->pointer = new_source(self, place, id, members->item_count))));
    *found = entry->pointer;
    NEED(key_map_put(&self->sources, key_of_four(0, id, 0, place->index), (uintptr_t)*found));
    return TARC_OK;
}

/* Large counts are subtracted before they lose their last digits. */
static double increase_to(const series *own, uint64_t type, uint64_t bits)
{
    if (own->of.mode != TARC_METRIC_ACCUMULATED_START)
        return sample_number(type, own->of.mode == TARC_METRIC_ACCUMULATED_NEXT ? own->latest_bits
                                                                                : bits);
    return type >= TARC_TYPE_FLOAT
               ? sample_number(type, bits) - sample_number(type, own->latest_bits)
               : (double)(int64_t)(bits - own->latest_bits);
}

static void take_step(series *own, const tarc_place *place, uint64_t time, uint64_t type,
                      uint64_t bits)
{
    if (own->has_latest && time >= own->latest_time) {
        double increase = own->of.scale * increase_to(own, type, bits);
        double ticks = (double)(time - own->latest_time);
        own->total.increase += increase;
        own->total.ticks += ticks;
        if (ticks > 0)
            raise_peak(&own->total.steepest, (peak){increase / ticks, time, place});
    }
    own->has_latest = true;
    own->latest_time = time;
    own->latest_bits = bits;
}

tarc_status counters_feed(counters *self, const tarc_place *place, const tarc_event *event)
{
    if (!is_counted_in(self->analysis, place, event->time, event->time))
        return TARC_OK;
    tarc_id id = (tarc_id)event->fields[0];
    const map_entry *known = key_map_find(&self->sources, key_of_four(0, id, 0, place->index));
    metric_source *source = known ? known->pointer : NULL;
    if (!source)
        TRY(find_source(self, place, id, &source));
    for (size_t i = 0; source && i < source->count && i < event->item_count; i++) {
        series *own = &source->at[i];
        uint64_t type = event->items[2 * i], bits = event->items[2 * i + 1];
        double value = own->of.scale * sample_number(type, bits);
        if (!isfinite(value))
            continue;
        own->total.samples++;
        own->total.sum += value;
        raise_peak(&own->total.most, (peak){value, event->time, place});
        raise_peak(&own->total.least, (peak){-value, event->time, place});
        if (own->total.accumulates)
            take_step(own, place, event->time, type, bits);
    }
    return TARC_OK;
}

static tarc_status add_series(counters *self, const series *own)
{
    char spare[COUNTER_LABEL_BYTES];
    counter first = {.name = counter_name(&own->of, spare),
                     .unit = own->of.unit,
                     .accumulates = own->total.accumulates};
    if (!own->of.name)
        NEED(first.name = arena_text(&self->memory, first.name));
    tarc_key key =
        tarc_key_derive((tarc_key){first.accumulates, 0}, first.name, strlen(first.name));
    map_entry *entry =
        key_map_insert(&self->positions, tarc_key_derive(key, first.unit, strlen(first.unit)));
    NEED(entry && (entry->number > 0 || ARRAY_PUSH(self->rows, first)));
    if (entry->number == 0)
        entry->number = self->rows.count;
    counter *sum = &self->rows.at[entry->number - 1];
    sum->samples += own->total.samples;
    sum->sum += own->total.sum;
    sum->increase += own->total.increase;
    sum->ticks += own->total.ticks;
    raise_peak(&sum->most, own->total.most);
    raise_peak(&sum->least, own->total.least);
    raise_peak(&sum->steepest, own->total.steepest);
    return TARC_OK;
}

tarc_status counters_add(counters *self, const counters *part)
{
    for (size_t i = 0; i < part->found.count; i++)
        for (size_t member = 0; member < part->found.at[i]->count; member++)
            if (part->found.at[i]->at[member].total.samples > 0)
                TRY(add_series(self, &part->found.at[i]->at[member]));
    return TARC_OK;
}

static int by_name(const void *left, const void *right)
{
    const counter *a = left, *b = right;
    ORDER(strcmp(a->name, b->name), 0);
    ORDER(a->accumulates, b->accumulates);
    return strcmp(a->unit, b->unit);
}

void counters_finish(counters *self)
{
    SORT(self->rows, by_name);
}

void counters_free(counters *self)
{
    key_map_free(&self->sources);
    key_map_free(&self->positions);
    free(self->found.at);
    free(self->rows.at);
    arena_free(&self->memory);
}
