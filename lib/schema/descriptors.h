/* The generated descriptor data, and what the library asks of it. */
#ifndef TARC_SCHEMA_DESCRIPTORS_H
#define TARC_SCHEMA_DESCRIPTORS_H

#include <tarc/schema.h>

enum { SPACE_COUNT = TARC_SPACE_WORLD + 1, MAPPED_SPACE_COUNT = TARC_SPACE_LOCATION_GROUP + 1 };

/* The fields of a Group. */
enum { GROUP_NAME_FIELD = 1, GROUP_TYPE_FIELD, GROUP_PARADIGM_FIELD, GROUP_FLAGS_FIELD };

/* Whether it is the list of a paradigm's ranks, by their locations or by their location groups. */
static inline bool lists_all_ranks(const tarc_definition *definition)
{
    return definition->kind == TARC_DEFINITION_GROUP &&
           (definition->fields[GROUP_TYPE_FIELD] == TARC_GROUP_TYPE_COMM_LOCATIONS ||
            definition->fields[GROUP_TYPE_FIELD] == TARC_GROUP_TYPE_COMM_LOCATION_GROUPS);
}

/* No kind has more fields, or wider items. */
enum { MAX_KIND_FIELDS = 64 };

typedef struct {
    const char *name;
    uint64_t undefined;
} space_descriptor;

extern const space_descriptor space_descriptors[SPACE_COUNT];
extern const tarc_kind *const builtin_kinds[TARC_KIND_LIMIT];

static inline size_t kind_value_count(const tarc_kind *kind, size_t item_count)
{
    return kind->field_count + item_count * kind->item_width;
}

static inline const tarc_field *kind_field_at(const tarc_kind *kind, size_t index)
{
    if (index < kind->field_count)
        return &kind->fields[index];
    return &kind->fields[kind->field_count + (index - kind->field_count) % kind->item_width];
}

/* Whether `value_count` values make a record of this kind, and with how many items. */
bool kind_fits(const tarc_kind *kind, size_t value_count, uint32_t *item_count);

/* What a value of a tarc_type refers to, or TARC_SPACE_NONE. */
static inline tarc_space type_space(uint64_t type)
{
    if (type < TARC_TYPE_STRING || type > TARC_TYPE_LOCATION_GROUP)
        return TARC_SPACE_NONE;
    return (tarc_space)(type - TARC_TYPE_STRING);
}

#endif
