#include "convert/trace_events.h"

#include "common/memory.h"
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"
#include "convert/task_marks.h"
#include "support/status.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_NOTES = 4096 };

/* The attributes of an Enter or Leave, whose slice may begin or end only when its tick is over. */
typedef struct {
    bool enters;
    tarc_id region;
    uint32_t count;
    tarc_attribute *attributes;
} call_note;

typedef struct {
    uint64_t latest_time;
    ARRAY(call_note) notes; /* of that time */
    size_t notes_taken;
} track;

typedef struct {
    double scale;
    char name[]; /* quoted */
} counter_track;

typedef struct exporter {
    trace_lines lines;
    const tarc_summary *summary;
    tarc_analysis *analysis;
    task_marks tasks;
    track *tracks;    /* by place */
    key_map counters; /* by metric, index and place */
    uint64_t events, arrows, spans, lone_ends, reversed, never_left, never_entered, never_ended,
        never_begun, steps_back, not_finite, unshown;
} exporter;

static void write_label(const exporter *self, const tarc_place *place, const char *what, char *text)
{
    char *name = quote(text);
    begin_line(&self->lines, 'M', place, 0);
    (void)fprintf(self->lines.file, ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}", what, name);
    free(name);
}

static char *thread_name(const tarc_location_info *info)
{
    return info->name && *info->name
               ? format_text("%s (location %" PRIu64 ")", info->name, info->id)
               : format_text("location %" PRIu64, info->id);
}

static char *process_name(const exporter *self, const tarc_location_info *info)
{
    return self->summary->worlds > 1
               ? format_text("world %" PRIu32 " rank %" PRIu32, info->world, info->rank)
               : format_text("rank %" PRIu32, info->rank);
}

static void write_labels(exporter *self)
{
    const tarc_place *place;
    for (size_t i = 0; (place = tarc_analysis_place(self->analysis, i)); i++) {
        if (place->slot == tarc_analysis_process(self->analysis, place->process)->first_slot)
            write_label(self, place, "process", process_name(self, place->info));
        if (place->info->events > 0)
            write_label(self, place, "thread", thread_name(place->info));
    }
}

static void forget_notes(track *own)
{
    while (own->notes.count > 0)
        free(own->notes.at[--own->notes.count].attributes);
    own->notes_taken = 0;
}

static void keep_note(track *own, const tarc_event *event)
{
    if (own->notes.count == MOST_NOTES || own->notes_taken == own->notes.count)
        forget_notes(own);
    tarc_attribute *copy = allocate(event->attribute_count, sizeof *copy);
    APPEND(own->notes,
           (call_note){event->kind == TARC_EVENT_ENTER, (tarc_id)event->fields[0],
                       event->attribute_count,
                       memcpy(copy, event->attributes, event->attribute_count * sizeof *copy)});
}

static call_note take_note(track *own, bool enters, tarc_id region)
{
    for (size_t i = own->notes_taken; i < own->notes.count; i++)
        if (own->notes.at[i].enters == enters && own->notes.at[i].region == region) {
            own->notes_taken = i + 1;
            return own->notes.at[i];
        }
    return (call_note){0};
}

static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    exporter *self = context;
    call_note note = slice->resumed || slice->is_task
                         ? (call_note){0}
                         : take_note(&self->tracks[place->index], true, slice->region);
    begin_line(&self->lines, 'B', place, slice->begin);
    (void)fprintf(self->lines.file, "%s,\"name\":%s", slice->is_task ? ",\"cat\":\"task\"" : "",
                  quoted_name(&self->lines, TARC_SPACE_REGION, slice->region));
    end_line(&self->lines, note.attributes, note.count);
    return TARC_OK;
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    exporter *self = context;
    call_note note = take_note(&self->tracks[place->index], false, slice->region);
    begin_line(&self->lines, 'E', place, slice->end);
    end_line(&self->lines, note.attributes, note.count);
    return TARC_OK;
}

/* One end of a slice of the whole process, up to its arguments. */
static void begin_asynchronous(const exporter *self, char phase, const tarc_place *place,
                               uint64_t time, const char *category, uint64_t id, const char *name)
{
    begin_line(&self->lines, phase, place, time);
    (void)fprintf(self->lines.file,
                  ",\"cat\":\"%s\",\"id2\":{\"local\":\"0x%" PRIx64 "\"},\"name\":%s", category, id,
                  name);
}

/* Its own id may be used again, so it gets a number. */
static void write_span(exporter *self, char phase, const tarc_place *place, uint64_t time,
                       const tarc_span_info *span)
{
    begin_asynchronous(self, phase, place, time, "span", span->mark,
                       quoted_name(&self->lines, TARC_SPACE_REGION, span->region));
    end_line(&self->lines, span->attributes, span->attribute_count);
}

static tarc_status begin_span(void *context, tarc_span_info *span)
{
    exporter *self = context;
    span->mark = ++self->spans;
    write_span(self, 'b', span->began_on, span->begin, span);
    return TARC_OK;
}

static tarc_status end_span(void *context, tarc_span_info *span)
{
    exporter *self = context;
    self->never_begun += !span->began_on;
    self->never_ended += !span->ended_on;
    if (span->began_on)
        write_span(self, 'e', span->ended_on ? span->ended_on : span->began_on, span->end, span);
    return TARC_OK;
}

static tarc_status count_imbalance(void *context, const tarc_place *place, tarc_id region,
                                   uint64_t time, bool entered)
{
    (void)place, (void)region, (void)time;
    exporter *self = context;
    ++*(entered ? &self->never_left : &self->never_entered);
    return TARC_OK;
}

/* An arrow needs a slice to hold on to, and gets one even where no call is open. */
static void write_message_end(exporter *self, const tarc_message_end *end, bool sends,
                              bool has_arrow)
{
    begin_line(&self->lines, 'i', end->at.place, end->at.time);
    (void)fprintf(self->lines.file,
                  ",\"s\":\"t\",\"cat\":\"message\",\"name\":\"%s\",\"args\":{\"%s\":%" PRIu32
                  ",\"communicator\":%s,\"tag\":%" PRIu32 ",\"bytes\":%" PRIu64 "}}",
                  sends ? "send" : "receive", sends ? "to" : "from", end->peer_rank,
                  quoted_name(&self->lines, TARC_SPACE_COMM, end->communicator), end->tag,
                  end->bytes);
    if (has_arrow)
        write_arrow_end(&self->lines, sends, end->at.place, end->at.time, "message", self->arrows);
}

static tarc_status write_message(void *context, const tarc_message_end *send,
                                 const tarc_message_end *receive)
{
    exporter *self = context;
    bool has_arrow = send && receive && send->at.time <= receive->at.time;
    self->arrows += has_arrow;
    self->lone_ends += !send || !receive;
    self->reversed += send && receive && !has_arrow;
    if (send)
        write_message_end(self, send, true, has_arrow);
    if (receive)
        write_message_end(self, receive, false, has_arrow);
    return TARC_OK;
}

/* Perfetto's counters belong to a process, so the name must tell those of its threads apart. */
static counter_track *new_counter(exporter *self, const tarc_place *place, tarc_id metric,
                                  size_t index)
{
    tarc_counter_info counter = tarc_counter_of(self->lines.reader, place, metric, index);
    char *own_name = counter_name_or_number(&counter, metric, index);
    text_buffer text;
    FILE *stream = text_begin(&text);
    (void)fputs(own_name, stream);
    if (*counter.unit)
        (void)fprintf(stream, " [%s]", counter.unit);
    if (tarc_analysis_process(self->analysis, place->process)->slots > 1 && !counter.of_process)
        (void)fprintf(stream, " (location %" PRIu64 ")", place->info->id);
    free(own_name);
    char *name = quote(text_end(&text));
    counter_track *made = allocate(1, sizeof *made + strlen(name) + 1);
    made->scale = counter.scale;
    memcpy(made->name, name, strlen(name) + 1);
    free(name);
    return made;
}

static void write_samples(exporter *self, const tarc_place *place, const tarc_event *event)
{
    tarc_id metric = tarc_as_metric(event).metric;
    for (uint32_t i = 0; i < event->item_count; i++) {
        map_entry *known = map_insert(&self->counters, key_of_four(0, metric, i, place->index));
        if (!known->pointer)
            known->pointer = new_counter(self, place, metric, i);
        const counter_track *counter = known->pointer;
        double value = counter->scale * tarc_sample_value(event, i);
        if (!isfinite(value)) {
            self->not_finite++;
            continue;
        }
        begin_line(&self->lines, 'C', place, event->time);
        (void)fprintf(self->lines.file, ",\"name\":%s,\"args\":{\"value\":%s}}", counter->name,
                      exact_real(value).text);
    }
}

/* Like a span, since an operation may outlast the call that began it. */
static tarc_status write_operation(void *context, const tarc_io_operation *operation)
{
    static const char *const verbs[] = {"read", "write", "flush"};
    exporter *self = context;
    char *name = quote(format_text("%s %s", operation->interface ? operation->interface : "I/O",
                                   verbs[operation->mode]));
    char *file = quote(format_text("%s", operation->file));
    self->spans++;
    begin_asynchronous(self, 'b', operation->place, operation->begin, "io", self->spans, name);
    (void)fprintf(self->lines.file,
                  ",\"args\":{\"file\":%s,\"bytes\":%" PRIu64 ",\"location\":%" PRIu64 "}}", file,
                  operation->bytes, operation->place->info->id);
    begin_asynchronous(self, 'e', operation->place, operation->end, "io", self->spans, name);
    (void)fputc('}', self->lines.file);
    free(name);
    free(file);
    self->unshown -= 2; /* its two events were counted as they came */
    return TARC_OK;
}

static bool is_shown(uint32_t kind)
{
    return kind == TARC_EVENT_ENTER || kind == TARC_EVENT_LEAVE || kind == TARC_EVENT_METRIC ||
           kind == TARC_EVENT_MPI_SEND || kind == TARC_EVENT_MPI_ISEND ||
           kind == TARC_EVENT_MPI_RECV || kind == TARC_EVENT_MPI_IRECV ||
           kind == TARC_EVENT_MPI_MRECV || kind == TARC_EVENT_MPI_IMRECV ||
           kind == TARC_EVENT_CALLING_CONTEXT_ENTER || kind == TARC_EVENT_CALLING_CONTEXT_LEAVE ||
           kind == TARC_EVENT_SPAN_BEGIN || kind == TARC_EVENT_SPAN_END;
}

static tarc_status take_event(void *context, const tarc_place *place, const tarc_event *event)
{
    exporter *self = context;
    self->events++;
    track *own = &self->tracks[place->index];
    self->steps_back += event->time < own->latest_time;
    if (event->time != own->latest_time)
        forget_notes(own);
    own->latest_time = event->time;
    if (event->attribute_count > 0 &&
        (event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE))
        keep_note(own, event);
    if (!is_shown(event->kind) && !task_marks_feed(&self->tasks, place, event))
        self->unshown++;
    if (event->kind == TARC_EVENT_METRIC)
        write_samples(self, place, event);
    return ferror_unlocked(self->lines.file) ? TARC_ERROR_IO : TARC_OK;
}

static void mention(const char *what, uint64_t count)
{
    if (count > 0)
        say("%s: %s", what, human_count(count).text);
}

static void mention_adjustments(const exporter *self)
{
    mention("events that are no slice, counter, task, message or file operation, and are not shown",
            self->unshown);
    mention("regions never left, which end with their caller or location", self->never_left);
    mention("regions left but not entered, which are not shown", self->never_entered);
    mention("spans never ended, which end with their process", self->never_ended);
    mention("spans ended but not begun, which are not shown", self->never_begun);
    mention("sends or receives without their other end, and so without an arrow", self->lone_ends);
    mention("messages received before the send, and so without an arrow", self->reversed);
    mention("steps back in time, where slices may nest wrongly", self->steps_back);
    mention("samples that are no finite number, and are not shown", self->not_finite);
}

tarc_status write_trace_events(tarc_reader *reader, FILE *file, const tarc_merge_options *options,
                               uint64_t *events_read)
{
    exporter self = {.lines = {.reader = reader, .file = file},
                     .summary = tarc_reader_summary(reader),
                     .tasks.lines = &self.lines};
    TRY(tarc_analysis_open(
        reader,
        &(tarc_analysis_options){.progress = options->progress, .context = options->context},
        &self.analysis));
    self.tracks = allocate(self.summary->locations, sizeof(track));
    /* The first event is there so that every other one can begin with a comma. */
    (void)fputs(TRACE_EVENTS_HEAD
                "\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"ts\":0,\"name\":\"process_sort_index\","
                "\"args\":{\"sort_index\":0}}",
                file);
    write_labels(&self);
    tarc_status status =
        tarc_walk(self.analysis, &(tarc_visitor){&self, .event = take_event, .begin = begin_slice,
                                                 .end = end_slice, .unbalanced = count_imbalance,
                                                 .message = write_message, .span_begin = begin_span,
                                                 .span_end = end_span, .io = write_operation});
    *events_read = self.events;
    (void)fputs("\n]}\n", file);
    if (status == TARC_OK && fflush(file) == 0 && !ferror(file))
        mention_adjustments(&self);
    for (size_t i = 0; i < self.summary->locations; i++) {
        forget_notes(&self.tracks[i]);
        free(self.tracks[i].notes.at);
    }
    free(self.tracks);
    for (const map_entry *entry = NULL; (entry = key_map_next(&self.counters, entry));)
        free(entry->pointer);
    key_map_free(&self.counters);
    task_marks_free(&self.tasks);
    trace_lines_free(&self.lines);
    tarc_analysis_close(self.analysis);
    return status;
}
