#include "curves.h"

#include "budget.h"
#include "common/names.h"
#include "steps.h"

#include <math.h>
#include <string.h>
#include <tarc/records.h>

typedef struct point {
    uint64_t begin, end;
    double least, most;
} point;

typedef struct curve {
    tarc_counter_info counter; /* it owns the name */
    const tarc_place *place;
    size_t row;          /* in the table of counters, or MOST_COUNTERS_LISTED */
    bool has_peak;       /* of that row */
    uint64_t resolution; /* unless 0: the points that begin in one such stretch are one */
    ARRAY(point) points;
} curve;

size_t curves_bytes(const statistics *all)
{
    uint64_t samples = 0;
    for (size_t row = 0; row < rows_of(all, "counters") && samples < MOST_CURVE_POINTS; row++)
        samples += tarc_stats_cell(all->stats, "counters", row, "samples").count;
    return CURVE_BYTES * (samples < MOST_CURVES ? samples : MOST_CURVES) +
           POINT_BYTES * (samples < MOST_CURVE_POINTS ? samples : MOST_CURVE_POINTS);
}

static size_t row_of(const statistics *all, const tarc_counter_info *counter)
{
    for (size_t row = 0; row < rows_of(all, "counters") && row < MOST_COUNTERS_LISTED; row++) {
        const char *unit = tarc_stats_cell(all->stats, "counters", row, "unit").name;
        if (strcmp(tarc_stats_cell(all->stats, "counters", row, "counter").name, counter->name) ==
                0 &&
            strcmp(unit ? unit : "", counter->unit) == 0)
            return row;
    }
    return MOST_COUNTERS_LISTED;
}

/* Where a listed counter has its peak always gets a curve, and of the other places those that come
 * first. */
static curve *new_curve(curves *self, tarc_counter_info counter, const tarc_place *place)
{
    if (counter.member == TARC_NO_ID)
        return NULL;
    counter.name = counter_name_or_number(&counter, TARC_NO_ID, 0);
    curve made = {counter, place, .row = row_of(self->all, &counter)};
    const tarc_place *peak =
        tarc_stats_cell(self->all->stats, "counters", made.row, "max_location").place;
    made.has_peak = made.row < MOST_COUNTERS_LISTED && peak &&
                    (counter.of_process ? peak->process == place->process : peak == place);
    if (self->kept.count == MOST_CURVES ||
        (!made.has_peak && self->without_peak == MOST_CURVES - MOST_COUNTERS_LISTED)) {
        free((void *)counter.name);
        return NULL;
    }
    self->without_peak += !made.has_peak;
    APPEND(self->kept, memcpy(allocate(1, sizeof made), &made, sizeof made));
    return self->kept.at[self->kept.count - 1];
}

static curve *curve_of(curves *self, const tarc_place *place, tarc_id metric, uint32_t index)
{
    tarc_key sample = key_of_four(0, metric, index, place->index);
    const map_entry *known = key_map_find(&self->by_sample, sample);
    if (known)
        return known->pointer;
    tarc_counter_info counter = tarc_counter_of(self->all->reader, place, metric, index);
    tarc_key owner = counter.of_process ? key_of_four(1, metric, index, place->process) : sample;
    known = key_map_find(&self->by_owner, owner);
    curve *found = known ? known->pointer : new_curve(self, counter, place);
    map_insert(&self->by_owner, owner)->pointer = found;
    return map_insert(&self->by_sample, sample)->pointer = found;
}

/* False if the point cannot be joined to the last. Equal values in a row lose nothing by it. */
static bool joins(const curve *curve, point *last, point next)
{
    bool is_level = last->least == last->most && next.least == next.most && last->most == next.most;
    if (!is_level &&
        (curve->resolution == 0 || last->begin / curve->resolution != next.end / curve->resolution))
        return false;
    *last =
        (point){last->begin, next.end, fmin(last->least, next.least), fmax(last->most, next.most)};
    return true;
}

static void coarsen_longest(curves *self)
{
    curve *longest = self->kept.at[0];
    for (size_t i = 1; i < self->kept.count; i++)
        if (self->kept.at[i]->points.count > longest->points.count)
            longest = self->kept.at[i];
    point *points = longest->points.at;
    size_t count = longest->points.count, kept = 1;
    longest->resolution = longest->resolution
                              ? 2 * longest->resolution
                              : (points[count - 1].end - points[0].begin) / count + 1;
    for (size_t i = 1; i < count; i++)
        if (!joins(longest, &points[kept - 1], points[i]))
            points[kept++] = points[i];
    self->points -= count - kept;
    longest->points.count = kept;
}

static void add_sample(curves *self, curve *curve, uint64_t time, double value)
{
    point next = {time, time, value, value};
    if (curve->points.count > 0) {
        point *last = &curve->points.at[curve->points.count - 1];
        next.begin = next.end = time < last->end ? last->end : time;
        if (joins(curve, last, next))
            return;
    }
    APPEND(curve->points, next);
    for (self->points++; self->points > MOST_CURVE_POINTS;)
        coarsen_longest(self);
}

void curves_feed(curves *self, const tarc_place *place, const tarc_event *event)
{
    if (event->time < self->axis.first || event->time > self->axis.last ||
        !tarc_analysis_selects(self->all->analysis, place))
        return;
    for (uint32_t i = 0; i < event->item_count; i++) {
        curve *curve = curve_of(self, place, (tarc_id)event->fields[0], i);
        if (!curve)
            continue;
        double value = curve->counter.scale * tarc_sample_value(event, i);
        if (isfinite(value))
            add_sample(self, curve, on_axis(&self->axis, event->time), value);
    }
}

static void put_real(steps *to, double value)
{
    uint64_t bits = tarc_double_to_bits(value);
    for (unsigned shift = 0; shift < 64; shift += 8)
        APPEND(to->bytes, (uint8_t)(bits >> shift));
}

static json_object *points_json(const curve *curve)
{
    steps written = {0};
    for (size_t i = 0; i < curve->points.count; i++) {
        point next = curve->points.at[i];
        bool is_range = next.most > next.least;
        put_number(&written, 2 * (next.begin - written.time) + is_range);
        put_number(&written, next.end - next.begin);
        put_real(&written, next.least);
        if (is_range)
            put_real(&written, next.most);
        written.time = next.end;
    }
    return steps_json(&written);
}

static json_object *curve_json(const curves *self, const curve *curve)
{
    const tarc_process *process = tarc_analysis_process(self->all->analysis, curve->place->process);
    json_object *object = json_new_object();
    char *place = place_label(self->all, curve->place);
    json_put(object, "name", page_text(curve->counter.name, LONGEST_NAME));
    json_put(object, "unit", page_text(curve->counter.unit, LONGEST_LABEL));
    json_put(object, curve->counter.of_process ? "rank" : "place",
             page_text(curve->counter.of_process ? rank_label(self->all, process).text : place,
                       LONGEST_LABEL));
    free(place);
    json_put_flag(object, "is_total", curve->counter.mode == TARC_METRIC_ACCUMULATED_START);
    json_put_flag(object, "has_peak", curve->has_peak);
    json_put(object, "points", points_json(curve));
    return object;
}

static int by_row_and_place(const void *left, const void *right)
{
    const curve *a = *(curve *const *)left, *b = *(curve *const *)right;
    ORDER(a->row, b->row);
    ORDER(a->place->slot, b->place->slot);
    return strcmp(a->counter.name, b->counter.name);
}

json_object *curves_json(curves *self, json_object *table)
{
    json_object *array = must_have(json_object_new_array());
    SORT(self->kept, by_row_and_place);
    for (size_t i = 0; i < self->kept.count; i++) {
        curve *curve = self->kept.at[i];
        json_object *row = curve->has_peak ? json_object_array_get_idx(table, curve->row) : NULL;
        if (row && curve->points.count > 0)
            json_put(row, "curve", json_count(json_object_array_length(array)));
        if (curve->points.count > 0)
            json_append(array, curve_json(self, curve));
        free((void *)curve->counter.name);
        free(curve->points.at);
        free(curve);
    }
    free(self->kept.at);
    key_map_free(&self->by_sample);
    key_map_free(&self->by_owner);
    return array;
}
