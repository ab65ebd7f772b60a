#include "texts.h"

static archive_text *find(const archive_texts *texts, const char *name)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->at[i].name, name) == 0)
            return &texts->at[i];
    return NULL;
}

const char *texts_find(const archive_texts *texts, const char *name)
{
    const archive_text *text = find(texts, name);
    return text ? text->value : NULL;
}

void texts_free(archive_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        free(texts->at[i].name);
        free(texts->at[i].value);
    }
    free(texts->at);
}

static bool is_property(const archive_text *text)
{
    return text && text->value[0] && strstr(text->name, "::");
}

OTF2_ErrorCode texts_set(archive_texts *texts, const char *name, const char *value, bool overwrite)
{
    archive_text *text = find(texts, name);
    if (is_property(text) && value[0] && !overwrite)
        return OTF2_ERROR_PROPERTY_EXISTS;
    char *copy = strdup(value), *new_name = text ? NULL : strdup(name);
    if (copy && new_name && ARRAY_PUSH(*texts, (archive_text){new_name, NULL}))
        text = &texts->at[texts->count - 1];
    if (!copy || !text) {
        free(copy);
        free(new_name);
        return FAIL_MEMORY();
    }
    free(text->value);
    text->value = copy;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode give(const archive_text *text, char **value, OTF2_ErrorCode if_absent)
{
    if (!value)
        return FAIL_NULL();
    *value = text ? strdup(text->value) : NULL;
    return !text ? if_absent : *value ? OTF2_SUCCESS : FAIL_MEMORY();
}

/* OTF2 answers with that odd code for a text that was never set. */
OTF2_ErrorCode texts_get(const archive_texts *texts, const char *name, char **value)
{
    return give(find(texts, name), value, OTF2_ERROR_MEM_FAULT);
}

OTF2_ErrorCode texts_get_property(const archive_texts *texts, const char *name, char **value)
{
    if (!name)
        return FAIL_NULL();
    const archive_text *text = find(texts, name);
    return give(is_property(text) ? text : NULL, value, OTF2_ERROR_PROPERTY_NOT_FOUND);
}

/* The pointers and the names are one allocation. */
OTF2_ErrorCode texts_list_properties(const archive_texts *texts, uint32_t *count, char ***names)
{
    if (!count || !names)
        return FAIL_NULL();
    size_t bytes = 0;
    *count = 0;
    *names = NULL;
    for (size_t i = 0; i < texts->count; i++)
        bytes += sizeof(char *) + strlen(texts->at[i].name) + 1;
    for (size_t i = 0; i < texts->count; i++) {
        if (!is_property(&texts->at[i]))
            continue;
        if (!*names && !(*names = malloc(bytes)))
            return FAIL_MEMORY();
        size_t size = strlen(texts->at[i].name) + 1;
        bytes -= size;
        (*names)[(*count)++] = memcpy((char *)*names + bytes, texts->at[i].name, size);
    }
    return OTF2_SUCCESS;
}
