#include "record.h"

#include "common/json_output.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <tarc/records.h>

enum { NANOSECONDS = 1000000000 };

struct printer {
    const tarc_reader *reader;
    const tarc_summary *summary;
    print_style style;
    size_t time_width, location_width;
    key_map escaped; /* by the address of a text, which the reader keeps as long as we do */
    output out;
};

static size_t digits_of(uint64_t number)
{
    return (size_t)snprintf(NULL, 0, "%" PRIu64, number);
}

printer *printer_new(const tarc_reader *reader, print_style style)
{
    printer *self = allocate(1, sizeof *self);
    const tarc_summary *summary = self->summary = tarc_reader_summary(reader);
    self->reader = reader;
    self->style = style;
    if (style.json || summary->locations == 0)
        return self;
    self->location_width = digits_of(tarc_reader_location(reader, summary->locations - 1)->id);
    self->time_width = digits_of(style.ticks ? summary->last_time
                                             : (summary->last_time - summary->first_time) /
                                                   summary->ticks_per_second);
    return self;
}

void printer_finish(printer *printer)
{
    output_flush(&printer->out);
    for (const map_entry *entry = NULL; (entry = key_map_next(&printer->escaped, entry));)
        free(entry->pointer);
    key_map_free(&printer->escaped);
    free(printer);
}

static inline void put_either(printer *self, const char *as_text, const char *as_json)
{
    if (self->style.json)
        put_text(&self->out, as_json);
    else
        put_text(&self->out, as_text);
}

/* Even the names of kinds and fields may come from the archive. Text has those without quotes. */
static void put_escaped(printer *self, const char *text, bool quoted)
{
    map_entry *entry = map_insert(&self->escaped, (tarc_key){(uintptr_t)text, quoted});
    if (!entry->pointer)
        entry->pointer = self->style.json ? json_line(json_text(text))
                         : quoted         ? quoted_text(text)
                                          : terminal_text(text);
    put_text(&self->out, entry->pointer);
}

static void put_key(printer *self, const char *name, bool first)
{
    if (!first)
        put_either(self, " ", ",");
    put_escaped(self, name, false);
    put_either(self, "=", ":");
}

/* Exact, and cut to whole nanoseconds: a double would blur them after a few months. */
static void put_seconds(printer *self, uint64_t time, size_t width)
{
    uint64_t start = self->summary->first_time, rate = self->summary->ticks_per_second;
    uint64_t ticks = time < start ? start - time : time - start;
    if (time < start)
        put_text(&self->out, "-");
    put_padded(&self->out, ticks / rate, time < start ? 0 : width, ' ');
    put_text(&self->out, ".");
    uint64_t rest = ticks % rate;
    if (rate != NANOSECONDS)
        rest = (uint64_t)((unsigned __int128)rest * NANOSECONDS / rate);
    put_padded(&self->out, rest, 9, '0');
}

static void put_real(printer *self, tarc_value value)
{
    double number = tarc_bits_to_double(value.bits);
    short_text text;
    if (value.type == TARC_TYPE_FLOAT) {
        float single;
        memcpy(&single, &value.bits, sizeof single);
        number = single;
        (void)snprintf(text.text, sizeof text.text, "%.9g", number);
    } else {
        text = exact_real(number);
    }
    /* JSON has no number for these. */
    put_either(self, "", isfinite(number) ? "" : "\"");
    put_text(&self->out, isnan(number) ? "nan" : text.text);
    put_either(self, "", isfinite(number) ? "" : "\"");
}

static void put_reference(printer *self, tarc_space space, uint64_t id)
{
    if (id == tarc_space_undefined(space))
        return put_either(self, "none", "null");
    /* Locations share names such as "Master thread", and every line shows them by id. */
    bool by_name = !self->style.ids && space != TARC_SPACE_LOCATION;
    const char *name = by_name ? tarc_reader_name(self->reader, space, id) : NULL;
    if (name && (*name || space == TARC_SPACE_STRING))
        put_escaped(self, name, true);
    else
        put_number(&self->out, id);
}

static void put_enumerator(printer *self, const tarc_enumerator *names, uint64_t bits)
{
    for (; names && names->name; names++)
        if (names->value == bits)
            return put_escaped(self, names->name, false);
    put_number(&self->out, bits);
}

static void put_flags(printer *self, const tarc_enumerator *names, uint64_t bits)
{
    put_either(self, bits ? "" : "none", "[");
    while (bits) {
        uint64_t lowest = bits & -bits;
        put_enumerator(self, names, lowest);
        if (bits ^= lowest)
            put_either(self, "|", ",");
    }
    put_either(self, "", "]");
}

static void put_value(printer *self, tarc_value value)
{
    tarc_field_type type = value.field ? value.field->type : TARC_FIELD_VALUE;
    bool is_signed = value.type >= TARC_TYPE_INT8 && value.type <= TARC_TYPE_INT64;
    if (value.space != TARC_SPACE_NONE) {
        put_reference(self, value.space, value.bits);
    } else if (value.type == TARC_TYPE_FLOAT || value.type == TARC_TYPE_DOUBLE) {
        put_real(self, value);
    } else if (type == TARC_FIELD_ENUM) {
        put_enumerator(self, value.field->enumerators, value.bits);
    } else if (type == TARC_FIELD_FLAGS) {
        put_flags(self, value.field->enumerators, value.bits);
    } else if (is_signed && (int64_t)value.bits < 0) {
        put_text(&self->out, "-");
        put_number(&self->out, -value.bits);
    } else {
        put_number(&self->out, value.bits);
    }
}

static bool is_named(const tarc_field *field, const char *name)
{
    return strcmp(field->name, name) == 0;
}

static bool is_wait(const tarc_kind *kind)
{
    return kind->number == TARC_EVENT_WAITS_FOR || kind->number == TARC_EVENT_EARLIER_WAIT;
}

/* A wait has the fields of all its reasons. In a collective's, the peer is the root. */
static bool applies(const tarc_kind *kind, const uint64_t *fields, size_t index)
{
    if (!is_wait(kind))
        return true;
    const tarc_field *field = &kind->fields[index];
    if (is_named(field, "collective_op") || is_named(field, "ordinal"))
        return fields[0] == TARC_WAIT_REASON_COLLECTIVE;
    if (is_named(field, "tag"))
        return fields[0] < TARC_WAIT_REASON_COLLECTIVE;
    return !is_named(field, "peer") || fields[0] != TARC_WAIT_REASON_COLLECTIVE ||
           fields[index] != TARC_NO_RANK;
}

static bool is_rank(const tarc_field *field)
{
    return field->type == TARC_FIELD_U32 &&
           (is_named(field, "root") || is_named(field, "peer") || is_named(field, "sender") ||
            is_named(field, "receiver") || is_named(field, "remote"));
}

/* The word for a number that stands for no rank or tag, or NULL. */
static const char *word_for(const tarc_kind *kind, const tarc_field *field, uint64_t value)
{
    static const char *const roots[] = {"none", "self", "this_group"};
    if (field->type != TARC_FIELD_U32 || value > UINT32_MAX || value < UINT32_MAX - 2)
        return NULL;
    if (is_named(field, "root"))
        return roots[UINT32_MAX - value];
    if (value != UINT32_MAX ||
        !(is_rank(field) || is_named(field, "tag") || is_named(field, "msg_tag")))
        return NULL;
    return is_wait(kind) || kind->number == TARC_EVENT_EARLIER_REQUEST ? "any" : "none";
}

static void put_fields(printer *self, const tarc_kind *kind, const uint64_t *fields)
{
    for (size_t i = 0; i < kind->field_count; i++) {
        bool in_words = !self->style.json && !self->style.ticks;
        if (in_words && !applies(kind, fields, i))
            continue;
        const char *word = in_words ? word_for(kind, &kind->fields[i], fields[i]) : NULL;
        put_key(self, kind->fields[i].name, false);
        if (word)
            put_text(&self->out, word);
        else if (i == 0 && kind->space != TARC_SPACE_NONE)
            put_number(&self->out, fields[0]);
        else if (kind->number == TARC_EVENT_TASK_CREATE && i == 1 && fields[i] == TARC_NO_TASK)
            put_either(self, "none", "18446744073709551615");
        else
            put_value(self, tarc_value_at(kind, fields, NULL, i));
    }
}

/* A list of single values goes by their name, and one of tuples by "items". */
static void put_items(printer *self, const tarc_kind *kind, const uint64_t *fields,
                      const uint64_t *items, size_t count)
{
    bool tuples = kind->item_width > 1;
    if (kind->item_width == 0)
        return;
    put_key(self, tuples ? "items" : kind->fields[kind->field_count].name, false);
    put_text(&self->out, "[");
    for (size_t item = 0, index = kind->field_count; item < count; item++) {
        put_text(&self->out, item ? "," : "");
        put_text(&self->out, tuples ? "{" : "");
        for (size_t part = 0; part < kind->item_width; part++) {
            if (tuples)
                put_key(self, kind->fields[kind->field_count + part].name, part == 0);
            put_value(self, tarc_value_at(kind, fields, items, index++));
        }
        put_text(&self->out, tuples ? "}" : "");
    }
    put_text(&self->out, "]");
}

/* Names need not differ, so JSON has a list of these where an object would lose values. */
static void put_named_value(printer *self, tarc_space space, uint64_t id, tarc_value value,
                            bool first)
{
    if (!first)
        put_either(self, " ", ",");
    put_either(self, "", "{\"name\":");
    put_reference(self, space, id);
    put_either(self, "=", ",\"value\":");
    put_value(self, value);
    put_either(self, "", "}");
}

static const tarc_definition *metric_class(const printer *self, uint64_t id)
{
    const tarc_definition *metric = tarc_reader_find(self->reader, TARC_SPACE_METRIC, id);
    if (metric && metric->kind == TARC_DEFINITION_METRIC_INSTANCE)
        metric = tarc_reader_find(self->reader, TARC_SPACE_METRIC,
                                  tarc_as_metric_instance(metric).metric_class);
    return metric && metric->kind == TARC_DEFINITION_METRIC_CLASS ? metric : NULL;
}

static void put_samples(printer *self, const tarc_kind *kind, const tarc_event *event)
{
    const tarc_definition *members = metric_class(self, event->fields[0]);
    put_either(self, " values=[", ",\"values\":[");
    for (size_t i = 0; i < event->item_count; i++)
        put_named_value(self, TARC_SPACE_METRIC_MEMBER,
                        members && i < members->item_count ? members->items[i] : TARC_NO_ID,
                        tarc_value_at(kind, event->fields, event->items, 2 * i + 2), i == 0);
    put_text(&self->out, "]");
}

static void put_attributes(printer *self, const tarc_event *event)
{
    put_either(self, " attributes=[", ",\"attributes\":[");
    for (size_t i = 0; i < event->attribute_count; i++)
        put_named_value(self, TARC_SPACE_ATTRIBUTE, event->attributes[i].id,
                        tarc_attribute_value(&event->attributes[i]), i == 0);
    put_text(&self->out, "]");
}

static void put_time(printer *self, uint64_t time)
{
    put_either(self, "", "{\"time\":");
    if (self->style.json || self->style.ticks)
        put_padded(&self->out, time, self->time_width, ' ');
    if (self->style.ticks)
        return;
    put_either(self, "", ",\"seconds\":");
    put_seconds(self, time, self->time_width);
}

static void put_rank(printer *self, const char *world_key, const char *rank_key,
                     const tarc_location_info *location)
{
    put_text(&self->out, world_key);
    if (location)
        put_number(&self->out, location->world);
    else
        put_text(&self->out, "null");
    put_text(&self->out, rank_key);
    if (location && location->rank != TARC_NO_RANK)
        put_number(&self->out, location->rank);
    else
        put_text(&self->out, "null");
}

/* The event's own rank, and that in its world of the rank that it names. */
static void put_ranks(printer *self, const tarc_kind *kind, const tarc_event *event)
{
    const tarc_location_info *own = tarc_reader_find_location(self->reader, event->location);
    put_rank(self, ",\"world\":", ",\"rank\":", own);
    const uint64_t *rank = NULL;
    tarc_id communicator = TARC_NO_ID;
    for (size_t i = 0; i < kind->field_count; i++) {
        const tarc_field *field = &kind->fields[i];
        const tarc_definition *window =
            field->space == TARC_SPACE_RMA_WIN
                ? tarc_reader_find(self->reader, field->space, event->fields[i])
                : NULL;
        if (window || field->space == TARC_SPACE_COMM)
            communicator = window ? tarc_as_rma_win(window).comm : (tarc_id)event->fields[i];
        rank = is_rank(field) ? &event->fields[i] : rank;
    }
    if (rank)
        put_rank(self, ",\"peer_world\":", ",\"peer_rank\":",
                 tarc_reader_peer(self->reader, communicator, own, (uint32_t)*rank));
}

void print_event(printer *printer, const tarc_event *event)
{
    const tarc_kind *kind = tarc_reader_kind(printer->reader, event->kind);
    put_time(printer, event->time);
    put_either(printer, "  ", ",\"location\":");
    put_padded(&printer->out, event->location, printer->location_width, ' ');
    put_either(printer, "  ", ",\"kind\":");
    put_escaped(printer, kind->name, false);
    put_fields(printer, kind, event->fields);
    if (event->kind == TARC_EVENT_METRIC && !printer->style.ticks)
        put_samples(printer, kind, event);
    else
        put_items(printer, kind, event->fields, event->items, event->item_count);
    if (event->attribute_count)
        put_attributes(printer, event);
    if (printer->style.json && !printer->style.ticks)
        put_ranks(printer, kind, event);
    put_either(printer, "\n", "}\n");
}

void print_definition(printer *printer, const tarc_definition *definition,
                      const tarc_location_info *owner)
{
    const tarc_kind *kind = tarc_reader_kind(printer->reader, definition->kind);
    bool ids = printer->style.ids;
    printer->style.ids |= owner != NULL; /* its references are the writer's, not the reader's */
    put_either(printer, "", "{\"kind\":");
    put_escaped(printer, kind->name, false);
    if (owner) {
        put_key(printer, "local_to", false);
        put_number(&printer->out, owner->id);
    }
    put_fields(printer, kind, definition->fields);
    put_items(printer, kind, definition->fields, definition->items, definition->item_count);
    if (definition->text) {
        put_key(printer, "text", false);
        put_escaped(printer, definition->text, true);
    }
    put_either(printer, "\n", "}\n");
    printer->style.ids = ids;
}
