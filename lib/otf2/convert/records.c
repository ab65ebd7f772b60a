#include "otf2/convert/records.h"

#include "otf2/convert/errors.h"
#include "otf2/markers.h"

#include <stdlib.h>
#include <string.h>

OTF2_CallbackCode sink_lacks_memory(otf2_sink *sink)
{
    sink->status = fail_memory();
    return OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode carry_on(const otf2_sink *sink)
{
    return sink->status == TARC_OK ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static bool too_many_items(uint32_t kind, uint32_t item_count)
{
    return item_count > 0 && item_count > tarc_kind_of(kind)->max_items;
}

OTF2_CallbackCode sink_event(otf2_sink *sink, tarc_event *event, const OTF2_AttributeList *list)
{
    uint32_t count = list ? OTF2_AttributeList_GetNumberOfElements(list) : 0;
    if (count > TARC_MAX_ATTRIBUTES || too_many_items(event->kind, event->item_count)) {
        sink->oversized++;
        return OTF2_CALLBACK_SUCCESS;
    }
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeRef id = OTF2_UNDEFINED_ATTRIBUTE;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue value = {.uint64 = 0};
        OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value);
        sink->attributes[i] = (tarc_attribute){id, type, otf2_value_bits(type, value)};
    }
    event->attributes = sink->attributes;
    event->attribute_count = count;
    sink->status = sink->take_event(sink->context, event);
    return carry_on(sink);
}

OTF2_CallbackCode sink_definition(otf2_sink *sink, const tarc_definition *definition)
{
    if (too_many_items(definition->kind, definition->item_count) ||
        (definition->text && strlen(definition->text) > TARC_MAX_TEXT_BYTES))
        sink->oversized++;
    else
        sink->status = sink->take_definition(sink->context, definition);
    return carry_on(sink);
}

static void append_pair(uint64_t local_id, uint64_t global_id, void *end)
{
    uint64_t **next = end;
    *(*next)++ = local_id;
    *(*next)++ = global_id;
}

OTF2_CallbackCode on_mapping_table(void *sink, OTF2_MappingType type, const OTF2_IdMap *map)
{
    uint64_t size = 0;
    OTF2_IdMapMode mode = OTF2_ID_MAP_SPARSE;
    OTF2_IdMap_GetSize(map, &size);
    OTF2_IdMap_GetMode(map, &mode);
    uint64_t *items = calloc(size + 1, 2 * sizeof *items);
    if (!items)
        return sink_lacks_memory(sink);
    uint64_t *end = items;
    OTF2_IdMap_Traverse(map, append_pair, (void *)&end);
    const uint64_t fields[] = {type, mode};
    const tarc_definition table = {TARC_DEFINITION_MAPPING_TABLE, (uint32_t)((end - items) / 2),
                                   fields, items, NULL};
    OTF2_CallbackCode code = sink_definition(sink, &table);
    free(items);
    return code;
}

OTF2_CallbackCode on_unknown(void *sink)
{
    ((otf2_sink *)sink)->unknown++;
    return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode on_unknown_event(OTF2_LocationRef location, OTF2_TimeStamp time,
                                   uint64_t position, void *sink, OTF2_AttributeList *list)
{
    otf2_walk *file = ((otf2_sink *)sink)->file;
    uint64_t fields[MOST_RECENT_FIELDS];
    uint32_t kind = file ? recent_read(file, position, fields) : 0;
    if (kind != 0)
        return sink_event(sink, &(tarc_event){time, location, kind, .fields = fields}, list);
    if (!file || file->extent.error_number == 0)
        return on_unknown(sink);
    ((otf2_sink *)sink)->status = fail_with_errno(file->extent.error_number, "read", file->path);
    return OTF2_CALLBACK_INTERRUPT;
}

OTF2_ErrorCode write_mapping_table(OTF2_DefWriter *writer, const tarc_definition *record)
{
    OTF2_IdMap *map = OTF2_IdMap_Create((OTF2_IdMapMode)record->fields[1], record->item_count + 1);
    OTF2_ErrorCode code = map ? OTF2_SUCCESS : OTF2_ERROR_INVALID_ARGUMENT;
    for (size_t i = 0; i < record->item_count && code == OTF2_SUCCESS; i++)
        code = OTF2_IdMap_AddIdPair(map, record->items[2 * i], record->items[2 * i + 1]);
    if (code == OTF2_SUCCESS)
        code = OTF2_DefWriter_WriteMappingTable(writer, (OTF2_MappingType)record->fields[0], map);
    OTF2_IdMap_Free(map);
    return code;
}

static OTF2_CallbackCode on_marker_kind(void *sink, OTF2_MarkerRef self, const char *group,
                                        const char *category, OTF2_MarkerSeverity severity)
{
    marker_record record;
    if (!make_marker_kind(&record, self, group, category, severity))
        return sink_lacks_memory(sink);
    OTF2_CallbackCode code = sink_definition(sink, &record.definition);
    free(record.own_text);
    return code;
}

static OTF2_CallbackCode on_marker(void *sink, OTF2_TimeStamp time, OTF2_TimeStamp duration,
                                   OTF2_MarkerRef kind, OTF2_MarkerScope scope, uint64_t scope_id,
                                   const char *text)
{
    marker_record record;
    make_marker(&record, time, duration, kind, scope, scope_id, text);
    return sink_definition(sink, &record.definition);
}

OTF2_MarkerReaderCallbacks *otf2_marker_callbacks(void)
{
    OTF2_MarkerReaderCallbacks *all = OTF2_MarkerReaderCallbacks_New();
    if (!all)
        return NULL;
    OTF2_MarkerReaderCallbacks_SetDefMarkerCallback(all, on_marker_kind);
    OTF2_MarkerReaderCallbacks_SetMarkerCallback(all, on_marker);
    OTF2_MarkerReaderCallbacks_SetUnknownCallback(all, on_unknown);
    return all;
}

OTF2_ErrorCode otf2_write_marker(OTF2_MarkerWriter *writer, const tarc_definition *record)
{
    if (record->kind == TARC_DEFINITION_MARKER) {
        const __auto_type marker = tarc_as_marker(record);
        return OTF2_MarkerWriter_WriteMarker(writer, marker.start, marker.duration, marker.marker,
                                             (OTF2_MarkerScope)marker.scope,
                                             marker_scope_id(record), record->text);
    }
    const __auto_type kind = tarc_as_marker_kind(record);
    char *group = marker_group(record);
    if (!group)
        return OTF2_ERROR_MEM_ALLOC_FAILED;
    OTF2_ErrorCode code =
        OTF2_MarkerWriter_WriteDefMarker(writer, kind.marker, group, record->text + strlen(group),
                                         (OTF2_MarkerSeverity)kind.severity);
    free(group);
    return code;
}
