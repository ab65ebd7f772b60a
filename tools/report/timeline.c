#include "timeline.h"

#include "budget.h"
#include "curves.h"
#include "rows.h"
#include "spans.h"
#include "targets.h"
#include "waits.h"

typedef struct timeline {
    const statistics *all;
    rows rows;
    span_list spans;
    curves curves;
    phrases phrases;
    targets targets;
    size_t named_regions;
    id_map states; /* by region */
    bool closed_by_copy;
} timeline;

static state state_of(timeline *self, tarc_id region)
{
    uint64_t known;
    if (!id_map_get(&self->states, region, &known)) {
        size_t row = tarc_stats_region_row(self->all->stats, region);
        bool mpi = tarc_stats_cell(self->all->stats, "regions", row, "mpi").count;
        uint64_t other = mpi ? OTHER_MPI : OTHER_CODE;
        uint64_t code = row < self->named_regions ? FIRST_REGION + row : other;
        known = code << 32 | (code < CATEGORIES ? code : other);
        must_have(id_map_put(&self->states, region, known) ? self : NULL);
    }
    return (state){known >> 32, (uint32_t)known};
}

/* NULL if the place has no row, or what begins at that time is beyond the axis. */
static track *track_at(const timeline *self, const tarc_place *place, uint64_t time)
{
    return time <= self->rows.axis.last ? self->rows.by_place[place->index] : NULL;
}

/* A slice's mark is its path. */
static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    timeline *self = context;
    track *track = track_at(self, place, slice->begin);
    if (!track)
        return TARC_OK;
    state entered = state_of(self, slice->region);
    slice->mark = path_into(&self->targets, slice->caller ? slice->caller->mark : 0, entered.code);
    rows_enter(&self->rows, track, slice, entered);
    return TARC_OK;
}

static void note_how_it_is_cut(const timeline *self, lane *lane, const tarc_slice *slice)
{
    const axis *axis = &self->rows.axis;
    if (slice->is_task)
        lane_note(lane, NOTE_PART, &(uint64_t){PART_OF_TASK}, 1);
    else if (slice->resumed)
        lane_note(lane, NOTE_PART, &(uint64_t){PART_RESUMED}, 1);
    if (slice->still_open)
        lane_note(lane, NOTE_PART, &(uint64_t){PART_NEVER_LEFT}, 1);
    if (slice->begin < axis->first || slice->end > axis->last)
        lane_note(lane, NOTE_LASTED, &(uint64_t){(slice->end - slice->begin) >> axis->shift}, 1);
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    timeline *self = context;
    const axis *axis = &self->rows.axis;
    track *track = track_at(self, place, slice->begin);
    if (!track)
        return TARC_OK;
    /* The call that a rank is stuck in has no length yet, and is what the reader looks for. */
    bool stuck = slice->still_open && (self->closed_by_copy || !place->info->closed);
    uint64_t end = stuck ? UINT64_MAX : slice->end;
    state caller =
        slice->caller ? state_of(self, slice->caller->region) : (state){OUTSIDE, OUTSIDE};
    uint32_t site = slice->site ? phrase_of_site_number(&self->phrases, slice->site) : 0;
    if (track->lane && site)
        lane_note(track->lane, NOTE_SITE, &(uint64_t){site}, 1);
    if (track->lane)
        note_how_it_is_cut(self, track->lane, slice);
    rows_leave(&self->rows, track, slice, end, caller);
    if (end >= axis->first)
        targets_offer(&self->targets,
                      &(target){on_axis(axis, slice->begin), on_axis(axis, end), track->row,
                                state_of(self, slice->region).code, slice->caller ? caller.code : 0,
                                site, .exists = true},
                      slice->mark);
    return TARC_OK;
}

static tarc_status end_span(void *context, tarc_span_info *span)
{
    timeline *self = context;
    const axis *axis = &self->rows.axis;
    const track *track = span->began_on ? track_at(self, span->began_on, span->begin) : NULL;
    if (!track || span->end < axis->first)
        return TARC_OK;
    target call = {
        on_axis(axis, span->begin),        on_axis(axis, span->end), track->last_row_of_rank,
        state_of(self, span->region).code, .exists = true,           .is_span = true};
    spans_add(&self->spans, (drawn_span){call.begin, call.end, call.code, call.row});
    targets_offer(&self->targets, &call, UNLISTED_PATH);
    return TARC_OK;
}

static void note_message(const timeline *self, lane *lane, const tarc_place *place,
                         const tarc_event *event, note_kind kind)
{
    tarc_mpi_send_fields message = tarc_as_mpi_send(event); /* all four kinds begin alike */
    const tarc_location_info *peer =
        tarc_reader_peer(self->all->reader, message.communicator, place->info, message.receiver);
    uint64_t numbers[] = {peer ? peer->world + 1 : 0, peer ? (uint32_t)(peer->rank + 1) : 0,
                          message.msg_tag, message.msg_length};
    lane_note(lane, kind, numbers, 4);
}

static tarc_status take_event(void *context, const tarc_place *place, const tarc_event *event)
{
    timeline *self = context;
    if (event->kind == TARC_EVENT_METRIC)
        curves_feed(&self->curves, place, event);
    bool sends = event->kind == TARC_EVENT_MPI_SEND || event->kind == TARC_EVENT_MPI_ISEND;
    bool receives = event->kind == TARC_EVENT_MPI_RECV || event->kind == TARC_EVENT_MPI_IRECV;
    const track *track = sends || receives ? track_at(self, place, event->time) : NULL;
    if (track && track->lane)
        note_message(self, track->lane, place, event, sends ? NOTE_SEND : NOTE_RECEIVE);
    return TARC_OK;
}

static tarc_status note_operation(void *context, const tarc_io_operation *operation)
{
    timeline *self = context;
    const track *track = track_at(self, operation->place, operation->end);
    if (track && track->lane)
        lane_note(track->lane, NOTE_IO,
                  (uint64_t[]){phrase_of(&self->phrases, operation->file), operation->mode,
                               operation->bytes},
                  3);
    return TARC_OK;
}

/* What is left once the walk has added all else, before base64. */
static size_t room_for_calls(const timeline *self, json_object *contents)
{
    size_t taken = FRAME_BYTES + page_bytes(contents) + SPAN_BYTES + PHRASE_BYTES +
                   targets_bytes(&self->targets) + curves_bytes(self->all);
    return (PAGE_BYTES - taken) / 4 * 3;
}

static void put_axis(json_object *object, const timeline *self)
{
    const tarc_summary *summary = tarc_reader_summary(self->all->reader);
    const axis *axis = &self->rows.axis;
    json_put(object, "length", json_count(axis->length));
    json_put(object, "start_seconds", json_real(seconds_from_start(summary, axis->first)));
    json_put(object, "unit_seconds",
             json_real(ticks_to_seconds(summary, (uint64_t)1 << axis->shift)));
}

bool put_timeline(json_object *contents, const statistics *all)
{
    enum { BYTES_OF_A_BUSY_CALL = 20 };
    json_object *object = json_put(contents, "timeline", json_new_object());
    tarc_range times = tarc_analysis_times(all->analysis);
    axis axis = axis_between(times.first, times.last);
    timeline self = {
        all,
        rows_lay_out(all, axis),
        .curves = {.all = all, .axis = axis},
        .phrases = {.reader = all->reader, .list = json_put_array(object, "phrases")},
        .named_regions = json_object_array_length(json_object_object_get(contents, "regions")),
        .closed_by_copy = tarc_archive_property(all->reader, TARC_PROPERTY_UNFINISHED)};
    self.targets = targets_begin(contents, all, &self.phrases);
    put_stated_targets(contents, "tasks", &self.rows);
    put_stated_targets(contents, "io", &self.rows);
    put_axis(object, &self);
    json_put(object, "threads_in_lane", json_count(self.rows.tracks_in_row));
    json_object *lanes = json_put(object, "lanes", rows_json(&self.rows));
    put_waits(object, &self.rows, json_object_object_get(contents, "waits"));
    size_t room = room_for_calls(&self, contents);
    json_put(object, "calls_that_fit", json_count(room / BYTES_OF_A_BUSY_CALL));
    rows_begin(&self.rows, room);

    tarc_status status =
        tarc_walk(all->analysis,
                  &(tarc_visitor){&self, .event = take_event, .begin = begin_slice,
                                  .end = end_slice, .span_end = end_span, .io = note_operation});

    targets_finish(&self.targets);
    json_put(object, "span_lanes", spans_json(&self.spans, &self.rows));
    json_put(object, "curves",
             curves_json(&self.curves, json_object_object_get(contents, "counters")));
    rows_finish(&self.rows, lanes);
    id_map_free(&self.states);
    phrases_free(&self.phrases);
    return status == TARC_OK;
}
