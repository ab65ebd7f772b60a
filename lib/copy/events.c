/* One location's events, with ids and times as they were written. A chunk is encoded again only if
 * a filter changes it. */
#include "copy/edits.h"
#include "copy/state.h"

typedef struct {
    const copy_plan *plan;
    const location_state *location;
    bool edits;             /* its events need a look */
    uint64_t events_edited; /* in the chunks before this one */
    event_stream input;
    decoder unpacker;
    bytes payload;
    editor editor;
    stream_output output;
} copier;

static bool is_wanted(const copier *work, const tarc_event *event)
{
    const copy_plan *plan = work->plan;
    if (event->time < work->editor.window.least || event->time > work->editor.window.greatest)
        return false;
    if (!plan->keeps_region ||
        (event->kind != TARC_EVENT_ENTER && event->kind != TARC_EVENT_LEAVE &&
         event->kind != TARC_EVENT_SPAN_BEGIN && event->kind != TARC_EVENT_SPAN_END))
        return true;
    uint64_t region = stream_unified_id(&work->input, TARC_SPACE_REGION, event->fields[0]);
    return plan->keeps_region(plan->context, (tarc_id)region);
}

static bool is_unchanged(copier *work, const frame_header *header)
{
    chunk *events = &work->input.events;
    const tarc_edit *edit = editor_next(&work->editor);
    if (work->plan->recompress || (edit && edit->number < work->events_edited + events->count) ||
        header->times.least < work->editor.window.least ||
        header->times.greatest > work->editor.window.greatest)
        return false;
    size_t next = work->plan->keeps_region ? 0 : events->count;
    while (next < events->count && is_wanted(work, chunk_event(events, next)))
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
    bool as_it_is = is_unchanged(work, header), drop;
    if (as_it_is)
        TRY(output_flush(output));
    /* A chunk also holds the regions that are open in front of it. */
    as_it_is = as_it_is && same_regions(&events->stack, &output->file.stack);
    for (size_t i = 0; !as_it_is && i < events->count; i++) {
        const tarc_event *event = chunk_event(events, i);
        TRY(editor_reach(&work->editor, work->events_edited + i, output, &drop));
        if (drop || !is_wanted(work, event))
            continue;
        work->editor.latest_time = event->time;
        TRY(output_event(output, event));
    }
    work->events_edited += events->count;
    if (!as_it_is)
        return TARC_OK;
    work->editor.latest_time = header->times.greatest;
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
    const tarc_edit *edit = editor_next(context);
    return (!edit || edit->number == UINT64_MAX) &&
           header->times.least > ((const editor *)context)->window.greatest;
}

static tarc_status copy_chunks(copier *work, tarc_reader *reader)
{
    const copy_plan *plan = work->plan;
    frame_walk *walk = &work->input.walk;
    TRY(stream_open(&work->input, reader, work->location,
                    plan->keeps_region || plan->edit ? 0 : TARC_RAW_IDS));
    for (frame_header header = {.events = 1}; header.events > 0;) {
        uint64_t done = walk->events_before;
        TRY(walk_next(walk, lies_past_the_end, &work->editor, &header, &work->payload));
        if (header.events > 0)
            TRY(take_chunk(work, &header));
        TRY(plan->advance(plan->context, walk->events_before - done));
    }
    TRY(editor_reach(&work->editor, UINT64_MAX, &work->output, &(bool){false}));
    return output_flush(&work->output);
}

tarc_status tarc_private_copy_location(archive_copy *copy, size_t index)
{
    const copy_plan *plan = &copy->plan;
    const location_state *location = &copy->reader->locations.at[index];
    time_range window = written_window(location, plan->from, plan->to);
    bool is_outside = location->info.events > 0 && window.least > window.greatest &&
                      !(plan->edit && plan->edit(plan->context, index, 0));
    if (!location->has_stream || is_outside)
        return plan->advance(plan->context, location->info.events);
    copier work = {.plan = plan,
                   .location = location,
                   .edits = plan->recompress || plan->keeps_region || plan->edit ||
                            window.least > 0 || window.greatest < UINT64_MAX,
                   .editor = {plan, &work.input, .window = window},
                   .output.effort = plan->effort};
    event_file_init(&work.output.file, &copy->places[location->info.process],
                    (uint32_t)location->end.stream);
    failure first = {0};
    failure_keep(&first, copy_chunks(&work, copy->reader));
    failure_keep(&first, output_close(&work.output, &copy->ends[index]));
    stream_free(&work.input);
    decoder_free(&work.unpacker);
    bytes_free(&work.payload);
    key_map_free(&work.editor.written_ids);
    key_map_free(&work.editor.written_calls);
    return failure_raise(&first);
}
