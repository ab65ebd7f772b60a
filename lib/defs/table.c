#include "defs/table.h"

#include <stdlib.h>
#include <string.h>
#include <tarc/reader.h>
#include <tarc/records.h>

void table_free(definition_table *table)
{
    free(table->entries.at);
    for (size_t space = 0; space < SPACE_COUNT; space++)
        id_map_free(&table->entry_by_id[space]);
    key_map_free(&table->id_by_fingerprint);
    arena_free(&table->memory);
    *table = (definition_table){0};
}

void translation_free(id_translation *ids)
{
    for (size_t space = 0; space < SPACE_COUNT; space++)
        id_map_free(&ids->spaces[space]);
}

static void copy_values(uint64_t *values, const tarc_kind *kind, const tarc_definition *definition)
{
    memcpy(values, definition->fields, kind->field_count * sizeof *values);
    if (definition->item_count > 0)
        memcpy(values + kind->field_count, definition->items,
               (size_t)definition->item_count * kind->item_width * sizeof *values);
}

static tarc_status store(definition_table *table, const tarc_definition *definition, tarc_key key,
                         uint64_t id)
{
    const tarc_kind *kind = builtin_kinds[definition->kind];
    size_t count = kind_value_count(kind, definition->item_count);
    uint64_t *values = arena_take(&table->memory, count * sizeof *values);
    const char *text = definition->text ? arena_text(&table->memory, definition->text) : NULL;
    if (!values || (definition->text && !text))
        return fail_memory();
    copy_values(values, kind, definition);
    table_entry entry = {
        {definition->kind, definition->item_count, values, values + kind->field_count, text}, key};
    if (!ARRAY_PUSH(table->entries, entry))
        return fail_memory();
    if (kind->space == TARC_SPACE_NONE)
        return TARC_OK;
    values[0] = id;
    return id_map_put(&table->entry_by_id[kind->space], id, table->entries.count - 1)
               ? TARC_OK
               : fail_memory();
}

tarc_status table_append(definition_table *table, const tarc_definition *definition)
{
    return store(table, definition, (tarc_key){0}, definition->fields[0]);
}

tarc_key definition_fingerprint(const tarc_definition *definition, tarc_key key)
{
    const tarc_kind *kind = builtin_kinds[definition->kind];
    if (kind->flags & TARC_KIND_IDENTITY)
        return tarc_key_derive(key, &kind->space, sizeof kind->space);
    tarc_key print = {definition->kind, definition->item_count};
    if (kind->flags & TARC_KIND_TEXT)
        return tarc_key_derive(print, definition->text, strlen(definition->text));
    size_t own_id = kind->space != TARC_SPACE_NONE;
    print = tarc_key_derive(print, definition->fields + own_id,
                            (kind->field_count - own_id) * sizeof(uint64_t));
    if (definition->item_count == 0)
        return print;
    return tarc_key_derive(print, definition->items,
                           (size_t)definition->item_count * kind->item_width * sizeof(uint64_t));
}

tarc_status table_intern(definition_table *table, const tarc_definition *definition, tarc_key key,
                         uint64_t *id)
{
    tarc_key print = definition_fingerprint(definition, key);
    if (key_map_get(&table->id_by_fingerprint, print, id))
        return TARC_OK;
    tarc_space space = builtin_kinds[definition->kind]->space;
    *id = space == TARC_SPACE_NONE ? 0 : table->entry_by_id[space].dense.count;
    if (*id >= TARC_UNRESOLVED - 1 || *id >= tarc_space_undefined(space))
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "there are too many %s definitions",
                              tarc_space_name(space));
    TRY(store(table, definition, key, *id));
    return key_map_put(&table->id_by_fingerprint, print, *id) ? TARC_OK : fail_memory();
}

table_entry *table_find(const definition_table *table, tarc_space space, uint64_t id)
{
    uint64_t index;
    if ((unsigned)space >= SPACE_COUNT || !id_map_get(&table->entry_by_id[space], id, &index))
        return NULL;
    return &table->entries.at[index];
}

tarc_status definition_translate(const tarc_definition *source, const id_translation *ids,
                                 translated_definition *result)
{
    const tarc_kind *kind = builtin_kinds[source->kind];
    size_t count = kind_value_count(kind, source->item_count);
    if (!ARRAY_RESERVE(result->values, count + 1))
        return fail_memory();
    uint64_t *values = result->values.at;
    copy_values(values, kind, source);
    for (size_t i = kind->space != TARC_SPACE_NONE; i < count; i++) {
        tarc_space space = tarc_value_at(kind, source->fields, source->items, i).space;
        if (space != TARC_SPACE_NONE && !id_map_get(&ids->spaces[space], values[i], &values[i]))
            values[i] = tarc_space_undefined(space);
    }
    result->definition = (tarc_definition){source->kind, source->item_count, values,
                                           values + kind->field_count, source->text};
    return TARC_OK;
}

tarc_status table_adopt(definition_table *table, const tarc_definition *translated, tarc_key key,
                        id_translation *ids)
{
    uint64_t id;
    TRY(table_intern(table, translated, key, &id));
    tarc_space space = builtin_kinds[translated->kind]->space;
    if (space == TARC_SPACE_NONE || id_map_put(&ids->spaces[space], translated->fields[0], id))
        return TARC_OK;
    return fail_memory();
}

tarc_status table_main_locations(const definition_table *table, id_map *by_group)
{
    for (int threads_only = 1; threads_only >= 0; threads_only--)
        for (size_t i = 0; i < table->entries.count; i++) {
            const tarc_definition *each = &table->entries.at[i].definition;
            if (each->kind != TARC_DEFINITION_LOCATION)
                continue;
            tarc_location_fields location = tarc_as_location(each);
            uint64_t earlier;
            if ((!threads_only || location.location_type == TARC_LOCATION_TYPE_CPU_THREAD) &&
                !id_map_get(by_group, location.location_group, &earlier) &&
                !id_map_put(by_group, location.location_group, location.self))
                return fail_memory();
        }
    return TARC_OK;
}

uint64_t location_of_rank(const tarc_definition *list, size_t index, const id_map *by_group)
{
    if (list->fields[GROUP_TYPE_FIELD] == TARC_GROUP_TYPE_COMM_LOCATIONS)
        return list->items[index];
    uint64_t location = TARC_NO_LOCATION;
    id_map_get(by_group, list->items[index], &location);
    return location;
}
