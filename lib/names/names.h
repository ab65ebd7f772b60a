/* The names of the places in the code that an archive's definitions refer to. */
#ifndef TARC_NAMES_NAMES_H
#define TARC_NAMES_NAMES_H

#include "defs/table.h"
#include "names/binary.h"
#include "store/store.h"

/* Zero is empty. */
typedef struct {
    ARRAY(code_name) all;
    key_map by_place;
    key_map paths; /* by identity: a list of those that the definitions give */
    arena memory;
    size_t stored;   /* the first so many are in the archive */
    size_t nameless; /* places whose binary was not found */
    failure why;     /* for the first of them */
} code_names;

void names_free(code_names *names);

/* Takes what the archive has stored, if the definitions need any, and looks for the rest in the
 * binaries. Damage to the stored ones is returned, after all that has been done. */
tarc_status names_gather(code_names *names, const store *archive, const anchor *head,
                         const definition_table *definitions);

/* Adds those that it lacks. */
tarc_status names_add_all(code_names *names, const code_names *others);

/* Does nothing unless some are not stored yet. */
tarc_status names_store(const code_names *names, const store *archive, const anchor *head,
                        bool durable);

/* Gathers and stores. */
tarc_status names_complete(const store *archive, const anchor *head,
                           const definition_table *definitions, bool durable);

/* The place of a CodeRegion. Its texts are the table's. */
code_place code_place_of(const definition_table *definitions, const tarc_definition *region);

/* NULL if the place has no name. The second is "?" for a binary that no definition names. */
const code_name *names_find(const code_names *names, const code_place *place);
const char *names_path(const code_names *names, const code_place *place);

#endif
