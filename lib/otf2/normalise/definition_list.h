/* Definitions that are kept after the call that gave them. */
#ifndef TARC_OTF2_NORMALISE_DEFINITION_LIST_H
#define TARC_OTF2_NORMALISE_DEFINITION_LIST_H

#include "support/array.h"

#include <tarc/schema.h>

/* A definition whose values may be changed, in one allocation. */
typedef struct owned_definition {
    tarc_definition record;
    size_t value_count;
    uint64_t values[]; /* fields, then items */
} owned_definition;

owned_definition *copy_definition(const tarc_definition *definition);

typedef ARRAY(owned_definition *) definition_list;

/* Takes over `definition`, even on failure. Fails for NULL, as copy_definition() may return. */
tarc_status definition_list_add(definition_list *list, owned_definition *definition);
void definition_list_free(definition_list *list);

#endif
