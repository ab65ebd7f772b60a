#include "attributes.h"

#include "newer.h"

OTF2_AttributeList *OTF2_AttributeList_New(void)
{
    if (newer_function())
        return CALL_REAL_OR(NULL, OTF2_AttributeList_New);
    OTF2_AttributeList *list = malloc(sizeof *list);
    if (!list) {
        FAIL_MEMORY();
        return NULL;
    }
    list->tag = HANDLE_TAG;
    list->count = 0;
    list->capacity = INLINE_ATTRIBUTES;
    list->items = list->first_items;
    return list;
}

OTF2_ErrorCode OTF2_AttributeList_Delete(OTF2_AttributeList *list)
{
    if (!is_ours(list))
        return list ? CALL_REAL(OTF2_AttributeList_Delete, list) : OTF2_SUCCESS;
    if (list->items != list->first_items)
        free(list->items);
    free_handle(list);
    return OTF2_SUCCESS;
}

static tarc_attribute *find(const OTF2_AttributeList *list, OTF2_AttributeRef id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return &list->items[i];
    return NULL;
}

static OTF2_ErrorCode fail_absent(OTF2_AttributeRef id)
{
    return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "the list has no attribute %u", id);
}

OTF2_ErrorCode add_attribute_slowly(OTF2_AttributeList *list, tarc_attribute attribute)
{
    if (find(list, attribute.id))
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "the list has attribute %u already", attribute.id);
    if (list->count == TARC_MAX_ATTRIBUTES)
        return FAIL(OTF2_ERROR_INVALID_SIZE_GIVEN, "a list holds at most %u attributes",
                    TARC_MAX_ATTRIBUTES);
    tarc_attribute *items = list->items == list->first_items ? NULL : list->items;
    if (!SHELTERED(array_reserve, &items, &list->capacity, list->count + 1, sizeof *items))
        return FAIL_MEMORY();
    if (list->items == list->first_items)
        memcpy(items, list->items, sizeof list->first_items);
    list->items = items;
    items[list->count++] = attribute;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_AttributeList_AddAttribute(OTF2_AttributeList *list, OTF2_AttributeRef id,
                                               OTF2_Type type, OTF2_AttributeValue value)
{
    FORWARD_FOREIGN(OTF2_AttributeList_AddAttribute, list, id, type, value);
    return add_attribute(list, id, type, value);
}

static void remove_item(OTF2_AttributeList *list, tarc_attribute *item)
{
    list->count--;
    memmove(item, item + 1, (size_t)(list->items + list->count - item) * sizeof *item);
}

OTF2_ErrorCode OTF2_AttributeList_RemoveAttribute(OTF2_AttributeList *list, OTF2_AttributeRef id)
{
    FORWARD_FOREIGN(OTF2_AttributeList_RemoveAttribute, list, id);
    tarc_attribute *item = find(list, id);
    if (!item)
        return fail_absent(id);
    remove_item(list, item);
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_AttributeList_RemoveAllAttributes(OTF2_AttributeList *list)
{
    FORWARD_FOREIGN(OTF2_AttributeList_RemoveAllAttributes, list);
    list->count = 0;
    return OTF2_SUCCESS;
}

bool OTF2_AttributeList_TestAttributeByID(const OTF2_AttributeList *list, OTF2_AttributeRef id)
{
    if (!is_ours(list))
        return list && CALL_REAL_OR(false, OTF2_AttributeList_TestAttributeByID, list, id);
    return find(list, id) != NULL;
}

uint32_t OTF2_AttributeList_GetNumberOfElements(const OTF2_AttributeList *list)
{
    if (!is_ours(list))
        return CALL_REAL_OR(0, OTF2_AttributeList_GetNumberOfElements, list);
    return (uint32_t)list->count;
}

static OTF2_ErrorCode give(const tarc_attribute *item, OTF2_AttributeRef *id, OTF2_Type *type,
                           OTF2_AttributeValue *value)
{
    if (!id || !type || !value)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "no place was given for the attribute");
    *id = item->id;
    *type = (OTF2_Type)item->type;
    *value = otf2_value(item->value);
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_AttributeList_GetAttributeByID(const OTF2_AttributeList *list,
                                                   OTF2_AttributeRef id, OTF2_Type *type,
                                                   OTF2_AttributeValue *value)
{
    FORWARD_FOREIGN(OTF2_AttributeList_GetAttributeByID, list, id, type, value);
    const tarc_attribute *item = find(list, id);
    return item ? give(item, &id, type, value) : fail_absent(id);
}

OTF2_ErrorCode get_attribute(const OTF2_AttributeList *list, OTF2_AttributeRef id, OTF2_Type type,
                             void *value, size_t size)
{
    const tarc_attribute *item = find(list, id);
    if (!value)
        return FAIL_NULL();
    if (!item)
        return fail_absent(id);
    if (item->type != type)
        return FAIL(OTF2_ERROR_INVALID_DATA, "attribute %u has another type", id);
    memcpy(value, &item->value, size);
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_AttributeList_GetAttributeByIndex(const OTF2_AttributeList *list,
                                                      uint32_t index, OTF2_AttributeRef *id,
                                                      OTF2_Type *type, OTF2_AttributeValue *value)
{
    FORWARD_FOREIGN(OTF2_AttributeList_GetAttributeByIndex, list, index, id, type, value);
    if (index >= list->count)
        return FAIL(OTF2_ERROR_INDEX_OUT_OF_BOUNDS, "the list has %zu attributes", list->count);
    return give(&list->items[index], id, type, value);
}

OTF2_ErrorCode OTF2_AttributeList_PopAttribute(OTF2_AttributeList *list, OTF2_AttributeRef *id,
                                               OTF2_Type *type, OTF2_AttributeValue *value)
{
    FORWARD_FOREIGN(OTF2_AttributeList_PopAttribute, list, id, type, value);
    if (list->count == 0)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "the attribute list is empty");
    OTF2_ErrorCode code = give(list->items, id, type, value);
    if (code == OTF2_SUCCESS)
        remove_item(list, list->items);
    return code;
}

OTF2_AttributeList *take_real_attributes(OTF2_AttributeList *list, const void *caller)
{
    __auto_type count = REAL(OTF2_AttributeList_GetNumberOfElements, caller);
    __auto_type pop = REAL(OTF2_AttributeList_PopAttribute, caller);
    if (!count || !pop) {
        report_no_real("OTF2_AttributeList");
        return NULL;
    }
    OTF2_AttributeList *copy = OTF2_AttributeList_New();
    while (copy && count(list) > 0) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        if (pop(list, &id, &type, &value) || add_attribute(copy, id, type, value)) {
            OTF2_AttributeList_Delete(copy);
            return NULL;
        }
    }
    return copy;
}

OTF2_AttributeList *lend_attributes(const OTF2_AttributeList *list, const void *caller)
{
    if (!is_ours(list))
        return (OTF2_AttributeList *)list;
    __auto_type create = REAL(OTF2_AttributeList_New, caller);
    __auto_type add = REAL(OTF2_AttributeList_AddAttribute, caller);
    OTF2_AttributeList *copy = create && add ? create() : NULL;
    for (const tarc_attribute *item = list->items; copy && item < list->items + list->count; item++)
        add(copy, item->id, (OTF2_Type)item->type, otf2_value(item->value));
    return copy;
}

void end_loan(const OTF2_AttributeList *list, OTF2_AttributeList *lent, const void *caller)
{
    if (lent && lent != list)
        REAL(OTF2_AttributeList_Delete, caller)(lent);
}
