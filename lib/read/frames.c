#include "read/frames.h"

#include "read/segments.h"

#include <inttypes.h>
#include <stdio.h>

/* For one step only, so that a cursor over any number of locations holds no descriptor. */
static tarc_status open_file(const frame_walk *walk, frame_file *frames)
{
    return store_open(&walk->location->part->place, (uint32_t)walk->location->end.stream, frames);
}

void walk_start(frame_walk *walk, tarc_reader *reader, const location_state *location)
{
    *walk = (frame_walk){.reader = reader, .location = location, .latest_time = TARC_NO_TIME};
}

static tarc_status report(const frame_walk *walk, const char *cause, uint64_t lost,
                          time_range times)
{
    const location_state *location = walk->location;
    char message[sizeof(failure) + 64];
    snprintf(message, sizeof message, "location %" PRIu64 ": %s", location->info.id, cause);
    tarc_problem problem = {TARC_PROBLEM_DAMAGED, message,       location->info.id, lost,
                            times.least,          times.greatest};
    if (times.least != TARC_NO_TIME)
        problem.first_time = timeline_time(&location->part->clock, &location->offsets, times.least);
    if (times.greatest != TARC_NO_TIME)
        problem.last_time =
            timeline_time(&location->part->clock, &location->offsets, times.greatest);
    return reader_add_problem(walk->reader, problem);
}

tarc_status walk_report_loss(const frame_walk *walk, const frame_header *header)
{
    char cause[sizeof(failure)];
    snprintf(cause, sizeof cause, "chunk %" PRIu64 " is lost: %s", header->sequence,
             tarc_error_message());
    return report(walk, cause, header->events, header->times);
}

/* Reports what lies between the last chunk and the next one, which has `events_before`. */
static tarc_status close_gap(frame_walk *walk, const failure *fault, uint64_t events_before,
                             uint64_t next_time)
{
    uint64_t lost = events_before > walk->events_before ? events_before - walk->events_before : 0;
    if (lost == 0 && fault->status == TARC_OK)
        return TARC_OK;
    char cause[64];
    snprintf(cause, sizeof cause, "chunks are missing from number %" PRIu64 " on", walk->sequence);
    time_range times = {walk->latest_time, next_time};
    if (walk->events_before == 0 && walk->location->end.times.least <= next_time)
        times.least = walk->location->end.times.least;
    walk->events_before += lost;
    return report(walk, fault->status == TARC_OK ? cause : fault->message, lost, times);
}

/* Leaves the walk at the next chunk in the file, or header->events at 0. */
static tarc_status find_chunk(frame_walk *walk, const frame_file *frames, frame_header *header,
                              failure *fault)
{
    while (walk->offset < frames->file.size) {
        tarc_status status = frame_read_header(frames, walk->offset, header);
        if (status != TARC_OK) {
            if (!is_damage(status))
                return status;
            failure_keep(fault, status);
            TRY(frame_find_next(frames, &walk->offset, frames->file.size, header));
            continue;
        }
        bool is_chunk = header->type == FRAME_CHUNK && header->events > 0;
        if (is_chunk && header->sequence >= walk->sequence &&
            header->events_before >= walk->events_before)
            return TARC_OK;
        if (is_chunk)
            failure_keep(fault, tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                               "'%s': the frame at byte %" PRIu64
                                               " is a double, or out of order, and is left out",
                                               frames->file.name.text, walk->offset));
        walk->offset += frame_size(header);
    }
    header->events = 0;
    return TARC_OK;
}

typedef struct {
    chunk_filter *skip;
    const void *context;
    frame_header *header;
    bytes *payload;
    failure fault;
} request;

/* Moves past the chunk in the request's header, and says whether it is wanted. */
static tarc_status pass_chunk(frame_walk *walk, request *wanted, bool *take)
{
    const frame_header *header = wanted->header;
    TRY(close_gap(walk, &wanted->fault, header->events_before, header->times.least));
    wanted->fault.status = TARC_OK;
    walk->sequence = header->sequence + 1;
    walk->events_before = header->events_before + header->events;
    walk->latest_time = header->times.greatest;
    *take = !wanted->skip || walk->events_before >= walk->location->info.events ||
            !wanted->skip(wanted->context, header);
    return TARC_OK;
}

static bool file_has_more(const frame_walk *walk)
{
    return walk->offset != NO_OFFSET && walk->events_before < walk->location->end.events;
}

static const staged_chunk *next_staged(frame_walk *walk)
{
    const salvaged_stream *stream = walk->location->salvaged;
    for (; stream && walk->next_staged < stream->staged.count; walk->next_staged++) {
        const staged_chunk *staged = &stream->staged.at[walk->next_staged];
        if (staged->header.events > 0 && staged->header.sequence >= walk->sequence)
            return staged;
    }
    return NULL;
}

static tarc_status take_staged(frame_walk *walk, const staged_chunk *staged, request *wanted,
                               bool *found)
{
    walk->next_staged++;
    *wanted->header = staged->header;
    TRY(pass_chunk(walk, wanted, found));
    const part_state *part = walk->location->part;
    tarc_status status = *found ? segments_fetch(part, staged, wanted->payload) : TARC_OK;
    *found &= status == TARC_OK;
    walk->overtaken = segment_has_gone(status) && !part->tail.is_finished;
    if (walk->overtaken)
        return segments_note_overtaken(walk->reader, part);
    return is_damage(status) ? walk_report_loss(walk, wanted->header) : status;
}

static tarc_status take_stored(frame_walk *walk, const frame_file *frames, request *wanted,
                               bool *found)
{
    uint64_t offset = walk->offset;
    walk->offset += frame_size(wanted->header);
    bool take;
    TRY(pass_chunk(walk, wanted, &take));
    tarc_status status =
        take ? frame_read_payload(frames, offset, wanted->header, wanted->payload) : TARC_OK;
    *found = take && status == TARC_OK;
    return is_damage(status) ? walk_report_loss(walk, wanted->header) : status;
}

static tarc_status next_in_file(frame_walk *walk, const frame_file *frames, request *wanted,
                                bool *found)
{
    frame_header *header = wanted->header;
    while (!*found && file_has_more(walk)) {
        TRY(find_chunk(walk, frames, header, &wanted->fault));
        if (header->events == 0 || header->events_before >= walk->location->end.events)
            break;
        /* One that is staged and not behind the file stands in for a frame that is lost. */
        const staged_chunk *staged = next_staged(walk);
        if (!staged || staged->header.sequence > header->sequence) {
            TRY(take_stored(walk, frames, wanted, found));
            continue;
        }
        if (staged->header.sequence == header->sequence)
            walk->offset += frame_size(header);
        TRY(take_staged(walk, staged, wanted, found));
    }
    return TARC_OK;
}

tarc_status walk_next(frame_walk *walk, chunk_filter *skip, const void *context,
                      frame_header *header, bytes *payload)
{
    request wanted = {skip, context, header, payload, {0}};
    bool found = false;
    if (file_has_more(walk)) {
        frame_file frames;
        tarc_status status = open_file(walk, &frames);
        if (status == TARC_OK)
            status = next_in_file(walk, &frames, &wanted, &found);
        input_close(&frames.file, status);
        if (status != TARC_OK && !is_damage(status))
            return status;
        failure_keep(&wanted.fault, status);
        if (found)
            return TARC_OK;
    }
    walk->offset = NO_OFFSET;
    for (const staged_chunk *staged; !found && !walk->overtaken && (staged = next_staged(walk));)
        TRY(take_staged(walk, staged, &wanted, &found));
    if (found)
        return TARC_OK;
    header->events = 0;
    if (walk->overtaken)
        return TARC_OK;
    const location_state *location = walk->location;
    return close_gap(walk, &wanted.fault, location->info.events,
                     location->info.closed ? location->end.times.greatest : TARC_NO_TIME);
}

static void jump(frame_walk *walk, uint64_t offset, const frame_header *header)
{
    walk->offset = offset;
    walk->sequence = header->sequence;
    walk->events_before = header->events_before;
}

static tarc_status read_seek_table(const frame_walk *walk, const frame_file *frames, bytes *table)
{
    frame_header header;
    uint64_t offset = walk->location->end.seek_table_offset;
    TRY(frame_read_header(frames, offset, &header));
    TRY(frame_read_payload(frames, offset, &header, table));
    if (header.type != FRAME_SEEK_TABLE)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' lacks its seek table",
                              frames->file.name.text);
    return TARC_OK;
}

/* A jump that damage prevents only makes the walk longer, and the walk reports what it meets. */
static tarc_status end_jump(frame_file *frames, tarc_status status)
{
    input_close(&frames->file, status);
    return is_damage(status) ? TARC_OK : status;
}

tarc_status walk_jump_by_time(frame_walk *walk,
                              bool (*in_front)(const void *context, uint64_t time),
                              const void *context)
{
    if (walk->location->end.seek_table_offset == NO_OFFSET)
        return TARC_OK;
    frame_file frames;
    bytes table = {0};
    tarc_status status = open_file(walk, &frames);
    if (status == TARC_OK)
        status = read_seek_table(walk, &frames, &table);
    seek_entry entry, chosen = {0};
    for (size_t at = 0; status == TARC_OK && at + sizeof entry <= table.size; at += sizeof entry) {
        memcpy(&entry, table.data + at, sizeof entry);
        if (!in_front(context, entry.greatest_before))
            break;
        chosen = entry;
    }
    bytes_free(&table);
    frame_header header;
    if (chosen.offset > 0 &&
        (status = frame_read_header(&frames, chosen.offset, &header)) == TARC_OK &&
        header.sequence == chosen.sequence)
        jump(walk, chosen.offset, &header);
    return end_jump(&frames, status);
}

tarc_status walk_jump_to_event(frame_walk *walk, uint64_t index)
{
    uint64_t offset = walk->location->end.last_chunk_offset;
    if (offset == NO_OFFSET)
        return TARC_OK;
    frame_file frames;
    frame_header header;
    tarc_status status = open_file(walk, &frames);
    while (status == TARC_OK && (status = frame_read_header(&frames, offset, &header)) == TARC_OK) {
        if (header.events_before <= index)
            jump(walk, offset, &header);
        if (header.events_before <= index || header.previous_offset >= offset)
            break;
        offset = header.previous_offset;
    }
    return end_jump(&frames, status);
}

static tarc_status check_file(tarc_reader *reader, const location_state *location)
{
    frame_walk walk;
    frame_file frames;
    bytes table = {0};
    walk_start(&walk, reader, location);
    tarc_status status = open_file(&walk, &frames);
    if (status == TARC_OK && frames.file.size != location->end.file_size)
        status = tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                "'%s' has %" PRIu64 " bytes, and was closed with %" PRIu64,
                                frames.file.name.text, frames.file.size, location->end.file_size);
    if (status == TARC_OK && location->end.seek_table_offset != NO_OFFSET)
        status = read_seek_table(&walk, &frames, &table);
    bytes_free(&table);
    input_close(&frames.file, status);
    return is_damage(status)
               ? report(&walk, tarc_error_message(), 0, (time_range){TARC_NO_TIME, TARC_NO_TIME})
               : status;
}

tarc_status tarc_reader_check(tarc_reader *reader)
{
    for (size_t i = 0; i < reader->parts.count; i++) {
        part_state *part = &reader->parts.at[i];
        TRY(reader_load_details(reader, part));
        if (part_is_finished(part->entry))
            TRY(reader_tolerate(reader, store_check_part(&part->place)));
    }
    for (size_t i = 0; i < reader->locations.count; i++)
        if (reader->locations.at[i].info.closed && reader->locations.at[i].end.file_size > 0)
            TRY(check_file(reader, &reader->locations.at[i]));
    return TARC_OK;
}
