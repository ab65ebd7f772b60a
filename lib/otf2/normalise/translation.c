#include "otf2/normalise/translation.h"

#include "support/units.h"

#include <string.h>
#include <tarc/records.h>

static void add_attribute(translation *self, uint64_t id, uint32_t type, uint64_t value)
{
    if (self->event.attribute_count == TARC_MAX_ATTRIBUTES)
        self->lost_attributes++;
    else
        self->attributes[self->event.attribute_count++] =
            (tarc_attribute){(tarc_id)id, type, value};
}

static uint64_t resolved(translation *self, tarc_value value, const tarc_event *event)
{
    /* Without one of these, readers cannot tell the type of the event's values. */
    bool needed = value.space == TARC_SPACE_METRIC || value.space == TARC_SPACE_PARAMETER;
    if (value.space == TARC_SPACE_NONE ||
        (value.bits == tarc_space_undefined(value.space) && !needed))
        return value.bits;
    return inventory_resolve(&self->inventory, value.space, value.bits, (id_use){.event = event});
}

static void translate_values(translation *self, const tarc_kind *kind, const tarc_event *event)
{
    for (size_t i = 0; i < value_count(kind, event->item_count); i++)
        self->values[i] =
            resolved(self, tarc_value_at(kind, event->fields, event->items, i), event);
    self->event.kind = event->kind;
    self->event.item_count = event->item_count;
    self->event.items = self->values + kind->field_count;
}

static uint64_t define_attribute(inventory *names, tarc_id name, uint32_t type)
{
    const uint64_t fields[] = {0, name, inventory_empty_text(names), type};
    return inventory_add(names,
                         &(tarc_definition){TARC_DEFINITION_ATTRIBUTE, 0, fields, NULL, NULL});
}

/* The attribute "tarc::KIND::FIELD" for value `index` of a kind. */
static uint64_t field_attribute(inventory *names, const tarc_kind *kind, size_t index,
                                const tarc_field *field, uint32_t type)
{
    uint64_t key = (uint64_t)kind->number << 40 | (uint64_t)type << 32 | index;
    uint64_t id;
    if (inventory_recall(names, DOMAIN_FIELD, key, &id))
        return id;
    tarc_id name = index < kind->field_count
                       ? inventory_text(names, OWN_EVENT_FIELD, kind->name, field->name)
                       : inventory_text(names, OWN_EVENT_FIELD "[%zu]", kind->name, field->name,
                                        (index - kind->field_count) / kind->item_width);
    id = define_attribute(names, name, type);
    inventory_remember(names, DOMAIN_FIELD, key, id);
    return id;
}

static uint64_t own_event_parameter(inventory *names)
{
    uint64_t id;
    if (!inventory_recall(names, DOMAIN_SHARED, TARC_SPACE_PARAMETER, &id)) {
        const uint64_t fields[] = {0, inventory_text(names, OWN_EVENT_PARAMETER),
                                   TARC_PARAMETER_TYPE_STRING};
        id = inventory_add(names, &(tarc_definition){TARC_DEFINITION_PARAMETER, 0, fields, 0, 0});
        inventory_remember(names, DOMAIN_SHARED, TARC_SPACE_PARAMETER, id);
    }
    return id;
}

static uint64_t kind_name(inventory *names, const tarc_kind *kind)
{
    uint64_t id;
    if (!inventory_recall(names, DOMAIN_KIND_NAME, kind->number, &id)) {
        id = inventory_text(names, "%s", kind->name);
        inventory_remember(names, DOMAIN_KIND_NAME, kind->number, id);
    }
    return id;
}

/* A kind that OTF2 lacks becomes a string parameter, with its fields as attributes. */
static void carry_own_event(translation *self, const tarc_kind *kind, const tarc_event *event)
{
    self->own_events++;
    self->event.kind = TARC_EVENT_PARAMETER_STRING;
    self->values[0] = own_event_parameter(&self->inventory);
    self->values[1] = kind_name(&self->inventory, kind);
    for (size_t i = 0; i < value_count(kind, event->item_count); i++) {
        tarc_value value = tarc_value_at(kind, event->fields, event->items, i);
        bool typed = value.space <= TARC_SPACE_LOCATION_GROUP;
        uint32_t type = typed ? TARC_TYPE_STRING + (uint32_t)value.space : value.type;
        add_attribute(self, field_attribute(&self->inventory, kind, i, value.field, type), type,
                      resolved(self, value, NULL));
    }
}

static void keep_original_time(translation *self, uint64_t time)
{
    inventory *names = &self->inventory;
    uint64_t id;
    if (!inventory_recall(names, DOMAIN_SHARED, TARC_SPACE_ATTRIBUTE, &id)) {
        id = define_attribute(names, inventory_text(names, "tarc::time"), TARC_TYPE_UINT64);
        inventory_remember(names, DOMAIN_SHARED, TARC_SPACE_ATTRIBUTE, id);
    }
    add_attribute(self, id, TARC_TYPE_UINT64, time);
    self->moved_events++;
}

static inline bool is_kept(const translation *self, tarc_space space, uint64_t id)
{
    return space == TARC_SPACE_NONE || id < self->inventory.kept_below[space];
}

/* True of most events of an archive whose ids are unified already, and far quicker to find out. */
static inline bool stays_as_it_is(const translation *self, const tarc_event *event)
{
    const tarc_kind *kind = self->plain_kinds[event->kind];
    if (!kind || (event->item_count > 0 && event->kind != TARC_EVENT_METRIC))
        return false;
    for (uint32_t i = 0; i < kind->field_count; i++)
        if (!is_kept(self, kind->fields[i].space, event->fields[i]))
            return false;
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        const tarc_attribute *attribute = &event->attributes[i];
        if (!is_kept(self, TARC_SPACE_ATTRIBUTE, attribute->id) ||
            (attribute->type >= TARC_TYPE_STRING &&
             !is_kept(self, tarc_attribute_value(attribute).space, attribute->value)))
            return false;
    }
    return true;
}

static __attribute__((noinline)) const tarc_event *
change_event(translation *self, const tarc_event *event, uint64_t time)
{
    self->event = (tarc_event){.time = time,
                               .location = event->location,
                               .fields = self->values,
                               .attributes = self->attributes};
    if (is_otf2_kind(event->kind))
        translate_values(self, self->plain_kinds[event->kind] = tarc_kind_of(event->kind), event);
    else
        carry_own_event(self, tarc_reader_kind(self->inventory.reader, event->kind), event);
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        const tarc_attribute *attribute = &event->attributes[i];
        uint64_t id = inventory_resolve(&self->inventory, TARC_SPACE_ATTRIBUTE, attribute->id,
                                        (id_use){.type = attribute->type});
        add_attribute(self, id, attribute->type,
                      resolved(self, tarc_attribute_value(attribute), NULL));
    }
    if (time != event->time)
        keep_original_time(self, event->time);
    return &self->event;
}

const tarc_event *translate_event(translation *self, const tarc_event *event, uint64_t time)
{
    self->first_time = self->events++ == 0 || time < self->first_time ? time : self->first_time;
    self->last_time = time > self->last_time ? time : self->last_time;
    return time == event->time && stays_as_it_is(self, event) ? event
                                                              : change_event(self, event, time);
}

const tarc_definition *translated_clock(translation *self)
{
    const tarc_summary *summary = tarc_reader_summary(self->inventory.reader);
    uint64_t date = summary->date;
    if (date != TARC_NO_TIME && self->first_time > summary->first_time)
        date += (uint64_t)((unsigned __int128)(self->first_time - summary->first_time) *
                           NANOSECONDS_PER_SECOND / summary->ticks_per_second);
    const uint64_t fields[] = {summary->ticks_per_second, self->first_time,
                               self->last_time - self->first_time, date};
    self->clock = (tarc_definition){.kind = TARC_DEFINITION_CLOCK_PROPERTIES,
                                    .fields = memcpy(self->values, fields, sizeof fields)};
    return &self->clock;
}
