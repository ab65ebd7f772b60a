#include "otf2/convert/export.h"

#include "otf2/convert/output.h"
#include "otf2/normalise/translation.h"

#include <string.h>

typedef struct {
    conversion *run;
    tarc_reader *reader;
    otf2_output output;
    const char *obstacle;
    uint64_t events, largest_definition, foreign_definitions;
} exporter;

static void measure(exporter *self, const tarc_definition *definition)
{
    uint64_t bytes = otf2_definition_bytes(definition);
    if (bytes > self->largest_definition)
        self->largest_definition = bytes;
    self->foreign_definitions += !is_otf2_kind(definition->kind);
}

static void survey(exporter *self)
{
    const tarc_summary *summary = tarc_reader_summary(self->reader);
    const tarc_location_info *location;
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(self->reader, i)); i++)
        measure(self, definition);
    for (size_t i = 0; (location = tarc_reader_location(self->reader, i)); i++) {
        if (location->events && !tarc_reader_find(self->reader, TARC_SPACE_LOCATION, location->id))
            self->obstacle = "a location is not defined";
        for (size_t j = 0; (definition = tarc_reader_local_definition(self->reader, location, j));
             j++)
            measure(self, definition);
    }
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(self->reader, i)); i++)
        if (strcmp(property->name, SALVAGED_PROPERTY) == 0)
            self->obstacle = "the archive was made from an unfinished or damaged one";
    if (!summary->complete)
        self->obstacle = "the archive is unfinished or damaged";
}

static tarc_status write_events(exporter *self, tarc_cursor *cursor)
{
    uint64_t latest_time = 0;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        if (event->time < latest_time)
            self->obstacle = "a time steps back";
        if (!is_otf2_kind(event->kind))
            self->obstacle = "there are events that OTF2 has no record for";
        if (self->obstacle)
            return TARC_OK;
        latest_time = event->time;
        tarc_status status = otf2_output_event(&self->output, event);
        if (status == TARC_OK && ++self->events % EVENTS_PER_PROGRESS == 0)
            status = report_progress(self->run, EVENTS_PER_PROGRESS);
        if (status != TARC_OK)
            return status;
    }
    tarc_status status = tarc_cursor_status(cursor);
    return status == TARC_OK ? report_progress(self->run, 0) : status;
}

static tarc_status write_location(exporter *self, const tarc_location_info *location)
{
    tarc_cursor *cursor = NULL;
    tarc_status status = otf2_output_begin_location(&self->output, location->id);
    if (status == TARC_OK)
        status = tarc_cursor_open(self->reader, &location->id, 1, TARC_RAW_IDS | TARC_RAW_TIMES,
                                  &cursor);
    if (status != TARC_OK)
        return status;
    status = write_events(self, cursor);
    tarc_cursor_close(cursor);
    const tarc_definition *definition;
    for (size_t i = 0; status == TARC_OK &&
                       (definition = tarc_reader_local_definition(self->reader, location, i));
         i++)
        if (is_otf2_kind(definition->kind))
            status = otf2_output_local(&self->output, definition);
    return status == TARC_OK ? otf2_output_end_location(&self->output) : status;
}

static tarc_status write_contents(exporter *self)
{
    tarc_status status = TARC_OK;
    const tarc_location_info *location;
    const tarc_definition *definition;
    for (size_t i = 0; status == TARC_OK && (location = tarc_reader_location(self->reader, i));
         i++) {
        status = write_location(self, location);
        if (self->obstacle)
            return status;
    }
    for (size_t i = 0; status == TARC_OK && (definition = tarc_reader_definition(self->reader, i));
         i++)
        if (is_otf2_kind(definition->kind))
            status = otf2_output_global(&self->output, definition);
    if (status != TARC_OK)
        return status;
    self->run->result.events = self->events;
    self->run->result.locations = tarc_reader_summary(self->reader)->locations;
    report_count(self->run, TARC_PROBLEM_DROPPED,
                 "definitions that OTF2 has no record for left out", self->foreign_definitions);
    otf2_output_describe(&self->output, self->run, self->reader);
    return TARC_OK;
}

tarc_status export_as_written(conversion *run, tarc_reader *reader, const char *stem,
                              const char *name, const char **obstacle)
{
    exporter self = {.run = run, .reader = reader};
    tarc_status status = TARC_OK;
    survey(&self);
    if (!self.obstacle) {
        status = otf2_output_open(&self.output, stem, name, self.largest_definition);
        if (status == TARC_OK)
            status = write_contents(&self);
        status = otf2_output_close(&self.output, status);
    }
    *obstacle = self.obstacle;
    return status;
}
