#include "format/checkpoint.h"

#include "support/map.h"

#include <stdlib.h>

static tarc_status put_buffer(bytes *contents, const stage_buffer *buffer, uint64_t settled,
                              uint64_t sequence, uint64_t seed)
{
    size_t start = frame_begin(contents);
    bytes_append(contents, buffer, sizeof *buffer + stage_buffer_bytes(buffer, buffer->used));
    frame_header header = {.type = FRAME_STAGE_BUFFER,
                           .stream = JOURNAL_STREAM,
                           .sequence = sequence,
                           .previous_offset = NO_OFFSET,
                           .events_before = settled,
                           .times = NO_TIMES};
    return frame_end(contents, start, &header, seed);
}

/* Names first, so that whoever gets only the beginning has no event without them. */
tarc_status checkpoint_build(bytes *contents, const stage_snapshot *snapshot,
                             const stage_snapshot *known, uint64_t *frames, uint64_t seed)
{
    size_t journal = stage_snapshot_find(snapshot, JOURNAL_STREAM);
    for (size_t i = 0; i < snapshot->count; i++) {
        const stage_buffer *buffer = snapshot->at[(journal + i) % snapshot->count];
        const stage_buffer *first = snapshot->at[stage_snapshot_find(snapshot, buffer->stream)];
        if (!known || !stage_snapshot_has(known, buffer))
            TRY(put_buffer(contents, buffer, first->sequence, (*frames)++, seed));
    }
    return TARC_OK;
}

/* After a node died, the stage may have a buffer's new length with some of its old pages. */
static bool continues(const stage_buffer *staged, const stage_buffer *checked)
{
    return staged->used >= checked->used &&
           (checked->used == 0 || staged->base_time == checked->base_time) &&
           memcmp(staged->words, checked->words, stage_buffer_bytes(checked, checked->used)) == 0;
}

/* Whether the stage has all of `checked` and perhaps more. If it has something else, that is
 * emptied, so that sorting drops it. */
static bool stage_has(const stage_snapshot *stage, const stage_buffer *checked)
{
    for (size_t i = stage_snapshot_find(stage, checked->stream);
         i < stage->count && stage->at[i]->stream == checked->stream; i++) {
        if (stage->at[i]->sequence != checked->sequence)
            continue;
        if (continues(stage->at[i], checked))
            return true;
        stage->at[i]->used = 0;
    }
    return false;
}

static tarc_status take_frame(const frame_file *frames, uint64_t offset, const frame_header *header,
                              bytes *payload)
{
    TRY(frame_read_payload(frames, offset, header, payload));
    const stage_buffer *buffer = (const stage_buffer *)payload->data;
    if (header->type != FRAME_STAGE_BUFFER || payload->size < sizeof *buffer ||
        payload->size > LARGEST_BUFFER || buffer->version != STAGE_VERSION ||
        buffer->used > LARGEST_BUFFER || buffer->stream == UNUSED_BUFFER ||
        payload->size != sizeof *buffer + stage_buffer_bytes(buffer, buffer->used))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' holds something that is no buffer",
                              frames->file.name.text);
    return TARC_OK;
}

/* A last frame that is cut short is being written, or was when its writer died. */
static tarc_status read_frames(const frame_file *frames, bool journal_only, bytes *payload,
                               id_map *settled, stage_snapshot *snapshot)
{
    failure damage = {0};
    const size_t staged = snapshot->count;
    const uint64_t size = frames->file.size;
    for (uint64_t offset = 0; offset < size && size - offset >= sizeof(frame_header);) {
        frame_header header;
        tarc_status status = frame_read_header(frames, offset, &header);
        if (status == TARC_OK && frame_size(&header) > size - offset)
            break;
        if (status == TARC_OK)
            status = take_frame(frames, offset, &header, payload);
        if (status == TARC_ERROR_DAMAGED) {
            failure_keep(&damage, status);
            offset++;
            TRY(frame_find_next(frames, &offset, frames->file.size, &header));
            continue;
        }
        TRY(status);
        offset += frame_size(&header);
        stage_buffer *buffer = (stage_buffer *)payload->data;
        if (!id_map_put(settled, buffer->stream, header.events_before))
            return fail_memory();
        if ((journal_only && buffer->stream != JOURNAL_STREAM) ||
            stage_has(&(stage_snapshot){snapshot->at, staged, staged}, buffer))
            continue;
        if (!ARRAY_PUSH(*snapshot, buffer))
            return fail_memory();
        *payload = (bytes){0};
    }
    return failure_raise(&damage);
}

/* Copies from earlier rounds, whose frames have been synced since. */
static void drop_settled(const id_map *settled, size_t first, stage_snapshot *snapshot)
{
    size_t kept = first;
    for (size_t i = first; i < snapshot->count; i++) {
        uint64_t end = 0;
        id_map_get(settled, snapshot->at[i]->stream, &end);
        if (snapshot->at[i]->sequence < end)
            free(snapshot->at[i]);
        else
            snapshot->at[kept++] = snapshot->at[i];
    }
    snapshot->count = kept;
}

tarc_status checkpoint_merge(const frame_file *frames, bool journal_only, stage_snapshot *snapshot)
{
    bytes payload = {0};
    id_map settled = {0};
    size_t staged = snapshot->count;
    tarc_status status = read_frames(frames, journal_only, &payload, &settled, snapshot);
    drop_settled(&settled, staged, snapshot);
    id_map_free(&settled);
    bytes_free(&payload);
    stage_snapshot_sort(snapshot);
    return status;
}
