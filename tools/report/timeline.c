#include "timeline.h"

#include "budget.h"
#include "common/text.h"
#include "lane.h"

/* A location that has calls. */
typedef struct track {
    const tarc_place *place;
    const tarc_process *rank;
    lane *lane;
    uint64_t now;
    state state;
} track;

typedef struct timeline {
    const statistics *statistics;
    const tarc_summary *summary;
    size_t named_regions;
    key_map states; /* by region */
    unsigned shift; /* from ticks to the timeline's units */
    uint64_t length;
    ARRAY(track) tracks; /* by rank */
    track **tracks_by_place;
    ARRAY(lane) lanes;
    size_t tracks_in_lane;
    bool closed_by_copy;
} timeline;

static uint64_t units_from_start(const timeline *self, uint64_t time)
{
    uint64_t first = self->summary->first_time;
    uint64_t units = time > first ? (time - first) >> self->shift : 0;
    return units < self->length ? units : self->length;
}

static void advance(const timeline *self, track *track, uint64_t time, state next)
{
    uint64_t until = units_from_start(self, time);
    if (until > track->now) {
        lane_add(track->lane, track->state, track->now, until);
        track->now = until;
    }
    track->state = next;
}

static state state_in(timeline *self, const tarc_slice *slice)
{
    if (!slice)
        return (state){OUTSIDE, OUTSIDE};
    map_entry *known = map_insert(&self->states, (tarc_key){slice->region, 0});
    if (known->number == 0) {
        size_t row = tarc_stats_region_row(self->statistics->stats, slice->region);
        bool mpi = tarc_stats_cell(self->statistics->stats, "regions", row, "mpi").count;
        uint64_t other = mpi ? OTHER_MPI : OTHER_CODE;
        uint64_t code = row < self->named_regions ? FIRST_REGION + row : other;
        known->number = code << 32 | (code < CATEGORIES ? code : other);
    }
    return (state){known->number >> 32, (uint32_t)known->number};
}

static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    timeline *self = context;
    if (self->tracks_by_place[place->index])
        advance(self, self->tracks_by_place[place->index], slice->begin, state_in(self, slice));
    return TARC_OK;
}

/* The call that a rank is stuck in has no length yet, and is what the reader looks for. */
static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    timeline *self = context;
    bool stuck = slice->still_open && (self->closed_by_copy || !place->info->closed);
    if (self->tracks_by_place[place->index])
        advance(self, self->tracks_by_place[place->index], stuck ? UINT64_MAX : slice->end,
                state_in(self, slice->caller));
    return TARC_OK;
}

static int by_rank(const void *left, const void *right)
{
    ORDER(((const track *)left)->place->slot, ((const track *)right)->place->slot);
    return 0;
}

static void lay_out(timeline *self)
{
    const statistics *all = self->statistics;
    const tarc_place *place;
    for (size_t i = 0; (place = tarc_analysis_place(all->analysis, i)); i++)
        if (tarc_stats_calls(all->stats, i) > 0)
            APPEND(self->tracks,
                   (track){.place = place,
                           .rank = tarc_analysis_process(all->analysis, place->process)});
    SORT(self->tracks, by_rank);
    size_t count = self->tracks.count;
    self->tracks_in_lane = count > MOST_LANES ? (count - 1) / MOST_LANES + 1 : 1;
    self->lanes.count = (count + self->tracks_in_lane - 1) / self->tracks_in_lane;
    self->lanes.at = allocate(self->lanes.count, sizeof(lane));
    self->tracks_by_place = allocate(self->summary->locations, sizeof(track *));
    for (size_t i = 0; i < count; i++) {
        track *track = &self->tracks.at[i];
        size_t budget = LANE_BYTES / self->lanes.count, index = track->place->index;
        self->tracks_by_place[index] = track;
        track->lane = &self->lanes.at[i / self->tracks_in_lane];
        if (self->tracks_in_lane == 1)
            *track->lane =
                lane_of_one(self->length, budget, 2 * tarc_stats_calls(all->stats, index) + 3);
        else if (i % self->tracks_in_lane == 0)
            *track->lane = lane_of_several(self->length, budget);
        advance(self, track, track->place->info->first_time, state_in(self, NULL));
    }
}

static bool fill_lanes(timeline *self)
{
    tarc_status status = tarc_walk(self->statistics->analysis,
                                   &(tarc_visitor){self, .begin = begin_slice, .end = end_slice});
    for (size_t i = 0; i < self->tracks.count; i++) {
        track *track = &self->tracks.at[i];
        advance(self, track, track->place->info->last_time, (state){ABSENT, ABSENT});
        advance(self, track, UINT64_MAX, track->state);
    }
    return status == TARC_OK;
}

static json_object *lane_label(const timeline *self, size_t number)
{
    const track *tracks = self->tracks.at, *end = tracks + self->tracks.count;
    const track *first = tracks + number * self->tracks_in_lane;
    const track *last =
        (size_t)(end - first) > self->tracks_in_lane ? first + self->tracks_in_lane - 1 : end - 1;
    short_text from = rank_label(self->statistics, first->rank);
    bool shares_rank = (first > tracks && first[-1].rank == first->rank) ||
                       (first + 1 < end && first[1].rank == first->rank);
    const char *thread = first == last && shares_rank ? first->place->info->name : NULL;
    char *label =
        first->rank != last->rank
            ? format_text("ranks %s-%s", from.text, rank_label(self->statistics, last->rank).text)
            : format_text("rank %s%s%s", from.text, thread ? ", " : "", thread ? thread : "");
    json_object *text = page_text(label, LONGEST_LABEL);
    free(label);
    return text;
}

/* Five numbers for each wait: its kind, the lanes of waiter and culprit, beginning and length. */
static void put_waits(json_object *object, const timeline *self)
{
    json_object *list = json_put_array(object, "waits");
    const tarc_wait *wait;
    for (size_t i = 0; (wait = tarc_stats_wait(self->statistics->stats, i)); i++) {
        const track *waiter = self->tracks_by_place[wait->waiter->index];
        const track *culprit = self->tracks_by_place[wait->culprit->index];
        if (!waiter || !culprit)
            continue;
        uint64_t begin = units_from_start(self, wait->begin);
        json_append(list, json_count(wait->kind));
        json_append(list, json_count((uint64_t)(waiter->lane - self->lanes.at)));
        json_append(list, json_count((uint64_t)(culprit->lane - self->lanes.at)));
        json_append(list, json_count(begin));
        json_append(list, json_count(units_from_start(self, wait->end) - begin));
    }
}

json_object *timeline_json(const statistics *statistics, size_t named_regions)
{
    timeline self = {statistics, tarc_reader_summary(statistics->reader), named_regions,
                     .closed_by_copy =
                         tarc_archive_property(statistics->reader, TARC_PROPERTY_UNFINISHED)};
    uint64_t ticks = self.summary->last_time - self.summary->first_time;
    while (ticks >> self.shift >= LONGEST_TIMELINE)
        self.shift++;
    self.length = ticks >> self.shift;
    lay_out(&self);
    bool read = fill_lanes(&self);

    json_object *object = json_new_object();
    json_put(object, "length", json_count(self.length));
    json_put(object, "unit_seconds",
             json_real(ticks_to_seconds(self.summary, (uint64_t)1 << self.shift)));
    json_put(object, "threads_in_lane", json_count(self.tracks_in_lane));
    json_object *lanes = json_put_array(object, "lanes");
    for (size_t i = 0; i < self.lanes.count; i++) {
        json_object *entry = json_append(lanes, json_new_object());
        json_put(entry, "label", lane_label(&self, i));
        char *steps = lane_finish(&self.lanes.at[i]);
        json_put(entry, "steps", must_have(json_object_new_string(steps)));
        free(steps);
    }
    put_waits(object, &self);
    free(self.lanes.at);
    free(self.tracks.at);
    key_map_free(&self.states);
    free(self.tracks_by_place);
    if (read)
        return object;
    json_object_put(object);
    return NULL;
}
