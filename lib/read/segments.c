#include "read/segments.h"

#include "codec/chunk.h"
#include "codec/encoder.h"
#include "format/raw.h"
#include "format/segment.h"

#include <errno.h>
#include <inttypes.h>

enum { READ_AHEAD_BYTES = 256 << 20, MOST_ATTEMPTS = 16, MOST_UNLISTED = 16 };
#define MOST_EVENTS ((uint64_t)1 << 62)

typedef struct {
    tarc_reader *reader;
    part_state *part;
    bool finished;
    uint64_t read_ahead;
    stage_snapshot stage;

    bool has_start; /* some segment's openings are whole */
    uint64_t start, low_water, newest;
    segment_head head; /* of the start */
    id_map index_by_stream;

    /* A running writer's streams are read at different moments, and would end at different times,
     * with tasks and requests half moved. So they end at the horizon: the latest time that the
     * stage, and the segments up to this mark, had before. */
    uint64_t horizon, mark_segment, mark_offset;

    decoder unpacker;
    encoder *packer;
    chunk decoded;
    bytes payload;
    ARRAY(uint64_t) words;
    region_stack stack, next_stack;
} loader;

static tarc_status copy_payload(bytes *copy, const bytes *payload)
{
    bytes_clear(copy);
    uint8_t *room = bytes_room(copy, payload->size + sizeof(uint64_t));
    NEED(room);
    memset(mempcpy(room, payload->data, payload->size), 0, sizeof(uint64_t));
    copy->size = payload->size;
    return TARC_OK;
}

tarc_status segments_fetch(const part_state *part, const staged_chunk *chunk, bytes *payload)
{
    if (chunk->payload.data)
        return copy_payload(payload, &chunk->payload);
    frame_file frames;
    TRY(store_open(&part->place, SEGMENT_STREAM(chunk->segment), &frames));
    return input_close(&frames.file,
                       frame_read_payload(&frames, chunk->offset, &chunk->header, payload));
}

bool segment_has_gone(tarc_status status)
{
    return status == TARC_ERROR_NOT_FOUND ||
           (status == TARC_ERROR_IO && tarc_error_errno() == ESTALE);
}

static void start_over(loader *self)
{
    salvaged_free(&self->part->salvaged);
    id_map_free(&self->index_by_stream);
    self->index_by_stream = (id_map){0};
    self->has_start = false;
    self->start = 0;
    self->head = (segment_head){0};
}

/* Sets *stream to NULL for one that had ended before the start. */
static tarc_status find_stream(loader *self, uint32_t number, bool opens, salvaged_stream **stream)
{
    salvaged_streams *streams = &self->part->salvaged;
    uint64_t index = streams->count;
    *stream = NULL;
    if (!id_map_get(&self->index_by_stream, number, &index)) {
        if (number >= UNUSED_BUFFER || (!opens && number < self->head.streams))
            return TARC_OK;
        NEED(ARRAY_PUSH(*streams, (salvaged_stream){.end = empty_stream(number)}) &&
             id_map_put(&self->index_by_stream, number, index));
    }
    *stream = &streams->at[index];
    return TARC_OK;
}

static uint64_t events_listed(const salvaged_stream *stream)
{
    const staged_chunk *last =
        stream->staged.count ? &stream->staged.at[stream->staged.count - 1] : NULL;
    return last ? last->header.events_before + last->header.events : 0;
}

/* `missing` events lie in front of it. Unless NULL, `payload` is kept with it. */
static tarc_status list_chunk(salvaged_stream *stream, staged_chunk chunk, uint64_t missing,
                              const bytes *payload)
{
    chunk.header.type = FRAME_CHUNK;
    chunk.header.sequence = stream->staged.count;
    chunk.header.events_before = events_listed(stream) + missing;
    stream->end.times = time_range_union(stream->end.times, chunk.header.times);
    stream->written += missing + chunk.header.events;
    NEED(ARRAY_PUSH(stream->staged, chunk));
    return payload ? copy_payload(&stream->staged.at[stream->staged.count - 1].payload, payload)
                   : TARC_OK;
}

/* Behind the stream's last chunk. */
static tarc_status find_stack(loader *self, const salvaged_stream *stream)
{
    stack_pop(&self->stack, self->stack.depth);
    if (stream->staged.count == 0)
        return TARC_OK;
    const staged_chunk *last = &stream->staged.at[stream->staged.count - 1];
    tarc_status status = segments_fetch(self->part, last, &self->payload);
    if (status == TARC_OK)
        status = chunk_decode(&self->unpacker, &self->payload, last->header.events, &self->decoded);
    if (status != TARC_OK)
        return status == TARC_ERROR_DAMAGED ? TARC_OK : status;
    NEED(chunk_stack_at(&self->decoded, self->decoded.count, &self->stack));
    return TARC_OK;
}

static size_t words_of(uint64_t head)
{
    return raw_tag(head) == RAW_GENERAL ? raw_general_words(head) : 1;
}

static void pass_event(raw_events *events)
{
    const uint64_t *words = events->words;
    events->base_time += raw_tag(*words) == RAW_GENERAL ? words[1] : *words >> RAW_STEP_SHIFT;
    events->word_count -= words_of(*words);
    events->words += words_of(*words);
}

static void raise_horizon(loader *self, uint64_t time)
{
    self->horizon = time > self->horizon ? time : self->horizon;
}

/* Lists those of some events, which come after `before` others, that the stream lacks. */
static tarc_status list_raw(loader *self, salvaged_stream *stream, raw_events rest, uint64_t before)
{
    for (; rest.word_count > 0 && before < stream->written; before++)
        pass_event(&rest);
    size_t visible = rest.word_count;
    for (raw_events ahead = rest; ahead.word_count > 0 && !stream->is_at_horizon;) {
        size_t left = ahead.word_count;
        pass_event(&ahead);
        stream->is_at_horizon = ahead.base_time > self->horizon;
        visible = rest.word_count - (stream->is_at_horizon ? left : 0);
    }
    for (rest.word_count = visible; rest.word_count > 0;) {
        raw_events piece = rest;
        while (rest.word_count > 0 &&
               (size_t)(rest.words - piece.words) + words_of(*rest.words) <= MAX_CHUNK_WORDS)
            pass_event(&rest);
        piece.word_count -= rest.word_count;
        if (piece.word_count == 0)
            return tarc_set_error(TARC_ERROR_DAMAGED, 0, "an event is larger than a chunk");
        staged_chunk chunk = {0};
        TRY(find_stack(self, stream));
        NEED(self->packer || (self->packer = encoder_new(TARC_EFFORT_DEFAULT)));
        bytes_clear(&self->payload);
        TRY(encoder_encode(self->packer, piece, &self->stack, &self->next_stack, &self->payload,
                           &chunk.header));
        TRY(bytes_status(&self->payload));
        TRY(list_chunk(stream, chunk, before - stream->written, &self->payload));
        before = stream->written;
    }
    return TARC_OK;
}

/* For a chunk that the opening ends in, or that reaches past the horizon. */
static tarc_status list_some_of_chunk(loader *self, salvaged_stream *stream,
                                      const frame_header *header)
{
    chunk *events = &self->decoded;
    TRY(chunk_decode(&self->unpacker, &self->payload, header->events, events));
    uint64_t time = 0;
    self->words.count = 0;
    chunk_move_to(events, 0);
    for (size_t i = 0; i < events->count; i++) {
        const tarc_event *event = chunk_event(events, i);
        const chunk_symbol *symbol = &events->dictionary.at[events->symbols.at[i]];
        uint64_t head = raw_general_head(
            event->kind, kind_value_count(symbol->kind, event->item_count), event->attribute_count);
        size_t count = raw_general_words(head);
        NEED(ARRAY_RESERVE(self->words, self->words.count + count));
        uint64_t *to = self->words.at + self->words.count;
        to[0] = head;
        to[1] = event->time - time;
        for (size_t n = RAW_PREFIX_WORDS; n < count; n++)
            to[n] = symbol->words[n - RAW_PREFIX_WORDS];
        self->words.count += count;
        time = event->time;
    }
    return list_raw(self, stream, (raw_events){self->words.at, self->words.count, 0, 0},
                    header->events_before);
}

static tarc_status take_chunk(loader *self, const frame_file *frames, staged_chunk chunk,
                              bool reads_ahead)
{
    const frame_header *header = &chunk.header;
    salvaged_stream *stream;
    TRY(find_stream(self, header->stream, false, &stream));
    if (!stream || stream->is_at_horizon || header->events == 0 ||
        header->events_before + header->events <= stream->written)
        return TARC_OK;
    stream->bytes += frame_size(header);
    if (chunk.segment < self->mark_segment ||
        (chunk.segment == self->mark_segment && chunk.offset < self->mark_offset))
        raise_horizon(self, header->times.greatest);
    bool is_split =
        header->events_before < stream->written || header->times.greatest > self->horizon;
    if (is_split || reads_ahead)
        TRY(frame_read_payload(frames, chunk.offset, header, &self->payload));
    return is_split ? list_some_of_chunk(self, stream, header)
                    : list_chunk(stream, chunk, header->events_before - stream->written,
                                 reads_ahead ? &self->payload : NULL);
}

static tarc_status read_frame(loader *self, const frame_file *frames, uint32_t type,
                              uint64_t *offset, frame_header *header)
{
    TRY(frame_read_header(frames, *offset, header));
    if (header->type != type || header->events > MAX_CHUNK_WORDS ||
        header->events_before > MOST_EVENTS)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' lacks its opening",
                              frames->file.name.text);
    TRY(frame_read_payload(frames, *offset, header, &self->payload));
    *offset += frame_size(header);
    return TARC_OK;
}

/* Those of later segments are only checked. */
static tarc_status take_openings(loader *self, const frame_file *frames, uint64_t number,
                                 uint64_t *offset)
{
    frame_header header;
    segment_head head = {0};
    TRY(read_frame(self, frames, FRAME_SEGMENT_HEAD, offset, &header));
    if (header.sequence != number)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' is segment %" PRIu64,
                              frames->file.name.text, header.sequence);
    memcpy(&head, self->payload.data,
           self->payload.size < sizeof head ? self->payload.size : sizeof head);
    for (uint64_t i = 0; i < head.openings; i++) {
        salvaged_stream *stream = NULL;
        TRY(read_frame(self, frames, FRAME_OPENING, offset, &header));
        if (!self->has_start)
            TRY(find_stream(self, header.stream, true, &stream));
        if (!stream || header.events == 0)
            continue;
        TRY(list_chunk(stream, (staged_chunk){.header = header}, 0, &self->payload));
        stream->written = header.events_before;
        raise_horizon(self, header.times.greatest);
        stream->bytes += frame_size(&header);
    }
    if (!self->has_start) {
        self->has_start = true;
        self->start = number;
        self->head = head;
    }
    return TARC_OK;
}

/* The end of the newest segment of a part that did not close may be a frame that was being written.
 */
static tarc_status tolerate(loader *self, tarc_status status, bool may_be_torn)
{
    if (status != TARC_ERROR_DAMAGED)
        return status;
    return may_be_torn ? TARC_OK : reader_tolerate(self->reader, status);
}

static tarc_status scan_segment(loader *self, const frame_file *frames, uint64_t number)
{
    bool may_be_torn = !self->finished && number == self->newest;
    bool reads_ahead =
        !self->finished && frames->file.size <= self->read_ahead / (self->newest - number + 1);
    uint64_t offset = 0;
    TRY(tolerate(self, take_openings(self, frames, number, &offset),
                 may_be_torn && (self->has_start || number == 0)));
    if (!self->has_start) {
        start_over(self);
        return TARC_OK;
    }
    while (offset < frames->file.size) {
        staged_chunk chunk = {.segment = number, .offset = offset};
        frame_header *header = &chunk.header;
        tarc_status status = frame_read_header(frames, offset, header);
        if (status == TARC_OK &&
            (offset + frame_size(header) > frames->file.size || header->events > MAX_CHUNK_WORDS ||
             header->events_before > MOST_EVENTS))
            status = tarc_set_error(TARC_ERROR_DAMAGED, 0,
                                    "'%s': the frame at byte %" PRIu64 " is cut short or malformed",
                                    frames->file.name.text, offset);
        if (status != TARC_OK) {
            TRY(tolerate(self, status, may_be_torn));
            offset++;
            TRY(frame_find_next(frames, &offset, frames->file.size, header));
            continue;
        }
        offset += frame_size(header);
        if (header->type == FRAME_LOW_WATER && header->sequence > self->low_water)
            self->low_water = header->sequence;
        if (header->type == FRAME_CHUNK)
            TRY(tolerate(self, take_chunk(self, frames, chunk, reads_ahead), false));
    }
    return TARC_OK;
}

static tarc_status probe_segment(const loader *self, uint64_t number, bool *exists)
{
    frame_file frames;
    tarc_status status = store_open(&self->part->place, SEGMENT_STREAM(number), &frames);
    *exists = input_close(&frames.file, status) == TARC_OK;
    return segment_has_gone(status) ? TARC_OK : status;
}

/* A network's list of names may lag behind. */
static tarc_status list_segments(const loader *self, segment_numbers *numbers)
{
    numbers->count = 0;
    TRY(store_list_segments(&self->part->place, numbers));
    for (int i = 0; !self->finished && i < MOST_UNLISTED; i++) {
        bool exists;
        uint64_t next = numbers->count ? numbers->at[numbers->count - 1] + 1 : 0;
        TRY(probe_segment(self, next, &exists));
        if (!exists)
            break;
        NEED(ARRAY_PUSH(*numbers, next));
    }
    return TARC_OK;
}

/* A writer drops the oldest first, so a gap is not its work if a segment in front outlasts it. Its
 * mark alone cannot tell, as other hosts may see that late, or never. */
static tarc_status check_gap(const loader *self, uint64_t first, uint64_t end, bool *is_loss)
{
    bool was_only_unlisted;
    *is_loss = self->finished;
    if (self->finished || first == 0)
        return TARC_OK;
    TRY(probe_segment(self, end - 1, &was_only_unlisted));
    return was_only_unlisted ? TARC_OK : probe_segment(self, first - 1, is_loss);
}

static tarc_status note_gap(const loader *self, uint64_t first, uint64_t end)
{
    bool is_loss = false;
    if (first < end && self->low_water < end)
        TRY(check_gap(self, first, end, &is_loss));
    if (!is_loss)
        return TARC_OK;
    first = first > self->low_water ? first : self->low_water;
    if (first + 1 == end)
        return reader_note(self->reader, TARC_PROBLEM_DAMAGED,
                           "segment %" PRIu64 " of '%s' is missing, so its tail begins after it",
                           first, STREAM_NAME(&self->part->place, WHOLE_PART));
    return reader_note(self->reader, TARC_PROBLEM_DAMAGED,
                       "segments %" PRIu64 " to %" PRIu64 " of '%s' are missing, so its tail "
                       "begins after them",
                       first, end - 1, STREAM_NAME(&self->part->place, WHOLE_PART));
}

/* What follows a gap cannot be joined to what came before, so the tail begins after the last. A
 * running writer makes gaps as it overtakes this, which fails if even the newest has gone. */
static tarc_status scan_segments(loader *self, segment_numbers *numbers)
{
    TRY(list_segments(self, numbers));
    if (numbers->count == 0)
        return TARC_OK;
    self->newest = numbers->at[numbers->count - 1];
    uint64_t gap_first = 0, gap_end = numbers->at[0];
    for (size_t i = 0; i < numbers->count; i++) {
        uint64_t number = numbers->at[i];
        if (i > 0 && number != numbers->at[i - 1] + 1) {
            start_over(self);
            gap_first = numbers->at[i - 1] + 1;
            gap_end = number;
        }
        frame_file frames;
        tarc_status status = store_open(&self->part->place, SEGMENT_STREAM(number), &frames);
        if (status == TARC_OK)
            status = input_close(&frames.file, scan_segment(self, &frames, number));
        if (status == TARC_OK)
            continue;
        bool has_gone = self->finished ? status == TARC_ERROR_NOT_FOUND : segment_has_gone(status);
        if (!has_gone || number == self->newest)
            return status;
        start_over(self);
        gap_first = gap_end == number ? gap_first : number;
        gap_end = number + 1;
    }
    return note_gap(self, gap_first, gap_end);
}

static tarc_status take_buffer(loader *self, const stage_buffer *buffer)
{
    salvaged_stream *stream;
    TRY(find_stream(self, buffer->stream, false, &stream));
    if (!stream || stream->is_at_horizon || buffer->events_before > MOST_EVENTS)
        return TARC_OK;
    if (buffer->dropped > stream->end.dropped)
        stream->end.dropped = buffer->dropped;
    size_t words = stage_well_formed_words(self->reader, buffer);
    if (words < buffer->used)
        TRY(reader_note(self->reader, TARC_PROBLEM_DAMAGED,
                        "the staged events of '%s' are malformed from word %zu on",
                        STREAM_NAME(&self->part->place, WHOLE_PART), words));
    return list_raw(self, stream, (raw_events){buffer->words, words, buffer->base_time, 0},
                    buffer->events_before);
}

static tarc_status copy_stage(loader *self)
{
    bool found = false;
    stage_snapshot_free(&self->stage);
    self->stage = (stage_snapshot){0};
    TRY(reader_tolerate(self->reader,
                        store_read_stage(&self->part->place, false, &self->stage, &found)));
    self->part->stage_missing = !found || self->stage.count == 0;
    size_t journal = stage_snapshot_find(&self->stage, JOURNAL_STREAM);
    self->part->stage_released = found && journal < self->stage.count &&
                                 self->stage.at[journal]->guard.holder & GUARD_RELEASED;
    return TARC_OK;
}

/* Whatever led to an event that is found here was recorded before this ends. */
static tarc_status find_horizon(loader *self, segment_numbers *numbers)
{
    self->horizon = self->mark_segment = self->mark_offset = 0;
    TRY(copy_stage(self));
    for (size_t i = 0; i < self->stage.count; i++) {
        const stage_buffer *buffer = self->stage.at[i];
        if (buffer->stream == JOURNAL_STREAM)
            continue;
        raw_events rest = {buffer->words, stage_well_formed_words(self->reader, buffer),
                           buffer->base_time, 0};
        while (rest.word_count > 0) {
            pass_event(&rest);
            raise_horizon(self, rest.base_time);
        }
    }
    TRY(list_segments(self, numbers));
    if (numbers->count == 0)
        return TARC_OK;
    frame_file frames;
    self->mark_segment = numbers->at[numbers->count - 1];
    TRY(store_open(&self->part->place, SEGMENT_STREAM(self->mark_segment), &frames));
    self->mark_offset = frames.file.size;
    return input_close(&frames.file, TARC_OK);
}

/* The stage first: whatever leaves it meanwhile is then in the segments. */
static tarc_status take_snapshot(loader *self, segment_numbers *numbers)
{
    start_over(self);
    self->horizon = UINT64_MAX;
    if (!self->finished) {
        TRY(find_horizon(self, numbers));
        TRY(copy_stage(self));
    }
    TRY(scan_segments(self, numbers));
    for (size_t i = 0; (self->has_start || self->newest == 0) && i < self->stage.count; i++)
        TRY(tolerate(self, take_buffer(self, self->stage.at[i]), false));
    return TARC_OK;
}

static int by_stream(const void *left, const void *right)
{
    ORDER(((const salvaged_stream *)left)->end.stream,
          ((const salvaged_stream *)right)->end.stream);
    return 0;
}

tarc_status segments_load(tarc_reader *reader, part_state *part, bool finished, size_t parts)
{
    loader self = {reader, part, finished,
                   (reader->read_ahead_bytes ? reader->read_ahead_bytes : READ_AHEAD_BYTES) / parts,
                   .unpacker.newer_kinds = reader->head.newer_kinds};
    segment_numbers numbers = {0};
    tarc_status status = TARC_ERROR_NOT_FOUND;
    /* One that the writer has overtaken is right, but has nothing except the openings. */
    for (int i = 0; i < (finished ? 1 : MOST_ATTEMPTS); i++) {
        status = take_snapshot(&self, &numbers);
        if (status == TARC_OK ? self.start <= self.mark_segment : !segment_has_gone(status))
            break;
    }
    SORT(part->salvaged, by_stream);
    part->tail = (part_tail){true, finished, self.has_start ? self.start > 0 : self.newest > 0,
                             self.head.streams, self.head.forgot};
    free(numbers.at);
    stage_snapshot_free(&self.stage);
    id_map_free(&self.index_by_stream);
    decoder_free(&self.unpacker);
    encoder_free(self.packer);
    chunk_free(&self.decoded);
    bytes_free(&self.payload);
    free(self.words.at);
    free(self.stack.outermost.at);
    free(self.next_stack.outermost.at);
    return status;
}

/* A stream of a running writer may have ended since its segments were read. */
static void set_end(location_state *location, const stream_entry *stream)
{
    const salvaged_stream *kept = location->salvaged;
    const part_tail *tail = &location->part->tail;
    uint64_t written = kept ? kept->written : 0;
    bool has_aged_out = !kept && stream->number < tail->streams_begun;
    location->end = kept ? kept->end : empty_stream(stream->number);
    location->info.events = kept ? events_listed(kept) : 0;
    location->info.bytes = kept ? kept->bytes : 0;
    location->info.recorded_events = stream->closed ? stream->end.events : written;
    if (!stream->closed)
        return;
    location->info.dropped_events = location->end.dropped = stream->end.dropped;
    if (has_aged_out || written >= stream->end.events)
        return;
    if (tail->is_finished)
        location->info.events += stream->end.events - written;
    else
        location->info.closed = false;
}

tarc_status segments_settle(tarc_reader *reader, location_state *location,
                            const stream_entry *stream)
{
    set_end(location, stream);
    uint64_t found = 0;
    for (size_t i = 0; location->salvaged && i < location->salvaged->staged.count; i++)
        found += location->salvaged->staged.at[i].header.events;
    if (!location->part->tail.is_finished || found >= location->info.events)
        return TARC_OK;
    return reader_note(reader, TARC_PROBLEM_DAMAGED,
                       "the segments of '%s' lack events that it was closed with",
                       STREAM_NAME(&location->part->place, WHOLE_PART));
}

tarc_status segments_note_overtaken(tarc_reader *reader, const part_state *part)
{
    return reader_note(reader, TARC_PROBLEM_NOTE,
                       "rank %u dropped more of its tail while it was being read, so its events "
                       "end early here",
                       (unsigned)part->entry->statement.rank);
}

static const struct {
    const char *property, *note;
    unsigned forgot;
} remarks[] = {
    {TARC_PROPERTY_BEGINNING_DROPPED,
     "the beginning of the run was dropped, as only its tail was to be kept", 0},
    {TARC_PROPERTY_FORGOT_MESSAGES,
     "a process used more tags, peers and open requests than its tail could count, so its "
     "messages are not paired",
     FORGOT_MESSAGES},
    {TARC_PROPERTY_FORGOT_CALLS,
     "a process had more open calls and tasks than its tail could hold, so its stacks may lack "
     "calls that began before the tail",
     FORGOT_CALLS}};

tarc_status segments_note_dropped(tarc_reader *reader)
{
    bool dropped = false;
    uint64_t forgot = 0;
    for (size_t i = 0; i < reader->parts.count; i++) {
        dropped |= reader->parts.at[i].tail.has_dropped;
        forgot |= reader->parts.at[i].tail.forgot;
    }
    catalog *contents = &reader->contents;
    for (size_t i = 0; i < sizeof remarks / sizeof *remarks; i++) {
        if (dropped && (forgot & remarks[i].forgot) == remarks[i].forgot)
            TRY(catalog_set_property(contents, remarks[i].property, "true"));
        for (size_t n = 0; n < contents->properties.count; n++)
            if (strcmp(contents->properties.at[n].name, remarks[i].property) == 0) {
                reader->summary.beginning_dropped |= remarks[i].forgot == 0;
                TRY(reader_note(reader, TARC_PROBLEM_NOTE, "%s", remarks[i].note));
            }
    }
    return TARC_OK;
}
