#include "timeline.h"

#include "budget.h"
#include "common/origin.h"
#include "common/text.h"
#include "lane.h"
#include "stats/output.h"
#include "stats/walk.h"

/* A location that has calls. */
typedef struct track {
    const place *place;
    const rank *rank;
    lane *lane;
    uint64_t now;
    state state;
} track;

typedef struct timeline {
    statistics *statistics;
    size_t named_regions;
    unsigned shift; /* from ticks to the timeline's units */
    uint64_t length;
    ARRAY(track) tracks; /* by rank */
    track **tracks_by_place;
    ARRAY(lane) lanes;
    size_t tracks_in_lane;
    stacks *stacks;
} timeline;

static uint64_t units_from_start(const timeline *self, uint64_t time)
{
    uint64_t first = self->statistics->summary->first_time;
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

static state state_in(const timeline *self, const slice *slice)
{
    if (!slice)
        return (state){OUTSIDE, OUTSIDE};
    const region *region = region_of(&self->statistics->regions, slice->region);
    uint32_t other = region->is_mpi ? OTHER_MPI : OTHER_CODE;
    uint32_t code =
        region->position < self->named_regions ? FIRST_REGION + region->position : other;
    return (state){code, code < CATEGORIES ? code : other};
}

static void change_state(const timeline *self, const place *place, uint64_t time,
                         const slice *innermost)
{
    track *track = self->tracks_by_place[place->index];
    if (track)
        advance(self, track, time, state_in(self, innermost));
}

static void begin_slice(void *context, const place *place, const slice *slice, size_t depth)
{
    (void)depth;
    change_state(context, place, slice->begin, slice);
}

static void end_slice(void *context, const place *place, const slice *slice, size_t depth,
                      uint64_t time)
{
    (void)slice;
    (void)depth;
    const timeline *self = context;
    change_state(self, place, time, stacks_top(self->stacks, place));
}

static int by_rank(const void *left, const void *right)
{
    const track *a = left, *b = right;
    ORDER(a->rank->position, b->rank->position);
    ORDER(a->place->index, b->place->index);
    return 0;
}

static void lay_out(timeline *self)
{
    const statistics *all = self->statistics;
    const uint64_t *calls = all->profile.calls_by_place;
    for (size_t i = 0; i < all->topology->place_count; i++) {
        const place *place = &all->topology->places[i];
        if (calls[i] > 0)
            APPEND(self->tracks, (track){.place = place, .rank = rank_at(&all->ranks, place)});
    }
    SORT(self->tracks, by_rank);
    size_t count = self->tracks.count;
    self->tracks_in_lane = count > MOST_LANES ? (count - 1) / MOST_LANES + 1 : 1;
    self->lanes.count = (count + self->tracks_in_lane - 1) / self->tracks_in_lane;
    self->lanes.at = allocate(self->lanes.count, sizeof(lane));
    self->tracks_by_place = allocate(all->topology->place_count, sizeof(track *));
    for (size_t i = 0; i < count; i++) {
        track *track = &self->tracks.at[i];
        size_t budget = LANE_BYTES / self->lanes.count, index = track->place->index;
        self->tracks_by_place[index] = track;
        track->lane = &self->lanes.at[i / self->tracks_in_lane];
        if (self->tracks_in_lane == 1)
            *track->lane = lane_of_one(self->length, budget, 2 * calls[index] + 3);
        else if (i % self->tracks_in_lane == 0)
            *track->lane = lane_of_several(self->length, budget);
        advance(self, track, track->place->info->first_time, state_in(self, NULL));
    }
}

static bool fill_lanes(timeline *self)
{
    const statistics *all = self->statistics;
    self->stacks = stacks_new(
        all->topology, (stack_callbacks){.context = self, .begin = begin_slice, .end = end_slice});
    walk walk;
    walk_begin(&walk, all->reader, all->topology, "drawing");
    for (const tarc_event *event; (event = walk_next(&walk));)
        stacks_feed(self->stacks, walk.place, event);

    /* The call that a rank is stuck in has no length yet, and is what the reader looks for. */
    bool closed_by_copy = archive_is_of_unfinished_job(all->reader);
    for (size_t i = 0; i < self->tracks.count; i++) {
        track *track = &self->tracks.at[i];
        if ((closed_by_copy || !track->place->info->closed) &&
            stacks_top(self->stacks, track->place))
            advance(self, track, UINT64_MAX, track->state);
    }
    stacks_finish(self->stacks);
    for (size_t i = 0; i < self->tracks.count; i++) {
        track *track = &self->tracks.at[i];
        advance(self, track, track->place->info->last_time, (state){ABSENT, ABSENT});
        advance(self, track, UINT64_MAX, track->state);
    }
    return walk_end(&walk);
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
    const waits *waits = &self->statistics->waits;
    for (size_t i = 0; i < waits->longest.count; i++) {
        const wait *wait = &waits->longest.at[i];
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

json_object *timeline_json(statistics *statistics, size_t named_regions)
{
    timeline self = {.statistics = statistics, .named_regions = named_regions};
    uint64_t ticks = statistics->summary->last_time - statistics->summary->first_time;
    while (ticks >> self.shift >= LONGEST_TIMELINE)
        self.shift++;
    self.length = ticks >> self.shift;
    lay_out(&self);
    bool read = fill_lanes(&self);

    json_object *object = json_new_object();
    json_put(object, "length", json_count(self.length));
    json_put(object, "unit_seconds",
             json_real(as_seconds(statistics, (double)((uint64_t)1 << self.shift))));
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
    free(self.tracks_by_place);
    if (read)
        return object;
    json_object_put(object);
    return NULL;
}
