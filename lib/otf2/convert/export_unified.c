#include "otf2/convert/export.h"

#include "otf2/convert/output.h"
#include "otf2/normalise/timeline.h"
#include "otf2/normalise/translation.h"

#include <stdlib.h>

enum { LOCATION_EVENTS_FIELD = 3 };

typedef struct {
    conversion *run;
    tarc_reader *reader;
    otf2_output output;
    inventory inventory;
    translation translation;
    uint64_t first_time, last_time;
} exporter;

static tarc_status write_events(exporter *self, tarc_cursor *cursor, timeline *line)
{
    uint64_t *done = &self->run->result.events;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        uint64_t time = timeline_next(line, event->time);
        self->first_time = *done == 0 || time < self->first_time ? time : self->first_time;
        self->last_time = time > self->last_time ? time : self->last_time;
        event = translate_event(&self->translation, event, time);
        tarc_status status = self->inventory.status;
        if (status == TARC_OK)
            status = otf2_output_event(&self->output, event);
        if (status == TARC_OK && ++*done % EVENTS_PER_PROGRESS == 0)
            status = report_progress(self->run, EVENTS_PER_PROGRESS);
        if (status != TARC_OK)
            return status;
    }
    tarc_status status = tarc_cursor_status(cursor);
    return status == TARC_OK ? report_progress(self->run, 0) : status;
}

static tarc_status copy_events(exporter *self, uint64_t location)
{
    tarc_cursor *cursor;
    timeline line;
    tarc_status status = tarc_cursor_open(self->reader, &location, 1, 0, &cursor);
    if (status != TARC_OK)
        return status;
    status = timeline_open(&line, self->reader, location);
    if (status == TARC_OK)
        status = write_events(self, cursor, &line);
    timeline_close(&line);
    tarc_cursor_close(cursor);
    return status;
}

/* Every location needs its files, a placeholder too. */
static tarc_status write_location(exporter *self, owned_definition *definition)
{
    tarc_merge_result *result = &self->run->result;
    uint64_t location = definition->values[0];
    uint64_t events_before = result->events;
    tarc_status status = otf2_output_begin_location(&self->output, location);
    if (status == TARC_OK && tarc_reader_find_location(self->reader, location))
        status = copy_events(self, location);
    definition->values[LOCATION_EVENTS_FIELD] = result->events - events_before;
    result->locations++;
    return status == TARC_OK ? otf2_output_end_location(&self->output) : status;
}

static tarc_status write_clock(exporter *self)
{
    const tarc_summary *summary = tarc_reader_summary(self->reader);
    uint64_t date = summary->date;
    if (date != TARC_NO_TIME && self->first_time > summary->first_time)
        date += (uint64_t)((unsigned __int128)(self->first_time - summary->first_time) *
                           1000000000 / summary->ticks_per_second);
    const uint64_t fields[] = {summary->ticks_per_second, self->first_time,
                               self->last_time - self->first_time, date};
    return otf2_output_global(
        &self->output, &(tarc_definition){TARC_DEFINITION_CLOCK_PROPERTIES, 0, fields, NULL, NULL});
}

/* Mapping tables and clock offsets have been applied. Other local definitions have local ids. */
static uint64_t count_definitions_left_out(tarc_reader *reader)
{
    uint64_t count = 0;
    const tarc_location_info *location;
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        count += !is_otf2_kind(definition->kind);
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        for (size_t j = 0; (definition = tarc_reader_local_definition(reader, location, j)); j++)
            count += definition->kind != TARC_DEFINITION_MAPPING_TABLE &&
                     definition->kind != TARC_DEFINITION_CLOCK_OFFSET;
    return count;
}

static void report_adjustments(exporter *self)
{
    conversion *run = self->run;
    uint64_t worlds = tarc_reader_summary(self->reader)->worlds;
    report_count(run, TARC_PROBLEM_NOTE, "worlds whose ranks are numbered one after another",
                 worlds > 1 ? worlds : 0);
    report_count(run, TARC_PROBLEM_NOTE, "absent ranks given a location without events",
                 self->inventory.absent_ranks);
    report_count(run, TARC_PROBLEM_NOTE, "undefined ids given a placeholder definition",
                 self->inventory.placeholders);
    report_count(run, TARC_PROBLEM_NOTE, "ids defined again, where the last definition counts",
                 self->inventory.duplicates);
    report_count(run, TARC_PROBLEM_NOTE, "tarc's own events written as the parameter tarc::event",
                 self->translation.own_events);
    report_count(run, TARC_PROBLEM_NOTE,
                 "events moved so that no time steps back (tarc::time has the original)",
                 self->translation.moved_events);
    report_count(run, TARC_PROBLEM_DROPPED, "circular references between definitions left out",
                 self->inventory.cycles);
    report_count(run, TARC_PROBLEM_DROPPED, "local or unknown definitions left out",
                 count_definitions_left_out(self->reader));
    self->output.refused_attributes += self->translation.lost_attributes;
    otf2_output_describe(&self->output, run, self->reader);
}

/* Events come first: they can add to the definitions, and settle counts and times in them. */
static tarc_status write_contents(exporter *self)
{
    const definition_list *list = &self->inventory.definitions;
    tarc_status status = self->inventory.status;
    for (size_t i = 0; i < list->count && status == TARC_OK; i++)
        if (list->at[i]->record.kind == TARC_DEFINITION_LOCATION)
            status = write_location(self, list->at[i]);
    if (status == TARC_OK)
        status = write_clock(self);
    for (size_t i = 0; i < list->count && status == TARC_OK; i++)
        status = otf2_output_global(&self->output, &list->at[i]->record);
    if (status == TARC_OK)
        report_adjustments(self);
    return status;
}

tarc_status export_unified(conversion *run, tarc_reader *reader, const char *stem, const char *name)
{
    exporter *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory();
    self->run = run;
    self->reader = reader;
    self->translation.inventory = &self->inventory;
    inventory_fill(&self->inventory, reader);
    uint64_t largest = 0;
    for (size_t i = 0; i < self->inventory.definitions.count; i++) {
        uint64_t bytes = otf2_definition_bytes(&self->inventory.definitions.at[i]->record);
        largest = bytes > largest ? bytes : largest;
    }
    tarc_status status = otf2_output_open(&self->output, stem, name, largest);
    if (status == TARC_OK)
        status = write_contents(self);
    status = otf2_output_close(&self->output, status);
    inventory_free(&self->inventory);
    free(self);
    return status;
}
