#include "convert/trace_lines.h"

#include "common/json_output.h"
#include "common/memory.h"
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void trace_lines_free(trace_lines *self)
{
    for (const map_entry *name = NULL; (name = key_map_next(&self->quoted_names, name));)
        free(name->pointer);
    key_map_free(&self->quoted_names);
}

char *quote(char *text)
{
    char *quoted = json_line(json_text(text));
    free(text);
    return quoted;
}

static char *name_of(const tarc_reader *reader, tarc_space space, tarc_id id)
{
    const tarc_definition *source =
        space == TARC_SPACE_SOURCE_CODE_LOCATION ? tarc_reader_find(reader, space, id) : NULL;
    if (!source)
        return name_or_number(reader, space, id);
    tarc_source_code_location_fields fields = tarc_as_source_code_location(source);
    const char *file = tarc_reader_name(reader, TARC_SPACE_STRING, fields.file);
    return format_text("%s:%" PRIu32, file ? file : "?", fields.line_number);
}

const char *quoted_name(trace_lines *self, tarc_space space, tarc_id id)
{
    map_entry *entry = map_insert(&self->quoted_names, key_of_four(space, id, 0, 0));
    if (!entry->pointer)
        entry->pointer = quote(name_of(self->reader, space, id));
    return entry->pointer;
}

/* Times are microseconds since the first event. Perfetto gives the process and thread 0 a meaning
 * of their own, and wants no thread's number twice. */
void begin_line(const trace_lines *self, char phase, const tarc_place *place, uint64_t time)
{
    const tarc_summary *summary = tarc_reader_summary(self->reader);
    uint64_t ticks = time > summary->first_time ? time - summary->first_time : 0;
    unsigned __int128 nanoseconds =
        (unsigned __int128)ticks * 1000000000 / summary->ticks_per_second;
    uint64_t shown = nanoseconds < INT64_MAX / 2 ? (uint64_t)nanoseconds : INT64_MAX / 2;
    (void)fprintf(
        self->file,
        ",\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u", phase,
        place->process + 1, place->index + 1, shown / 1000, (unsigned)(shown % 1000));
}

static void write_real(const trace_lines *self, tarc_value value)
{
    float single;
    memcpy(&single, &value.bits, sizeof single);
    double number = value.type == TARC_TYPE_FLOAT ? single : tarc_bits_to_double(value.bits);
    if (isfinite(number))
        (void)fputs(exact_real(number).text, self->file);
    else /* JSON has no number for it */
        (void)fprintf(self->file, "\"%g\"", number);
}

static void write_value(trace_lines *self, tarc_value value)
{
    if (value.space != TARC_SPACE_NONE && value.bits == tarc_space_undefined(value.space))
        (void)fputs("null", self->file);
    else if (value.space != TARC_SPACE_NONE && value.space != TARC_SPACE_LOCATION)
        (void)fputs(quoted_name(self, value.space, (tarc_id)value.bits), self->file);
    else if (value.type == TARC_TYPE_FLOAT || value.type == TARC_TYPE_DOUBLE)
        write_real(self, value);
    else if (value.type >= TARC_TYPE_INT8 && value.type <= TARC_TYPE_INT64)
        (void)fprintf(self->file, "%" PRId64, (int64_t)value.bits);
    else if (value.bits > INT64_MAX) /* Perfetto would show the number as negative */
        (void)fprintf(self->file, "\"%" PRIu64 "\"", value.bits);
    else
        (void)fprintf(self->file, "%" PRIu64, value.bits);
}

void end_line(trace_lines *self, const tarc_attribute *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        (void)fprintf(self->file, "%s%s:", i == 0 ? ",\"args\":{" : ",",
                      quoted_name(self, TARC_SPACE_ATTRIBUTE, attributes[i].id));
        write_value(self, tarc_attribute_value(&attributes[i]));
    }
    (void)fputs(count > 0 ? "}}" : "}", self->file);
}

void write_arrow_end(const trace_lines *self, bool starts, const tarc_place *place, uint64_t time,
                     const char *category, uint64_t id)
{
    begin_line(self, starts ? 's' : 'f', place, time);
    (void)fprintf(self->file, ",\"cat\":\"%s\",\"name\":\"%s\",\"id\":%" PRIu64 "%s}", category,
                  category, id, starts ? "" : ",\"bp\":\"e\"");
}
