/* Attribute lists, kept in the form that tarc_write() takes. */
#ifndef TARC_OTF2_DROP_IN_ATTRIBUTES_H
#define TARC_OTF2_DROP_IN_ATTRIBUTES_H

#include "real.h"

#define INLINE_ATTRIBUTES 4

struct OTF2_AttributeList_struct {
    uint64_t tag;
    size_t count, capacity;
    tarc_attribute *items;
    tarc_attribute first_items[INLINE_ATTRIBUTES]; /* so that most lists are one allocation */
};

OTF2_ErrorCode add_attribute_slowly(OTF2_AttributeList *list, tarc_attribute attribute);
OTF2_ErrorCode get_attribute(const OTF2_AttributeList *list, OTF2_AttributeRef id, OTF2_Type type,
                             void *value, size_t size);

static inline OTF2_ErrorCode add_attribute(OTF2_AttributeList *list, OTF2_AttributeRef id,
                                           OTF2_Type type, OTF2_AttributeValue value)
{
    const tarc_attribute attribute = {id, type, otf2_value_bits(type, value)};
    size_t count = list->count, place = 0;
    while (place < count && list->items[place].id != id)
        place++;
    if (__builtin_expect(place < count || count == list->capacity, 0))
        return add_attribute_slowly(list, attribute);
    list->items[count] = attribute;
    list->count = count + 1;
    return OTF2_SUCCESS;
}

/* A new list of ours with the attributes of one of libotf2's, which is emptied. NULL on failure. */
OTF2_AttributeList *take_real_attributes(OTF2_AttributeList *list, const void *caller);

/* `list` itself if it is not ours; else a copy that libotf2 can be given, or NULL. */
OTF2_AttributeList *lend_attributes(const OTF2_AttributeList *list, const void *caller);
void end_loan(const OTF2_AttributeList *list, OTF2_AttributeList *lent, const void *caller);

/* Writes an event or a snapshot record with the real library, which empties the list. */
#define WRITE_REAL(name, writer, list, ...)                                                        \
    __extension__({                                                                                \
        OTF2_AttributeList *lent = lend_attributes(list, CALLER);                                  \
        OTF2_ErrorCode code = CALL_REAL(name, writer, lent, __VA_ARGS__);                          \
        end_loan(list, lent, CALLER);                                                              \
        if (code == OTF2_SUCCESS && is_ours(list))                                                 \
            (list)->count = 0;                                                                     \
        code;                                                                                      \
    })

#endif
