/* Each name is quoted once, by json-c; the lines around the names hold nothing but numbers. */
#include "convert/trace_events.h"

#include "common/json_output.h"
#include "common/memory.h"
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"
#include "support/status.h"

#include <inttypes.h>
#include <math.h>
#include <tarc/analysis.h>

enum { COUNTER_NAMES = TARC_SPACE_NONE + 1 };

typedef struct exporter {
    tarc_reader *reader;
    const tarc_summary *summary;
    tarc_analysis *analysis;
    FILE *file;
    key_map quoted_names;
    uint64_t *latest_times; /* by place */
    uint64_t events, arrows, lone_ends, reversed, never_left, never_entered, steps_back, not_finite,
        unshown;
} exporter;

/* Frees `text`. */
static char *quote(char *text)
{
    char *quoted = json_line(json_text(text));
    free(text);
    return quoted;
}

static const char *quoted_name(exporter *self, tarc_space space, tarc_id id)
{
    map_entry *entry = map_insert(&self->quoted_names, key_of_four(space, id, 0, 0));
    if (!entry->pointer)
        entry->pointer = quote(name_or_number(self->reader, space, id));
    return entry->pointer;
}

/* Up to the event's further members. Times are microseconds since the first event. Perfetto gives
 * the process and thread 0 a meaning of their own, and wants no thread's number twice. */
static void begin_event(const exporter *self, char phase, const tarc_place *place, uint64_t time)
{
    const tarc_summary *summary = self->summary;
    uint64_t ticks = time > summary->first_time ? time - summary->first_time : 0;
    unsigned __int128 nanoseconds =
        (unsigned __int128)ticks * 1000000000 / summary->ticks_per_second;
    uint64_t shown = nanoseconds < INT64_MAX / 2 ? (uint64_t)nanoseconds : INT64_MAX / 2;
    (void)fprintf(
        self->file,
        ",\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u", phase,
        place->process + 1, place->index + 1, shown / 1000, (unsigned)(shown % 1000));
}

static void write_label(const exporter *self, const tarc_place *place, const char *what, char *text)
{
    char *name = quote(text);
    begin_event(self, 'M', place, 0);
    (void)fprintf(self->file, ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}", what, name);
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

static tarc_status begin_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    exporter *self = context;
    begin_event(self, 'B', place, slice->begin);
    (void)fprintf(self->file, ",\"name\":%s}", quoted_name(self, TARC_SPACE_REGION, slice->region));
    return TARC_OK;
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    const exporter *self = context;
    begin_event(self, 'E', place, slice->end);
    (void)fputc('}', self->file);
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
    begin_event(self, 'i', end->at.place, end->at.time);
    (void)fprintf(self->file,
                  ",\"s\":\"t\",\"cat\":\"message\",\"name\":\"%s\",\"args\":{\"%s\":%" PRIu32
                  ",\"communicator\":%s,\"tag\":%" PRIu32 ",\"bytes\":%" PRIu64 "}}",
                  sends ? "send" : "receive", sends ? "to" : "from", end->peer_rank,
                  quoted_name(self, TARC_SPACE_COMM, end->communicator), end->tag, end->bytes);
    if (!has_arrow)
        return;
    begin_event(self, sends ? 's' : 'f', end->at.place, end->at.time);
    (void)fprintf(self->file, ",\"cat\":\"message\",\"name\":\"message\",\"id\":%" PRIu64 "%s}",
                  self->arrows, sends ? "" : ",\"bp\":\"e\"");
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

static const tarc_definition *metric_member(const tarc_reader *reader, tarc_id metric, size_t index)
{
    const tarc_definition *found = tarc_reader_find(reader, TARC_SPACE_METRIC, metric);
    if (found && found->kind == TARC_DEFINITION_METRIC_INSTANCE)
        found = tarc_reader_find(reader, TARC_SPACE_METRIC,
                                 tarc_as_metric_instance(found).metric_class);
    if (!found || found->kind != TARC_DEFINITION_METRIC_CLASS || index >= found->item_count)
        return NULL;
    return tarc_reader_find(reader, TARC_SPACE_METRIC_MEMBER, found->items[index]);
}

/* Perfetto's counters belong to a process, so the name must tell its threads apart. */
static char *counter_name(const exporter *self, const tarc_place *place, tarc_id metric,
                          size_t index)
{
    const tarc_definition *member = metric_member(self->reader, metric, index);
    char *name = member ? name_or_number(self->reader, TARC_SPACE_METRIC_MEMBER, member->fields[0])
                        : format_text("metric %" PRIu32 ".%zu", metric, index);
    const char *unit = member ? tarc_reader_name(self->reader, TARC_SPACE_STRING,
                                                 tarc_as_metric_member(member).unit)
                              : NULL;
    text_buffer text;
    FILE *stream = text_begin(&text);
    (void)fputs(name, stream);
    if (unit && *unit)
        (void)fprintf(stream, " [%s]", unit);
    if (tarc_analysis_process(self->analysis, place->process)->slots > 1)
        (void)fprintf(stream, " (location %" PRIu64 ")", place->info->id);
    free(name);
    return text_end(&text);
}

static double sample_value(const tarc_definition *member, uint64_t type, uint64_t bits)
{
    double value = type == TARC_TYPE_DOUBLE  ? tarc_bits_to_double(bits)
                   : type == TARC_TYPE_INT64 ? (double)(int64_t)bits
                                             : (double)bits;
    if (!member)
        return value;
    tarc_metric_member_fields fields = tarc_as_metric_member(member);
    return value * pow(fields.base == TARC_BASE_BINARY ? 2 : 10, (double)fields.exponent);
}

static void write_samples(exporter *self, const tarc_place *place, const tarc_event *event)
{
    tarc_id metric = tarc_as_metric(event).metric;
    for (uint32_t i = 0; i < event->item_count; i++) {
        double value = sample_value(metric_member(self->reader, metric, i), event->items[2 * i],
                                    event->items[2 * i + 1]);
        if (!isfinite(value)) {
            self->not_finite++;
            continue;
        }
        map_entry *name =
            map_insert(&self->quoted_names, key_of_four(COUNTER_NAMES, metric, i, place->index));
        if (!name->pointer)
            name->pointer = quote(counter_name(self, place, metric, i));
        begin_event(self, 'C', place, event->time);
        (void)fprintf(self->file, ",\"name\":%s,\"args\":{\"value\":%s}}",
                      (const char *)name->pointer, exact_real(value).text);
    }
}

static bool is_shown(uint32_t kind)
{
    return kind == TARC_EVENT_ENTER || kind == TARC_EVENT_LEAVE || kind == TARC_EVENT_METRIC ||
           kind == TARC_EVENT_MPI_SEND || kind == TARC_EVENT_MPI_ISEND ||
           kind == TARC_EVENT_MPI_RECV || kind == TARC_EVENT_MPI_IRECV ||
           kind == TARC_EVENT_CALLING_CONTEXT_ENTER || kind == TARC_EVENT_CALLING_CONTEXT_LEAVE;
}

static tarc_status take_event(void *context, const tarc_place *place, const tarc_event *event)
{
    exporter *self = context;
    self->events++;
    self->steps_back += event->time < self->latest_times[place->index];
    self->latest_times[place->index] = event->time;
    self->unshown += !is_shown(event->kind);
    if (event->kind == TARC_EVENT_METRIC)
        write_samples(self, place, event);
    return ferror_unlocked(self->file) ? TARC_ERROR_IO : TARC_OK;
}

static void mention(const char *what, uint64_t count)
{
    if (count > 0)
        say("%s: %s", what, human_count(count).text);
}

static void mention_adjustments(const exporter *self)
{
    mention("events that are no slice, counter or message, and are not shown", self->unshown);
    mention("regions never left, which end with their caller or location", self->never_left);
    mention("regions left but not entered, which are not shown", self->never_entered);
    mention("sends or receives without their other end, and so without an arrow", self->lone_ends);
    mention("messages received before the send, and so without an arrow", self->reversed);
    mention("steps back in time, where slices may nest wrongly", self->steps_back);
    mention("samples that are no finite number, and are not shown", self->not_finite);
}

tarc_status write_trace_events(tarc_reader *reader, FILE *file, const tarc_merge_options *options,
                               uint64_t *events_read)
{
    exporter self = {reader, tarc_reader_summary(reader), .file = file};
    TRY(tarc_analysis_open(
        reader,
        &(tarc_analysis_options){.progress = options->progress, .context = options->context},
        &self.analysis));
    self.latest_times = allocate(self.summary->locations, sizeof(uint64_t));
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
                                                 .message = write_message});
    *events_read = self.events;
    (void)fputs("\n]}\n", file);
    if (status == TARC_OK && fflush(file) == 0 && !ferror(file))
        mention_adjustments(&self);
    for (const map_entry *name = NULL; (name = key_map_next(&self.quoted_names, name));)
        free(name->pointer);
    key_map_free(&self.quoted_names);
    free(self.latest_times);
    tarc_analysis_close(self.analysis);
    return status;
}
