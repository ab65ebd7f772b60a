/* One location's events, with ids and times as they were written. A chunk is encoded again only if
 * a filter changes it. */
#include "copy/cut.h"
#include "copy/state.h"
#include "read/stream.h"

#include <stdlib.h>

typedef struct {
    const copy_plan *plan;
    const location_state *location;
    bool edits;             /* its events need a look */
    uint64_t events_edited; /* in the chunks before this one */
    event_stream input;
    decoder unpacker;
    bytes payload;
    time_cut cut;
    stream_output output;
} copier;

/* The least written time in `times` that is read as later than `limit`; there is one. */
static uint64_t first_written_after(const location_state *location, uint64_t limit)
{
    time_range times = location->end.times;
    while (times.least < times.greatest) {
        uint64_t middle = times.least + (times.greatest - times.least) / 2;
        if (timeline_time(&location->part->clock, &location->offsets, middle) > limit)
            times.greatest = middle;
        else
            times.least = middle + 1;
    }
    return times.least;
}

static time_range written_window(const location_state *location, const copy_plan *plan)
{
    time_range window = {0, UINT64_MAX};
    if (plan->from > location->info.last_time || plan->to < location->info.first_time)
        return NO_TIMES;
    if (plan->from > location->info.first_time)
        window.least = first_written_after(location, plan->from - 1);
    if (plan->to < location->info.last_time)
        window.greatest = first_written_after(location, plan->to) - 1;
    return window;
}

static bool is_wanted(const copier *work, const tarc_event *event, size_t in_chunk)
{
    const copy_plan *plan = work->plan;
    if (plan->keeps_event && !plan->keeps_event(plan->context, work->location->info.index,
                                                work->events_edited + in_chunk))
        return false;
    if (!plan->keeps_region || (event->kind != TARC_EVENT_ENTER && event->kind != TARC_EVENT_LEAVE))
        return true;
    uint64_t region = stream_unified_id(&work->input, TARC_SPACE_REGION, event->fields[0]);
    return plan->keeps_region(plan->context, (tarc_id)region);
}

static bool all_are_wanted(copier *work)
{
    chunk *events = &work->input.events;
    size_t next = work->plan->keeps_region || work->plan->keeps_event ? 0 : events->count;
    while (next < events->count && is_wanted(work, chunk_event(events, next), next))
        next++;
    chunk_move_to(events, 0);
    return next == events->count;
}

static bool same_regions(const region_stack *left, const region_stack *right)
{
    bool same = left->depth == right->depth && left->outermost.count == right->outermost.count;
    for (size_t i = 0; same && i < left->outermost.count; i++)
        same = left->outermost.at[i].region == right->outermost.at[i].region;
    return same;
}

static tarc_status edit_chunk(copier *work, const frame_header *header)
{
    chunk *events = &work->input.events;
    stream_output *output = &work->output;
    bool as_it_is =
        !work->plan->recompress && cut_passes(&work->cut, header->times) && all_are_wanted(work);
    if (as_it_is)
        TRY(output_flush(output));
    /* A chunk also holds the regions that are open in front of it. */
    as_it_is = as_it_is && same_regions(&events->stack, &output->file.stack);
    for (size_t i = 0; i < events->count; i++) {
        const tarc_event *event = chunk_event(events, i);
        if (is_wanted(work, event, i))
            TRY(cut_take(&work->cut, event, as_it_is ? NULL : output));
    }
    work->events_edited += events->count;
    if (!as_it_is)
        return TARC_OK;
    if (!chunk_stack_at(events, events->count, &output->file.stack))
        return fail_memory();
    return output_chunk(output, header, &work->payload);
}

static tarc_status take_chunk(copier *work, const frame_header *header)
{
    tarc_status status = TARC_OK;
    if (work->edits || work->plan->decode)
        status = chunk_decode(&work->unpacker, &work->payload, header->events, &work->input.events);
    if (status != TARC_OK)
        return is_damage(status) ? walk_report_loss(&work->input.walk, header) : status;
    return work->edits ? edit_chunk(work, header)
                       : output_chunk(&work->output, header, &work->payload);
}

static bool lies_past_the_end(const void *context, const frame_header *header)
{
    const time_cut *cut = context;
    return cut->passed_end && header->times.least > cut->window.greatest;
}

static tarc_status copy_chunks(copier *work, tarc_reader *reader)
{
    const copy_plan *plan = work->plan;
    frame_walk *walk = &work->input.walk;
    TRY(stream_open(&work->input, reader, work->location, plan->keeps_region ? 0 : TARC_RAW_IDS));
    for (frame_header header = {.events = 1}; header.events > 0;) {
        uint64_t done = walk->events_before;
        TRY(walk_next(walk, lies_past_the_end, &work->cut, &header, &work->payload));
        if (header.events > 0)
            TRY(take_chunk(work, &header));
        TRY(plan->advance(plan->context, walk->events_before - done));
    }
    TRY(cut_finish(&work->cut, &work->output));
    return output_flush(&work->output);
}

tarc_status tarc_private_copy_location(archive_copy *copy, size_t index)
{
    const copy_plan *plan = &copy->plan;
    const location_state *location = &copy->reader->locations.at[index];
    time_range window = written_window(location, plan);
    if (!location->has_stream || (location->info.events > 0 && window.least > window.greatest))
        return plan->advance(plan->context, location->info.events);
    copier work = {.plan = plan,
                   .location = location,
                   .edits = plan->recompress || plan->keeps_region || plan->keeps_event ||
                            window.least > 0 || window.greatest < UINT64_MAX,
                   .cut.window = window,
                   .output.effort = plan->effort};
    event_file_init(&work.output.file, &copy->places[location->info.process],
                    (uint32_t)location->end.stream);
    failure first = {0};
    failure_keep(&first, copy_chunks(&work, copy->reader));
    failure_keep(&first, output_close(&work.output, &copy->ends[index]));
    stream_free(&work.input);
    decoder_free(&work.unpacker);
    bytes_free(&work.payload);
    free(work.cut.open.at);
    return failure_raise(&first);
}
