#include "rows.h"

#include "budget.h"
#include "common/text.h"

#include <inttypes.h>

static int by_slot(const void *left, const void *right)
{
    ORDER(((const track *)left)->place->slot, ((const track *)right)->place->slot);
    return 0;
}

rows rows_lay_out(const statistics *all, axis axis)
{
    rows self = {.all = all, .axis = axis};
    const tarc_place *place;
    for (size_t i = 0; (place = tarc_analysis_place(all->analysis, i)); i++)
        if (tarc_analysis_selects(all->analysis, place) && tarc_stats_calls(all->stats, i) > 0)
            APPEND(self.tracks,
                   (track){.place = place,
                           .rank = tarc_analysis_process(all->analysis, place->process)});
    SORT(self.tracks, by_slot);
    size_t count = self.tracks.count;
    self.tracks_in_row = count > MOST_LANES ? (count - 1) / MOST_LANES + 1 : 1;
    self.count = (count + self.tracks_in_row - 1) / self.tracks_in_row;
    self.by_place = allocate(tarc_reader_summary(all->reader)->locations, sizeof(track *));
    for (size_t i = count; i-- > 0;) {
        track *track = &self.tracks.at[i];
        track->row = (uint32_t)(i / self.tracks_in_row);
        track->last_row_of_rank =
            i + 1 < count && track[1].rank == track->rank ? track[1].last_row_of_rank : track->row;
        self.by_place[track->place->index] = track;
    }
    return self;
}

static json_object *label_of(const rows *self, const track *first, const track *last)
{
    short_text from = rank_label(self->all, first->rank), to = rank_label(self->all, last->rank);
    char *place = place_label(self->all, first->place);
    char *label = first->rank != last->rank
                      ? format_text("ranks %s-%s", from.text, to.text)
                      : format_text("%s%s", first == last ? "" : "from ", place);
    free(place);
    json_object *text = page_text(label, LONGEST_LABEL);
    free(label);
    return text;
}

static void append_option(json_object *words, const char *option, uint64_t first, uint64_t last)
{
    char *range = first == last ? format_text("%" PRIu64, first)
                                : format_text("%" PRIu64 "-%" PRIu64, first, last);
    json_append(words, json_text(option));
    json_append(words, json_text(range));
    free(range);
}

/* The options that choose a shared row's locations, and few others. */
static void put_choice(json_object *row, const rows *self, const track *first, const track *last)
{
    json_object *words = json_put_array(row, "choice");
    if (tarc_reader_summary(self->all->reader)->worlds > 1)
        append_option(words, "--world", first->rank->world, last->rank->world);
    if (first->rank->world == last->rank->world && last->rank->rank != TARC_NO_RANK)
        append_option(words, "--rank", first->rank->rank, last->rank->rank);
    if (first->rank == last->rank)
        append_option(words, "--location", first->place->info->id, last->place->info->id);
}

json_object *rows_json(const rows *self)
{
    json_object *array = must_have(json_object_new_array());
    for (size_t i = 0; i < self->count; i++) {
        const track *first = self->tracks.at + i * self->tracks_in_row;
        const track *last = i + 1 < self->count ? first + self->tracks_in_row - 1
                                                : &self->tracks.at[self->tracks.count - 1];
        json_object *row = json_append(array, json_new_object());
        json_put(row, "label", label_of(self, first, last));
        json_put(row, "process", json_count(first->rank->index));
        json_put(row, "last_process", json_count(last->rank->index));
        json_put(row, "begin", json_count(on_axis(&self->axis, first->place->info->first_time)));
        json_put(row, "end", json_count(on_axis(&self->axis, first->place->info->last_time)));
        json_put(row, "steps", json_text(""));
        if (self->tracks_in_row > 1)
            put_choice(row, self, first, last);
    }
    return array;
}

static uint64_t calls_of(const rows *self, const track *track)
{
    return tarc_stats_calls(self->all->stats, track->place->index);
}

/* A quarter of the bytes is shared equally, and the rest by the number of calls. */
static void begin_own_lanes(rows *self, size_t budget)
{
    double all_calls = 0;
    for (size_t i = 0; i < self->count; i++)
        all_calls += (double)calls_of(self, &self->tracks.at[i]);
    for (size_t i = 0; i < self->count; i++) {
        track *track = &self->tracks.at[i];
        double share =
            0.25 / (double)self->count + 0.75 * (double)calls_of(self, track) / all_calls;
        track->lane = lane_new((size_t)(share * (double)budget), calls_of(self, track),
                               on_axis(&self->axis, track->place->info->last_time));
    }
}

static void change_state(const rows *self, track *track, uint64_t time, state next)
{
    uint64_t until = on_axis(&self->axis, time);
    if (until > track->now) {
        shared_lane_add(&self->shared[track->row], track->state, track->now, until);
        track->now = until;
    }
    track->state = next;
}

void rows_begin(rows *self, size_t budget)
{
    if (self->tracks_in_row == 1)
        return begin_own_lanes(self, budget);
    self->shared = allocate(self->count, sizeof *self->shared);
    for (size_t i = 0; i < self->count; i++)
        self->shared[i] = shared_lane_new(budget / self->count, self->axis.length);
    for (track *track = self->tracks.at; track < self->tracks.at + self->tracks.count; track++)
        change_state(self, track, track->place->info->first_time, (state){OUTSIDE, OUTSIDE});
}

/* Beyond the deepest level, each call takes the place of its caller. */
static void replace_call(lane *lane, state next, uint64_t time)
{
    lane_note(lane, NOTE_PART, &(uint64_t){PART_TOO_DEEP}, 1);
    lane_leave(lane, time);
    lane_enter(lane, next, time);
}

void rows_enter(const rows *self, track *track, const tarc_slice *slice, state next)
{
    uint64_t time = on_axis(&self->axis, slice->begin);
    if (!track->lane) {
        change_state(self, track, slice->begin, next);
        if (slice->begin >= self->axis.first)
            shared_lane_count_call(&self->shared[track->row], time);
    } else if (slice->depth < DEEPEST_CALL) {
        lane_enter(track->lane, next, time);
    } else {
        replace_call(track->lane, next, time);
    }
}

void rows_leave(const rows *self, track *track, const tarc_slice *slice, uint64_t time, state next)
{
    if (!track->lane)
        return change_state(self, track, time, next);
    if (slice->depth >= DEEPEST_CALL)
        return replace_call(track->lane, next, on_axis(&self->axis, time));
    if (slice->depth == DEEPEST_CALL - 1 && slice->inner_ticks > 0)
        lane_note(track->lane, NOTE_PART, &(uint64_t){PART_TOO_DEEP}, 1);
    lane_leave(track->lane, on_axis(&self->axis, time));
}

void rows_finish(rows *self, json_object *array)
{
    for (size_t i = 0; self->shared && i < self->tracks.count; i++) {
        track *track = &self->tracks.at[i];
        change_state(self, track, track->place->info->last_time, (state){ABSENT, ABSENT});
        change_state(self, track, UINT64_MAX, track->state);
    }
    for (size_t i = 0; i < self->count; i++) {
        steps written = self->shared ? shared_lane_finish(&self->shared[i])
                                     : lane_finish(self->tracks.at[i].lane);
        json_put(json_object_array_get_idx(array, i), "steps", steps_json(&written));
    }
    free(self->shared);
    free(self->tracks.at);
    free(self->by_place);
}
