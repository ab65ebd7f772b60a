/* Copies an archive's definitions into an inventory, each after those that it refers to. */
#include "otf2/normalise/inventory.h"

#include <tarc/records.h>

/* The longest chain of references to later definitions that is followed. */
enum { MOST_DEPTH = 2048 };
enum { GROUP_TYPE_INDEX = 2 };

static bool is_group_of_type(const tarc_definition *definition, tarc_group_type type)
{
    return definition->kind == TARC_DEFINITION_GROUP &&
           tarc_as_group(definition).group_type == type;
}

/* Copying follows references, which makes these three recursive, to MOST_DEPTH. */
/* NOLINTBEGIN(misc-no-recursion) */
static uint64_t resolve_value(inventory *self, const tarc_definition *owner, tarc_value value)
{
    if (value.bits != tarc_space_undefined(value.space))
        return inventory_resolve(self, value.space, value.bits, (id_use){0});
    if (value.space == TARC_SPACE_LOCATION && owner->kind == TARC_DEFINITION_GROUP) {
        self->absent_ranks++;
        return add_idle_location(self, "absent rank");
    }
    /* No communicator can do without. */
    if (value.space == TARC_SPACE_GROUP && owner->kind != TARC_DEFINITION_MARKER)
        return inventory_resolve(self, value.space, value.bits, (id_use){0});
    return value.bits;
}

/* Few readers know a list of ranks by their location groups, so it gets their main locations. */
static tarc_value value_to_copy(const inventory *self, const tarc_definition *owner, size_t index)
{
    const tarc_kind *kind = tarc_kind_of(owner->kind);
    tarc_value value = tarc_value_at(kind, owner->fields, owner->items, index);
    if (!is_group_of_type(owner, TARC_GROUP_TYPE_COMM_LOCATION_GROUPS))
        return value;
    if (index == GROUP_TYPE_INDEX)
        value.bits = TARC_GROUP_TYPE_COMM_LOCATIONS;
    if (index < kind->field_count)
        return value;
    const tarc_location_info *member =
        tarc_reader_group_member(self->reader, owner, (uint32_t)(index - kind->field_count));
    return (tarc_value){value.field, value.type, TARC_SPACE_LOCATION,
                        member ? member->id : TARC_NO_LOCATION};
}

static uint64_t copy_once(inventory *self, const tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    const uint64_t unfinished = tarc_space_undefined(kind->space);
    uint64_t id = unfinished;
    if (inventory_recall(self, DOMAIN_COPIED, (uintptr_t)definition, &id) ||
        self->depth >= MOST_DEPTH || self->status != TARC_OK)
        return id;
    inventory_remember(self, DOMAIN_COPIED, (uintptr_t)definition, unfinished);
    self->depth++;
    if (is_group_of_type(definition, TARC_GROUP_TYPE_COMM_GROUP)) {
        const tarc_definition *all_ranks = self->all_ranks[tarc_as_group(definition).paradigm];
        if (all_ranks)
            copy_once(self, all_ranks);
    }
    size_t count = value_count(kind, definition->item_count);
    uint64_t *values = calloc(count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        tarc_value value = value_to_copy(self, definition, i);
        bool refers = value.space != TARC_SPACE_NONE && (i > 0 || kind->space == TARC_SPACE_NONE);
        values[i] = refers ? resolve_value(self, definition, value) : value.bits;
    }
    self->depth--;
    if (values)
        id = inventory_add(self, &(tarc_definition){kind->number, definition->item_count, values,
                                                    values + kind->field_count, definition->text});
    else
        self->status = fail_memory();
    free(values);
    inventory_remember(self, DOMAIN_COPIED, (uintptr_t)definition, id);
    return id;
}

uint64_t inventory_resolve(inventory *self, tarc_space space, uint64_t id, id_use use)
{
    uint64_t new_id;
    if (inventory_recall(self, space, id, &new_id))
        return new_id;
    const tarc_definition *definition = tarc_reader_find(self->reader, space, id);
    /* A parameter has one type, so one that is missing gets a placeholder for each kind of use. */
    uint64_t key = id;
    if (!definition && space == TARC_SPACE_PARAMETER && use.event)
        key |= (uint64_t)use.event->kind << 32;
    if (inventory_recall(self, space, key, &new_id))
        return new_id;
    self->placeholders += !definition;
    new_id = definition ? copy_once(self, definition) : add_placeholder(self, space, id, use);
    if (new_id == tarc_space_undefined(space))
        self->cycles++;
    else
        inventory_remember(self, space, key, new_id);
    return new_id;
}
/* NOLINTEND(misc-no-recursion) */

static void take_definition(inventory *self, const tarc_definition *definition)
{
    if (!is_otf2_kind(definition->kind) || definition->kind == TARC_DEFINITION_CLOCK_PROPERTIES)
        return;
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    bool superseded =
        kind->space != TARC_SPACE_NONE &&
        tarc_reader_find(self->reader, kind->space, definition->fields[0]) != definition;
    self->duplicates += superseded;
    /* The earlier one is kept under an id of its own, but a location's id cannot change. */
    if (!superseded || kind->space != TARC_SPACE_LOCATION)
        copy_once(self, definition);
}

static uint64_t count_kept_ids(const inventory *self, tarc_space space)
{
    for (uint64_t id = 0, new_id;; id++) {
        const tarc_definition *definition = tarc_reader_find(self->reader, space, id);
        if (!definition || !inventory_recall(self, DOMAIN_COPIED, (uintptr_t)definition, &new_id) ||
            new_id != id)
            return id;
    }
}

void inventory_fill(inventory *self, tarc_reader *reader)
{
    *self = (inventory){.reader = reader};
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        if (is_group_of_type(definition, TARC_GROUP_TYPE_COMM_LOCATIONS) ||
            is_group_of_type(definition, TARC_GROUP_TYPE_COMM_LOCATION_GROUPS))
            self->all_ranks[tarc_as_group(definition).paradigm] = definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        take_definition(self, definition);
    for (int space = 0; space <= TARC_SPACE_IO_PARADIGM; space++)
        self->kept_below[space] = count_kept_ids(self, (tarc_space)space);

    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        inventory_resolve(self, TARC_SPACE_LOCATION, location->id, (id_use){0});
    if (!tarc_reader_location(reader, 0) && self->absent_ranks == 0)
        add_idle_location(self, "no location"); /* OTF2's tools need one */
}
