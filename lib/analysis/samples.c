#include "analysis/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

const tarc_definition *metric_class_of(const tarc_reader *reader, tarc_id metric)
{
    const tarc_definition *found = tarc_reader_find(reader, TARC_SPACE_METRIC, metric);
    if (found && found->kind == TARC_DEFINITION_METRIC_INSTANCE)
        found = tarc_reader_find(reader, TARC_SPACE_METRIC,
                                 tarc_as_metric_instance(found).metric_class);
    return found && found->kind == TARC_DEFINITION_METRIC_CLASS ? found : NULL;
}

static bool belongs_to_process(const tarc_reader *reader, const tarc_place *place, tarc_id metric)
{
    const tarc_definition *found = tarc_reader_find(reader, TARC_SPACE_METRIC, metric),
                          *location =
                              tarc_reader_find(reader, TARC_SPACE_LOCATION, place->info->id);
    return found && location && found->kind == TARC_DEFINITION_METRIC_INSTANCE &&
           tarc_as_metric_instance(found).metric_scope == TARC_SCOPE_LOCATION_GROUP &&
           tarc_as_metric_instance(found).scope == tarc_as_location(location).location_group;
}

tarc_counter_info tarc_counter_of(const tarc_reader *reader, const tarc_place *place,
                                  tarc_id metric, size_t index)
{
    tarc_counter_info found = {
        .unit = "", .scale = 1, .member = TARC_NO_ID, .mode = TARC_METRIC_ABSOLUTE_POINT};
    const tarc_definition *members = metric_class_of(reader, metric);
    if (!members || index >= members->item_count)
        return found;
    found.member = (tarc_id)members->items[index];
    found.of_process = belongs_to_process(reader, place, metric);
    const tarc_definition *member =
        tarc_reader_find(reader, TARC_SPACE_METRIC_MEMBER, found.member);
    if (!member)
        return found;
    tarc_metric_member_fields fields = tarc_as_metric_member(member);
    const char *name = tarc_reader_name(reader, TARC_SPACE_STRING, fields.name);
    const char *unit = tarc_reader_name(reader, TARC_SPACE_STRING, fields.unit);
    found.name = name && *name ? name : NULL;
    found.unit = unit ? unit : "";
    found.mode = fields.metric_mode;
    if (fields.exponent != 0)
        found.scale = pow(fields.base == TARC_BASE_BINARY ? 2 : 10, (double)fields.exponent);
    return found;
}

const char *counter_name(const tarc_counter_info *counter, char spare[static COUNTER_LABEL_BYTES])
{
    if (counter->name)
        return counter->name;
    (void)snprintf(spare, COUNTER_LABEL_BYTES, "counter %" PRIu32, counter->member);
    return spare;
}

double tarc_sample_value(const tarc_event *event, size_t index)
{
    return sample_number(event->items[2 * index], event->items[2 * index + 1]);
}
