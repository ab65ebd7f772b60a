/* How tarc holds OTF2's values and texts, for conversion and the drop-in alike. */
#ifndef TARC_OTF2_FORMS_H
#define TARC_OTF2_FORMS_H

#include <otf2/otf2.h>
#include <tarc/schema.h>

/* The properties that hold texts of an OTF2 anchor. OTF2's own names have "::". The creator is one
 * only where it came after the archive was opened. */
#define CREATOR_PROPERTY "creator"
#define MACHINE_NAME_PROPERTY "machine_name"
#define DESCRIPTION_PROPERTY "description"

/* OTF2 names a property by words of these, joined by "::". */
#define PROPERTY_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Only the member that the type names is set; the union's other bytes are garbage. */
static inline uint64_t otf2_value_bits(OTF2_Type type, OTF2_AttributeValue value)
{
    switch (type) {
    case OTF2_TYPE_UINT8:
        return value.uint8;
    case OTF2_TYPE_UINT16:
        return value.uint16;
    case OTF2_TYPE_INT8:
        return (uint64_t)(int64_t)value.int8;
    case OTF2_TYPE_INT16:
        return (uint64_t)(int64_t)value.int16;
    case OTF2_TYPE_INT32:
        return (uint64_t)(int64_t)value.int32;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
    case OTF2_TYPE_DOUBLE:
    case OTF2_TYPE_LOCATION:
    case OTF2_TYPE_NONE:
        return value.uint64;
    default:
        return type <= TARC_TYPE_LOCATION_GROUP ? value.uint32 : value.uint64;
    }
}

/* On a little-endian machine each narrower member of the union is the low part of the bits. */
static inline OTF2_AttributeValue otf2_value(uint64_t bits)
{
    return (OTF2_AttributeValue){.uint64 = bits};
}

static inline bool is_chunk_size(uint64_t bytes)
{
    return bytes >= OTF2_CHUNK_SIZE_MIN && bytes <= OTF2_CHUNK_SIZE_MAX;
}

#endif
