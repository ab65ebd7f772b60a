/* From tarc to OTF2, in one of two ways. As written: ids, times and definitions as the caller of
 * caller_ids gave them. Unified: through the normaliser, mended wherever OTF2's readers object. */
#include "otf2/convert/files.h"
#include "otf2/convert/output.h"
#include "otf2/normalise/obstacle.h"
#include "otf2/normalise/timeline.h"
#include "otf2/normalise/translation.h"

enum { LOCATION_EVENTS_FIELD = 3 };

typedef struct {
    conversion *run;
    tarc_reader *reader;
    const char *stem, *name;
    translation *unified; /* NULL while it goes as written */
    const char *obstacle; /* why it cannot go as written */
    otf2_output output;
    uint64_t events, locations, largest_definition, left_out;
} exporter;

static void measure(exporter *self, const tarc_definition *definition)
{
    uint64_t bytes = otf2_definition_bytes(definition);
    if (bytes > self->largest_definition)
        self->largest_definition = bytes;
}

/* Unifying applies mapping tables and clock offsets. Other local definitions have local ids. */
static void survey_definition(exporter *self, const tarc_definition *definition, bool local)
{
    if (self->unified && local)
        self->left_out += definition->kind != TARC_DEFINITION_MAPPING_TABLE &&
                          definition->kind != TARC_DEFINITION_CLOCK_OFFSET;
    else
        self->left_out += !is_otf2_kind(definition->kind);
    if (!self->unified)
        measure(self, definition);
}

static tarc_status survey(exporter *self)
{
    tarc_reader *reader = self->reader;
    const tarc_location_info *location;
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        survey_definition(self, definition, false);
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        for (size_t j = 0; (definition = tarc_reader_local_definition(reader, location, j)); j++)
            survey_definition(self, definition, true);
    for (size_t i = 0; self->unified && i < self->unified->inventory.definitions.count; i++)
        measure(self, &self->unified->inventory.definitions.at[i]);
    return tarc_reader_status(reader);
}

static tarc_status write_events(exporter *self, tarc_cursor *cursor, timeline *line)
{
    uint64_t latest_time = 0;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        if (self->unified) {
            event = translate_event(self->unified, event, timeline_next(line, event->time));
            TRY(self->unified->inventory.status);
        } else if (!is_otf2_kind(event->kind)) {
            self->obstacle = "there are events that OTF2 has no record for";
        } else if (event->time < latest_time) {
            self->obstacle = "a time steps back";
        }
        if (self->obstacle)
            return TARC_OK;
        latest_time = event->time;
        TRY(otf2_output_event(&self->output, event));
        if (++self->events % EVENTS_PER_PROGRESS == 0)
            TRY(report_progress(self->run, EVENTS_PER_PROGRESS));
    }
    TRY(tarc_cursor_status(cursor));
    TRY(timeline_status(line));
    return report_progress(self->run, 0);
}

/* Every location needs its files, a placeholder too. */
static tarc_status begin_location(exporter *self, uint64_t location)
{
    self->locations++;
    TRY(otf2_output_begin_location(&self->output, location));
    if (!tarc_reader_find_location(self->reader, location))
        return TARC_OK;
    tarc_cursor *cursor;
    timeline line = {0};
    TRY(tarc_cursor_open(self->reader, &location, 1,
                         self->unified ? 0 : TARC_RAW_IDS | TARC_RAW_TIMES, &cursor));
    tarc_status status = self->unified ? timeline_open(&line, self->reader, location) : TARC_OK;
    if (status == TARC_OK)
        status = write_events(self, cursor, &line);
    timeline_close(&line);
    tarc_cursor_close(cursor);
    return status;
}

static tarc_status write_as_written(exporter *self)
{
    tarc_reader *reader = self->reader;
    const tarc_location_info *location;
    const tarc_definition *definition;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        TRY(begin_location(self, location->id));
        if (self->obstacle)
            return TARC_OK;
        for (size_t j = 0; (definition = tarc_reader_local_definition(reader, location, j)); j++)
            if (is_otf2_kind(definition->kind))
                TRY(otf2_output_local(&self->output, definition));
        TRY(otf2_output_end_location(&self->output));
    }
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        if (is_otf2_kind(definition->kind))
            TRY(otf2_output_global(&self->output, definition));
    report_count(self->run, TARC_PROBLEM_DROPPED,
                 "definitions that OTF2 has no record for left out", self->left_out);
    otf2_output_describe(&self->output, self->run, reader);
    return TARC_OK;
}

static void report_adjustments(exporter *self)
{
    conversion *run = self->run;
    const inventory *mended = &self->unified->inventory;
    uint64_t worlds = tarc_reader_summary(self->reader)->worlds;
    report_count(run, TARC_PROBLEM_NOTE, "worlds whose ranks are numbered one after another",
                 worlds > 1 ? worlds : 0);
    report_count(run, TARC_PROBLEM_NOTE, "absent ranks given a location without events",
                 mended->absent_ranks);
    report_count(run, TARC_PROBLEM_NOTE, "undefined ids given a placeholder definition",
                 mended->placeholders);
    report_count(run, TARC_PROBLEM_NOTE, "ids defined again, where the last definition counts",
                 mended->duplicates);
    report_count(run, TARC_PROBLEM_NOTE, "tarc's own events written as the parameter tarc::event",
                 self->unified->own_events);
    report_count(run, TARC_PROBLEM_NOTE,
                 "events moved so that no time steps back (tarc::time has the original)",
                 self->unified->moved_events);
    report_count(run, TARC_PROBLEM_DROPPED, "circular references between definitions left out",
                 mended->cycles);
    report_count(run, TARC_PROBLEM_DROPPED, "local or unknown definitions left out",
                 self->left_out);
    self->output.refused_attributes += self->unified->lost_attributes;
    otf2_output_describe(&self->output, run, self->reader);
}

/* Events come first: they can add to the definitions, and settle counts and times in them. */
static tarc_status write_unified(exporter *self)
{
    const definition_list *list = &self->unified->inventory.definitions;
    TRY(self->unified->inventory.status);
    for (size_t i = 0; i < list->count; i++) {
        if (list->at[i].kind != TARC_DEFINITION_LOCATION)
            continue;
        uint64_t *fields = (uint64_t *)list->at[i].fields, events_before = self->events;
        TRY(begin_location(self, fields[0]));
        fields[LOCATION_EVENTS_FIELD] = self->events - events_before;
        TRY(otf2_output_end_location(&self->output));
    }
    TRY(otf2_output_global(&self->output, translated_clock(self->unified)));
    for (size_t i = 0; i < list->count; i++)
        TRY(otf2_output_global(&self->output, &list->at[i]));
    report_adjustments(self);
    return TARC_OK;
}

static tarc_status write_staged(exporter *self, staging *stage)
{
    file_path built;
    TRY(path_format(&built, "%s/archive", stage->directory.text));
    begin_activity(self->run, "writing OTF2", tarc_reader_summary(self->reader)->events);
    tarc_status status =
        otf2_output_open(&self->output, built.text, self->name, self->largest_definition);
    if (status == TARC_OK)
        status = self->unified ? write_unified(self) : write_as_written(self);
    TRY(otf2_output_close(&self->output, status));
    self->run->result.events = self->events;
    self->run->result.locations = self->locations;
    return self->obstacle ? TARC_OK
                          : publish_otf2(stage, built.text, self->stem, self->run->options.force);
}

/* Nothing is left behind if it meets an obstacle. */
static tarc_status attempt(exporter *self)
{
    staging stage;
    TRY(staging_open(&stage, self->name));
    tarc_status status = write_staged(self, &stage);
    staging_close(&stage);
    return status;
}

static tarc_status export_either_way(exporter plan)
{
    if (tarc_reader_summary(plan.reader)->caller_ids && !plan.run->options.unify) {
        exporter as_written = plan;
        TRY(survey(&as_written));
        as_written.obstacle = obstacle_to_as_written(plan.reader);
        if (!as_written.obstacle)
            TRY(attempt(&as_written));
        if (!as_written.obstacle)
            return TARC_OK;
        report(plan.run, TARC_PROBLEM_NOTE, "ids are renumbered and times corrected, since %s",
               as_written.obstacle);
    }
    NEED(plan.unified = calloc(1, sizeof *plan.unified));
    inventory_fill(&plan.unified->inventory, plan.reader);
    tarc_status status = survey(&plan);
    if (status == TARC_OK)
        status = attempt(&plan);
    inventory_free(&plan.unified->inventory);
    free(plan.unified);
    return status;
}

tarc_status export_otf2(conversion *run, const char *path, const char *stem, const char *name)
{
    exporter plan = {.run = run, .stem = stem, .name = name};
    TRY(tarc_reader_open(path, &plan.reader));
    tarc_status status = export_either_way(plan);
    if (status == TARC_OK)
        report_problems_of(run, plan.reader, NULL);
    tarc_reader_close(plan.reader);
    return status;
}
