#include "copy/output.h"

#include "format/raw.h"

#include <stdlib.h>

tarc_status output_flush(stream_output *output)
{
    tarc_writer *staged = &output->staging.fast;
    if (staged->used == 0)
        return TARC_OK;
    raw_events events = {staged->words, staged->used, output->base_time, 0};
    staged->used = 0;
    return event_file_add(&output->file, output->coder, events);
}

static tarc_status prepare_to_encode(stream_output *output)
{
    output->coder = encoder_new(output->effort);
    output->staging.fast = (tarc_writer){.room = MAX_CHUNK_WORDS,
                                         .words = malloc(MAX_CHUNK_WORDS * sizeof(uint64_t)),
                                         .published = &output->published};
    return output->coder && output->staging.fast.words ? TARC_OK : fail_memory();
}

tarc_status output_event(stream_output *output, const tarc_event *event)
{
    tarc_writer *staged = &output->staging.fast;
    if (staged->room == 0)
        TRY(prepare_to_encode(output));
    size_t most_words = RAW_PREFIX_WORDS + 2 * (size_t)event->attribute_count +
                        kind_value_count(builtin_kinds[event->kind], event->item_count);
    if (most_words > staged->room - staged->used)
        TRY(output_flush(output));
    if (staged->used == 0)
        output->base_time = staged->latest_time = event->time;
    return tarc_write(staged, event);
}

tarc_status output_chunk(stream_output *output, const frame_header *header, const bytes *payload)
{
    bytes_clear(&output->frame);
    frame_begin(&output->frame);
    bytes_append(&output->frame, payload->data, payload->size);
    return event_file_add_frame(&output->file, &output->frame,
                                (frame_header){.events = header->events, .times = header->times});
}

tarc_status output_close(stream_output *output, stream_end_statement *end)
{
    encoder_free(output->coder);
    free(output->staging.fast.words);
    bytes_free(&output->frame);
    return event_file_finish(&output->file, false, end);
}
