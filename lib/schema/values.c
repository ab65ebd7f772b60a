/* Works out what each value of a record is. */
#include "schema/descriptors.h"

#include <xxhash.h>

const tarc_kind *tarc_kind_of(uint32_t number)
{
    return number < TARC_KIND_LIMIT ? builtin_kinds[number] : NULL;
}

const char *tarc_space_name(tarc_space space)
{
    return (unsigned)space < SPACE_COUNT ? space_descriptors[space].name : "none";
}

uint64_t tarc_space_undefined(tarc_space space)
{
    return (unsigned)space < SPACE_COUNT ? space_descriptors[space].undefined : UINT64_MAX;
}

bool kind_fits(const tarc_kind *kind, size_t value_count, uint32_t *item_count)
{
    *item_count = 0;
    if (value_count < kind->field_count || kind->item_width == 0)
        return value_count == kind->field_count;
    size_t item_values = value_count - kind->field_count;
    if (item_values % kind->item_width != 0 || item_values / kind->item_width > kind->max_items)
        return false;
    *item_count = (uint32_t)(item_values / kind->item_width);
    return true;
}

static tarc_space member_space(uint64_t group_type)
{
    switch (group_type) {
    case TARC_GROUP_TYPE_LOCATIONS:
    case TARC_GROUP_TYPE_COMM_LOCATIONS:
        return TARC_SPACE_LOCATION;
    case TARC_GROUP_TYPE_COMM_LOCATION_GROUPS:
        return TARC_SPACE_LOCATION_GROUP;
    case TARC_GROUP_TYPE_REGIONS:
        return TARC_SPACE_REGION;
    case TARC_GROUP_TYPE_METRIC:
        return TARC_SPACE_METRIC;
    default:
        return TARC_SPACE_NONE;
    }
}

static tarc_space scope_space(uint64_t scope)
{
    static const tarc_space spaces[] = {TARC_SPACE_LOCATION, TARC_SPACE_LOCATION_GROUP,
                                        TARC_SPACE_SYSTEM_TREE_NODE, TARC_SPACE_GROUP};
    return scope <= TARC_SCOPE_GROUP ? spaces[scope] : TARC_SPACE_NONE;
}

static tarc_type number_type(uint64_t type)
{
    return type >= TARC_TYPE_UINT8 && type <= TARC_TYPE_DOUBLE ? (tarc_type)type : TARC_TYPE_UINT64;
}

static uint64_t bits_at(const tarc_kind *kind, const uint64_t *fields, const uint64_t *items,
                        size_t index)
{
    return index < kind->field_count ? fields[index] : items[index - kind->field_count];
}

tarc_value tarc_value_at(const tarc_kind *kind, const uint64_t *fields, const uint64_t *items,
                         size_t index)
{
    const tarc_field *field = kind_field_at(kind, index);
    tarc_value value = {field, TARC_TYPE_UINT64, field->space, bits_at(kind, fields, items, index)};
    uint64_t before = index > 0 ? bits_at(kind, fields, items, index - 1) : 0;
    switch (field->type) {
    case TARC_FIELD_I64:
        value.type = TARC_TYPE_INT64;
        break;
    case TARC_FIELD_F64:
        value.type = TARC_TYPE_DOUBLE;
        break;
    case TARC_FIELD_VALUE:
        value.type = number_type(before);
        value.space = type_space(before);
        break;
    case TARC_FIELD_NUMBER:
        value.type = number_type(before);
        break;
    case TARC_FIELD_MEMBER:
        if (kind->number == TARC_DEFINITION_GROUP)
            value.space = member_space(fields[GROUP_TYPE_FIELD]);
        break;
    case TARC_FIELD_SCOPE:
        value.space = scope_space(before);
        break;
    default:
        break;
    }
    return value;
}

tarc_value tarc_attribute_value(const tarc_attribute *attribute)
{
    return (tarc_value){NULL, number_type(attribute->type), type_space(attribute->type),
                        attribute->value};
}

tarc_key tarc_key_derive(tarc_key parent, const void *bytes, size_t size)
{
    XXH128_hash_t own = XXH3_128bits(bytes, size);
    const uint64_t both[] = {parent.low, parent.high, own.low64, own.high64};
    XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
    return (tarc_key){mixed.low64, mixed.high64};
}
