#include "otf2/normalise/definition_list.h"

uint64_t *definition_list_add(definition_list *list, const tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    size_t item_bytes = sizeof(uint64_t) * definition->item_count * kind->item_width;
    uint64_t *fields =
        arena_copy(&list->values, definition->fields, kind->field_count * sizeof *fields);
    const tarc_definition copy = {kind->number, definition->item_count, fields,
                                  arena_copy(&list->values, definition->items, item_bytes),
                                  definition->text ? arena_text(&list->values, definition->text)
                                                   : NULL};
    bool whole = fields && copy.items && (copy.text || !definition->text);
    return whole && ARRAY_PUSH(*list, copy) ? fields : NULL;
}

void definition_list_free(definition_list *list)
{
    arena_free(&list->values);
    free(list->at);
    *list = (definition_list){0};
}
