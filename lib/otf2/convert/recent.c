#include "otf2/convert/recent.h"

#include <string.h>

/* A record is a type, a length and numbers. A number is a count of bytes and those bytes. */
enum { HEAD_BYTES = 2, ALL_ONES = 0xff, MOST_BYTES = MOST_RECENT_FIELDS * (1 + sizeof(uint64_t)) };

static uint64_t all_ones(const tarc_field *field)
{
    return field->type == TARC_FIELD_U64 ? UINT64_MAX : UINT32_MAX;
}

uint32_t recent_read(otf2_walk *walk, uint64_t position, uint64_t fields[MOST_RECENT_FIELDS])
{
    const uint8_t *record = NULL;
    while (walk->extent.records < position)
        if (!(record = otf2_walk_next(walk)))
            return 0;
    if (!record || !is_recent_kind(record[0]) || record[1] == ALL_ONES)
        return 0;
    const tarc_kind *kind = tarc_kind_of(record[0]);
    const uint8_t *at = record + HEAD_BYTES, *end = at + record[1];
    bool big_endian = otf2_chunk_is_big_endian(&walk->chunk);
    for (size_t i = 0; i < kind->field_count; i++) {
        if (at == end)
            return 0;
        size_t size = *at++;
        fields[i] = size == ALL_ONES ? all_ones(&kind->fields[i]) : 0;
        size = size == ALL_ONES ? 0 : size;
        if (size > sizeof *fields || size > (size_t)(end - at))
            return 0;
        for (size_t byte = 0; byte < size; byte++)
            fields[i] |= (uint64_t)*at++ << 8 * (big_endian ? size - 1 - byte : byte);
    }
    return kind->number;
}

static size_t encode(const tarc_event *event, uint8_t bytes[MOST_BYTES])
{
    const tarc_kind *kind = tarc_kind_of(event->kind);
    size_t size = 0;
    for (size_t i = 0; i < kind->field_count; i++) {
        uint64_t rest = event->fields[i] & all_ones(&kind->fields[i]);
        uint8_t *count = &bytes[size++];
        *count = rest == all_ones(&kind->fields[i]) ? ALL_ONES : 0;
        for (; *count != ALL_ONES && rest != 0; rest >>= 8, ++*count)
            bytes[size++] = (uint8_t)rest;
    }
    return size;
}

OTF2_ErrorCode recent_write(OTF2_EvtWriter *writer, OTF2_AttributeList *list, open_chunk *open,
                            const tarc_event *event)
{
    static const OTF2_StringRef zeros[MOST_BYTES];
    uint8_t bytes[MOST_BYTES];
    size_t size = encode(event, bytes);
    /* Its name, its count and each argument take one byte if they are 0, and else two. */
    OTF2_ErrorCode code = OTF2_EvtWriter_ProgramBegin(writer, list, event->time, size == 3,
                                                      size > 3 ? (uint32_t)size - 3 : 0, zeros);
    if (code != OTF2_SUCCESS)
        return code;
    uint8_t *record = otf2_chunk_next(&open->chunk, true);
    for (; record && open->events_ahead > 0; open->events_ahead--)
        record = otf2_chunk_next(&open->chunk, true);
    if (!record || record[0] != TARC_EVENT_PROGRAM_BEGIN || record[1] != size)
        return OTF2_ERROR_INVALID_RECORD;
    record[0] = (uint8_t)event->kind;
    memcpy(record + HEAD_BYTES, bytes, size);
    return OTF2_SUCCESS;
}
