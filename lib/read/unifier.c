#include "read/unifier.h"

#include "read/sites.h"

#include <stdlib.h>

enum { NAME_FIELD = 1 };

struct pending {
    size_t entry, next_value;
};

/* One source on its way into the unified table. */
typedef struct {
    unifier *work;
    id_source *source;
    uint8_t *visited; /* for each entry */
    ARRAY(struct pending) stack;
    id_map later_names; /* of communicators */
} importer;

/* A caller's id names a thing only within that caller's own definitions. */
static tarc_key identity_key(const id_source *source, const table_entry *entry)
{
    if (!source->declarer)
        return entry->key;
    return tarc_key_derive(source->declarer->place.id, entry->definition.fields, sizeof(uint64_t));
}

static tarc_status adopt(importer *import, const table_entry *entry)
{
    unifier *work = import->work;
    id_source *source = import->source;
    const tarc_definition *definition = &entry->definition;
    uint32_t kind = definition->kind;
    if (kind == TARC_DEFINITION_WORLD || kind == TARC_DEFINITION_CODE_FILE)
        return TARC_OK;
    if (kind == TARC_DEFINITION_CODE_REGION)
        return sites_adopt(work->reader, source, definition);
    /* OTF2 allows one definition for each paradigm, and one value for each of its properties. */
    if (kind == TARC_DEFINITION_PARADIGM || kind == TARC_DEFINITION_PARADIGM_PROPERTY) {
        tarc_key paradigm = {definition->fields[0],
                             kind == TARC_DEFINITION_PARADIGM ? UINT64_MAX : definition->fields[1]};
        if (key_map_find(&work->paradigms, paradigm))
            return TARC_OK;
        if (!key_map_put(&work->paradigms, paradigm, 0))
            return fail_memory();
    }
    TRY(definition_translate(definition, &source->unified, &work->scratch));
    if (kind == TARC_DEFINITION_GROUP || kind == TARC_DEFINITION_RANK_GROUP)
        TRY(groups_rewrite(work, source, definition));
    uint64_t name;
    if (builtin_kinds[kind]->space == TARC_SPACE_COMM &&
        id_map_get(&import->later_names, definition->fields[0], &name))
        id_map_get(&source->unified.spaces[TARC_SPACE_STRING], name,
                   &work->scratch.values.at[NAME_FIELD]);
    return table_adopt(&work->reader->unified, &work->scratch.definition,
                       identity_key(source, entry), &source->unified);
}

static tarc_status visit(importer *import, size_t entry)
{
    import->visited[entry] = true;
    return ARRAY_PUSH(import->stack, (struct pending){entry, 0}) ? TARC_OK : fail_memory();
}

/* Callers declare in any order, so what a definition refers to is taken first. In a cycle, the
 * reference that closes it becomes undefined. */
static tarc_status import_with_references(importer *import, size_t first)
{
    const definition_table *table = import->source->table;
    TRY(visit(import, first));
    while (import->stack.count > 0) {
        struct pending *top = &import->stack.at[import->stack.count - 1];
        const table_entry *entry = &table->entries.at[top->entry];
        const tarc_definition *definition = &entry->definition;
        const tarc_kind *kind = builtin_kinds[definition->kind];
        if (top->next_value == kind_value_count(kind, definition->item_count)) {
            import->stack.count--;
            TRY(adopt(import, entry));
            continue;
        }
        tarc_value value =
            tarc_value_at(kind, definition->fields, definition->items, top->next_value++);
        const table_entry *referred = table_find(table, value.space, value.bits);
        if (referred && !import->visited[referred - table->entries.at])
            TRY(visit(import, (size_t)(referred - table->entries.at)));
    }
    return TARC_OK;
}

/* The lists of locations must be defined before any group, and so must all that they need. */
static bool comes_early(uint32_t kind)
{
    return kind == TARC_DEFINITION_STRING || kind == TARC_DEFINITION_PARADIGM ||
           kind == TARC_DEFINITION_SYSTEM_TREE_NODE || kind == TARC_DEFINITION_LOCATION_GROUP ||
           kind == TARC_DEFINITION_LOCATION;
}

static bool stands_alone(const definition_table *table, const table_entry *entry)
{
    const tarc_definition *definition = &entry->definition;
    const tarc_kind *kind = builtin_kinds[definition->kind];
    if (definition->kind == TARC_DEFINITION_CLOCK_PROPERTIES || kind->flags & TARC_KIND_LOCAL ||
        definition->kind == TARC_DEFINITION_COMM_NAME || lists_all_ranks(definition))
        return false;
    return kind->space == TARC_SPACE_NONE ||
           table_find(table, kind->space, definition->fields[0]) == entry;
}

static tarc_status import_entries(importer *import, bool early)
{
    const definition_table *table = import->source->table;
    for (size_t i = 0; i < table->entries.count; i++) {
        const tarc_definition *definition = &table->entries.at[i].definition;
        import->visited[i] = !early && comes_early(definition->kind);
        if (definition->kind == TARC_DEFINITION_COMM_NAME &&
            !id_map_put(&import->later_names, definition->fields[0], definition->fields[1]))
            return fail_memory();
    }
    for (size_t i = 0; i < table->entries.count; i++)
        if (!import->visited[i] && comes_early(table->entries.at[i].definition.kind) == early &&
            stands_alone(table, &table->entries.at[i]))
            TRY(import_with_references(import, i));
    return TARC_OK;
}

static tarc_status import_sources(unifier *work, bool early)
{
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < work->reader->sources.count && status == TARC_OK; i++) {
        importer import = {.work = work, .source = &work->reader->sources.at[i]};
        import.visited = malloc(import.source->table->entries.count + 1);
        status = import.visited ? import_entries(&import, early) : fail_memory();
        free(import.visited);
        free(import.stack.at);
        id_map_free(&import.later_names);
    }
    return status;
}

static tarc_status define_stand_in(tarc_reader *reader, location_state *location)
{
    const uint64_t fields[] = {0, TARC_NO_ID, TARC_LOCATION_TYPE_UNKNOWN, 0, TARC_NO_ID};
    tarc_key key =
        tarc_key_derive(location->part->place.id, &location->end.stream, sizeof(uint32_t));
    return table_intern(&reader->unified,
                        &(tarc_definition){.kind = TARC_DEFINITION_LOCATION, .fields = fields}, key,
                        &location->info.id);
}

/* A stream whose location nobody defined, or that another stream has, gets one of its own. */
static tarc_status identify_stream(tarc_reader *reader, location_state *location, id_map *taken)
{
    enum { EVENTS_FIELD = 3 };
    id_map *ids = &reader->sources.at[location->part->source].unified.spaces[TARC_SPACE_LOCATION];
    uint64_t *id = &location->info.id, ignored;
    bool defined = id_map_get(ids, location->written_id, id);
    if (!defined || id_map_get(taken, *id, &ignored))
        TRY(define_stand_in(reader, location));
    if (!id_map_put(taken, *id, 0) || (!defined && location->written_id != TARC_NO_LOCATION &&
                                       !id_map_put(ids, location->written_id, *id)))
        return fail_memory();
    table_set_field(table_find(&reader->unified, TARC_SPACE_LOCATION, *id), EVENTS_FIELD,
                    location->info.events);
    return TARC_OK;
}

static tarc_status unify(unifier *work)
{
    tarc_reader *reader = work->reader;
    const tarc_summary *summary = &reader->summary;
    const uint64_t clock[] = {summary->ticks_per_second, summary->first_time,
                              summary->last_time - summary->first_time, summary->date};
    TRY(table_append(&reader->unified, &(tarc_definition){.kind = TARC_DEFINITION_CLOCK_PROPERTIES,
                                                          .fields = clock}));
    TRY(import_sources(work, true));
    id_map taken = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < reader->locations.count && status == TARC_OK; i++)
        status = identify_stream(reader, &reader->locations.at[i], &taken);
    id_map_free(&taken);
    TRY(status);
    TRY(groups_define_lists(work));
    return import_sources(work, false);
}

tarc_status reader_unify(tarc_reader *reader)
{
    unifier work = {.reader = reader};
    tarc_status status = unify(&work);
    free(work.scratch.values.at);
    for (size_t i = 0; i < PARADIGM_LIMIT; i++)
        free(work.lists[i].at);
    key_map_free(&work.list_ranges);
    key_map_free(&work.thread_places);
    key_map_free(&work.paradigms);
    id_map_free(&work.world_starts);
    free(work.members.at);
    return status;
}
