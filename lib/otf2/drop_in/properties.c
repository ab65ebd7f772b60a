/* The texts about an archive: creator, machine name, description and OTF2's properties. */
#include "state.h"

static archive_text *find_text(const OTF2_Archive *archive, const char *name)
{
    for (size_t i = 0; i < archive->texts.count; i++)
        if (strcmp(archive->texts.at[i].name, name) == 0)
            return &archive->texts.at[i];
    return NULL;
}

const char *archive_creator(const OTF2_Archive *archive)
{
    const archive_text *creator = find_text(archive, CREATOR_PROPERTY);
    return creator ? creator->value : NULL;
}

/* As in OTF2, only the texts of rank 0 are kept. */
static OTF2_ErrorCode store_text(OTF2_Archive *archive, const archive_text *text)
{
    if (!archive->storage || archive->rank != 0)
        return OTF2_SUCCESS;
    tarc_status status = tarc_set_property(archive->storage, text->name, text->value);
    return status == TARC_OK ? OTF2_SUCCESS : FAIL_AS_TARC(status);
}

void store_texts(OTF2_Archive *archive)
{
    for (size_t i = 0; i < archive->texts.count; i++)
        if (archive->texts.at[i].value[0])
            store_text(archive, &archive->texts.at[i]);
}

void free_texts(OTF2_Archive *archive)
{
    for (size_t i = 0; i < archive->texts.count; i++) {
        free(archive->texts.at[i].name);
        free(archive->texts.at[i].value);
    }
    free(archive->texts.at);
}

static bool is_property(const archive_text *text)
{
    return text && text->value[0] && strstr(text->name, "::");
}

/* An empty value removes a property, which `overwrite` need not allow. */
static OTF2_ErrorCode change_text(OTF2_Archive *archive, const char *name, const char *value,
                                  bool overwrite)
{
    archive_text *text = find_text(archive, name);
    if (is_property(text) && value[0] && !overwrite)
        return OTF2_ERROR_PROPERTY_EXISTS;
    char *copy = strdup(value), *new_name = text ? NULL : strdup(name);
    if (copy && new_name && ARRAY_PUSH(archive->texts, (archive_text){new_name, NULL}))
        text = &archive->texts.at[archive->texts.count - 1];
    if (!copy || !text) {
        free(copy);
        free(new_name);
        return FAIL_MEMORY();
    }
    free(text->value);
    text->value = copy;
    return store_text(archive, text);
}

static OTF2_ErrorCode set_text(OTF2_Archive *archive, const char *name, const char *value,
                               bool overwrite)
{
    return value ? LOCKED(archive, change_text(archive, name, value, overwrite)) : FAIL_NULL();
}

static OTF2_ErrorCode get_text(OTF2_Archive *archive, const char *name, char **value,
                               OTF2_ErrorCode if_absent)
{
    if (!name || !value)
        return FAIL_NULL();
    OTF2_ErrorCode code = lock_archive(archive);
    if (code != OTF2_SUCCESS)
        return code;
    const archive_text *text = find_text(archive, name);
    if (if_absent == OTF2_ERROR_PROPERTY_NOT_FOUND && !is_property(text))
        text = NULL;
    *value = text ? strdup(text->value) : NULL;
    unlock_archive(archive);
    return !text ? if_absent : *value ? OTF2_SUCCESS : FAIL_MEMORY();
}

/* OTF2 answers with that odd code for a text that was never set. */
#define TEXT_ACCESSORS(suffix, name)                                                               \
    OTF2_ErrorCode OTF2_Archive_Set##suffix(OTF2_Archive *archive, const char *value)              \
    {                                                                                              \
        return is_ours(archive) ? set_text(archive, name, value, true)                             \
                                : CALL_REAL(OTF2_Archive_Set##suffix, archive, value);             \
    }                                                                                              \
    OTF2_ErrorCode OTF2_Archive_Get##suffix(OTF2_Archive *archive, char **value)                   \
    {                                                                                              \
        return is_ours(archive) ? get_text(archive, name, value, OTF2_ERROR_MEM_FAULT)             \
                                : CALL_REAL(OTF2_Archive_Get##suffix, archive, value);             \
    }

TEXT_ACCESSORS(Creator, CREATOR_PROPERTY)
TEXT_ACCESSORS(MachineName, MACHINE_NAME_PROPERTY)
TEXT_ACCESSORS(Description, DESCRIPTION_PROPERTY)

/* Two or more words, joined by "::". */
static bool is_property_name(const char *name)
{
    for (int words = 1;; words++) {
        size_t length = strspn(name, PROPERTY_LETTERS);
        if (length == 0 || strncmp(name + length, "::", 2) != 0)
            return length > 0 && words > 1 && name[length] == '\0';
        name += length + 2;
    }
}

OTF2_ErrorCode OTF2_Archive_SetProperty(OTF2_Archive *archive, const char *name, const char *value,
                                        bool overwrite)
{
    FORWARD_FOREIGN(OTF2_Archive_SetProperty, archive, name, value, overwrite);
    if (!name)
        return FAIL_NULL();
    if (!is_property_name(name))
        return FAIL(
            OTF2_ERROR_PROPERTY_NAME_INVALID,
            "a property's name is two or more words of letters, digits and _, joined by ::");
    char *capitals = strdup(name);
    if (!capitals)
        return FAIL_MEMORY();
    for (char *letter = capitals; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z') /* toupper() would depend on the locale */
            *letter = (char)(*letter - 'a' + 'A');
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
    return get_text(archive, name, value, OTF2_ERROR_PROPERTY_NOT_FOUND);
}

/* The pointers and the names are one allocation, which the program frees. */
static OTF2_ErrorCode list_properties(const OTF2_Archive *archive, uint32_t *count, char ***names)
{
    size_t bytes = 0;
    *count = 0;
    *names = NULL;
    for (size_t i = 0; i < archive->texts.count; i++)
        bytes += sizeof(char *) + strlen(archive->texts.at[i].name) + 1;
    for (size_t i = 0; i < archive->texts.count; i++) {
        if (!is_property(&archive->texts.at[i]))
            continue;
        if (!*names && !(*names = malloc(bytes)))
            return FAIL_MEMORY();
        size_t size = strlen(archive->texts.at[i].name) + 1;
        bytes -= size;
        (*names)[(*count)++] = memcpy((char *)*names + bytes, archive->texts.at[i].name, size);
    }
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_Archive_GetPropertyNames(OTF2_Archive *archive, uint32_t *count, char ***names)
{
    FORWARD_FOREIGN(OTF2_Archive_GetPropertyNames, archive, count, names);
    return count && names ? LOCKED(archive, list_properties(archive, count, names)) : FAIL_NULL();
}
