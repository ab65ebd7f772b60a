#include "otf2/normalise/definition_list.h"

#include "support/status.h"

#include <stdlib.h>
#include <string.h>

owned_definition *copy_definition(const tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    size_t item_values = (size_t)definition->item_count * kind->item_width;
    size_t count = kind->field_count + item_values;
    size_t text_size = definition->text ? strlen(definition->text) + 1 : 0;
    owned_definition *copy = malloc(sizeof *copy + count * sizeof(uint64_t) + text_size);
    if (!copy)
        return NULL;
    uint64_t *items = copy->values + kind->field_count;
    copy->value_count = count;
    copy->record = (tarc_definition){kind->number, definition->item_count, copy->values, items, 0};
    memcpy(copy->values, definition->fields, kind->field_count * sizeof(uint64_t));
    if (item_values > 0)
        memcpy(items, definition->items, item_values * sizeof(uint64_t));
    if (definition->text)
        copy->record.text = memcpy(copy->values + count, definition->text, text_size);
    return copy;
}

tarc_status definition_list_add(definition_list *list, owned_definition *definition)
{
    if (definition && ARRAY_PUSH(*list, definition))
        return TARC_OK;
    free(definition);
    return fail_memory();
}

void definition_list_free(definition_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->at[i]);
    free((void *)list->at);
    *list = (definition_list){0};
}
