#include "estimator.h"

#include "attributes.h"

/* OTF2 stores most numbers as a byte that counts the others, without leading zeros. */
enum { MOST_U32_BYTES = 5, MOST_U64_BYTES = 9, MAPPED_SPACES = TARC_SPACE_LOCATION_GROUP + 1 };

struct OTF2_EventSizeEstimator {
    uint64_t tag;
    uint64_t counts[MAPPED_SPACES];
    uint8_t id_bytes[MAPPED_SPACES];
};

static size_t number_bytes(uint32_t number)
{
    return number == 0 ? 1 : MOST_U32_BYTES - (size_t)__builtin_clz(number) / 8;
}

/* Of a record's type and length, which depend on the most that can follow. */
static size_t head_bytes(size_t most)
{
    return most < UINT8_MAX ? 2 : 2 + sizeof(uint64_t);
}

static size_t most_id_bytes(tarc_space space)
{
    uint64_t widest = tarc_space_undefined(space);
    return widest == UINT8_MAX ? 1 : widest == UINT32_MAX ? MOST_U32_BYTES : MOST_U64_BYTES;
}

OTF2_EventSizeEstimator *OTF2_EventSizeEstimator_New(void)
{
    __auto_type create_real = REAL(OTF2_EventSizeEstimator_New, CALLER);
    if (create_real)
        return create_real();
    OTF2_EventSizeEstimator *estimator = calloc(1, sizeof *estimator);
    if (!estimator) {
        FAIL_MEMORY();
        return NULL;
    }
    estimator->tag = HANDLE_TAG;
    for (int space = 0; space < MAPPED_SPACES; space++)
        estimator->id_bytes[space] = (uint8_t)most_id_bytes((tarc_space)space);
    return estimator;
}

OTF2_ErrorCode OTF2_EventSizeEstimator_Delete(OTF2_EventSizeEstimator *estimator)
{
    if (!is_ours(estimator))
        return estimator ? CALL_REAL(OTF2_EventSizeEstimator_Delete, estimator) : OTF2_SUCCESS;
    free_handle(estimator);
    return OTF2_SUCCESS;
}

/* Only the ids of locations need not count up from 0. */
OTF2_ErrorCode estimator_set_count(OTF2_EventSizeEstimator *estimator, tarc_space space,
                                   uint64_t count)
{
    estimator->counts[space] = count;
    estimator->id_bytes[space] = count == 0                     ? 1
                                 : space == TARC_SPACE_LOCATION ? MOST_U64_BYTES
                                                                : number_bytes((uint32_t)count - 1);
    return OTF2_SUCCESS;
}

static size_t most_field_bytes(const tarc_field *field)
{
    switch (field->type) {
    case TARC_FIELD_ENUM:
        return 1;
    case TARC_FIELD_U32:
    case TARC_FIELD_FLAGS:
        return MOST_U32_BYTES;
    case TARC_FIELD_TIME:
    case TARC_FIELD_F64:
        return sizeof(uint64_t);
    case TARC_FIELD_REFERENCE:
        return most_id_bytes(field->space);
    default:
        return MOST_U64_BYTES;
    }
}

size_t estimate_event(const OTF2_EventSizeEstimator *estimator, uint32_t number, size_t item_count)
{
    const tarc_kind *kind = tarc_kind_of(number);
    size_t most = kind->item_width == 0 ? 0 : kind->max_items == UINT8_MAX ? 1 : MOST_U32_BYTES;
    size_t saved = 0;
    for (size_t i = 0; i < kind->field_count + kind->item_width; i++) {
        const tarc_field *field = &kind->fields[i];
        most += most_field_bytes(field) * (i < kind->field_count ? 1 : item_count);
        if (estimator && i < kind->field_count && (int)field->space < MAPPED_SPACES)
            saved += most_field_bytes(field) - estimator->id_bytes[field->space];
    }
    return (is_one_number((uint8_t)number) ? 1 : head_bytes(most)) + most - saved;
}

size_t OTF2_EventSizeEstimator_GetSizeOfTimestamp(OTF2_EventSizeEstimator *estimator)
{
    return is_ours(estimator)
               ? 1 + sizeof(OTF2_TimeStamp)
               : CALL_REAL_OR(0, OTF2_EventSizeEstimator_GetSizeOfTimestamp, estimator);
}

static size_t value_bytes(const OTF2_EventSizeEstimator *estimator, OTF2_Type type)
{
    static const uint8_t plain[OTF2_TYPE_STRING] = {
        [OTF2_TYPE_NONE] = MOST_U64_BYTES,
        [OTF2_TYPE_UINT8] = 1,
        [OTF2_TYPE_INT8] = 1,
        [OTF2_TYPE_UINT16] = 2,
        [OTF2_TYPE_INT16] = 2,
        [OTF2_TYPE_UINT32] = MOST_U32_BYTES,
        [OTF2_TYPE_INT32] = MOST_U32_BYTES,
        [OTF2_TYPE_UINT64] = MOST_U64_BYTES,
        [OTF2_TYPE_INT64] = MOST_U64_BYTES,
        [OTF2_TYPE_FLOAT] = sizeof(float),
        [OTF2_TYPE_DOUBLE] = sizeof(double),
    };
    if (type < OTF2_TYPE_STRING)
        return plain[type];
    int space = type - OTF2_TYPE_STRING;
    return space < MAPPED_SPACES ? estimator->id_bytes[space] : MOST_U64_BYTES;
}

static size_t estimate_list(const OTF2_EventSizeEstimator *estimator,
                            const OTF2_AttributeList *list)
{
    uint32_t count = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0;
    size_t most = MOST_U32_BYTES + (size_t)count * (MOST_U32_BYTES + 1 + MOST_U64_BYTES);
    size_t size = count > 0 ? head_bytes(most) + number_bytes(count) : 0;
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeRef id;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value);
        size += estimator->id_bytes[TARC_SPACE_ATTRIBUTE] + 1 + value_bytes(estimator, type);
    }
    return size;
}

size_t OTF2_EventSizeEstimator_GetSizeOfAttributeList(const OTF2_EventSizeEstimator *estimator,
                                                      const OTF2_AttributeList *list)
{
    if (is_ours(estimator))
        return estimate_list(estimator, list);
    OTF2_AttributeList *lent = lend_attributes(list, CALLER);
    size_t size = CALL_REAL_OR(0, OTF2_EventSizeEstimator_GetSizeOfAttributeList, estimator, lent);
    end_loan(list, lent, CALLER);
    return size;
}

/* Room for the largest Group; 0 if no chunk has that. */
size_t OTF2_EventSizeEstimator_GetDefChunkSize(OTF2_EventSizeEstimator *estimator)
{
    if (!is_ours(estimator))
        return CALL_REAL_OR(0, OTF2_EventSizeEstimator_GetDefChunkSize, estimator);
    enum { CHUNK_MARKS_BYTES = 3, GROUP_FIELDS_BYTES = 4 * MOST_U32_BYTES + 3 };
    static const tarc_space members[] = {TARC_SPACE_LOCATION, TARC_SPACE_REGION, TARC_SPACE_METRIC};
    uint64_t most = 0;
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        uint64_t bytes = estimator->counts[members[i]] * estimator->id_bytes[members[i]];
        most = bytes > most ? bytes : most;
    }
    most += GROUP_FIELDS_BYTES;
    uint64_t chunks = (CHUNK_MARKS_BYTES + head_bytes(most) + most) / OTF2_CHUNK_SIZE_MIN + 1;
    return is_chunk_size(chunks * OTF2_CHUNK_SIZE_MIN) ? chunks * OTF2_CHUNK_SIZE_MIN : 0;
}
