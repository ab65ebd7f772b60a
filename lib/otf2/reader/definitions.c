/* Readers of global definitions, of local ones, and of markers. */
#include "deliverers.h"
#include "otf2/drop_in/id_map.h"
#include "otf2/markers.h"
#include "state.h"

static OTF2_ErrorCode set_callbacks(record_reader *reader, const void *callbacks, void *data)
{
    if (!reader->callbacks && !(reader->callbacks = calloc(1, sizeof *reader->callbacks)))
        return FAIL_MEMORY();
    return callbacks_copy(reader->callbacks, callbacks, data);
}

void close_record_reader(record_reader *reader)
{
    free(reader->callbacks);
    *reader = (record_reader){.tag = HANDLE_TAG, .owner = reader->owner};
}

static OTF2_ErrorCode deliver_mapping_table(any_callback callback, const tarc_definition *table,
                                            void *data)
{
    OTF2_IdMap *map = map_of_table(table);
    if (!map)
        return OTF2_ERROR_INVALID_DATA;
    OTF2_CallbackCode code = ((OTF2_DefReaderCallback_MappingTable)callback)(
        data, (OTF2_MappingType)table->fields[0], map);
    OTF2_IdMap_Free(map);
    return after_callback(code);
}

static OTF2_ErrorCode deliver_marker_kind(any_callback callback, const tarc_definition *record,
                                          void *data)
{
    const __auto_type kind = tarc_as_marker_kind(record);
    char *group = marker_group(record);
    if (!group)
        return FAIL_MEMORY();
    OTF2_CallbackCode code = ((OTF2_MarkerReaderCallback_DefMarker)callback)(
        data, kind.marker, group, record->text + strlen(group), (OTF2_MarkerSeverity)kind.severity);
    free(group);
    return after_callback(code);
}

static OTF2_ErrorCode deliver_marker(any_callback callback, const tarc_definition *record,
                                     void *data)
{
    const __auto_type marker = tarc_as_marker(record);
    return after_callback(((OTF2_MarkerReaderCallback_Marker)callback)(
        data, marker.start, marker.duration, marker.marker, (OTF2_MarkerScope)marker.scope,
        marker_scope_id(record), record->text));
}

static definition_deliverer *deliverer_of(uint32_t kind)
{
    switch (kind) {
    case TARC_DEFINITION_MAPPING_TABLE:
        return deliver_mapping_table;
    case TARC_DEFINITION_MARKER_KIND:
        return deliver_marker_kind;
    case TARC_DEFINITION_MARKER:
        return deliver_marker;
    default:
        return definition_deliverers[kind];
    }
}

static OTF2_ErrorCode deliver_definition(const callback_table *callbacks,
                                         const tarc_definition *definition)
{
    any_callback callback = callbacks->at[SLOT_OF(definition->kind)];
    return callback ? deliverer_of(definition->kind)(callback, definition, callbacks->data)
                    : OTF2_SUCCESS;
}

/* Gives the next record and moves past it, or gives NULL. */
typedef const tarc_definition *record_source(record_reader *reader);

static OTF2_ErrorCode read_records(record_reader *reader, record_source *next, uint64_t most,
                                   uint64_t *count)
{
    OTF2_ErrorCode code = GIVE(count, 0);
    for (const tarc_definition *record; !code && *count < most && (record = next(reader)); ++*count)
        if (reader->callbacks)
            code = deliver_definition(reader->callbacks, record);
    view *source = &reader->owner->source;
    tarc_status status = tarc_reader_status(source->archive);
    if (status != TARC_OK)
        return FAIL_AS_TARC(status);
    OTF2_ErrorCode damage = view_check(source, reader, &reader->problems_seen);
    return damage ? damage : code;
}

static const tarc_definition *next_in(const definition_refs *list, record_reader *reader)
{
    return reader->next < list->count ? list->at[reader->next++] : NULL;
}

static const tarc_definition *next_global(record_reader *reader)
{
    return next_in(&reader->owner->source.definitions, reader);
}

static const tarc_definition *next_marker(record_reader *reader)
{
    return next_in(&reader->owner->source.markers, reader);
}

/* A unified view has applied the tables and offsets, and the others would have stale ids. */
static const tarc_definition *next_local(record_reader *reader)
{
    OTF2_DefReader *whole = (OTF2_DefReader *)reader;
    const view *source = &reader->owner->source;
    const tarc_location_info *stored = source->unified ? NULL : whole->location->stored;
    whole->has_read = true;
    for (const tarc_definition *definition;
         stored &&
         (definition = tarc_reader_local_definition(source->archive, stored, reader->next));) {
        reader->next++;
        if (is_otf2_kind(definition->kind))
            return definition;
    }
    return NULL;
}

#define RECORD_READER(kind, read, next)                                                            \
    OTF2_ErrorCode OTF2_##kind##_SetCallbacks(OTF2_##kind *reader,                                 \
                                              const OTF2_##kind##Callbacks *callbacks, void *data) \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_##kind##_SetCallbacks, reader, FOR_REAL(callbacks), data);            \
        return set_callbacks(&reader->records, callbacks, data);                                   \
    }                                                                                              \
    OTF2_ErrorCode OTF2_##kind##_##read(OTF2_##kind *reader, uint64_t most, uint64_t *count)       \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_##kind##_##read, reader, most, count);                                \
        return read_records(&reader->records, next, most, count);                                  \
    }

RECORD_READER(GlobalDefReader, ReadDefinitions, next_global)
RECORD_READER(DefReader, ReadDefinitions, next_local)
RECORD_READER(MarkerReader, ReadMarkers, next_marker)

OTF2_GlobalDefReader *OTF2_Reader_GetGlobalDefReader(OTF2_Reader *reader)
{
    return is_ours(reader) ? &reader->definitions
                           : CALL_REAL_OR(NULL, OTF2_Reader_GetGlobalDefReader, reader);
}

OTF2_MarkerReader *OTF2_Reader_GetMarkerReader(OTF2_Reader *reader)
{
    return is_ours(reader) ? &reader->markers
                           : CALL_REAL_OR(NULL, OTF2_Reader_GetMarkerReader, reader);
}

OTF2_DefReader *OTF2_Reader_GetDefReader(OTF2_Reader *reader, OTF2_LocationRef location)
{
    if (!is_ours(reader))
        return CALL_REAL_OR(NULL, OTF2_Reader_GetDefReader, reader, location);
    location_readers *readers = readers_of(reader, location);
    return readers ? &readers->definitions : NULL;
}

OTF2_ErrorCode OTF2_DefReader_GetLocationID(const OTF2_DefReader *reader,
                                            OTF2_LocationRef *location)
{
    FORWARD_FOREIGN(OTF2_DefReader_GetLocationID, reader, location);
    return GIVE(location, reader->location->id);
}
