#include "otf2/convert/own_events.h"

#include "otf2/normalise/translation.h"

#include <stdio.h>
#include <string.h>
#include <tarc/records.h>

static const uint32_t restored_kinds[] = {
    TARC_EVENT_TASK_CREATE, TARC_EVENT_TASK_RESUME, TARC_EVENT_TASK_SUSPEND,   TARC_EVENT_TASK_END,
    TARC_EVENT_SPAN_BEGIN,  TARC_EVENT_SPAN_END,    TARC_EVENT_TASK_DEPENDENCY};

/* What a text stands for. A kind's name has the kind's number, and 0 is nothing. */
enum { THE_PARAMETER = 1 };

static uint64_t field_meaning(uint64_t kind, size_t index)
{
    return (index + 1) * TARC_KIND_LIMIT + kind;
}

static uint64_t meaning_of_text(const char *text)
{
    if (strcmp(text, OWN_EVENT_PARAMETER) == 0)
        return THE_PARAMETER;
    bool may_be_field = strncmp(text, OWN_EVENT_PREFIX, strlen(OWN_EVENT_PREFIX)) == 0;
    for (size_t i = 0; i < sizeof restored_kinds / sizeof *restored_kinds; i++) {
        const tarc_kind *kind = tarc_kind_of(restored_kinds[i]);
        if (strcmp(text, kind->name) == 0)
            return kind->number;
        for (size_t field = 0; may_be_field && field < kind->field_count; field++) {
            char name[64];
            (void)snprintf(name, sizeof name, OWN_EVENT_FIELD, kind->name,
                           kind->fields[field].name);
            if (strcmp(text, name) == 0)
                return field_meaning(kind->number, field);
        }
    }
    return 0;
}

static uint64_t meaning_of(const own_events *self, tarc_space space, uint64_t id)
{
    uint64_t meaning = 0;
    key_map_get(&self->meanings, (tarc_key){id, space}, &meaning);
    return meaning;
}

/* An export defines each string before its use. */
tarc_status own_events_find(own_events *self, const definition_list *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        const tarc_definition *each = &definitions->at[i];
        uint64_t meaning = 0;
        if (each->kind == TARC_DEFINITION_STRING)
            meaning = meaning_of_text(each->text);
        if (each->kind == TARC_DEFINITION_PARAMETER || each->kind == TARC_DEFINITION_ATTRIBUTE)
            meaning = meaning_of(self, TARC_SPACE_STRING, each->fields[1]);
        NEED(!meaning ||
             key_map_put(&self->meanings,
                         (tarc_key){each->fields[0], tarc_kind_of(each->kind)->space}, meaning));
    }
    return TARC_OK;
}

void own_events_free(own_events *self)
{
    key_map_free(&self->meanings);
}

const tarc_event *own_events_restore(const own_events *self, const tarc_event *event,
                                     restored_event *room)
{
    if (event->kind != TARC_EVENT_PARAMETER_STRING ||
        meaning_of(self, TARC_SPACE_PARAMETER, event->fields[0]) != THE_PARAMETER)
        return event;
    const tarc_kind *kind =
        tarc_kind_of((uint32_t)meaning_of(self, TARC_SPACE_STRING, event->fields[1]));
    if (!kind || event->attribute_count < kind->field_count)
        return event;
    for (size_t i = 0; i < kind->field_count; i++) {
        const tarc_attribute *field = &event->attributes[i];
        if (meaning_of(self, TARC_SPACE_ATTRIBUTE, field->id) != field_meaning(kind->number, i))
            return event;
        room->fields[i] = field->value;
    }
    room->event = (tarc_event){event->time,
                               event->location,
                               kind->number,
                               .fields = room->fields,
                               .attributes = event->attributes + kind->field_count,
                               .attribute_count = event->attribute_count - kind->field_count};
    return &room->event;
}
