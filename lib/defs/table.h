/* A list of definitions, found by id, and unified by content or key. */
#ifndef TARC_DEFS_TABLE_H
#define TARC_DEFS_TABLE_H

#include "base/error.h"
#include "schema/descriptors.h"
#include "support/map.h"

typedef struct {
    tarc_definition definition;
    tarc_key key; /* of an identity kind */
} table_entry;

/* Zero is empty. A table is filled either by appending or by interning. */
typedef struct {
    ARRAY(table_entry) entries;
    id_map entry_by_id[SPACE_COUNT];
    key_map id_by_fingerprint;
    arena memory;
} definition_table;

void table_free(definition_table *table);

/* Stores a copy as it is, id included. */
tarc_status table_append(definition_table *table, const tarc_definition *definition);

/* Stores a copy under the next id of its space, unless the table has the same thing already. */
tarc_status table_intern(definition_table *table, const tarc_definition *definition, tarc_key key,
                         uint64_t *id);

/* NULL if there is none. Valid until the table grows. */
table_entry *table_find(const definition_table *table, tarc_space space, uint64_t id);

/* Maps each location group to its first thread, or without any to its first location. */
tarc_status table_main_locations(const definition_table *table, id_map *by_group);

/* The location of member `index` of a group that lists_all_ranks(), or TARC_NO_LOCATION. */
uint64_t location_of_rank(const tarc_definition *list, size_t index, const id_map *by_group);

/* Only for a field that has no part in unifying. */
static inline void table_set_field(table_entry *entry, size_t field, uint64_t value)
{
    ((uint64_t *)entry->definition.fields)[field] = value;
}

/* Equal for definitions that are the same thing. 128 bits of hash stand in for a comparison, so
 * that a writer need not keep the definitions themselves. Its own id does not count. */
tarc_key definition_fingerprint(const tarc_definition *definition, tarc_key key);

/* From one set of ids to another. Zero is empty. */
typedef struct {
    id_map spaces[SPACE_COUNT];
} id_translation;

void translation_free(id_translation *ids);

/* A definition whose values are a scratch copy. Zero is new; free `values.at` at the end. */
typedef struct {
    tarc_definition definition;
    ARRAY(uint64_t) values;
} translated_definition;

/* Copies `source` with its references translated; one that `ids` lacks becomes undefined. */
tarc_status definition_translate(const tarc_definition *source, const id_translation *ids,
                                 translated_definition *result);

/* The one step of all unifying: interns a translated definition, and notes its new id in `ids`. */
tarc_status table_adopt(definition_table *table, const tarc_definition *translated, tarc_key key,
                        id_translation *ids);

#endif
