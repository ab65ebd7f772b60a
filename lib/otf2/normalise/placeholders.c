/* Definitions that stand in for missing ones, named like "undefined region 7". */
#include "otf2/normalise/inventory.h"

#include <inttypes.h>
#include <tarc/records.h>

enum { MOST_FIELDS = 16 };

static uint64_t add(inventory *self, uint32_t kind, const uint64_t *fields)
{
    return inventory_add(self, &(tarc_definition){kind, 0, fields, NULL, NULL});
}

static uint64_t unknown_machine(inventory *self)
{
    uint64_t id;
    if (!inventory_recall(self, DOMAIN_SHARED, TARC_SPACE_SYSTEM_TREE_NODE, &id)) {
        tarc_id name = inventory_text(self, "unknown");
        id = add(self, TARC_DEFINITION_SYSTEM_TREE_NODE, (uint64_t[]){0, name, name, TARC_NO_ID});
        inventory_remember(self, DOMAIN_SHARED, TARC_SPACE_SYSTEM_TREE_NODE, id);
    }
    return id;
}

static uint64_t add_process(inventory *self, tarc_id name)
{
    return add(
        self, TARC_DEFINITION_LOCATION_GROUP,
        (uint64_t[]){0, name, TARC_LOCATION_GROUP_TYPE_PROCESS, unknown_machine(self), TARC_NO_ID});
}

static uint64_t add_location(inventory *self, uint64_t id, tarc_id name)
{
    return add(self, TARC_DEFINITION_LOCATION,
               (uint64_t[]){id, name, TARC_LOCATION_TYPE_CPU_THREAD, 0, add_process(self, name)});
}

uint64_t add_idle_location(inventory *self, const char *name)
{
    uint64_t id, taken;
    do
        id = self->next_id[TARC_SPACE_LOCATION]++;
    while (tarc_reader_find_location(self->reader, id) ||
           inventory_recall(self, TARC_SPACE_LOCATION, id, &taken));
    inventory_remember(self, TARC_SPACE_LOCATION, id, id);
    return add_location(self, id, inventory_text(self, "%s", name));
}

/* Readers check a communicator's group against the locations of its paradigm. */
static uint64_t add_group(inventory *self, tarc_id name)
{
    uint64_t fields[] = {0, name, TARC_GROUP_TYPE_COMM_LOCATIONS, TARC_PARADIGM_UNKNOWN, 0};
    uint64_t all_ranks;
    if (!self->all_ranks[TARC_PARADIGM_UNKNOWN] &&
        !inventory_recall(self, DOMAIN_SHARED, TARC_SPACE_GROUP, &all_ranks))
        inventory_remember(self, DOMAIN_SHARED, TARC_SPACE_GROUP,
                           add(self, TARC_DEFINITION_GROUP, fields));
    fields[2] = TARC_GROUP_TYPE_COMM_GROUP;
    return add(self, TARC_DEFINITION_GROUP, fields);
}

static uint64_t add_communicator(inventory *self, tarc_id name)
{
    return add(self, TARC_DEFINITION_COMM,
               (uint64_t[]){0, name, add_group(self, name), TARC_NO_ID, TARC_COMM_FLAG_NONE});
}

static uint64_t add_metric_member(inventory *self, tarc_id name, uint64_t type)
{
    tarc_id empty = inventory_empty_text(self);
    return add(self, TARC_DEFINITION_METRIC_MEMBER,
               (uint64_t[]){0, name, empty, TARC_METRIC_TYPE_OTHER, TARC_METRIC_ABSOLUTE_POINT,
                            type, TARC_BASE_DECIMAL, 0, empty});
}

/* With a member for each value of the sample. */
static uint64_t add_metric(inventory *self, tarc_id name, const tarc_event *event)
{
    uint64_t members[UINT8_MAX];
    uint32_t count = event && event->kind == TARC_EVENT_METRIC ? event->item_count : 0;
    for (size_t i = 0; i < count; i++)
        members[i] = add_metric_member(self, name, event->items[2 * i]);
    const uint64_t fields[] = {0, TARC_METRIC_ASYNCHRONOUS, TARC_RECORDER_KIND_UNKNOWN};
    return inventory_add(
        self, &(tarc_definition){TARC_DEFINITION_METRIC_CLASS, count, fields, members, 0});
}

static tarc_parameter_type parameter_type_of(const tarc_event *event)
{
    if (event && event->kind == TARC_EVENT_PARAMETER_INT)
        return TARC_PARAMETER_TYPE_INT64;
    if (event && event->kind == TARC_EVENT_PARAMETER_UNSIGNED_INT)
        return TARC_PARAMETER_TYPE_UINT64;
    return TARC_PARAMETER_TYPE_STRING;
}

/* For the kinds that a name and zeros describe well enough. */
static uint64_t add_plain(inventory *self, tarc_space space, tarc_id name)
{
    const tarc_kind *kind = NULL;
    for (uint32_t number = 0; number < TARC_KIND_LIMIT && !(kind && kind->space == space); number++)
        kind = tarc_kind_of(number);
    if (!kind || kind->space != space || kind->flags & TARC_KIND_NOT_OTF2)
        return tarc_space_undefined(space);
    uint64_t fields[MOST_FIELDS] = {0};
    for (uint32_t i = 1; i < kind->field_count; i++) {
        tarc_space target = kind->fields[i].space;
        if (target == TARC_SPACE_STRING)
            fields[i] = i == 1 ? name : inventory_empty_text(self);
        else if (target != TARC_SPACE_NONE)
            fields[i] = tarc_space_undefined(target);
    }
    return add(self, kind->number, fields);
}

static tarc_id name_for(inventory *self, tarc_space space, uint64_t id)
{
    if (id == tarc_space_undefined(space))
        return inventory_text(self, "undefined %s", tarc_space_name(space));
    if (space != TARC_SPACE_LOCATION && !tarc_reader_summary(self->reader)->caller_ids)
        id &= ~(uint64_t)TARC_UNRESOLVED;
    return inventory_text(self, "undefined %s %" PRIu64, tarc_space_name(space), id);
}

uint64_t add_placeholder(inventory *self, tarc_space space, uint64_t id, id_use use)
{
    tarc_id name = name_for(self, space, id);
    switch (space) {
    case TARC_SPACE_STRING:
        return name;
    case TARC_SPACE_LOCATION:
        return add_location(self, id, name);
    case TARC_SPACE_LOCATION_GROUP:
        return add_process(self, name);
    case TARC_SPACE_GROUP:
        return add_group(self, name);
    case TARC_SPACE_COMM:
        return add_communicator(self, name);
    case TARC_SPACE_RMA_WIN:
        return add(self, TARC_DEFINITION_RMA_WIN,
                   (uint64_t[]){0, name, add_communicator(self, name), TARC_RMA_WIN_FLAG_NONE});
    case TARC_SPACE_METRIC:
        return add_metric(self, name, use.event);
    case TARC_SPACE_METRIC_MEMBER:
        return add_metric_member(self, name, TARC_TYPE_UINT64);
    case TARC_SPACE_ATTRIBUTE:
        return add(self, TARC_DEFINITION_ATTRIBUTE,
                   (uint64_t[]){0, name, inventory_empty_text(self), use.type});
    case TARC_SPACE_PARAMETER:
        return add(self, TARC_DEFINITION_PARAMETER,
                   (uint64_t[]){0, name, parameter_type_of(use.event)});
    case TARC_SPACE_CALLING_CONTEXT:
        return add(
            self, TARC_DEFINITION_CALLING_CONTEXT,
            (uint64_t[]){0, add_plain(self, TARC_SPACE_REGION, name), TARC_NO_ID, TARC_NO_ID});
    default:
        return add_plain(self, space, name);
    }
}
