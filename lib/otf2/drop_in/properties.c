/* Setting the texts of an archive that is being written. */
#include "state.h"

const char *archive_creator(const OTF2_Archive *archive)
{
    return texts_find(&archive->texts, CREATOR_PROPERTY);
}

/* As in OTF2, only the texts of rank 0 are kept. */
static OTF2_ErrorCode store_text(OTF2_Archive *archive, const char *name, const char *value)
{
    if (!archive->storage || archive->rank != 0)
        return OTF2_SUCCESS;
    tarc_status status = tarc_set_property(archive->storage, name, value);
    return status == TARC_OK ? OTF2_SUCCESS : FAIL_AS_TARC(status);
}

void store_texts(OTF2_Archive *archive)
{
    for (size_t i = 0; i < archive->texts.count; i++)
        if (archive->texts.at[i].value[0])
            store_text(archive, archive->texts.at[i].name, archive->texts.at[i].value);
}

static OTF2_ErrorCode change_text(OTF2_Archive *archive, const char *name, const char *value,
                                  bool overwrite)
{
    OTF2_ErrorCode code = texts_set(&archive->texts, name, value, overwrite);
    return code ? code : store_text(archive, name, value);
}

static OTF2_ErrorCode set_text(OTF2_Archive *archive, const char *name, const char *value,
                               bool overwrite)
{
    return value ? LOCKED(archive, change_text(archive, name, value, overwrite)) : FAIL_NULL();
}

#define TEXT_ACCESSORS(suffix, name)                                                               \
    OTF2_ErrorCode OTF2_Archive_Set##suffix(OTF2_Archive *archive, const char *value)              \
    {                                                                                              \
        return is_ours(archive) ? set_text(archive, name, value, true)                             \
                                : CALL_REAL(OTF2_Archive_Set##suffix, archive, value);             \
    }                                                                                              \
    OTF2_ErrorCode OTF2_Archive_Get##suffix(OTF2_Archive *archive, char **value)                   \
    {                                                                                              \
        return is_ours(archive) ? LOCKED(archive, texts_get(&archive->texts, name, value))         \
                                : CALL_REAL(OTF2_Archive_Get##suffix, archive, value);             \
    }

TEXT_ACCESSORS(Creator, CREATOR_PROPERTY)
TEXT_ACCESSORS(MachineName, MACHINE_NAME_PROPERTY)
TEXT_ACCESSORS(Description, DESCRIPTION_PROPERTY)

OTF2_ErrorCode OTF2_Archive_SetProperty(OTF2_Archive *archive, const char *name, const char *value,
                                        bool overwrite)
{
    FORWARD_FOREIGN(OTF2_Archive_SetProperty, archive, name, value, overwrite);
    if (!name)
        return FAIL_NULL();
    if (!is_otf2_property_name(name))
        return FAIL(
            OTF2_ERROR_PROPERTY_NAME_INVALID,
            "a property's name is two or more words of letters, digits and _, joined by ::");
    char *capitals = otf2_property_name(name);
    if (!capitals)
        return FAIL_MEMORY();
    OTF2_ErrorCode code = set_text(archive, capitals, value, overwrite);
    free(capitals);
    return code;
}

OTF2_ErrorCode OTF2_Archive_SetBoolProperty(OTF2_Archive *archive, const char *name, bool value,
                                            bool overwrite)
{
    return OTF2_Archive_SetProperty(archive, name, value ? "true" : "false", overwrite);
}

OTF2_ErrorCode OTF2_Archive_GetProperty(OTF2_Archive *archive, const char *name, char **value)
{
    FORWARD_FOREIGN(OTF2_Archive_GetProperty, archive, name, value);
    return LOCKED(archive, texts_get_property(&archive->texts, name, value));
}

OTF2_ErrorCode OTF2_Archive_GetPropertyNames(OTF2_Archive *archive, uint32_t *count, char ***names)
{
    FORWARD_FOREIGN(OTF2_Archive_GetPropertyNames, archive, count, names);
    return LOCKED(archive, texts_list_properties(&archive->texts, count, names));
}
