#include "definitions.h"
#include "id_map.h"

static OTF2_ErrorCode check_writer(OTF2_Archive *archive, bool open)
{
    if (!open)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT,
                    "a definition writer of %s is used after it was closed", archive->world);
    return need_storage(archive);
}

OTF2_ErrorCode declare(OTF2_Archive *archive, bool open, const tarc_definition *definition)
{
    OTF2_ErrorCode code = check_writer(archive, open);
    if (code != OTF2_SUCCESS || !archive->storage)
        return code;
    tarc_status status = tarc_declare(archive->storage, definition);
    return status == TARC_OK ? OTF2_SUCCESS : FAIL_AS_TARC(status);
}

OTF2_ErrorCode write_global_definition(OTF2_GlobalDefWriter *writer,
                                       const tarc_definition *definition)
{
    OTF2_ErrorCode code = declare(writer->archive, writer->open, definition);
    if (code != OTF2_SUCCESS)
        return code;
    writer->definitions++;
    writer->locations += definition->kind == TARC_DEFINITION_LOCATION;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode write_local_definition(OTF2_DefWriter *writer, const tarc_definition *definition)
{
    OTF2_ErrorCode code = check_writer(writer->archive, writer->open);
    if (code != OTF2_SUCCESS || !writer->archive->storage)
        return code;
    tarc_status status = tarc_declare_local(writer->archive->storage, writer->location, definition);
    return status == TARC_OK ? OTF2_SUCCESS : FAIL_AS_TARC(status);
}

static OTF2_ErrorCode write_mapping(OTF2_DefWriter *writer, OTF2_MappingType type,
                                    const OTF2_IdMap *map)
{
    const uint64_t fields[] = {type, map->mode};
    uint32_t count = map->pairs.count < UINT32_MAX ? (uint32_t)map->pairs.count : UINT32_MAX;
    const tarc_definition table = {TARC_DEFINITION_MAPPING_TABLE, count, fields,
                                   (const uint64_t *)map->pairs.at, NULL};
    return write_local_definition(writer, &table);
}

/* The writer and the map may each come from either library. */
OTF2_ErrorCode OTF2_DefWriter_WriteMappingTable(OTF2_DefWriter *writer, OTF2_MappingType type,
                                                const OTF2_IdMap *map)
{
    if (!writer || !map)
        return FAIL_NULL();
    OTF2_IdMap *copy = NULL;
    if (is_ours(writer) != is_ours(map)) {
        map = copy = is_ours(map) ? copy_map_for_real(map, CALLER) : copy_real_map(map, CALLER);
        if (!copy)
            return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "the writer or the id map is not valid");
    }
    OTF2_ErrorCode code = is_ours(writer)
                              ? write_mapping(writer, type, map)
                              : CALL_REAL(OTF2_DefWriter_WriteMappingTable, writer, type, map);
    OTF2_IdMap_Free(copy);
    return code;
}

OTF2_ErrorCode OTF2_DefWriter_GetLocationID(const OTF2_DefWriter *writer,
                                            OTF2_LocationRef *location)
{
    FORWARD_FOREIGN(OTF2_DefWriter_GetLocationID, writer, location);
    return GIVE(location, writer->location);
}

OTF2_ErrorCode OTF2_GlobalDefWriter_GetNumberOfDefinitions(OTF2_GlobalDefWriter *writer,
                                                           uint64_t *count)
{
    FORWARD_FOREIGN(OTF2_GlobalDefWriter_GetNumberOfDefinitions, writer, count);
    return GIVE(count, writer->definitions);
}

OTF2_ErrorCode OTF2_GlobalDefWriter_GetNumberOfLocations(OTF2_GlobalDefWriter *writer,
                                                         uint64_t *count)
{
    FORWARD_FOREIGN(OTF2_GlobalDefWriter_GetNumberOfLocations, writer, count);
    return GIVE(count, writer->locations);
}
