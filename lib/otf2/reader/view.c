#include "view.h"

#include "otf2/normalise/obstacle.h"
#include "otf2/normalise/timeline.h"
#include "support/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <tarc/records.h>

enum { LOCATION_EVENTS_FIELD = 3 };

view_location *view_find_location(const view *self, uint64_t id)
{
    uint64_t index;
    return id_map_get(&self->location_by_id, id, &index) ? &self->locations.at[index] : NULL;
}

static tarc_status add_location(view *self, uint64_t id)
{
    uint64_t index;
    if (id_map_get(&self->location_by_id, id, &index))
        return TARC_OK;
    NEED(ARRAY_PUSH(
        self->locations,
        (view_location){.id = id, .stored = tarc_reader_find_location(self->archive, id)}));
    NEED(id_map_put(&self->location_by_id, id, self->locations.count - 1));
    return TARC_OK;
}

static tarc_status add_definition(view *self, const tarc_definition *definition)
{
    definition_refs *list = is_marker_kind(definition->kind) ? &self->markers : &self->definitions;
    NEED(ARRAY_PUSH(*list, definition));
    if (definition->kind == TARC_DEFINITION_CALLING_CONTEXT)
        NEED(id_map_put(&self->region_by_context, definition->fields[0],
                        tarc_as_calling_context(definition).region));
    if (definition->kind != TARC_DEFINITION_LOCATION)
        return TARC_OK;
    self->defined_locations++;
    return add_location(self, definition->fields[0]);
}

static tarc_status take_as_written(view *self)
{
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(self->archive, i)); i++)
        if (is_otf2_kind(definition->kind))
            TRY(add_definition(self, definition));
    return TARC_OK;
}

/* Without a timeline, it stops at a time that steps back. */
static tarc_status survey_events(view *self, view_location *location, timeline *line)
{
    tarc_cursor *cursor;
    TRY(tarc_cursor_open(self->archive, &location->id, 1, 0, &cursor));
    uint64_t latest = 0;
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        uint64_t time = line ? timeline_next(line, event->time) : event->time;
        if (time < latest) {
            location->steps_back = true;
            break;
        }
        translate_event(self->unified, event, latest = time);
    }
    tarc_status status = tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    return status;
}

/* A timeline decodes everything a second time, so only a location that needs one gets it. */
static tarc_status survey_location(view *self, view_location *location)
{
    translation *all = self->unified;
    const uint64_t events = all->events, first_time = all->first_time, last_time = all->last_time;
    TRY(survey_events(self, location, NULL));
    if (!location->steps_back)
        return TARC_OK;
    all->events = events;
    all->first_time = first_time;
    all->last_time = last_time;
    timeline line;
    tarc_status status = timeline_open(&line, self->archive, location->id);
    if (status == TARC_OK)
        status = survey_events(self, location, &line);
    if (status == TARC_OK)
        status = timeline_status(&line);
    timeline_close(&line);
    return status;
}

static tarc_status take_unified(view *self)
{
    translation *all = self->unified = calloc(1, sizeof *all);
    NEED(all);
    inventory_fill(&all->inventory, self->archive);
    const definition_list *list = &all->inventory.definitions;
    for (size_t i = 0; i < list->count && all->inventory.status == TARC_OK; i++) {
        if (list->at[i].kind != TARC_DEFINITION_LOCATION)
            continue;
        uint64_t *fields = (uint64_t *)list->at[i].fields, events_before = all->events;
        const tarc_location_info *stored = tarc_reader_find_location(self->archive, fields[0]);
        if (stored)
            TRY(survey_location(self, &self->locations.at[stored->index]));
        fields[LOCATION_EVENTS_FIELD] = all->events - events_before;
    }
    TRY(all->inventory.status);
    all->inventory.is_final = true;
    self->renumbers = inventory_renumbers(&all->inventory);
    TRY(add_definition(self, translated_clock(all)));
    for (size_t i = 0; i < list->count; i++)
        TRY(add_definition(self, &list->at[i]));
    return TARC_OK;
}

/* Then it was exported from tarc, and the way back has restored those events. */
static bool names_own_events(const tarc_reader *archive)
{
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(archive, i)); i++)
        if (definition->kind == TARC_DEFINITION_STRING &&
            strcmp(definition->text, OWN_EVENT_PARAMETER) == 0)
            return true;
    return false;
}

/* A tail, too, has events of tarc's own. */
static bool can_go_as_written(const tarc_reader *archive)
{
    const tarc_summary *summary = tarc_reader_summary(archive);
    return summary->caller_ids && !summary->beginning_dropped && !obstacle_to_as_written(archive) &&
           !names_own_events(archive);
}

tarc_status view_open(view *self, tarc_reader *archive, const char *path)
{
    *self = (view){.archive = archive, .path = strdup(path), .lock = PTHREAD_MUTEX_INITIALIZER};
    NEED(self->path);
    const char *setting = getenv("TARC_OTF2_UNIFY");
    bool unify = false;
    if (setting && *setting && parse_switch(setting, &unify) != TARC_OK)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "TARC_OTF2_UNIFY: %s", tarc_error_message());
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(archive, i)); i++)
        TRY(add_location(self, location->id));
    return !unify && can_go_as_written(archive) ? take_as_written(self) : take_unified(self);
}

void view_close(view *self)
{
    for (size_t i = 0; i < self->spare_translators.count; i++)
        free(self->spare_translators.at[i]);
    free(self->spare_translators.at);
    if (self->unified)
        inventory_free(&self->unified->inventory);
    free(self->unified);
    free(self->definitions.at);
    free(self->markers.at);
    free(self->locations.at);
    id_map_free(&self->location_by_id);
    id_map_free(&self->region_by_context);
    free(self->path);
    tarc_reader_close(self->archive);
}

translation *view_borrow_translator(view *self)
{
    pthread_mutex_lock(&self->lock);
    size_t count = self->spare_translators.count;
    translation *translator =
        count > 0 ? self->spare_translators.at[--self->spare_translators.count] : NULL;
    pthread_mutex_unlock(&self->lock);
    if (!translator && (translator = calloc(1, sizeof *translator)))
        translator->inventory = self->unified->inventory; /* it is final, so they can share it */
    return translator;
}

void view_return_translator(view *self, translation *translator)
{
    pthread_mutex_lock(&self->lock);
    if (translator->inventory.status != TARC_OK || !ARRAY_PUSH(self->spare_translators, translator))
        free(translator);
    pthread_mutex_unlock(&self->lock);
}

void view_warn(view *self)
{
    const tarc_problem *problem, *first = NULL;
    for (size_t i = 0; !first && (problem = tarc_reader_problem(self->archive, i)); i++)
        if (problem->kind == TARC_PROBLEM_UNFINISHED || problem->kind == TARC_PROBLEM_DROPPED)
            first = problem;
    if (first)
        FAIL(OTF2_WARNING, "%s is incomplete: %s", self->path, first->message);
    const tarc_property *property;
    for (size_t i = 0; !first && (property = tarc_reader_property(self->archive, i)); i++)
        if (strcmp(property->name, TARC_PROPERTY_SALVAGED) == 0 ||
            strcmp(property->name, TARC_PROPERTY_INPUT_LACKED) == 0)
            FAIL(OTF2_WARNING, "%s was made from something incomplete: %s", self->path,
                 property->value);
}

static bool concerns(const view *self, const tarc_problem *problem, const void *reader)
{
    const view_location *location = view_find_location(self, problem->location);
    return problem->kind == TARC_PROBLEM_DAMAGED && (!location || location->reader == reader);
}

OTF2_ErrorCode view_check(view *self, const void *reader, size_t *seen)
{
    const tarc_problem *problem, *first = NULL;
    uint64_t count = 0;
    for (; (problem = tarc_reader_problem(self->archive, *seen)); ++*seen)
        if (concerns(self, problem, reader) && count++ == 0)
            first = problem;
    if (!first)
        return OTF2_SUCCESS;
    char others[48] = "";
    if (count > 1)
        snprintf(others, sizeof others, ", and %" PRIu64 " more", count - 1);
    return FAIL(OTF2_ERROR_INTEGRITY_FAULT,
                "%s is damaged: %s%s; `tarc recover` makes a sound copy of the rest", self->path,
                first->message, others);
}
