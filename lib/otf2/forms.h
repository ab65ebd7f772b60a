/* How tarc holds OTF2's values and texts, for conversion and the drop-in alike. */
#ifndef TARC_OTF2_FORMS_H
#define TARC_OTF2_FORMS_H

#include <otf2/otf2.h>
#include <tarc/schema.h>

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

/* The events that the record table marks so: a libotf2 before 3.2 lacks them. */
static inline bool is_recent_kind(uint32_t kind)
{
    return kind >= TARC_EVENT_MPI_PROBE && kind <= TARC_EVENT_MPI_IMRECV;
}

static inline bool is_chunk_size(uint64_t bytes)
{
    return bytes >= OTF2_CHUNK_SIZE_MIN && bytes <= OTF2_CHUNK_SIZE_MAX;
}

/* In OTF2's files these events have no length, only a number whose first byte counts its others.
 * 0xff means none. The record table has OTF2's numbers for events. */
static inline bool is_one_number(uint8_t type)
{
    switch (type) {
    case TARC_EVENT_ENTER:
    case TARC_EVENT_LEAVE:
    case TARC_EVENT_MPI_ISEND_COMPLETE:
    case TARC_EVENT_MPI_IRECV_REQUEST:
    case TARC_EVENT_MPI_REQUEST_TEST:
    case TARC_EVENT_MPI_REQUEST_CANCELLED:
    case TARC_EVENT_OMP_FORK:
    case TARC_EVENT_OMP_TASK_CREATE:
    case TARC_EVENT_OMP_TASK_SWITCH:
    case TARC_EVENT_OMP_TASK_COMPLETE:
        return true;
    default:
        return false;
    }
}

#endif
