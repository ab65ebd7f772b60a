/* Opening and closing a reader, its settings, and what it tells of the archive. */
#include "otf2/drop_in/anchor.h"
#include "otf2/drop_in/newer.h"
#include "otf2/normalise/properties.h"
#include "state.h"

#include <strings.h>

static OTF2_ErrorCode take_property(archive_texts *texts, const tarc_property *property)
{
    if (!property->value[0])
        return OTF2_SUCCESS;
    if (is_anchor_text(property->name))
        return texts_set(texts, property->name, property->value, true);
    char *name = otf2_property_name(property->name);
    OTF2_ErrorCode code = name ? texts_set(texts, name, property->value, true) : FAIL_MEMORY();
    free(name);
    return code;
}

static OTF2_ErrorCode take_texts(archive_texts *texts, const tarc_reader *archive)
{
    const char *creator = tarc_reader_summary(archive)->creator;
    OTF2_ErrorCode code = texts_set(texts, CREATOR_PROPERTY, creator ? creator : "", true);
    code = code ? code : texts_set(texts, MACHINE_NAME_PROPERTY, "", true);
    code = code ? code : texts_set(texts, DESCRIPTION_PROPERTY, "", true);
    const tarc_property *property;
    for (size_t i = 0; !code && (property = tarc_reader_property(archive, i)); i++)
        code = take_property(texts, property);
    return code;
}

static OTF2_ErrorCode prepare(OTF2_Reader *reader, tarc_reader *archive, const char *path)
{
    const record_reader records = {.tag = HANDLE_TAG, .owner = reader};
    *reader = (OTF2_Reader){.tag = HANDLE_TAG,
                            .definitions = {records},
                            .events = {.tag = HANDLE_TAG, .owner = reader},
                            .markers = {records}};
    view *source = &reader->source;
    tarc_status status = view_open(source, archive, path);
    if (status != TARC_OK)
        return FAIL_AS_TARC(status);
    if (!(reader->locations = calloc(source->locations.count + 1, sizeof *reader->locations)))
        return FAIL_MEMORY();
    for (size_t i = 0; i < source->locations.count; i++) {
        location_readers *readers = &reader->locations[i];
        readers->definitions = (OTF2_DefReader){records, &source->locations.at[i], false};
        readers->events = (OTF2_EvtReader){
            .tag = HANDLE_TAG, .owner = reader, .definitions = &readers->definitions};
    }
    view_warn(source);
    return take_texts(&reader->texts, archive);
}

static void free_reader(OTF2_Reader *reader)
{
    close_global_event_reader(&reader->events);
    close_record_reader(&reader->definitions.records);
    close_record_reader(&reader->markers.records);
    size_t count = reader->locations ? reader->source.locations.count : 0;
    for (size_t i = 0; i < count; i++) {
        close_record_reader(&reader->locations[i].definitions.records);
        close_event_reader(&reader->locations[i].events);
    }
    if (reader->locations) /* no tag may stay in memory that libotf2 gets next */
        explicit_bzero(reader->locations, count * sizeof *reader->locations);
    free(reader->locations);
    texts_free(&reader->texts);
    view_close(&reader->source);
    explicit_bzero(reader, sizeof *reader);
    free(reader);
}

static OTF2_Reader *open_reader(tarc_reader *archive, const char *path)
{
    OTF2_Reader *reader = malloc(sizeof *reader);
    if (!reader) {
        tarc_reader_close(archive);
        FAIL_MEMORY();
    } else if (prepare(reader, archive, path) != OTF2_SUCCESS) {
        free_reader(reader);
        reader = NULL;
    }
    return reader;
}

OTF2_Reader *OTF2_Reader_Open(const char *anchor)
{
    file_path path;
    tarc_reader *archive;
    tarc_status status = anchor ? anchor_open(anchor, &path, &archive) : TARC_ERROR_NOT_FOUND;
    if (status == TARC_OK && newer_function()) {
        tarc_reader_close(archive);
        FAIL(OTF2_ERROR_INVALID_CALL, NEWER_THAN_TARC "; 'tarc convert' gives it %s as OTF2",
             newer_function(), path.text);
        return NULL;
    }
    if (status == TARC_OK)
        return open_reader(archive, path.text);
    if (status != TARC_ERROR_NOT_FOUND) {
        FAIL_AS_TARC(status);
        return NULL;
    }
    load_real();
    __auto_type open_real = REAL(OTF2_Reader_Open, CALLER);
    if (open_real)
        return open_real(anchor);
    FAIL(OTF2_ERROR_FILE_CAN_NOT_OPEN, "%s names no tarc archive, and there is no libotf2 to try",
         anchor ? anchor : "a null pointer");
    return NULL;
}

OTF2_ErrorCode OTF2_Reader_Close(OTF2_Reader *reader)
{
    if (!is_ours(reader))
        return reader ? CALL_REAL(OTF2_Reader_Close, reader) : OTF2_SUCCESS;
    if (reader->collectives && reader->collectives->otf2_release)
        reader->collectives->otf2_release(reader->collective_data, reader->global_context,
                                          reader->local_context);
    if (reader->locking && reader->locking->otf2_release)
        reader->locking->otf2_release(reader->locking_data);
    free_reader(reader);
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_Reader_SetHint(OTF2_Reader *reader, OTF2_Hint hint, void *value)
{
    FORWARD_FOREIGN(OTF2_Reader_SetHint, reader, hint, value);
    if (!value)
        return FAIL_NULL();
    if (hint != OTF2_HINT_GLOBAL_READER)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "there is no hint %u", hint);
    if (reader->has_hint)
        return FAIL(OTF2_ERROR_HINT_LOCKED, "the hint is set already");
    reader->has_hint = true;
    return *(const OTF2_Boolean *)value <= OTF2_TRUE
               ? OTF2_SUCCESS
               : FAIL(OTF2_ERROR_HINT_INVALID_VALUE, "the hint is true or false");
}

static OTF2_ErrorCode claim_collectives(OTF2_Reader *reader)
{
    if (reader->has_collectives)
        return FAIL(OTF2_ERROR_INVALID_CALL, "the collective callbacks are set already");
    reader->has_collectives = true;
    return OTF2_SUCCESS;
}

/* Each process reads on its own, so only get_rank and release are ever called. */
OTF2_ErrorCode OTF2_Reader_SetCollectiveCallbacks(OTF2_Reader *reader,
                                                  const OTF2_CollectiveCallbacks *callbacks,
                                                  void *data, OTF2_CollectiveContext *global,
                                                  OTF2_CollectiveContext *local)
{
    FORWARD_FOREIGN(OTF2_Reader_SetCollectiveCallbacks, reader, callbacks, data, global, local);
    OTF2_ErrorCode code = callbacks ? claim_collectives(reader) : FAIL_NULL();
    if (code != OTF2_SUCCESS)
        return code;
    reader->collectives = callbacks;
    reader->collective_data = data;
    reader->global_context = global;
    reader->local_context = local;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_Reader_SetSerialCollectiveCallbacks(OTF2_Reader *reader)
{
    FORWARD_FOREIGN(OTF2_Reader_SetSerialCollectiveCallbacks, reader);
    return claim_collectives(reader);
}

OTF2_ErrorCode OTF2_Reader_SetLockingCallbacks(OTF2_Reader *reader,
                                               const OTF2_LockingCallbacks *callbacks, void *data)
{
    FORWARD_FOREIGN(OTF2_Reader_SetLockingCallbacks, reader, callbacks, data);
    if (!callbacks)
        return FAIL_NULL();
    if (reader->locking)
        return FAIL(OTF2_ERROR_INVALID_CALL, "the locking callbacks are set already");
    reader->locking = callbacks;
    reader->locking_data = data;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_Reader_IsPrimary(OTF2_Reader *reader, bool *result)
{
    FORWARD_FOREIGN(OTF2_Reader_IsPrimary, reader, result);
    if (!reader->has_collectives)
        return FAIL(OTF2_ERROR_INVALID_CALL, "the collective callbacks are not set yet");
    const OTF2_CollectiveCallbacks *ask = reader->collectives;
    uint32_t rank = 0;
    if (ask && ask->otf2_get_rank &&
        ask->otf2_get_rank(reader->collective_data, reader->global_context, &rank) !=
            OTF2_CALLBACK_SUCCESS)
        return FAIL(OTF2_ERROR_COLLECTIVE_CALLBACK, "the callback for the rank failed");
    return GIVE(result, rank == 0);
}

OTF2_ErrorCode OTF2_Reader_IsMaster(OTF2_Reader *reader, bool *result)
{
    return OTF2_Reader_IsPrimary(reader, result);
}

OTF2_ErrorCode OTF2_Reader_GetVersion(OTF2_Reader *reader, uint8_t *major, uint8_t *minor,
                                      uint8_t *bugfix)
{
    FORWARD_FOREIGN(OTF2_Reader_GetVersion, reader, major, minor, bugfix);
    return give_version(major, minor, bugfix);
}

/* A filter passes these on to its writer, which must have room for any definition. */
OTF2_ErrorCode OTF2_Reader_GetChunkSize(OTF2_Reader *reader, uint64_t *events,
                                        uint64_t *definitions)
{
    FORWARD_FOREIGN(OTF2_Reader_GetChunkSize, reader, events, definitions);
    OTF2_ErrorCode code = GIVE(events, (uint64_t)OTF2_CHUNK_SIZE_EVENTS_DEFAULT);
    return code ? code : GIVE(definitions, (uint64_t)OTF2_CHUNK_SIZE_MAX);
}

#define GETTER(name, pointer_type, value)                                                          \
    OTF2_ErrorCode name(OTF2_Reader *reader, pointer_type result)                                  \
    {                                                                                              \
        return is_ours(reader) ? GIVE(result, value) : CALL_REAL(name, reader, result);            \
    }

static uint64_t trace_id(const tarc_reader *archive)
{
    const char *uuid = tarc_reader_summary(archive)->uuid;
    return tarc_key_derive((tarc_key){0}, uuid, strlen(uuid)).low;
}

GETTER(OTF2_Reader_GetFileSubstrate, OTF2_FileSubstrate *, OTF2_SUBSTRATE_POSIX)
GETTER(OTF2_Reader_GetCompression, OTF2_Compression *, OTF2_COMPRESSION_NONE)
GETTER(OTF2_Reader_GetNumberOfLocations, uint64_t *, reader->source.defined_locations)
GETTER(OTF2_Reader_GetNumberOfGlobalDefinitions, uint64_t *, reader->source.definitions.count)
GETTER(OTF2_Reader_GetNumberOfSnapshots, uint32_t *, 0)
GETTER(OTF2_Reader_GetNumberOfThumbnails, uint32_t *, 0)
GETTER(OTF2_Reader_GetTraceId, uint64_t *, trace_id(reader->source.archive))

#define TEXT_GETTER(name, text)                                                                    \
    OTF2_ErrorCode name(OTF2_Reader *reader, char **value)                                         \
    {                                                                                              \
        FORWARD_FOREIGN(name, reader, value);                                                      \
        return texts_get(&reader->texts, text, value);                                             \
    }

TEXT_GETTER(OTF2_Reader_GetCreator, CREATOR_PROPERTY)
TEXT_GETTER(OTF2_Reader_GetMachineName, MACHINE_NAME_PROPERTY)
TEXT_GETTER(OTF2_Reader_GetDescription, DESCRIPTION_PROPERTY)

OTF2_ErrorCode OTF2_Reader_GetPropertyNames(OTF2_Reader *reader, uint32_t *count, char ***names)
{
    FORWARD_FOREIGN(OTF2_Reader_GetPropertyNames, reader, count, names);
    return texts_list_properties(&reader->texts, count, names);
}

OTF2_ErrorCode OTF2_Reader_GetProperty(OTF2_Reader *reader, const char *name, char **value)
{
    FORWARD_FOREIGN(OTF2_Reader_GetProperty, reader, name, value);
    return texts_get_property(&reader->texts, name, value);
}

OTF2_ErrorCode OTF2_Reader_GetBoolProperty(OTF2_Reader *reader, const char *name, bool *value)
{
    FORWARD_FOREIGN(OTF2_Reader_GetBoolProperty, reader, name, value);
    char *text;
    OTF2_ErrorCode code = texts_get_property(&reader->texts, name, &text);
    if (code != OTF2_SUCCESS)
        return code;
    bool is_true = strcasecmp(text, "true") == 0, is_false = strcasecmp(text, "false") == 0;
    free(text);
    return is_true || is_false
               ? GIVE(value, is_true)
               : FAIL(OTF2_ERROR_PROPERTY_VALUE_INVALID, "%s is neither true nor false", name);
}
