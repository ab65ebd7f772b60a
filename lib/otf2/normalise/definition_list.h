/* Definitions that are kept after the call that gave them. Zero is an empty list. */
#ifndef TARC_OTF2_NORMALISE_DEFINITION_LIST_H
#define TARC_OTF2_NORMALISE_DEFINITION_LIST_H

#include "support/array.h"

#include <tarc/schema.h>

typedef struct definition_list {
    tarc_definition *at;
    size_t count, capacity;
    arena values;
} definition_list;

/* Returns the copy's fields, which may be changed and never move. NULL if memory ran out. */
uint64_t *definition_list_add(definition_list *list, const tarc_definition *definition);
void definition_list_free(definition_list *list);

#endif
