#include "samples.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tarc/records.h>

static const tarc_definition *metric_member(const tarc_reader *reader, tarc_id metric, size_t index)
{
    const tarc_definition *found = tarc_reader_find(reader, TARC_SPACE_METRIC, metric);
    if (found && found->kind == TARC_DEFINITION_METRIC_INSTANCE)
        found = tarc_reader_find(reader, TARC_SPACE_METRIC,
                                 tarc_as_metric_instance(found).metric_class);
    if (!found || found->kind != TARC_DEFINITION_METRIC_CLASS || index >= found->item_count)
        return NULL;
    return tarc_reader_find(reader, TARC_SPACE_METRIC_MEMBER, found->items[index]);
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

sampled sampled_by(const tarc_reader *reader, const tarc_place *place, tarc_id metric, size_t index)
{
    const tarc_definition *member = metric_member(reader, metric, index);
    if (!member)
        return (sampled){format_text("metric %" PRIu32 ".%zu", metric, index), "", .scale = 1};
    tarc_metric_member_fields fields = tarc_as_metric_member(member);
    const char *name = tarc_reader_name(reader, TARC_SPACE_STRING, fields.name);
    const char *unit = tarc_reader_name(reader, TARC_SPACE_STRING, fields.unit);
    return (sampled){.name = name && *name ? format_text("%s", name)
                                           : format_text("counter %" PRIu32, fields.self),
                     .unit = unit ? unit : "",
                     .scale =
                         pow(fields.base == TARC_BASE_BINARY ? 2 : 10, (double)fields.exponent),
                     .is_defined = true,
                     .is_total = fields.metric_mode == TARC_METRIC_ACCUMULATED_START,
                     .of_process = belongs_to_process(reader, place, metric)};
}

double sample_value(const tarc_event *event, size_t index)
{
    uint64_t type = event->items[2 * index], bits = event->items[2 * index + 1];
    float single;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    return type == TARC_TYPE_DOUBLE  ? tarc_bits_to_double(bits)
           : type == TARC_TYPE_FLOAT ? single
           : type >= TARC_TYPE_INT8  ? (double)(int64_t)bits
                                     : (double)bits;
}
